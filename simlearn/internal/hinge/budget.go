package hinge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// InBudget minimises Σ_i max(0, 1 − (Mα)_i) subject to ‖α‖₁ ≤ budget. Among the
// minimisers it returns one with the smallest ‖α‖₁.
//
// It starts from start, a sparse α within the budget, or from 0 if that is nil.
// The solution of a similar problem saves most of the work.
func InBudget(ctx context.Context, m Factored, budget float64, start []float64) ([]float64, error) {
	return minimise(ctx, m, budget, start, 1)
}

// minimise is InBudget with the last row's loss counted lastWeight times.
func minimise(ctx context.Context, m Factored, budget float64, start []float64, lastWeight float64) ([]float64, error) {
	s := newSimplex(m, budget, lastWeight)
	if !s.approach(ctx, start) || s.optimise(ctx) != nil {
		s = newSimplex(m, budget, lastWeight)
		if err := s.optimise(ctx); err != nil {
			return nil, err
		}
	}
	alpha, loss := s.solution()
	if budgetBinds := s.budgetPrice()*budget > 1e-9*max(1, loss); budgetBinds {
		return alpha, nil // then every minimiser spends all of it
	}
	s.confineToOptima()
	if err := s.optimise(ctx); err != nil {
		return alpha, ctx.Err() // short of a cancellation, alpha is still a minimiser
	}
	if smaller, itsLoss := s.solution(); itsLoss <= loss+1e-7*max(1, loss) {
		return smaller, nil
	}
	return alpha, nil
}

// approach moves to a good vertex to start from, and reports whether it could. With
// no α to go by, a small price on ‖α‖₁ avoids vertices that would later have to be undone.
func (s *simplex) approach(ctx context.Context, start []float64) bool {
	if largestSize(start) > 0 {
		return s.startAt(ctx, start)
	}
	s.sizeCost = 1e-3 * s.unit
	defer func() { s.sizeCost = 0 }()
	return s.optimise(ctx) == nil
}

// startAt goes from any α to a vertex that is no worse, and reports whether it got there.
// It holds each column still with a placeholder, and lets them go one by one, downhill.
func (s *simplex) startAt(ctx context.Context, alpha []float64) bool {
	copy(s.residuals, s.targets)
	for j, weight := range alpha {
		if ctx.Err() != nil {
			return false
		}
		if weight != 0 {
			column, edge := s.newColumn(j, math.Copysign(1, weight)), make([]float64, len(s.active)+1)
			edge[len(s.active)] = 1
			s.isActive[j] = true
			position := s.admit(column, edge)
			s.sizes[position] = math.Abs(weight)
			floats.AddScaled(s.residuals, -math.Abs(weight), column.entries)
		}
	}
	for i, residual := range s.residuals[:s.budgetRow] {
		if residual <= 0 {
			s.sides[i] = met
		}
	}
	s.sumLooseRows()
	for position := slices.Index(s.rows, placeholder); position >= 0; position = slices.Index(s.rows, placeholder) {
		slope := s.aimAlong(position, -1)
		if slope > 0 {
			slope = s.aimAlong(position, 1)
		}
		stop, passed, found := s.walk(slope)
		if !found || math.IsInf(slope, 1) || ctx.Err() != nil {
			return false
		}
		s.arrive(position, stop, passed)
	}
	return true
}

// budgetPrice is how fast the loss would fall with more budget.
func (s *simplex) budgetPrice() float64 { return s.prices[s.budgetRow] * s.unit }

// confineToOptima turns the problem into that of the smallest ‖α‖₁ among the
// minimisers. By complementary slackness, those are the points at which a row
// priced 0 is met, a row at its full price is not over-met, and any other row is tight.
func (s *simplex) confineToOptima() {
	const tolerance = 1e-9
	for i := range s.budgetRow {
		price, full := s.prices[i], s.slopeShort[i]
		s.slopeMet[i], s.slopeShort[i] = math.Inf(-1), math.Inf(1)
		if price < tolerance {
			s.slopeMet[i] = 0
		}
		if price > full-tolerance {
			s.slopeShort[i] = 0
		}
	}
	s.sizeCost = s.unit
}

// solution returns the current vertex and its loss, with the nudges taken out
// unless that would cost more than it gains.
func (s *simplex) solution() (alpha []float64, loss float64) {
	alpha, loss = s.alphaOf(s.sizes)
	clean, cleanLoss := s.alphaOf(s.solveRefined(func(row int) float64 {
		if row == s.budgetRow {
			return s.targets[row]
		}
		return 1
	}))
	if cleanLoss <= loss+1e-10*max(1, loss) {
		return clean, cleanLoss
	}
	return alpha, loss
}

func (s *simplex) alphaOf(sizes []float64) (alpha []float64, loss float64) {
	alpha = make([]float64, len(s.isActive))
	noise := 1e-14 * largestSize(sizes)
	for k, column := range s.active {
		if sizes[k] > noise {
			alpha[column.index] = column.sign * sizes[k]
		}
	}
	for norm := floats.Norm(alpha, 1); norm > s.budget; norm = floats.Norm(alpha, 1) {
		floats.Scale(math.Nextafter(s.budget/norm, 0), alpha)
	}
	margins := s.m.Times(alpha)
	return alpha, Loss(margins) + (s.lastWeight-1)*Loss(margins[s.budgetRow-1:])
}
