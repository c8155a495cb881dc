package hinge

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ascent roughly minimises a whole program's objective plus ‖δ − centre‖²/2·ease. It raises the dual one
// multiplier at a time, as in Hsieh and others, "A Dual Coordinate Descent Method for Large-scale Linear SVM".
// Throughout, δ = centre + ease·(gᵀ·prices − normal − push).
type ascent struct {
	*program
	estimate
	ease    float64
	push    []float64 // the multipliers of the bounds and the l1 term
	squares []float64 // of each row's norm
	random  *rand.Rand
}

// newAscent works on the given prices in place.
func newAscent(p *program, prices []float64) *ascent {
	rows, size := len(p.targets), len(p.low)
	s := &ascent{program: p, push: make([]float64, size), squares: make([]float64, rows), random: rand.New(rand.NewPCG(1, 1))}
	s.estimate = estimate{delta: make([]float64, size), prices: prices, normal: make([]float64, size+1)}
	for i := range rows {
		s.squares[i] = p.g.square(i)
	}
	return s
}

// usualEase lets one row move δ by a length of 5. With much more, the ascent is slow to settle.
func (s *ascent) usualEase() float64 {
	return 5 / cmp.Or(math.Sqrt(floats.Sum(s.squares)/float64(len(s.squares))), 1)
}

// aim keeps the multipliers, and moves δ to match them.
func (s *ascent) aim(centre []float64, ease float64) {
	slopes := s.slopes(s.estimate)
	floats.Add(slopes, s.push)
	floats.AddScaledTo(s.delta, centre, -ease, slopes)
	s.ease = ease
	s.project()
	if s.residuals == nil { // otherwise they are close enough to tell which rows rest
		s.residuals = s.residualsAt(s.delta)
	}
}

// climb makes several sweeps. Each leaves out the rows that are well at rest, which soon is most of them.
func (s *ascent) climb(ctx context.Context) error {
	const sweeps = 16
	rows := s.random.Perm(len(s.prices))
	for range sweeps {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows = s.withoutResting(rows)
		s.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		s.sweep(rows)
	}
	s.residuals = s.residualsAt(s.delta)
	return nil
}

// withoutResting drops the rows that rest by more than the mean residual of those that do not.
func (s *ascent) withoutResting(rows []int) []int {
	var count, sum float64
	for _, i := range rows {
		if !s.rests(i, 0) {
			count, sum = count+1, sum+math.Abs(s.residuals[i])
		}
	}
	return slices.DeleteFunc(rows, func(i int) bool { return s.rests(i, sum/max(1, count)) })
}

// rests reports whether a row's price is at a limit, and its residual beyond reach on the side that keeps it there.
func (s *ascent) rests(i int, reach float64) bool {
	return s.prices[i] == 0 && s.residuals[i] < -reach || s.prices[i] == 1 && s.residuals[i] > reach
}

// sweep updates the rows' prices, and notes the residuals that it met.
func (s *ascent) sweep(rows []int) {
	const movesBetweenProjections = 16
	moves := 0
	for _, i := range rows {
		s.residuals[i] = s.targets[i] - s.g.dot(i, s.delta)
		price := max(0, min(1, s.prices[i]+s.residuals[i]/(s.ease*s.squares[i]+1e-300)))
		if price == s.prices[i] {
			continue
		}
		s.g.addRow(s.delta, s.ease*(price-s.prices[i]), i)
		s.prices[i] = price
		moves++
		if moves%movesBetweenProjections == 0 {
			s.project()
		}
	}
	s.project()
}

// project updates the multipliers of the norm and the bounds, which leaves δ within its bounds.
func (s *ascent) project() {
	if s.l2 > 0 {
		normal := s.normal[:len(s.delta)]
		floats.AddScaled(s.delta, s.ease, normal)
		floats.ScaleTo(normal, min(1/s.ease, s.l2/math.Sqrt(floats.Dot(s.delta, s.delta))), s.delta)
		floats.AddScaled(s.delta, -s.ease, normal)
	}
	shrinkage, stiffness := s.ease*s.l1, 1/s.ease
	for k, delta := range s.delta {
		free := delta + s.ease*s.push[k]
		delta = free
		if shrinkage > 0 {
			delta -= max(-shrinkage, min(shrinkage, free))
		}
		delta = max(s.low[k], min(s.high[k], delta))
		s.delta[k], s.push[k] = delta, (free-delta)*stiffness
	}
}
