// Package lbfgs minimises a smooth function by limited-memory BFGS.
// That of gonum takes no preconditioner.
package lbfgs

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// memory is how many past steps shape the next.
const memory = 10

// Problem is a function to minimise, and when to stop.
type Problem struct {
	// Func returns the value at x, and writes the gradient there. A value that is
	// not finite marks a point to stay away from.
	Func func(x, gradient []float64) (float64, error)
	// Precondition, if not nil, multiplies v by a positive definite guess at the inverse Hessian.
	// The guess may change from step to step.
	Precondition func(v []float64) error
	// Search, if not nil, replaces the line search, for a function that is cheaper along a line. It sets
	// next to a point near the lowest along the direction, and reports whether that is lower than here.
	Search func(here, next *Point, direction []float64, slope float64) (moved bool, err error)
	// Tolerance ends the search once three steps in a row each gain, and expected
	// to gain, no more than Tolerance·max(Floor, |value|).
	Tolerance, Floor float64
	Iterations       int
	// Report, if not nil, hears how many iterations are done, and a guess from their gains at what share of the search that is.
	Report func(done int, share float64)
}

// Result says how a search ended.
type Result struct {
	Value      float64
	Iterations int
	Converged  bool
}

// Point is a place with its value and gradient.
type Point struct {
	X, Gradient []float64
	Value       float64
}

// pair is a step s, the change y that it made to the gradient, and s·y.
type pair struct {
	s, y      []float64
	curvature float64
}

// Minimize moves x downhill, in place.
func (p Problem) Minimize(ctx context.Context, x []float64) (result Result, err error) {
	vector := func() []float64 { return make([]float64, len(x)) }
	here, next := &Point{X: slices.Clone(x), Gradient: vector()}, &Point{X: vector(), Gradient: vector()}
	direction := vector()
	here.Value, err = p.Func(here.X, here.Gradient)
	if err != nil {
		return result, err
	}
	if !(math.Abs(here.Value) <= math.MaxFloat64) {
		return result, errors.New("the objective is not finite at the start")
	}
	var past []pair
	var share float64
	for idle := 0; !result.Converged && result.Iterations < p.Iterations; result.Iterations++ {
		if p.Report != nil {
			p.Report(result.Iterations, share)
		}
		if err := p.aim(ctx, direction, here.Gradient, past); err != nil {
			return result, err
		}
		slope, small := floats.Dot(direction, here.Gradient), p.Tolerance*max(p.Floor, math.Abs(here.Value))
		moved, err := p.lineSearch(ctx, here, next, direction, slope)
		if err != nil {
			return result, err
		}
		if !moved {
			// With no past to blame, not even the gradient leads down: this is as low as float64 can see.
			result.Converged, past = past == nil || -slope <= small, nil
			continue
		}
		gain := max(here.Value-next.Value, -slope/2)
		if gain > small {
			idle = 0
		} else {
			idle++
		}
		share = max(share, p.shareDone(gain/max(p.Floor, math.Abs(here.Value))))
		past = remember(past, here, next)
		here, next, result.Converged = next, here, idle == 3
	}
	copy(x, here.X)
	result.Value = here.Value
	return result, nil
}

// shareDone judges by the digits of the value that a step left alone. The first few come quickest.
func (p Problem) shareDone(relativeGain float64) float64 {
	digits := math.Log(relativeGain) / math.Log(p.Tolerance)
	if !(digits > 0) {
		return 0
	}
	return min(0.99, digits*digits)
}

func remember(past []pair, from, to *Point) []pair {
	var latest pair
	if len(past) == memory {
		latest, past = past[0], append(past[:0], past[1:]...)
	} else {
		latest = pair{s: make([]float64, len(to.X)), y: make([]float64, len(to.X))}
	}
	latest.curvature = floats.Dot(floats.SubTo(latest.s, to.X, from.X), floats.SubTo(latest.y, to.Gradient, from.Gradient))
	if latest.curvature > 0 {
		return append(past, latest)
	}
	return past
}

// aim writes −H·gradient, by the two-loop recursion.
func (p Problem) aim(ctx context.Context, direction, gradient []float64, past []pair) error {
	floats.ScaleTo(direction, -1, gradient)
	var shares [memory]float64
	for k, old := range slices.Backward(past) {
		if err := ctx.Err(); err != nil {
			return err
		}
		shares[k] = floats.Dot(old.s, direction) / old.curvature
		floats.AddScaled(direction, -shares[k], old.y)
	}
	switch {
	case p.Precondition != nil:
		if err := p.Precondition(direction); err != nil {
			return err
		}
	case len(past) == 0: // nothing gives a scale yet
		floats.Scale(1/max(1, floats.Norm(direction, 2)), direction)
	default:
		latest := past[len(past)-1]
		floats.Scale(latest.curvature/floats.Dot(latest.y, latest.y), direction)
	}
	for k, old := range past {
		floats.AddScaled(direction, shares[k]-floats.Dot(old.y, direction)/old.curvature, old.s)
	}
	return nil
}

// lineSearch looks for a step that meets the weak Wolfe conditions, which suit a
// function with near-kinks, and reports whether next is lower than here.
func (p Problem) lineSearch(ctx context.Context, here, next *Point, direction []float64, slope float64) (moved bool, err error) {
	if p.Search != nil {
		return p.Search(here, next, direction, slope)
	}
	try := func(step float64) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		next.Value, err = p.Func(floats.AddScaledTo(next.X, here.X, step, direction), next.Gradient)
		return err
	}
	short, long, step := 0.0, math.Inf(1), 1.0
	for trial := 0; trial < 40 && -slope*step > 0x1p-52*math.Abs(here.Value); trial++ {
		if err := try(step); err != nil {
			return false, err
		}
		rise := next.Value - here.Value
		switch {
		case !(rise <= 1e-4*step*slope):
			long = step
		case floats.Dot(direction, next.Gradient) < 0.9*slope:
			short = step
		default:
			return true, nil
		}
		switch lowest := -slope * step / (2 * (rise - slope*step)); { // of the parabola, as a share of the step
		case math.IsInf(long, 1):
			step *= 4
		case short == 0 && !math.IsNaN(lowest):
			step *= max(0.1, min(0.5, lowest))
		default:
			step = (short + long) / 2
		}
	}
	if short == 0 {
		return false, nil
	}
	return true, try(short)
}
