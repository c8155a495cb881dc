package svm

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// descend is coordinate descent on the multipliers a, which start at 0. It gives up once it has
// cost a fair share of what Newton's method would, which goes with the square of the free rows.
func (p problem) descend(ctx context.Context, a []float64) (w []float64, converged bool, err error) {
	const sweepsPerCheck, roughTolerance = 20, 1e-6
	random := rand.New(rand.NewPCG(1, 0x73766d))
	w = make([]float64, p.x.RawMatrix().Cols)
	visits, share := 0, 0.0
	for {
		active, firm := random.Perm(len(a)), math.Inf(1)
		for range sweepsPerCheck {
			if err := ctx.Err(); err != nil {
				return nil, false, err
			}
			p.report(share)
			random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
			visits += len(active)
			active, firm = p.sweep(w, a, active, firm)
		}
		square, free := floats.Dot(w, w), 0
		primal, dual := square/2, floats.Norm(a, 1)-square/2
		for i := range a {
			primal += p.bound(i) * max(0, 1-p.margin(w, i))
			if 0 < a[i] && a[i] < p.bound(i) {
				free++
			}
		}
		if p.isSolved(primal-dual, primal, roughTolerance) {
			return w, true, nil
		}
		if 10*visits >= free*min(free, len(w)) {
			return w, false, nil
		}
	}
}

// sweep gives each active row its best multiplier in turn, and returns the steepest slope that it met.
// It drops the rows that a slope beyond firm holds to a bound.
func (p problem) sweep(w, a []float64, active []int, firm float64) (kept []int, steepest float64) {
	kept = active[:0]
	for _, i := range active {
		slope := p.margin(w, i) - 1
		if a[i] == 0 && slope > firm || a[i] == p.bound(i) && slope < -firm {
			continue
		}
		kept = append(kept, i)
		best := p.clip(i, a[i]-slope/p.squares[i])
		if best != a[i] {
			p.addRow(w, best-a[i], i)
			a[i], steepest = best, max(steepest, math.Abs(slope))
		}
	}
	return kept, steepest
}
