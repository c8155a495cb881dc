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
}

// State is how far a search has come. Its exported fields are enough to go on from.
type State struct {
	Point
	Iterations int
	Converged  bool
	Share      float64 // a guess, from the gains, at how much of the search is done
	Idle       int     // the steps in a row that gained little
	Past       []pair

	next      Point
	direction []float64
}

// Point is a place with its value and gradient.
type Point struct {
	X, Gradient []float64
	Value       float64
}

// pair is a step s, the change y that it made to the gradient, and s·y.
type pair struct {
	S, Y      []float64
	Curvature float64
}

// Begin returns a search that stands at a copy of x.
func (p Problem) Begin(x []float64) (s State, err error) {
	s.X, s.Gradient = slices.Clone(x), make([]float64, len(x))
	s.Value, err = p.Func(s.X, s.Gradient)
	if err == nil && !(math.Abs(s.Value) <= math.MaxFloat64) {
		err = errors.New("the objective is not finite at the start")
	}
	return s, err
}

// Step takes one iteration.
func (p Problem) Step(ctx context.Context, s *State) error {
	if s.direction == nil {
		vector := func() []float64 { return make([]float64, len(s.X)) }
		s.next, s.direction = Point{X: vector(), Gradient: vector()}, vector()
	}
	if err := p.aim(ctx, s.direction, s.Gradient, s.Past); err != nil {
		return err
	}
	slope, size := floats.Dot(s.direction, s.Gradient), max(p.Floor, math.Abs(s.Value))
	moved, err := p.lineSearch(ctx, &s.Point, &s.next, s.direction, slope)
	if err != nil {
		return err
	}
	s.Iterations++
	if !moved {
		// With no past to blame, not even the gradient leads down: this is as low as float64 can see.
		s.Converged = len(s.Past) == 0 || -slope <= p.Tolerance*size
		s.Past = nil
		return nil
	}
	gain := max(s.Value-s.next.Value, -slope/2)
	if gain > p.Tolerance*size {
		s.Idle = 0
	} else {
		s.Idle++
	}
	s.Converged = s.Idle == 3
	s.Share = max(s.Share, p.shareDone(gain/size))
	s.Past = remember(s.Past, &s.Point, &s.next)
	s.Point, s.next = s.next, s.Point
	return nil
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
		latest = pair{S: make([]float64, len(to.X)), Y: make([]float64, len(to.X))}
	}
	latest.Curvature = floats.Dot(floats.SubTo(latest.S, to.X, from.X), floats.SubTo(latest.Y, to.Gradient, from.Gradient))
	if latest.Curvature > 0 {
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
		shares[k] = floats.Dot(old.S, direction) / old.Curvature
		floats.AddScaled(direction, -shares[k], old.Y)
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
		floats.Scale(latest.Curvature/floats.Dot(latest.Y, latest.Y), direction)
	}
	for k, old := range past {
		floats.AddScaled(direction, shares[k]-floats.Dot(old.Y, direction)/old.Curvature, old.S)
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
