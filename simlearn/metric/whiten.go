package metric

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// ridgeOf returns a share of a scatter's mean eigenvalue, given its trace. If it has none, the rows' own variance stands in.
func ridgeOf(t *solving.Training, trace, share float64) float64 {
	variance := cmp.Or(floats.Dot(t.Spread, t.Spread), 1)
	if trace <= 1e-20*variance {
		trace = variance
	}
	return share * trace / float64(len(t.Features))
}

// whitener returns the W with WᵀW = (scatter + ridge·I)⁻¹. It adds the ridge to the scatter.
func whitener(ctx context.Context, t *solving.Training, scatter *mat.Dense, ridge float64) (*mat.Dense, error) {
	size, _ := scatter.Dims()
	for j := range size {
		scatter.Set(j, j, scatter.At(j, j)+ridge)
	}
	root, ok, err := linalg.Cholesky(ctx, scatter)
	if err != nil {
		return nil, err
	}
	for j := 0; ok && j < size; j++ {
		ok = root.At(j, j)*root.At(j, j) >= 1e-13*scatter.At(j, j) // or else all that is left of it is rounding
	}
	if !ok {
		return nil, fmt.Errorf("%s cannot invert the scatter of like rows, as they do not differ in every direction; raise ridge", t.Method)
	}
	return linalg.InverseRoot(ctx, root)
}

// discriminants returns the count directions v with the largest vᵀ·between·v among those that W
// gives the length 1, as rows, and those values. They are the generalised eigenvectors of the two scatters.
func discriminants(ctx context.Context, between, w *mat.Dense, count int) (values []float64, directions *mat.Dense, err error) {
	half, err := linalg.Product(ctx, w, between)
	if err != nil {
		return nil, nil, err
	}
	size, _ := w.Dims()
	whitened := mat.NewDense(size, size, nil)
	if err := linalg.MulAddUpper(ctx, whitened, half, w.T()); err != nil {
		return nil, nil, err
	}
	linalg.Mirror(whitened)
	values, vectors, err := linalg.TopEigen(ctx, whitened, count)
	if err != nil {
		return nil, nil, err
	}
	directions, err = linalg.Product(ctx, vectors, w)
	return values, directions, err
}

// centredWithin returns the rows of some groups, each less its group's mean.
func centredWithin(x *mat.Dense, groups [][]int) *mat.Dense {
	var values []float64
	features := x.RawMatrix().Cols
	for _, rows := range groups {
		mean := make([]float64, features)
		for _, row := range rows {
			floats.AddScaled(mean, 1/float64(len(rows)), x.RawRowView(row))
		}
		for _, row := range rows {
			values = append(values, x.RawRowView(row)...)
			floats.Sub(values[len(values)-features:], mean)
		}
	}
	return mat.NewDense(len(values)/features, features, values)
}
