package jsl

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
)

// aStep minimises over A. An A that is already optimal stays exactly as it is.
func (p *problem) aStep(ctx context.Context, from state) (next state, err error) {
	var a []float64
	switch {
	case p.settings.Solver == Subgradient:
		a, err = p.descendA(ctx, from)
	case p.kernel.full:
		a, err = p.fullA(ctx, from)
	case p.kernel.isWideGaussian():
		return p.wideGaussianA(ctx, from)
	case p.kernel.similarity == Gaussian:
		return p.gaussianA(ctx, from)
	case p.kernel.wide:
		a, err = p.inA(from.alpha).SolveWide(ctx, from.a)
	default:
		a, err = p.inA(from.alpha).Refine(ctx, from.a)
	}
	if err == nil {
		next, err = p.evaluate(ctx, a, from.alpha)
	}
	if err != nil {
		return from, err
	}
	return keepBetter(from, next, negligible)
}

// penalties returns λ as the weight of one norm, and 0 as that of the other.
func (p *problem) penalties() (l1, l2 float64) {
	if p.settings.Norm == L1 {
		return p.settings.Lambda, 0
	}
	return 0, p.settings.Lambda
}

// fullEvaluations bounds the work of a step on a full A.
func (s *Settings) fullEvaluations() int { return 10 * s.Iterations }

func (p *problem) fullA(ctx context.Context, from state) ([]float64, error) {
	var failure error
	ball := p.kernel.ball(ctx, len(p.prior))
	ball.Margins, ball.Prior = p.surface(ctx, from.alpha, &failure), p.r()
	ball.L1, ball.L2 = p.penalties()
	a, err := ball.Solve(ctx, from.a, p.settings.fullEvaluations())
	return a, cmp.Or(failure, err)
}

// gaussianA descends on an objective that is not convex. The α step leaves rows on
// their kinks, where a gradient points nowhere useful. So each move linearises the
// margins but keeps the kinks, and solves that problem exactly within a reach of A.
// The reach shrinks until the true objective falls by a fair share of what was promised.
func (p *problem) gaussianA(ctx context.Context, at state) (state, error) {
	const moves = 10
	reach := 1.0
	for range moves {
		box, err := p.tangent(ctx, at)
		if err != nil {
			return at, err
		}
		box.Low, box.High = make([]float64, len(at.a)), make([]float64, len(at.a))
		for moved := false; !moved; {
			for k, weight := range at.a {
				box.Low[k], box.High[k] = max(0, weight-reach), min(1, weight+reach)
			}
			a, err := box.Refine(ctx, at.a)
			if errors.Is(err, hinge.ErrPrecision) { // as when the similarities underflow; A stays where it has got to
				return at, nil
			} else if err != nil {
				return at, err
			}
			promised := box.Objective(at.a) - box.Objective(a)
			if !(promised > max(negligible, p.settings.Tolerance)*max(1, at.objective)) {
				return at, nil
			}
			next, err := p.evaluate(ctx, a, at.alpha)
			if err != nil {
				return at, err
			}
			share, length := (at.objective-next.objective)/promised, floats.Distance(a, at.a, math.Inf(1))
			if moved = share > 0.1; moved {
				at = next
			}
			if share > 0.75 {
				reach = min(1, 2*reach)
			} else if !(share > 0.25) {
				reach = length / 4
			}
		}
	}
	return at, nil
}
