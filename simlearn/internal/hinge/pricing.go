package hinge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// Between passes over all columns, this many are priced: more where more rows make a move dear.
	fewestWorking, mostWorking = 24, 256
	// finalists is how many of those have their true steepness worked out, at a solve each.
	finalists = 4
)

// gain is how fast the objective falls as α_j grows with the given sign.
func (s *simplex) gain(sign, correlation float64) float64 {
	return sign*correlation - s.budgetPrice() - s.sizeCost
}

// price finds the tight rows' multipliers: those that leave every active column
// with no gain. If careful, a second pass removes what rounding left of the first.
func (s *simplex) price(careful bool) {
	s.allBy = append(s.allBy[:0], s.looseBy...)
	for _, row := range s.rows {
		s.prices[row] = 0
	}
	for pass := 0; pass == 0 || careful && pass == 1; pass++ {
		s.shortfall = s.shortfall[:0]
		for _, column := range s.active {
			s.shortfall = append(s.shortfall, -s.gain(column.sign, s.m.correlation(column.index, s.allBy)))
		}
		for t, row := range s.rows {
			change := floats.Dot(s.edges[t], s.shortfall)
			s.prices[row] += change
			if row != s.budgetRow {
				floats.AddScaled(s.allBy, change, s.m.Left.RawRowView(row))
			}
		}
	}
}

// noise is the size below which a gain could be rounding error.
func (s *simplex) noise() float64 { return rateNoise * s.unit * max(1, floats.Norm(s.prices, 1)) }

// choose returns the move whose gain is steepest for the distance that α travels.
func (s *simplex) choose(refused []move) (best move, found bool) {
	noise := s.noise()
	for t, row := range s.rows {
		sign, excess := 1.0, s.prices[row]-s.slopeShort[row]
		if below := s.slopeMet[row] - s.prices[row]; below > excess {
			sign, excess = -1, below
		}
		if excess*s.unit > noise {
			best.keepSteeper(move{position: t, column: -1, sign: sign, merit: excess / math.Sqrt(floats.Dot(s.edges[t], s.edges[t]))}, refused)
		}
	}
	if s.considerColumns(&best, refused, noise); best.merit == 0 && len(s.working) < len(s.isActive) {
		s.renewWorkingSet(min(max(fewestWorking, s.budgetRow/4), mostWorking) + len(refused))
		s.considerColumns(&best, refused, noise)
	}
	return best, best.merit > 0
}

func (m *move) keepSteeper(other move, refused []move) {
	if other.merit > m.merit && !slices.ContainsFunc(refused, func(r move) bool { return r.position == other.position && r.column == other.column }) {
		*m = other
	}
}

func (s *simplex) considerColumns(best *move, refused []move, noise float64) {
	s.kinks = s.kinks[:0] // as a heap of columns by gain
	for _, j := range s.working {
		if gain := s.gain(1, math.Abs(s.m.correlation(j, s.allBy))); gain > max(noise, best.merit) && !s.isActive[j] {
			s.kinks = append(s.kinks, kink{step: -gain, id: j})
		}
	}
	s.kinks.arrange()
	for range min(len(s.kinks), finalists+len(refused)) {
		next := s.kinks.pop()
		j, gain := next.id, -next.step
		if gain <= best.merit {
			return
		}
		sign := math.Copysign(1, s.m.correlation(j, s.allBy))
		s.direction = s.solve(s.direction, func(row int) float64 {
			if row == s.budgetRow {
				return -s.unit
			}
			return sign * s.m.at(row, j)
		})
		best.keepSteeper(move{position: -1, column: j, sign: sign, merit: gain / math.Sqrt(1+floats.Dot(s.direction, s.direction))}, refused)
	}
}

// renewWorkingSet prices every column and keeps the most promising.
func (s *simplex) renewWorkingSet(size int) {
	s.kinks, s.working = s.kinks[:0], s.working[:0]
	if s.m.Right == nil || size >= len(s.isActive) { // with no factors, a price is a mere look-up
		for j := range s.isActive {
			s.working = append(s.working, j)
		}
		return
	}
	rank, right := s.m.rank(), s.m.Right.RawMatrix()
	for j, active := range s.isActive {
		if gain := s.gain(1, math.Abs(floats.Dot(right.Data[j*right.Stride:][:rank], s.allBy))); gain > 0 && !active {
			s.kinks = append(s.kinks, kink{step: -gain, id: j})
		}
	}
	for s.kinks.arrange(); len(s.kinks) > 0 && len(s.working) < size; {
		s.working = append(s.working, s.kinks.pop().id)
	}
}
