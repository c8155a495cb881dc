package svm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Dual is the support vector machine with a bias, on any kernel with a diagonal of 1:
//
//	minimise ½ Σ_ij a_i a_j y_i y_j K_ij − Σ_i a_i,  with 0 ≤ a_i ≤ Bounds_i and Σ_i a_i y_i = 0.
type Dual struct {
	Y, Bounds []float64
	// Kernel returns row i of K, which must stay as it is until the call after next.
	Kernel func(i int) ([]float64, error)
}

// Solution scores a row x by Σ_i Signed_i K(x, x_i) + Bias.
type Solution struct {
	Signed          []float64 // a_i y_i
	Bias, Objective float64
	Converged       bool
}

// Solve moves two multipliers at a time, until no pair violates the optimum's conditions by more than the tolerance.
// It picks them as Fan, Chen and Lin do in "Working Set Selection Using Second Order Information".
func (d Dual) Solve(ctx context.Context, tolerance float64) (Solution, error) {
	p := pairing{signed: make([]float64, len(d.Y)), residuals: slices.Clone(d.Y)}
	for i, y := range d.Y {
		p.low, p.high = append(p.low, min(0, y*d.Bounds[i])), append(p.high, max(0, y*d.Bounds[i]))
	}
	for step := range max(1e6, 100*len(d.Y)) {
		if step%64 == 0 && ctx.Err() != nil {
			return Solution{}, ctx.Err()
		}
		i, highest, lowest := p.extremes()
		if highest-lowest <= tolerance {
			return p.solution(d.Y, true), nil
		}
		first, err := d.Kernel(i)
		if err != nil {
			return Solution{}, err
		}
		j := p.partner(i, first)
		second, err := d.Kernel(j)
		if err != nil {
			return Solution{}, err
		}
		p.move(i, j, first, second)
	}
	return p.solution(d.Y, false), nil
}

// pairing has each row's a·y within its limits, and its residual y − Σ_j a_j y_j K_ij.
type pairing struct{ signed, low, high, residuals []float64 }

// extremes returns the row with the highest residual among those that can rise, and the lowest among those that can fall.
func (p *pairing) extremes() (row int, highest, lowest float64) {
	highest, lowest = math.Inf(-1), math.Inf(1)
	for i, residual := range p.residuals {
		if residual > highest && p.signed[i] < p.high[i] {
			row, highest = i, residual
		}
		if residual < lowest && p.signed[i] > p.low[i] {
			lowest = residual
		}
	}
	return row, highest, lowest
}

// curvature along a move of two rows is never quite 0, also where they are copies.
func curvature(similarity float64) float64 { return 2 - 2*similarity + 1e-12 }

// partner returns the row whose fall, as i rises, gains the most.
func (p *pairing) partner(i int, similarities []float64) (row int) {
	best := 0.0
	for j, residual := range p.residuals {
		gap := p.residuals[i] - residual
		if gap > 0 && p.signed[j] > p.low[j] && gap*gap > best*curvature(similarities[j]) {
			row, best = j, gap*gap/curvature(similarities[j])
		}
	}
	return row
}

func (p *pairing) move(i, j int, first, second []float64) {
	up, down := p.high[i]-p.signed[i], p.signed[j]-p.low[j]
	length := min(up, down, (p.residuals[i]-p.residuals[j])/curvature(first[j]))
	p.signed[i], p.signed[j] = p.signed[i]+length, p.signed[j]-length
	if length == up { // exactly, whatever the rounding
		p.signed[i] = p.high[i]
	}
	if length == down {
		p.signed[j] = p.low[j]
	}
	floats.AddScaled(p.residuals, -length, first)
	floats.AddScaled(p.residuals, length, second)
}

// solution takes the bias from the free rows, or else from the middle of the range that the others leave.
func (p *pairing) solution(y []float64, converged bool) Solution {
	s, free := Solution{Signed: p.signed, Converged: converged}, 0.0
	for i, signed := range p.signed {
		s.Objective += signed * (y[i] + p.residuals[i]) / 2
		if p.low[i] < signed && signed < p.high[i] {
			s.Bias, free = s.Bias+p.residuals[i], free+1
		}
	}
	if _, highest, lowest := p.extremes(); free == 0 {
		s.Bias, free = highest+lowest, 2
	}
	s.Bias /= free
	return s
}
