package hinge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// interior is a primal-dual interior-point method for a program, with the predictor and
// corrector of Mehrotra, "On the Implementation of a Primal-Dual Interior Point Method".
// It takes about as many iterations at any size, and the work of each is a matrix product.
type interior struct {
	*program
	delta, dDelta []float64
	rows          hinges
	sizes         hinges  // l1·|δ| is 2·l1·max(0, −δ) + l1·δ; empty if l1 is 0
	above, below  *pairs  // the lower bounds and the upper ones
	norm          *cone   // nil if l2 is 0
	normShare     float64 // how many pairs the cone counts as
	system        newtonSystem
}

// solveInterior returns the best estimate that it meets. It ends when the gap is
// enough or next to nothing, or when rounding stops its progress.
func (p *program) solveInterior(ctx context.Context, guess estimate, enough float64) (estimate, error) {
	const iterations, patience = 100, 5
	s := newInterior(p, guess)
	best, lowest, idle := s.estimate(), math.Inf(1), 0
	for range iterations {
		if err := ctx.Err(); err != nil {
			return best, err
		}
		e := s.estimate()
		slopes := p.slopes(e)
		gap, scale := p.gap(e, slopes), max(1, p.objective(e.delta, e.residuals))
		if gap < lowest {
			best, lowest, idle = e, gap, 0
		} else if lowest < 1e-4*scale {
			idle++
		}
		if gap <= max(enough, finestGap*scale) || idle == patience || math.IsNaN(gap) {
			break
		}
		moved, err := s.iterate(ctx, e.residuals, slopes)
		if err != nil || !moved {
			return best, err
		}
	}
	return best, nil
}

// newInterior starts from a guess, moved inside as far as its duality gap warrants.
func newInterior(p *program, guess estimate) *interior {
	size := len(p.low)
	s := &interior{program: p, delta: make([]float64, size), above: newPairs(size), below: newPairs(size)}
	slopes := p.slopes(guess)
	gap := max(2*p.gap(guess, slopes), 1e-4*max(1, p.objective(guess.delta, guess.residuals)))
	product := gap / float64(size+len(guess.prices))
	s.rows, s.sizes = newHinges(guess.residuals, guess.prices, 1, product), newHinges(nil, nil, 1, 0)
	if p.l1 > 0 {
		floats.AddConst(p.l1, slopes)
		s.sizes = newHinges(floats.ScaleTo(make([]float64, size), -1, guess.delta), slopes, 2*p.l1, product)
		floats.Sub(slopes, s.sizes.surplus.price)
	}
	for k, slope := range slopes {
		inset := min((p.high[k]-p.low[k])/20, product/math.Abs(slope))
		s.delta[k] = max(p.low[k]+inset, min(p.high[k]-inset, guess.delta[k]))
		above, below := max(inset, s.delta[k]-p.low[k]), max(inset, p.high[k]-s.delta[k])
		s.above.slack[k], s.above.price[k] = above, max(product/above, slope)
		s.below.slack[k], s.below.price[k] = below, max(product/below, -slope)
	}
	if p.l2 > 0 {
		// Counted as one pair among so many, the cone would be pressed to its boundary and cut every step short.
		s.normShare = float64(size + len(guess.prices))
		s.norm = newCone(append(slices.Clone(s.delta), p.held), p.l2, s.normShare*product)
	}
	return s
}

func (s *interior) estimate() estimate {
	e := estimate{delta: slices.Clone(s.delta), residuals: s.residualsAt(s.delta)}
	e.prices, e.normal = slices.Clone(s.rows.surplus.price), make([]float64, len(s.delta)+1)
	if s.norm != nil {
		copy(e.normal, s.norm.normal)
	}
	return e
}

func (s *interior) allPairs() []*pairs {
	return []*pairs{s.rows.loss, s.rows.surplus, s.sizes.loss, s.sizes.surplus, s.above, s.below}
}

