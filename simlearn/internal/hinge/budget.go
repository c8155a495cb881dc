package hinge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// InBudget minimises Σ_i max(0, 1 − (Mα)_i) subject to ‖α‖₁ ≤ budget. Among the
// minimisers it returns one with the smallest ‖α‖₁.
func InBudget(ctx context.Context, m Factored, budget float64) ([]float64, error) {
	s := newSimplex(m, budget)
	if err := s.optimise(ctx); err != nil {
		return nil, err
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

// budgetPrice is how fast the loss would fall with more budget.
func (s *simplex) budgetPrice() float64 { return s.prices[s.budgetRow] * s.unit }

// confineToOptima turns the problem into that of the smallest ‖α‖₁ among the
// minimisers. By complementary slackness, those are the points at which a row
// priced 0 is met, a row priced 1 is not over-met, and any other row is tight.
func (s *simplex) confineToOptima() {
	const tolerance = 1e-9
	for i := range s.budgetRow {
		s.slopeMet[i], s.slopeShort[i] = math.Inf(-1), math.Inf(1)
		switch price := s.prices[i]; {
		case price < tolerance:
			s.slopeMet[i] = 0
		case price > 1-tolerance:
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
	return alpha, Loss(s.m.Times(alpha))
}
