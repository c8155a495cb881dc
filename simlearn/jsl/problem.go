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
	x        *mat.Dense
	y        []float64 // ±1
	prior    []float64
}

// state is a problem after some half-step. Its slices never change, so steps can share them.
type state struct {
	a               []float64
	alpha           weights
	loss, objective float64
	stop            simlearn.Stop
}

// inA returns the objective as a function of A, at a fixed α.
func (p *problem) inA(alpha weights) hinge.Box {
	rows, d := p.x.Dims()
	box := hinge.Box{G: mat.NewDense(rows, d, nil), Offsets: make([]float64, rows), Prior: p.prior}
	scorer := p.kernel.scorer(alpha)
	for i, y := range p.y {
		box.Offsets[i] = y * scorer.offset
		floats.Scale(y, scorer.terms(box.G.RawRowView(i), p.x.RawRowView(i)))
	}
	if p.settings.Norm == L1 {
		box.L1 = p.settings.Lambda
	} else {
		box.L2 = p.settings.Lambda
	}
	return box
}

func (p *problem) evaluate(a []float64, alpha weights) state {
	s := state{a: a, alpha: alpha, loss: hinge.Loss(p.margins(a, alpha))}
	s.objective = s.loss + p.settings.Lambda*floats.Distance(a, p.prior, map[Norm]float64{L1: 1, L2: 2}[p.settings.Norm])
	return s
}

func (p *problem) margins(a []float64, alpha weights) []float64 {
	margins := p.kernel.scorer(alpha).scores(p.x, a)
	floats.Mul(margins, p.y)
	return margins
}

func (p *problem) start() state { return p.evaluate(clipped(p.prior), weights{}) }

// alphaStep minimises over α. A result that rounding has made worse is not taken.
func (p *problem) alphaStep(ctx context.Context, from state, first bool) (state, error) {
	alpha, err := p.solveAlpha(ctx, from, first)
	if err != nil {
		return from, err
	}
	return keepBetter(from, p.evaluate(from.a, alpha), 0)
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
		alpha, err := descendAlpha(ctx, p.kernel.signedMatrix(p.x, p.y, from.a), 1/s.Gamma, from.alpha.dense(p.kernel.count()), s.Iterations)
		return sparse(alpha), err
	case first:
		return p.shared.firstAlpha(ctx, p, s.Gamma)
	}
	return p.exactAlpha(ctx, hinge.Refine, from.a, s.Gamma, from.alpha)
}

type alphaSolver func(context.Context, hinge.Factored, float64, []float64) ([]float64, error)

func (p *problem) exactAlpha(ctx context.Context, solve alphaSolver, a []float64, gamma float64, start weights) (weights, error) {
	alpha, err := solve(ctx, p.kernel.signedMatrix(p.x, p.y, a), 1/gamma, start.dense(p.kernel.count()))
	return sparse(alpha), err
}

// negligible is a change in the objective that the solvers cannot tell from none.
const negligible = 1e-9

// aStep minimises over A. An A that is already optimal stays exactly as it is.
func (p *problem) aStep(ctx context.Context, from state) (state, error) {
	box := p.inA(from.alpha)
	var a []float64
	var err error
	if p.settings.Solver == Exact {
		a, err = box.Refine(ctx, from.a)
	} else {
		a, err = descendA(ctx, box, from.a, p.settings.Iterations)
	}
	if err != nil {
		return from, err
	}
	return keepBetter(from, p.evaluate(a, from.alpha), negligible)
}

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
		} else if next.loss <= negligible && slices.Equal(next.a, clipped(p.prior)) {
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
