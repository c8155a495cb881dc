package mixture

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

func meanOf(x *mat.Dense) []float64 {
	rows, columns := x.Dims()
	mean := make([]float64, columns)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), x.RawRowView(i))
	}
	return mean
}

// principal returns a view of x on up to count principal components, and their variances.
// On wide rows they are rough: a similarity needs only the space that they span.
func principal(ctx context.Context, x *mat.Dense, count int) (v view, variances []float64, err error) {
	rows, columns := x.Dims()
	v.Center = meanOf(x)
	centred, span := solving.Subtract(x, v.Center), linalg.Identity(min(columns, mostNarrow))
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
func roughSpan(ctx context.Context, x *mat.Dense, count int) (axes, along *mat.Dense, err error) {
	const steps = 3
	axes = mat.DenseCopyOf(x.Slice(0, count, 0, x.RawMatrix().Cols))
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
