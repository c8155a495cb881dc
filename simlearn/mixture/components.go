package mixture

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

func meanOf(x mat.Matrix) []float64 {
	rows, columns := x.Dims()
	mean := make([]float64, columns)
	if x, isSparse := x.(*sparse.Rows); isSparse {
		x.AddCombination(mean, slices.Repeat([]float64{1 / float64(rows)}, rows))
		return mean
	}
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), x.(*mat.Dense).RawRowView(i))
	}
	return mean
}

// principal returns a view of x on up to count principal components, and their variances.
// On wide rows they are rough: a similarity needs only the space that they span.
func principal(ctx context.Context, x mat.Matrix, count int) (v view, variances []float64, err error) {
	rows, columns := x.Dims()
	v.Center = meanOf(x)
	var centred mat.Matrix
	if x, isSparse := x.(*sparse.Rows); isSparse {
		centred = lessCenter(x, v.Center)
	}
	if x, isDense := x.(*mat.Dense); isDense {
		centred = solving.Subtract(x, v.Center)
	}
	span := linalg.Identity(min(columns, mostNarrow))
	if columns > mostNarrow {
		span, centred, err = roughSpan(ctx, centred, min(rows, count+20))
	}
	if err != nil {
		return v, nil, err
	}
	scatter, err := linalg.Gram(ctx, centred)
	if err != nil {
		return v, nil, err
	}
	values, axes, err := linalg.Eigen(ctx, scatter)
	if err != nil {
		return v, nil, err
	}
	for k, value := range values[:min(count, len(values))] {
		if k == 0 || value > 1e-9*values[0] { // the rest is rounding
			variances = append(variances, max(0, value)/float64(rows))
		}
	}
	v.Map, err = linalg.Product(ctx, axes.Slice(0, len(variances), 0, len(values)), span)
	return v, variances, err
}

// roughSpan takes a few steps of subspace iteration from the first rows. It returns orthonormal axes, and x along them.
func roughSpan(ctx context.Context, x mat.Matrix, count int) (axes, along *mat.Dense, err error) {
	const steps = 3
	if first, isSparse := compare.Span(x, 0, count).(*sparse.Rows); isSparse {
		axes = first.Dense()
	} else {
		axes = mat.DenseCopyOf(compare.Span(x, 0, count))
	}
	for step := 0; ; step++ {
		if err := linalg.Orthonormalize(ctx, axes); err != nil {
			return nil, nil, err
		}
		along, err = linalg.Product(ctx, x, axes.T())
		if err != nil || step == steps {
			return axes, along, err
		}
		if err := linalg.Mul(ctx, axes, along.T(), x); err != nil {
			return nil, nil, err
		}
	}
}