// iterate takes one step, and reports whether it could.
func (s *interior) iterate(ctx context.Context, residuals, slopes []float64) (bool, error) {
	s.aim(0)
	factored, err := s.factor(ctx)
	if err != nil || !factored {
		return false, err
	}
	s.newton(residuals, slopes, s.system.solveOnce) // it only sets the aim of the next, and can be rough
	now := s.meanProduct(0, 0)
	shrinkage := s.meanProduct(s.steps(1)) / now
	s.aim(now * max(1e-3, shrinkage*shrinkage*shrinkage))
	s.newton(residuals, slopes, s.system.solve)

	primal, dual := s.steps(0.98)
	floats.AddScaled(s.delta, primal, s.dDelta)
	for _, pairs := range s.allPairs() {
		pairs.move(primal, dual)
	}
	if s.norm != nil {
		s.norm.move(primal, dual)
	}
	return true, nil
}

func (s *interior) aim(target float64) {
	for _, pairs := range s.allPairs() {
		pairs.aim(target)
	}
	if s.norm != nil {
		s.norm.aim(s.normShare * target)
	}
}

func (s *interior) factor(ctx context.Context) (bool, error) {
	stiffness, compliance := make([]float64, len(s.delta)), make([]float64, len(s.targets))
	for k := range stiffness {
		stiffness[k] = s.curvature + s.above.price[k]/s.above.slack[k] + s.below.price[k]/s.below.slack[k]
	}
	for k := range s.sizes.loss.slack {
		stiffness[k] += 1 / s.sizes.compliance(k)
	}
	for i := range compliance {
		compliance[i] = s.rows.compliance(i)
	}
	axis := make([]float64, len(s.delta))
	if s.norm != nil {
		floats.AddConst(s.norm.stiffness, stiffness)
		copy(axis, s.norm.axis)
	}
	return s.system.factor(ctx, s.g.dense, stiffness, compliance, axis)
}

// newton finds the step to the products aimed at, which also brings the forces on δ into balance.
func (s *interior) newton(residuals, slopes []float64, solve func(force, fall []float64) (x, y []float64)) {
	force, fall := make([]float64, len(slopes)), make([]float64, len(residuals))
	for k, slope := range slopes {
		up := s.above.price[k] + s.above.wanted[k]/s.above.slack[k]
		down := s.below.price[k] + s.below.wanted[k]/s.below.slack[k]
		force[k] = up - down - slope
	}
	for k, price := range s.sizes.surplus.price {
		force[k] += price - s.l1 + s.sizes.fall(k, -s.delta[k])/s.sizes.compliance(k)
	}
	if s.norm != nil {
		floats.Sub(force, s.norm.drift[:len(force)])
	}
	for i, residual := range residuals {
		fall[i] = s.rows.fall(i, residual)
	}

	var dPrices []float64
	s.dDelta, dPrices = solve(force, fall)
	for i, change := range dPrices {
		s.rows.follow(i, change)
	}
	for k, change := range s.dDelta {
		s.above.follow(k, change)
		s.below.follow(k, -change)
	}
	for k := range s.sizes.loss.slack {
		s.sizes.follow(k, (s.sizes.fall(k, -s.delta[k])-s.dDelta[k])/s.sizes.compliance(k))
	}
	if s.norm != nil {
		s.norm.follow(s.dDelta)
	}
}

// steps returns how much of the Newton step to take: all, or a share of the way to the nearest boundary.
func (s *interior) steps(share float64) (primal, dual float64) {
	primal, dual = math.Inf(1), math.Inf(1)
	if c := s.norm; c != nil {
		primal, dual = coneRoom(c.height, c.dHeight, c.point, c.dPoint), coneRoom(c.weight, 0, c.normal, c.dNormal)
	}
	for _, pairs := range s.allPairs() {
		primal, dual = min(primal, room(pairs.slack, pairs.dSlack)), min(dual, room(pairs.price, pairs.dPrice))
	}
	if s.curvature > 0 { // it ties the prices to δ
		primal = min(primal, dual)
		dual = primal
	}
	return min(1, share*primal), min(1, share*dual)
}

func (s *interior) meanProduct(primal, dual float64) float64 {
	sum, count := 0.0, s.normShare
	if s.norm != nil {
		sum = s.norm.product(primal, dual)
	}
	for _, pairs := range s.allPairs() {
		sum += pairs.products(primal, dual)
		count += float64(len(pairs.slack))
	}
	return sum / count
}
