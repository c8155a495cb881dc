package baseline

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// directions are those in which logistic regression takes the Hessian in full: all of them
// on narrow rows, and on wide ones the bias and roughly the principal axes.
// They are taken in units that shrink each feature to a spread of at most 1, below which the penalty sets the scale.
type directions struct {
	axes      *mat.Dense // orthonormal rows, or nil for all the features
	units     []float64  // 0 for a constant feature
	variances []float64  // in those units
	rows      *mat.Dense // along the axes
	penalty   *mat.Dense // its Hessian along the axes
	// Each row's squared length in those units, along the axes and across them.
	along, across []float64
}

const mainAxes = 63 // 64 with the bias, which fills the tiles of a product

// mainDirections takes the centred labeled rows, with a last column of ones.
func mainDirections(ctx context.Context, t *solving.Training, x *mat.Dense) (*directions, error) {
	n, width := x.Dims()
	m := &directions{
		rows: x, units: solving.Ones(width), variances: solving.Ones(width),
		along: make([]float64, n), across: make([]float64, n),
	}
	for j, spread := range t.Spread {
		m.units[j] = 0
		if spread > 0 {
			m.units[j], m.variances[j] = 1/max(1, spread), min(1, spread*spread)
		}
	}
	z := make([]float64, width)
	for i := range n {
		floats.MulTo(z, m.units, x.RawRowView(i))
		m.along[i] = floats.Dot(z, z)
	}
	if width <= mainAxes+1 {
		m.penalty = linalg.Identity(width)
		m.penalty.Set(width-1, width-1, 0)
		return m, nil
	}
	if err := m.findAxes(ctx, x); err != nil {
		return nil, err
	}
	weights, err := linalg.Mapped(ctx, linalg.Diagonal(m.units), m.axes)
	if err != nil {
		return nil, err
	}
	m.rows, err = linalg.Product(ctx, x, weights.T())
	if err != nil {
		return nil, err
	}
	for i, whole := range m.along {
		m.along[i] = floats.Dot(m.rows.RawRowView(i), m.rows.RawRowView(i))
		m.across[i] = max(0, whole-m.along[i])
	}
	m.penalty, err = linalg.Gram(ctx, weights.Slice(0, weights.RawMatrix().Rows, 0, width-1).T())
	return m, err
}

// findAxes takes one step of subspace iteration on a sample of the rows, from a few of them.
// Exact axes would save fewer steps than they cost.
func (m *directions) findAxes(ctx context.Context, x *mat.Dense) error {
	n, width := x.Dims()
	size, count := min(n, 16*mainAxes), min(n, mainAxes)
	sample := frame.Select(x, rand.New(rand.NewPCG(1, 0x61786573)).Perm(n)[:size])
	if err := linalg.Diagonal(m.units).Apply(ctx, sample, sample); err != nil {
		return err
	}
	z := sample.Slice(0, size, 0, width-1)
	mixes, err := linalg.Product(ctx, z, sample.Slice(0, count, 0, width-1).T())
	if err != nil {
		return err
	}
	m.axes = mat.NewDense(count+1, width, nil)
	m.axes.Set(count, width-1, 1)
	axes := m.axes.Slice(0, count, 0, width-1).(*mat.Dense)
	if err := linalg.Mul(ctx, axes, mixes.T(), z); err != nil {
		return err
	}
	return linalg.Orthonormalize(ctx, axes)
}
