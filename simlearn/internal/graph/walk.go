package graph

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// AddWalk sets dst to keep·dst + factor·T·values.
func (g *Graph) AddWalk(ctx context.Context, dst *mat.Dense, keep, factor float64, values *mat.Dense) error {
	columns, all := values.RawMatrix().Cols, values.RawMatrix().Data
	return parallel.Ranges(ctx, len(g.edges), 64+1<<16/columns, func(from, to int) error {
		for i := from; i < to; i++ {
			row, share := dst.RawRowView(i), factor/g.Degrees[i]
			floats.Scale(keep, row)
			for _, e := range g.edges[i] {
				floats.AddScaled(row, share*e.weight, all[e.to*columns:][:columns])
			}
		}
		return nil
	})
}

// Diffuse returns T²(I − aT)⁻¹D⁻¹ times a matrix that has the given values at some rows, and zeros elsewhere.
// The walk goes on with the chance a. The inverse is Chebyshev's polynomial for it, right to within a tenth.
// That is the same for any values, so the map is exactly linear, symmetric and positive.
func (g *Graph) Diffuse(ctx context.Context, rows []int, values *mat.Dense, a float64) (*mat.Dense, error) {
	count, columns := len(g.edges), values.RawMatrix().Cols
	before, now := mat.NewDense(count, columns, nil), mat.NewDense(count, columns, nil)
	addSources := func(dst *mat.Dense, factor float64) {
		for at, row := range rows {
			floats.AddScaled(dst.RawRowView(row), factor/g.Degrees[row], values.RawRowView(at))
		}
	}
	addSources(now, 1)
	omega := 2.0
	for range int(math.Ceil(math.Acosh(10) / math.Acosh(1/a))) {
		omega = 1 / (1 - a*a*omega/4)
		if err := g.AddWalk(ctx, before, 1-omega, omega*a, now); err != nil {
			return nil, err
		}
		addSources(before, omega)
		before, now = now, before
	}
	if err := g.AddWalk(ctx, before, 0, 1, now); err != nil {
		return nil, err
	}
	return now, g.AddWalk(ctx, now, 0, 1, before)
}
