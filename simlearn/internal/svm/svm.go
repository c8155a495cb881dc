// Package svm solves the linear support vector machine without a bias,
//
//	minimise ½‖w‖² + C Σ_i v_i max(0, 1 − y_i w·x_i).
//
// Its dual has a multiplier 0 ≤ a_i ≤ C v_i for each row of weight v_i, with w = Σ a_i y_i x_i.
// A row is free if its multiplier lies strictly between the bounds.
package svm

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/span"
)

const (
	// With no more rows or features than this, a Newton step costs about as little as a sweep of coordinate descent.
	narrow = 100
	// tolerance is the duality gap at which a solver stops, as a share of the objective.
	tolerance = 1e-10
)

// Rows is training rows, ready for any labels and any C. It is safe for concurrent use.
type Rows struct {
	x          *mat.Dense
	weights    []float64
	squares    []float64 // |x_i|²
	meanSquare float64

	reduce sync.Once
	span   span.Span
	err    error
}

// New keeps x and the weights of its rows, which must stay unchanged. Nil weights are all 1.
func New(x *mat.Dense, weights []float64) *Rows {
	if weights == nil {
		weights = slices.Repeat([]float64{1}, x.RawMatrix().Rows)
	}
	r := &Rows{x: x, weights: weights, squares: make([]float64, x.RawMatrix().Rows)}
	for i := range r.squares {
		r.squares[i] = floats.Dot(x.RawRowView(i), x.RawRowView(i))
		r.meanSquare += r.squares[i] / float64(len(r.squares))
	}
	return r
}

// problem is the rows with their labels y = ±1 and C.
type problem struct {
	*Rows
	y      []float64
	c      float64
	report func(share float64)
}

// Solve returns the best w for the labels y = ±1, and whether the solver converged.
// At each step, report hears what share of the digits that it needs are right.
//
// On wide rows, coordinate descent goes first, for as long as it is the cheaper. Newton's method
// finishes. Where a huge C or wild units leave that short of precision, the interior method starts afresh.
func (r *Rows) Solve(ctx context.Context, y []float64, c float64, report func(share float64)) (w []float64, converged bool, err error) {
	p, a := problem{r, y, c, report}, make([]float64, len(y))
	if min(r.x.Dims()) > narrow {
		w, converged, err = p.descend(ctx, a)
		if converged || err != nil {
			return w, converged, err
		}
	}
	w, converged, err = newLagrangian(p, a).solve(ctx)
	if converged || err != nil {
		return w, converged, err
	}
	return p.solveInterior(ctx)
}

func (p problem) solveInterior(ctx context.Context) (w []float64, converged bool, err error) {
	p.reduce.Do(func() { p.span, p.err = span.Of(ctx, p.x) })
	if p.err != nil {
		return nil, false, p.err
	}
	w, converged, err = newInterior(p).solve(ctx)
	if err != nil {
		return nil, false, err
	}
	whole, err := p.span.Rows(ctx, mat.NewDense(1, len(w), w))
	return whole.RawRowView(0), converged, err
}

// isSolved reports the progress that a duality gap stands for, and whether it is within the tolerance.
func (p problem) isSolved(gap, objective, tolerance float64) bool {
	if gap < objective {
		p.report(min(1, math.Log(max(gap/objective, tolerance))/math.Log(tolerance)))
	} else {
		p.report(0)
	}
	return gap <= tolerance*objective
}

// margin returns y_i w·x_i.
func (p problem) margin(w []float64, i int) float64 { return p.y[i] * floats.Dot(w, p.x.RawRowView(i)) }

// addRow adds a multiple of y_i x_i to w.
func (p problem) addRow(w []float64, multiple float64, i int) {
	floats.AddScaled(w, multiple*p.y[i], p.x.RawRowView(i))
}

// bound is the largest multiplier of a row.
func (p problem) bound(i int) float64 { return p.c * p.weights[i] }

// clip is a row's nearest valid multiplier. The built-in min and max are slower, as they look out for NaN.
func (p problem) clip(i int, a float64) float64 {
	switch {
	case a <= 0:
		return 0
	case a >= p.bound(i):
		return p.bound(i)
	}
	return a
}
