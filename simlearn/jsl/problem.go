package jsl

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
)

// problem is one class against the rest.
type problem struct {
	settings *Settings
	kernel   *kernel
	shared   sharing
	positive int // the class
	x        mat.Matrix
	y        []float64 // ±1
	prior    []float64 // the diagonal of R
}

// dense returns rows that are known to be.
func (p *problem) dense() *mat.Dense { return p.x.(*mat.Dense) }

// state is a problem after some half-step. Its slices never change, so steps can share them.
type state struct {
	a               []float64
	alpha           weights
	loss, objective float64
	stop            simlearn.Stop
	margins         []float64 // kept only for the latest half-step, and not saved
}

func (p *problem) evaluate(ctx context.Context, a []float64, alpha weights) (state, error) {
	margins, err := p.margins(ctx, a, alpha)
	s := p.stateOf(a, alpha, hinge.Loss(margins))
	s.margins = margins
	return s, err
}

// marginsOf returns a slice that the caller must not change.
func (p *problem) marginsOf(ctx context.Context, s state) ([]float64, error) {
	if s.margins != nil {
		return s.margins, nil
	}
	return p.margins(ctx, s.a, s.alpha)
}

func (p *problem) stateOf(a []float64, alpha weights, loss float64) state {
	distance := floats.Distance(a, p.r(), map[Norm]float64{L1: 1, L2: 2}[p.settings.Norm])
	return state{a: a, alpha: alpha, loss: loss, objective: loss + p.settings.Lambda*distance}
}

func (p *problem) margins(ctx context.Context, a []float64, alpha weights) ([]float64, error) {
	margins, err := p.kernel.scores(ctx, p.x, a, alpha)
	if err != nil {
		return nil, err
	}
	floats.Mul(margins, p.y)
	return margins, nil
}

// r returns the prior in the form of A.
func (p *problem) r() []float64 {
	if p.kernel.full {
		return spread(p.prior)
	}
	return p.prior
}

// firstA is the feasible A that is nearest to the prior.
func (p *problem) firstA() []float64 { return p.kernel.nearest(p.prior) }

func (p *problem) start() state { return p.stateOf(p.firstA(), weights{}, float64(len(p.y))) }

// alphaStep minimises over α. A result that rounding has made worse is not taken.
func (p *problem) alphaStep(ctx context.Context, from state, first bool) (state, error) {
	alpha, err := p.solveAlpha(ctx, from, first)
	if err != nil {
		return from, err
	}
	next, err := p.evaluate(ctx, from.a, alpha)
	if err != nil {
		return from, err
	}
	return keepBetter(from, next, 0)
}

// keepBetter takes the next state if it gains at least a share of the objective.
// No solver should lose more than rounding, so one that does has failed.
func keepBetter(from, next state, share float64) (state, error) {
	switch gain := (from.objective - next.objective) / max(1, from.objective); {
	case gain >= share:
		return next, nil
	case gain > -1e-6:
		return from, nil
	}
	return from, hinge.ErrPrecision
}

func (p *problem) solveAlpha(ctx context.Context, from state, first bool) (weights, error) {
	s := p.settings
	switch {
	case s.Solver == Subgradient:
		return p.alphaBy(ctx, func(ctx context.Context, m hinge.Factored, budget float64, start []float64) ([]float64, error) {
			return descendAlpha(ctx, m, budget, start, s.Iterations)
		}, from.a, s.Gamma, from.alpha)
	case first && p.kernel.own == nil:
		return p.shared.firstAlpha(ctx, p, s.Gamma)
	}
	return p.alphaBy(ctx, hinge.Refine, from.a, s.Gamma, from.alpha)
}

type alphaSolver func(context.Context, hinge.Factored, float64, []float64) ([]float64, error)

func (p *problem) alphaBy(ctx context.Context, solve alphaSolver, a []float64, gamma float64, start weights) (weights, error) {
	m, err := p.kernel.signedMatrix(ctx, p.x, p.y, a)
	if err != nil {
		return weights{}, err
	}
	alpha, err := solve(ctx, m, 1/gamma, start.dense(p.kernel.count()))
	return weightsOf(alpha), err
}

// negligible is a change in the objective that the solvers cannot tell from none.
const negligible = 1e-9

// halfStep takes the given step from the state before it, and decides whether to stop.
func (p *problem) halfStep(ctx context.Context, step int, from, roundStart state) (next state, err error) {
	if from.stop != "" {
		return from, nil
	}
	s := p.settings
	if step%2 == 1 {
		next, err = p.alphaStep(ctx, from, step == 1)
		if s.FixedA {
			next.stop = simlearn.Solved
		} else if next.loss <= negligible && slices.Equal(next.a, p.firstA()) {
			next.stop = simlearn.ZeroLoss
		}
		return next, err
	}
	next, err = p.aStep(ctx, from)
	// After an exact α step, an unmoved A means that the next round would repeat this one.
	repeats := s.Solver == Exact && next.objective == from.objective
	if repeats || roundStart.objective-next.objective <= s.Tolerance*max(1, next.objective) {
		next.stop = simlearn.Converged
	} else if step == 2*s.MaxRounds {
		next.stop = simlearn.MaxRounds
	}
	return next, err
}
