package hinge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// screen is a working set of rows. Close to an optimum, few rows are near their
// kinks. Those well met are left out, and those well short are pooled into one row.
// That can only lower the loss, so a minimiser at which it does not is a true one.
type screen struct {
	near, short []int
}

func newScreen(distances, margins []float64, reach float64) (s screen) {
	for i, distance := range distances {
		if distance <= reach {
			s.near = append(s.near, i)
		} else if margins[i] < 1 {
			s.short = append(s.short, i)
		}
	}
	return s
}

// rows returns the near rows of x, and then the sum of the short ones.
func (s screen) rows(x *mat.Dense) *mat.Dense {
	kept := mat.NewDense(len(s.near)+1, x.RawMatrix().Cols, nil)
	for at, i := range s.near {
		kept.SetRow(at, x.RawRowView(i))
	}
	for _, i := range s.short {
		floats.Add(kept.RawRowView(len(s.near)), x.RawRowView(i))
	}
	return kept
}

// loss is the loss as the screen sees it, with the pooled rows taken to stay short.
func (s screen) loss(margins []float64) (sum float64) {
	for _, i := range s.near {
		sum += math.Max(0, 1-margins[i])
	}
	for _, i := range s.short {
		sum += 1 - margins[i]
	}
	return sum
}

// solveScreened tries ever wider screens around a start, and returns nil if none holds.
func solveScreened(start []float64, rank int, marginsAt func([]float64) []float64, solve func(screen) ([]float64, error)) []float64 {
	margins := marginsAt(start)
	distances := make([]float64, len(margins))
	for i, margin := range margins {
		distances[i] = math.Abs(1 - margin)
	}
	for size := 100 + 8*rank; 4*size <= len(margins); size *= 3 {
		s := newScreen(distances, margins, smallest(distances, size))
		if 2*len(s.near) > len(margins) {
			break
		}
		solution, err := solve(s)
		if err != nil {
			break
		}
		reached := marginsAt(solution)
		if loss := Loss(reached); loss-s.loss(reached) <= 1e-10*max(1, loss) {
			return solution
		}
	}
	return nil
}

// smallest estimates the rank-th smallest value from every eighth.
func smallest(values []float64, rank int) float64 {
	const stride = 8
	var sample []float64
	for i := 0; i < len(values); i += stride {
		sample = append(sample, values[i])
	}
	slices.Sort(sample)
	return sample[rank/stride]
}

// Refine is [InBudget] for a start that is likely to be close to the optimum.
func Refine(ctx context.Context, m Factored, budget float64, start []float64) ([]float64, error) {
	if alpha := refineScreened(ctx, m, budget, start); alpha != nil {
		return alpha, nil
	}
	return InBudget(ctx, m, budget, start)
}

func refineScreened(ctx context.Context, m Factored, budget float64, start []float64) []float64 {
	return solveScreened(start, m.rank(), m.Times, func(s screen) ([]float64, error) {
		// As a mean that counts many times, the pooled row keeps the scale of the others.
		left := s.rows(m.Left)
		floats.Scale(1/float64(max(1, len(s.short))), left.RawRowView(len(s.near)))
		return minimise(ctx, Factored{left, m.Right}, budget, start, float64(len(s.short)))
	})
}

// Refine is [Box.Solve] for a start that is likely to be close to the optimum.
func (b Box) Refine(ctx context.Context, start []float64) ([]float64, error) {
	if a := b.refineScreened(ctx, start); a != nil {
		return a, nil
	}
	return b.Solve(ctx, start)
}

func (b Box) refineScreened(ctx context.Context, start []float64) []float64 {
	return solveScreened(start, len(start), b.Margins, func(s screen) ([]float64, error) {
		small := b
		small.G, small.Offsets = s.rows(b.G), s.rows(mat.NewDense(len(b.Offsets), 1, b.Offsets)).RawMatrix().Data
		small.Offsets[len(s.near)] += float64(1 - len(s.short)) // the pooled row's target is their count
		return small.Solve(ctx, start)
	})
}
