package hinge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// secant is a step and the change in the gradient over it.
type secant struct {
	step, change []float64
	product      float64
}

// quasiNewton moves a downhill by L-BFGS until the gradient has shrunk a hundredfold,
// and returns how many of the allowed evaluations it used. gonum's optimize would
// add to the time that every notebook cell takes to link.
func quasiNewton(ctx context.Context, a []float64, allowed int, f func([]float64) (float64, []float64)) (used int, err error) {
	const memory = 20
	var history []secant
	value, gradient := f(a)
	enough := floats.Norm(gradient, 2) / 100
	for used = 1; used < allowed && floats.Norm(gradient, 2) > enough; {
		if err := ctx.Err(); err != nil {
			return used, err
		}
		direction := downhill(history, gradient)
		slope := floats.Dot(direction, gradient)
		// The weak Wolfe conditions, by bisection: they hold up where the curvature jumps.
		next, found := make([]float64, len(a)), false
		for length, low, high, tries := 1.0, 0.0, math.Inf(1), 0; !found; tries++ {
			if tries == 40 || !(slope < 0) || ctx.Err() != nil {
				return used, ctx.Err()
			}
			used++
			switch nextValue, nextGradient := f(floats.AddScaledTo(next, a, length, direction)); {
			case !(nextValue <= value+1e-4*length*slope+1e-14*math.Abs(value)):
				high, length = length, low+(length-low)/4
			case floats.Dot(nextGradient, direction) < 0.9*slope:
				low, length = length, min(4*length, (length+high)/2)
			default:
				floats.Scale(length, direction)
				floats.SubTo(gradient, nextGradient, gradient)
				history = append(history[max(0, len(history)+1-memory):], secant{direction, gradient, floats.Dot(direction, gradient)})
				value, gradient, found = nextValue, nextGradient, true
			}
		}
		copy(a, next)
	}
	return used, ctx.Err()
}

// downhill is the two-loop recursion: the gradient, reversed, times the inverse Hessian that the secants suggest.
func downhill(history []secant, gradient []float64) []float64 {
	direction := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient)
	if len(history) == 0 {
		floats.Scale(0.01/floats.Norm(gradient, 2), direction)
		return direction
	}
	weights := make([]float64, len(history))
	for t, s := range slices.Backward(history) {
		weights[t] = floats.Dot(s.step, direction) / s.product
		floats.AddScaled(direction, -weights[t], s.change)
	}
	latest := history[len(history)-1]
	floats.Scale(latest.product/floats.Dot(latest.change, latest.change), direction)
	for t, s := range history {
		floats.AddScaled(direction, weights[t]-floats.Dot(s.change, direction)/s.product, s.step)
	}
	return direction
}
