package jsl

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
)

// descend runs projected subgradient descent on an objective that is never
// negative, and returns the best point that it meets.
//
// The paper gives no step size. This is Polyak's, (f − target)/‖g‖², aimed a
// shrinking share below the best value so far, so it needs no tuning to the data's scale.
func descend(ctx context.Context, start []float64, iterations int, evaluate func([]float64) (float64, []float64), project func([]float64)) ([]float64, error) {
	point, best, lowest := slices.Clone(start), slices.Clone(start), math.Inf(1)
	for t := 0; t <= iterations; t++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "iterations", Done: t, Total: iterations})
		value, gradient := evaluate(point)
		if value < lowest {
			lowest = value
			copy(best, point)
		}
		square := floats.Dot(gradient, gradient)
		if square < 1e-200 {
			break
		}
		target := lowest * (1 - 1/math.Sqrt(float64(t+1)))
		floats.AddScaled(point, -(value-target)/square, gradient)
		project(point)
	}
	return best, ctx.Err()
}

// lossSlopes returns the derivative of each row's hinge loss by its margin.
func lossSlopes(margins []float64) []float64 {
	slopes := make([]float64, len(margins))
	for i, margin := range margins {
		if margin < 1 {
			slopes[i] = -1
		}
	}
	return slopes
}

func descendAlpha(ctx context.Context, m hinge.Factored, budget float64, start []float64, iterations int) ([]float64, error) {
	evaluate := func(alpha []float64) (float64, []float64) {
		margins := m.Times(alpha)
		return hinge.Loss(margins), m.TransposeTimes(lossSlopes(margins))
	}
	return descend(ctx, start, iterations, evaluate, func(alpha []float64) { projectOnL1Ball(alpha, budget) })
}

func (p *problem) descendA(ctx context.Context, from state) ([]float64, error) {
	var failure error
	surface, prior := p.surface(ctx, from.alpha, &failure), p.r()
	l1, l2 := p.penalties()
	evaluate := func(a []float64) (float64, []float64) {
		margins, sumGradients := surface(a)
		gradient, distance := sumGradients(lossSlopes(margins)), floats.Distance(a, prior, 2)
		for k := range a {
			if gap := a[k] - prior[k]; gap != 0 {
				gradient[k] += math.Copysign(l1, gap) + l2*gap/distance
			}
		}
		return hinge.Loss(margins) + l1*floats.Distance(a, prior, 1) + l2*distance, gradient
	}
	a, err := descend(ctx, from.a, p.settings.Iterations, evaluate, func(a []float64) { p.kernel.project(ctx, a) })
	return a, cmp.Or(failure, err)
}

// projectOnL1Ball shrinks every entry toward 0 by the one amount that brings ‖v‖₁ down to radius.
func projectOnL1Ball(v []float64, radius float64) {
	if floats.Norm(v, 1) <= radius {
		return
	}
	sizes := make([]float64, len(v))
	for j, value := range v {
		sizes[j] = math.Abs(value)
	}
	slices.Sort(sizes)
	var sum, shrink float64
	for j, size := range slices.Backward(sizes) {
		if size <= shrink {
			break
		}
		sum += size
		shrink = max(0, (sum-radius)/float64(len(sizes)-j))
	}
	for j, value := range v {
		v[j] = math.Copysign(max(0, math.Abs(value)-shrink), value)
	}
}
