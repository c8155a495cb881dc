package hinge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// program is a [Box] in terms of δ = a − Prior, or what remains of one when some rows
// are taken to stay on their sides and some coordinates are held still:
//
//	minimise constant + linear·δ + Σ_i max(0, targets_i − (g·δ)_i)
//		+ l1·‖δ‖₁ + l2·‖(δ, held)‖₂ + curvature·‖δ‖²/2
//	subject to low ≤ δ ≤ high.
type program struct {
	g                           matrix
	targets, linear, low, high  []float64
	constant, l1, l2, curvature float64
	held                        float64 // the norm of the coordinates that are held
}

// estimate is a point with multipliers, which bound the optimum from above and below.
type estimate struct {
	delta     []float64
	residuals []float64 // targets − g·δ, which is positive for a row with a loss
	prices    []float64 // the slope of each row's loss, in [0, 1]
	normal    []float64 // the gradient of the l2 term by δ and then by held, no longer than l2
}

func (b Box) program() *program {
	size := len(b.Prior)
	p := &program{g: matrix{b.G, b.Sparse}, targets: b.Margins(b.Prior), l1: b.L1, l2: b.L2}
	p.linear, p.low, p.high = make([]float64, size), make([]float64, size), make([]float64, size)
	for i, margin := range p.targets {
		p.targets[i] = 1 - margin
	}
	for k, prior := range b.Prior {
		p.low[k], p.high[k] = b.bound(k, -1)-prior, b.bound(k, 1)-prior
	}
	return p
}

// around adds ‖δ − centre‖²/2·ease to a whole program's objective.
func (p *program) around(centre []float64, ease float64) *program {
	q := *p
	q.curvature, q.constant = 1/ease, floats.Dot(centre, centre)/(2*ease)
	q.linear = floats.ScaleTo(make([]float64, len(centre)), -1/ease, centre)
	return &q
}

func (p *program) residualsAt(delta []float64) []float64 {
	residuals := p.g.times(len(p.targets), delta)
	return floats.SubTo(residuals, p.targets, residuals)
}

func (p *program) objective(delta, residuals []float64) float64 {
	value := p.constant + floats.Dot(p.linear, delta) + p.curvature*floats.Dot(delta, delta)/2
	for _, residual := range residuals {
		value += max(0, residual)
	}
	return value + p.l1*floats.Norm(delta, 1) + p.l2*math.Hypot(floats.Norm(delta, 2), p.held)
}

// slopes is the gradient that the multipliers give to all but the l1 term.
func (p *program) slopes(e estimate) []float64 {
	slopes := p.g.transposeTimes(len(p.low), e.prices)
	floats.SubTo(slopes, p.linear, slopes)
	floats.Add(slopes, e.normal[:len(slopes)])
	floats.AddScaled(slopes, p.curvature, e.delta)
	return slopes
}

// kinkOf is where the l1 term is least within the bounds of coordinate k.
func (p *program) kinkOf(k int) float64 { return max(p.low[k], min(p.high[k], 0)) }

// regret is how far slope·δ + l1·|δ| is above its least value within the bounds of coordinate k.
func (p *program) regret(k int, slope, delta float64) float64 {
	cost := func(delta float64) float64 { return slope*delta + p.l1*math.Abs(delta) }
	return cost(delta) - min(cost(p.low[k]), cost(p.high[k]), cost(p.kinkOf(k)))
}

// gap is the duality gap, so the estimate's objective is at most this far above the optimum.
// It is a sum of terms that are never negative: one for each row, each coordinate and the norm.
func (p *program) gap(e estimate, slopes []float64) float64 {
	point := append(slices.Clone(e.delta), p.held)
	gap := p.l2*floats.Norm(point, 2) - floats.Dot(e.normal, point) + rowsGap(e.residuals, e.prices)
	for k, slope := range slopes {
		gap += p.regret(k, slope, e.delta[k])
	}
	return gap
}

func rowsGap(residuals, prices []float64) (gap float64) {
	for i, residual := range residuals {
		gap += max(0, residual) - prices[i]*residual
	}
	return gap
}

// snapped puts the coordinates that an interior point leaves a hair from a bound
// or the prior onto it, unless that would raise the objective.
func (p *program) snapped(delta []float64, objective float64) []float64 {
	snapped := slices.Clone(delta)
	for k, value := range delta {
		for _, rest := range [...]float64{p.low[k], p.high[k], p.kinkOf(k)} {
			if math.Abs(value-rest) < 1e-7 {
				snapped[k] = rest
			}
		}
	}
	if p.objective(snapped, p.residualsAt(snapped)) <= objective+finestGap*max(1, objective) {
		return snapped
	}
	return delta
}
