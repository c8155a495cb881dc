package svm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// lagrangian is the augmented Lagrangian method with semismooth Newton steps. Each stage rounds the hinges
// about the last stage's multipliers: with the shortfall u_i = 1 − y_i w·x_i, it finds the w at which
//
//	w = Σ a_i y_i x_i,  where a_i = clip(anchor_i + σ u_i).
//
// Only the free rows have curvature, so a step costs one pass over the rows and a system in those few.
type lagrangian struct {
	problem
	sigma     float64
	w         []float64
	shortfall []float64
	anchor, a []float64
	combined  []float64 // Σ a_i y_i x_i
	free      []int
	hessian   hessian

	// Steps visit only the active rows. The others are taken to stay on their bounds, until a refresh.
	active   []int
	idleLoss float64   // of the others, when last seen
	staged   []float64 // the shortfalls at the start of this stage

	rough          []float64 // w after the first stage
	roughObjective float64

	gradient, step []float64
	rates          []float64 // how fast each margin grows along the step
	moving         []int
}

// overshoot is added to the margin that is aimed at, or a huge C would magnify the rounding of the rows on it.
const overshoot = tolerance / 10

// newLagrangian starts from the multipliers a, and overwrites them.
func newLagrangian(p problem, a []float64) *lagrangian {
	n, d := p.x.Dims()
	l := &lagrangian{
		problem: p, sigma: min(p.c/2, 10/p.meanSquare), anchor: slices.Clone(a), a: a, hessian: hessian{x: p.x},
		w: make([]float64, d), combined: make([]float64, d), gradient: make([]float64, d), step: make([]float64, d),
		shortfall: make([]float64, n), rates: make([]float64, n), staged: make([]float64, n),
	}
	l.combine(l.w)
	return l
}

func (l *lagrangian) solve(ctx context.Context) (w []float64, converged bool, err error) {
	const mostSteps = 300
	l.refresh()
	for range mostSteps {
		objective, slackness, residual := l.update()
		if l.isSolved(slackness+residual, objective, tolerance) {
			l.refresh()
			objective, slackness, residual = l.update()
			if l.isSolved(slackness+residual, objective, tolerance) {
				l.breakTies(objective)
				return l.w, true, nil
			}
		}
		if residual <= slackness { // more steps in this stage would do little for the gap
			if l.rough == nil {
				l.rough, l.roughObjective = slices.Clone(l.w), objective
			}
			l.nextStage()
			l.update()
		}
		floats.ScaleTo(l.step, -1, l.gradient)
		ok, err := l.hessian.solve(ctx, l.free, l.sigma, l.step)
		if !ok || err != nil {
			return nil, false, err
		}
		slope := floats.Dot(l.gradient, l.step)
		if !(slope <= 0) {
			break
		}
		length := l.lineSearch(slope)
		floats.AddScaled(l.w, length, l.step)
		for _, i := range l.active {
			l.shortfall[i] -= length * l.rates[i]
		}
	}
	return nil, false, nil
}

// nextStage sharpens the hinges. It sets aside the rows that are farther from the margin than any moved in the last stage.
func (l *lagrangian) nextStage() {
	copy(l.anchor, l.a)
	l.sigma *= 3
	var reach float64
	for _, i := range l.active {
		reach = max(reach, math.Abs(l.shortfall[i]-l.staged[i]))
		l.staged[i] = l.shortfall[i]
	}
	kept := l.active[:0]
	for _, i := range l.active {
		switch u := l.shortfall[i]; {
		case reach > 0 && u < -reach && l.a[i] == 0:
		case reach > 0 && u > reach && l.a[i] == l.bound(i):
			l.idleLoss += l.weights[i] * u
		default:
			kept = append(kept, i)
		}
	}
	l.active = kept
}

// breakTies is for a class that no hyperplane sets apart. Its optimum gives all rows one score, with most of them
// on the margin, so rounding would decide between two such classes. A trace of the rough w decides better.
// By convexity, it costs at most that share of the objective.
func (l *lagrangian) breakTies(objective float64) {
	if l.rough == nil || len(l.free) <= 2*len(l.w) {
		return
	}
	const trace = 100 * tolerance
	share := trace * min(1, objective/l.roughObjective)
	floats.Scale(1-share, l.w)
	floats.AddScaled(l.w, share, l.rough)
}

// combine writes Σ a_i y_i x_i.
func (l *lagrangian) combine(dst []float64) {
	clear(dst)
	for i, a := range l.a {
		if a != 0 {
			l.addRow(dst, a, i)
		}
	}
}

// refresh works out anew what the steps only update, and so drops the rounding that they gathered.
func (l *lagrangian) refresh() {
	l.combine(l.combined)
	l.active, l.idleLoss = l.active[:0], 0
	for i := range l.shortfall {
		l.active = append(l.active, i)
		l.shortfall[i] = 1 + overshoot - l.margin(l.w, i)
	}
}

// update brings the multipliers, the free rows and the gradient up to date with w. It returns the objective and
// the two parts of the duality gap: Σ C max(0, u_i) − a_i u_i, and ½‖w − Σ a_i y_i x_i‖².
func (l *lagrangian) update() (objective, slackness, residual float64) {
	loss := l.idleLoss
	l.free = l.free[:0]
	for _, i := range l.active {
		u := l.shortfall[i]
		a := l.clip(i, l.anchor[i]+l.sigma*u)
		if a != l.a[i] {
			l.addRow(l.combined, a-l.a[i], i)
			l.a[i] = a
		}
		if 0 < a && a < l.bound(i) {
			l.free = append(l.free, i)
		}
		u -= overshoot
		if u > 0 {
			loss += l.weights[i] * u
			slackness += (l.bound(i) - a) * u
		} else {
			slackness -= a * u
		}
	}
	floats.SubTo(l.gradient, l.w, l.combined)
	return floats.Dot(l.w, l.w)/2 + l.c*loss, slackness, floats.Dot(l.gradient, l.gradient) / 2
}

// lineSearch returns the best share of the step, given the slope at its start.
// The slope is piecewise linear in that share, and only rows whose multipliers move change it.
func (l *lagrangian) lineSearch(start float64) (length float64) {
	l.moving = l.moving[:0]
	for _, i := range l.active {
		l.rates[i] = l.margin(l.step, i)
		if l.clip(i, l.anchor[i]+l.sigma*(l.shortfall[i]-l.rates[i])) != l.a[i] {
			l.moving = append(l.moving, i)
		}
	}
	square := floats.Dot(l.step, l.step)
	short, long, length := 0.0, 1.0, 1.0
	for range 50 {
		slope, curvature := start+length*square, square
		for _, i := range l.moving {
			rate := l.rates[i]
			a := l.clip(i, l.anchor[i]+l.sigma*(l.shortfall[i]-length*rate))
			slope += rate * (l.a[i] - a)
			if 0 < a && a < l.bound(i) {
				curvature += l.sigma * rate * rate
			}
		}
		if slope < 0 {
			short = length
		} else {
			long = length
		}
		if short == long || math.Abs(slope) <= -1e-3*start {
			break
		}
		length -= slope / curvature
		if !(short < length && length < long) {
			length = (short + long) / 2
		}
	}
	return length
}
