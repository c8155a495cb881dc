package hinge

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

// The duality gap that is aimed for and the one that will do, as shares of max(1, objective).
const finestGap, widestGap = 2e-9, 2e-7

// SolveWide is [Box.Solve] for many coordinates, where a walk would take a move for each.
//
// At an optimum most rows are clear of their kinks, and many coordinates are at their bounds.
// So it guesses which by a first-order method, solves for the rest by an interior-point
// method, and takes in whatever it has guessed wrong until the duality gap has closed.
// If rounding keeps the gap open, the walk takes over. A sparse box has none, and gives the best point that was found.
func (b Box) SolveWide(ctx context.Context, start []float64) ([]float64, error) {
	a, proved, err := b.solveInParts(ctx, start)
	if err != nil || proved {
		return a, err
	}
	if b.Sparse == nil {
		return b.Solve(ctx, a)
	}
	if b.Objective(a) > b.Objective(start) {
		return start, nil
	}
	return a, nil
}

// solveInParts reports whether duality proves its result to be a minimiser.
func (b Box) solveInParts(ctx context.Context, start []float64) (a []float64, proved bool, err error) {
	p, centre := b.program(), b.deltaOf(start)
	guess := newAscent(p, make([]float64, len(b.Offsets)))
	ease := guess.usualEase()
	for range 5 { // steps of the proximal point method
		guess.aim(centre, ease)
		if err := guess.climb(ctx); err != nil {
			return nil, false, err
		}
		copy(centre, guess.delta)
		ease *= 1.3
	}
	gap, err := p.finish(ctx, guess, 0)
	if err != nil {
		return nil, false, err
	}
	objective := p.objective(guess.delta, guess.residuals)
	return b.pointAt(p.snapped(guess.delta, objective)), gap <= widestGap*max(1, objective), nil
}

func (b Box) deltaOf(a []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b.Prior) }

// Mover finds moves on a sequence of boxes that have the same rows and differ little,
// such as the tangents of a curved problem. Its zero value is ready for the first.
type Mover struct {
	// Ease is how far moves may go. At 0, the next move sets it from the size of the rows.
	Ease   float64
	prices []float64
}

// Move minimises the objective plus ‖a − centre‖²/2·Ease, to within the given gap or a share
// of what it gains. The gain is how much lower the objective is than at the centre.
func (m *Mover) Move(ctx context.Context, b Box, centre []float64, gap float64) (a []float64, gain float64, err error) {
	const climbs, share = 4, 0.3
	if m.prices == nil {
		m.prices = make([]float64, len(b.Offsets))
	}
	p, start := b.program(), b.deltaOf(centre)
	s, before := newAscent(p, m.prices), p.objective(start, p.residualsAt(start))
	if m.Ease == 0 {
		m.Ease = s.usualEase()
	}
	s.aim(start, m.Ease)
	for range climbs {
		if err := s.climb(ctx); err != nil {
			return nil, 0, err
		}
		gain = before - p.objective(s.delta, s.residuals)
		if rowsGap(s.residuals, s.prices) <= max(gap, share*gain) {
			return b.pointAt(s.delta), gain, nil
		}
	}
	_, err = p.around(start, m.Ease).finish(ctx, s, max(gap, share*gain))
	return b.pointAt(s.delta), before - p.objective(s.delta, s.residuals), err
}
