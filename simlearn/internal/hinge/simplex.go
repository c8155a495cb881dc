package hinge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// rateNoise is the rounding error of a row's rate, for entries of size 1 and a move of length 1.
const rateNoise = 1e-13

// simplex minimises sizeCost·‖α‖₁ + Σ_i loss_i(target_i − (Mα)_i), where each loss
// is linear on either side of 0. An infinite slope makes a row a constraint, and
// the budget is one more such row.
type simplex struct {
	basis
	m          Factored
	budget     float64
	budgetRow  int
	lastWeight float64 // of the loss of the matrix's last row
	unit       float64 // the size of the matrix's entries, and of the budget row's

	sizeCost             float64
	slopeMet, slopeShort []float64
	targets, residuals   []float64
	sides                []side
	isActive             []bool

	prices  []float64 // π: a loose row's slope, or a tight row's multiplier
	looseBy []float64 // Leftᵀπ over the loose rows
	allBy   []float64 // Leftᵀπ over all rows
	working []int     // the columns that are priced between full passes

	// Scratch space.
	direction, rates, shortfall []float64
	spareEntries                [][]float64
	kinks                       kinks
}

func newSimplex(m Factored, budget, lastWeight float64) *simplex {
	rows, columns := m.dims()
	s := &simplex{
		m: m, budget: budget, budgetRow: rows, lastWeight: lastWeight, unit: m.entrySize(),
		slopeMet: make([]float64, rows+1), slopeShort: slices.Repeat([]float64{1}, rows+1),
		targets: make([]float64, rows+1), residuals: make([]float64, rows+1), prices: make([]float64, rows+1),
		sides: slices.Repeat([]side{short}, rows+1), isActive: make([]bool, columns),
	}
	for i := range rows {
		s.targets[i] = 1 + nudge(i, 1e-8)
	}
	s.targets[rows], s.sides[rows], s.slopeShort[rows] = -budget*s.unit, met, math.Inf(1)
	s.slopeShort[rows-1] = lastWeight
	return s
}

// move is a way out of the current vertex: a tight row let go, or a column brought in.
type move struct {
	position int     // of the tight row, or −1
	column   int     // or −1
	sign     float64 // of the row's residual or of α_j, once it moves
	merit    float64
}

func (s *simplex) optimise(ctx context.Context) error {
	var refused []move
	sinceRefresh := 0
	for range 1000 + 200*(s.budgetRow+min(len(s.isActive), 1000)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if sinceRefresh == 0 && refused == nil && !s.refresh(ctx) {
			return cmp.Or(ctx.Err(), ErrPrecision)
		}
		s.price(sinceRefresh == 0)
		best, found := s.choose(refused)
		switch {
		case !found && sinceRefresh == 0:
			return nil
		case !found:
			sinceRefresh = 0 // optimality counts only on fresh numbers
		case s.take(best):
			sinceRefresh, refused = (sinceRefresh+1)%(100+2*len(s.rows)), nil
		case sinceRefresh > 0:
			sinceRefresh = 0 // stale numbers are the likely cause
		default:
			refused = append(refused, best)
		}
	}
	return ErrPrecision
}

// refresh recomputes all that is otherwise updated from move to move, and reports
// whether the vertex is still where the moves said it was.
func (s *simplex) refresh(ctx context.Context) bool {
	if !s.invert(ctx) {
		return false
	}
	s.sizes = s.solveRefined(func(row int) float64 { return s.targets[row] })
	copy(s.residuals, s.targets)
	for k, column := range s.active {
		floats.AddScaled(s.residuals, -s.sizes[k], column.entries)
	}
	s.sumLooseRows()
	var astray, loss float64
	for i, residual := range s.residuals[:s.budgetRow] {
		astray, loss = astray+max(0, -float64(s.sides[i])*residual), loss+max(0, residual)
	}
	spent := floats.Norm(s.sizes, 1)
	return astray <= 1e-6*max(1, loss) && spent-floats.Sum(s.sizes) <= 1e-6*spent && spent <= (1+1e-6)*s.budget
}

func (s *simplex) sumLooseRows() {
	s.looseBy = resized(s.looseBy, s.m.rank())
	for i, side := range s.sides {
		s.sides[i] = tight
		s.setSide(i, side)
	}
}

func (s *simplex) slope(i int) float64 {
	switch s.sides[i] {
	case met:
		return s.slopeMet[i]
	case short:
		return s.slopeShort[i]
	}
	return 0
}

func (s *simplex) setSide(i int, to side) {
	before := s.slope(i)
	s.sides[i] = to
	if s.prices[i] = s.slope(i); s.prices[i] != before && i != s.budgetRow {
		floats.AddScaled(s.looseBy, s.prices[i]-before, s.m.Left.RawRowView(i))
	}
}

