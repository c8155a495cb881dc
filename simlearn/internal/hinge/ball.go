package hinge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
)

// Surface gives the margins at a point, and a function that sums their gradients
// there with a weight for each. No matrix of rows by coordinates need exist.
type Surface func(a []float64) (margins []float64, gradient func(weights []float64) []float64)

// Ball is the problem
//
//	minimise Σ_i max(0, 1 − margin_i(a)) + L1·‖a − Prior‖₁ + L2·‖a − Prior‖₂
//	subject to ‖a‖₂ ≤ Radius, and a in a convex cone,
//
// where at most one of L1 and L2 is not 0.
type Ball struct {
	Margins Surface
	Prior   []float64
	L1, L2  float64
	Radius  float64
	OnCone  func(a []float64) // projects in place; nil leaves the whole space
}

// Project moves a to the nearest feasible point.
func (b Ball) Project(a []float64) {
	if b.OnCone != nil {
		b.OnCone(a)
	}
	shrink(a, b.Radius)
}

func shrink(v []float64, radius float64) {
	if norm := floats.Norm(v, 2); norm > radius {
		floats.Scale(radius/norm, v)
	}
}

// Objective returns the objective at a.
func (b Ball) Objective(a []float64) float64 {
	margins, _ := b.Margins(a)
	return Loss(margins) + b.L1*floats.Distance(a, b.Prior, 1) + b.L2*floats.Distance(a, b.Prior, 2)
}

// Solve returns the best feasible point that it meets in about the given number of
// evaluations. It ends sooner once duality shows that point to be within 1e-7 of the
// optimum, or to be stationary if the margins are not affine.
//
// It is the method of multipliers. Those of the rows, the norm and the constraint
// round off every kink, and a quasi-Newton descent minimises what results.
func (b Ball) Solve(ctx context.Context, start []float64, evaluations int) ([]float64, error) {
	a, best, lowest := slices.Clone(start), slices.Clone(start), b.Objective(start)
	margins, gradient := b.Margins(a)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Start so soft that a row pulls no harder than the norm does.
	steepness := cmp.Or(typicalGradient(len(margins), gradient), 1)
	softness := max(1e-9, min(1, (b.L1+b.L2)/steepness))
	l := lagrangian{Ball: b, rowStiffness: softness, stiffness: softness * steepness}
	l.held = multipliers{make([]float64, len(margins)), make([]float64, len(a)), make([]float64, len(a))}
	progress := simlearn.Progress{Task: "evaluations", Total: evaluations}
	reported := func(a []float64) (float64, []float64) {
		simlearn.Report(ctx, progress)
		progress.Done = min(progress.Done+1, progress.Total-1)
		return l.at(ctx, a)
	}
	for round := 0; evaluations > 0 && round < 200; round++ {
		used, err := quasiNewton(ctx, a, min(evaluations, 200), reported)
		if err != nil {
			return nil, err
		}
		evaluations -= used
		l.at(ctx, a)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.held = l.next
		feasible := slices.Clone(a)
		b.Project(feasible)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if value := b.Objective(feasible); value < lowest {
			best, lowest = feasible, value
		}
		if lowest-max(0, l.lowerBound(a)) <= 1e-7*max(1, lowest) {
			break
		}
		if used < 200 && l.rowStiffness < 1e6 {
			l.rowStiffness, l.stiffness = 3*l.rowStiffness, 3*l.stiffness
		}
	}
	return best, ctx.Err()
}

// typicalGradient estimates the norm of a row's gradient from a sum with scattered signs.
func typicalGradient(rows int, gradient func([]float64) []float64) float64 {
	weights := make([]float64, rows)
	for i := range weights {
		weights[i] = math.Copysign(1/math.Sqrt(float64(rows)), nudge(i, 1)-1.5)
	}
	return floats.Norm(gradient(weights), 2)
}

type multipliers struct{ rows, norm, constraint []float64 }

// lagrangian is the augmented Lagrangian of a Ball, with all but a minimised away.
type lagrangian struct {
	Ball
	rowStiffness, stiffness float64
	held, next              multipliers // next is what the latest point would make of held
}

// at returns the value and gradient. Each term is the largest, over its multiplier
// y, of y·residual − ‖y − held‖²/2·stiffness. Once ctx has ended, the value is NaN.
func (l *lagrangian) at(ctx context.Context, a []float64) (value float64, gradient []float64) {
	term := func(y, held, residual []float64, stiffness float64) {
		moved := floats.Distance(y, held, 2)
		value += floats.Dot(y, residual) - moved*moved/(2*stiffness)
	}
	residuals, sumGradients := l.Margins(a)
	if ctx.Err() != nil {
		return math.NaN(), nil
	}
	l.next.rows = make([]float64, len(residuals))
	for i, margin := range residuals {
		residuals[i] = 1 - margin
		l.next.rows[i] = max(0, min(1, l.held.rows[i]+l.rowStiffness*residuals[i]))
	}
	term(l.next.rows, l.held.rows, residuals, l.rowStiffness)

	gap := floats.SubTo(make([]float64, len(a)), a, l.Prior)
	l.next.norm = floats.AddScaledTo(make([]float64, len(a)), l.held.norm, l.stiffness, gap)
	if l.L1 > 0 {
		for k, y := range l.next.norm {
			l.next.norm[k] = max(-l.L1, min(l.L1, y))
		}
	} else {
		shrink(l.next.norm, l.L2)
	}
	term(l.next.norm, l.held.norm, gap, l.stiffness)

	shifted := floats.AddScaledTo(make([]float64, len(a)), a, 1/l.stiffness, l.held.constraint)
	nearest := slices.Clone(shifted)
	l.Project(nearest)
	if ctx.Err() != nil {
		return math.NaN(), nil
	}
	l.next.constraint = floats.SubTo(shifted, shifted, nearest)
	floats.Scale(l.stiffness, l.next.constraint)
	term(l.next.constraint, l.held.constraint, floats.SubTo(gap, a, nearest), l.stiffness)

	gradient = sumGradients(l.next.rows)
	floats.SubTo(gradient, l.next.norm, gradient)
	floats.Add(gradient, l.next.constraint)
	return value, gradient
}

// lowerBound is the dual value of the held multipliers, with the margins linearised at a.
func (l *lagrangian) lowerBound(a []float64) (bound float64) {
	margins, sumGradients := l.Margins(a)
	for i, margin := range margins {
		bound += l.held.rows[i] * (1 - margin)
	}
	downhill := sumGradients(l.held.rows)
	bound += floats.Dot(downhill, a) - floats.Dot(l.held.norm, l.Prior)
	if floats.Sub(downhill, l.held.norm); l.OnCone != nil {
		l.OnCone(downhill)
	}
	return bound - l.Radius*floats.Norm(downhill, 2)
}