// take makes a move for as long as it pays, and reports whether it paid at all.
func (s *simplex) take(m move) bool {
	var entering activeColumn
	var slope float64
	switch {
	case m.position < 0:
		entering = s.newColumn(m.column, m.sign)
		s.direction = append(s.solve(s.direction, func(row int) float64 { return -entering.entries[row] }), 1)
		slope = s.aim(entering.entries, -1)
	case m.sign > 0:
		slope = s.aimAlong(m.position, -1) + s.slopeShort[s.rows[m.position]]
	default:
		slope = s.aimAlong(m.position, 1) - s.slopeMet[s.rows[m.position]]
	}
	if slope > -s.noise()*floats.Norm(s.direction, 1) {
		return false
	}
	stop, passed, found := s.walk(slope)
	if !found {
		return false
	}
	if m.position < 0 {
		m.position, s.isActive[m.column] = s.admit(entering, s.direction), true
	} else {
		s.setSide(s.rows[m.position], side(m.sign))
	}
	s.arrive(m.position, stop, passed)
	return true
}

// arrive moves to the kink that a walk stopped at, which replaces the constraint at a position.
func (s *simplex) arrive(position int, stop kink, passed []int) {
	floats.AddScaled(s.sizes, stop.step, s.direction)
	floats.AddScaled(s.residuals, -stop.step, s.rates)
	for _, i := range passed {
		s.setSide(i, -s.sides[i])
	}
	if k := stop.id - len(s.sides); k >= 0 {
		s.isActive[s.active[k].index] = false
		s.spareEntries = append(s.spareEntries, s.active[k].entries)
		s.retire(position, k)
	} else {
		s.setSide(stop.id, tight)
		s.residuals[stop.id] = 0
		s.tighten(position, stop.id)
	}
}

func (s *simplex) newColumn(j int, sign float64) activeColumn {
	column := activeColumn{index: j, sign: sign}
	if last := len(s.spareEntries) - 1; last >= 0 {
		column.entries, s.spareEntries = s.spareEntries[last], s.spareEntries[:last]
	}
	column.entries = resized(column.entries, len(s.sides))
	s.m.column(column.entries[:s.budgetRow], j)
	floats.Scale(sign, column.entries)
	column.entries[s.budgetRow] = -s.unit
	return column
}

// aimAlong aims along the edge at a position, forward or back.
func (s *simplex) aimAlong(position int, sign float64) (slope float64) {
	s.direction = floats.ScaleTo(resized(s.direction, len(s.active)), sign, s.edges[position])
	return s.aim(nil, position)
}

// aim sets how fast the rows' values change along the direction, with the entries of
// a column that enters or the position that is let go. It returns the slope of all
// but the tight rows' losses, or +Inf if rounding leaves the direction in doubt.
//
// The other tight rows should not change at all, so what they do is the direction's
// error. An ill-conditioned basis makes that large, and then it is solved away.
func (s *simplex) aim(entering []float64, released int) (slope float64) {
	for pass := 0; ; pass++ {
		s.rates = resized(s.rates, len(s.sides))
		copy(s.rates, entering)
		for k, column := range s.active {
			floats.AddScaled(s.rates, s.direction[k], column.entries)
		}
		var drift float64
		for t, row := range s.rows {
			if t != released && row != placeholder {
				drift = max(drift, math.Abs(s.rates[row]))
			}
		}
		if drift <= 0.1*rateNoise*s.unit*floats.Norm(s.direction, 1) {
			break
		}
		if pass == 3 {
			return math.Inf(1)
		}
		for t, row := range s.rows {
			if t != released && row != placeholder {
				floats.AddScaled(s.direction[:len(s.active)], -s.rates[row], s.edges[t])
			}
		}
	}
	slope = s.sizeCost * floats.Sum(s.direction)
	for i, rate := range s.rates {
		if s.sides[i] != tight {
			slope -= s.prices[i] * rate
		}
	}
	return slope
}

// walk returns the kink at which the slope stops being negative, and the rows
// passed on the way. Active column k, which may not pass 0, has the id rows + k.
func (s *simplex) walk(slope float64) (stop kink, passed []int, found bool) {
	floor := 100 * rateNoise * floats.Norm(s.direction, 1)
	stop.step = math.Inf(1)
	for k, size := range s.sizes {
		if next, ahead := rowKink(len(s.sides)+k, short, size, -s.direction[k], floor, math.Inf(1)); ahead && next.step < stop.step {
			stop, found = next, true
		}
	}
	s.kinks = s.kinks[:0]
	for i, rate := range s.rates {
		if next, ahead := rowKink(i, s.sides[i], s.residuals[i], rate, floor*s.unit, s.slopeShort[i]-s.slopeMet[i]); ahead && next.step < stop.step {
			s.kinks = append(s.kinks, next)
		}
	}
	// A slope that only rounding keeps negative would carry on to no purpose.
	flat := 1e-10 * slope
	for s.kinks.arrange(); len(s.kinks) > 0; {
		next := s.kinks.pop()
		if slope += next.rise; slope >= flat {
			return next, passed, true
		}
		passed = append(passed, next.id)
	}
	return stop, passed, found
}
