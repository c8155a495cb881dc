package hinge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// This file has the inequalities of the interior-point method. Each kind turns a change
// in δ into the changes of its own slacks and prices that bring their products to a target.

// pairs is slacks and their prices, all positive.
type pairs struct {
	slack, price   []float64
	dSlack, dPrice []float64 // the latest Newton step
	wanted         []float64 // the change in each product that the step is to make
}

func newPairs(count int) *pairs {
	vector := func() []float64 { return make([]float64, count) }
	return &pairs{vector(), vector(), vector(), vector(), vector()}
}

// aim allows for the second-order term of the step before, as in Mehrotra's method. A move forgets that step.
func (p *pairs) aim(target float64) {
	for i, slack := range p.slack {
		p.wanted[i] = target - slack*p.price[i] - p.dSlack[i]*p.dPrice[i]
	}
}

// follow sets the change of a slack, and that of its price to match.
func (p *pairs) follow(i int, dSlack float64) {
	p.dSlack[i], p.dPrice[i] = dSlack, (p.wanted[i]-p.price[i]*dSlack)/p.slack[i]
}

// products sums the products after a step.
func (p *pairs) products(primal, dual float64) (sum float64) {
	for i, slack := range p.slack {
		sum += (slack + primal*p.dSlack[i]) * (p.price[i] + dual*p.dPrice[i])
	}
	return sum
}

func (p *pairs) move(primal, dual float64) {
	floats.AddScaled(p.slack, primal, p.dSlack)
	floats.AddScaled(p.price, dual, p.dPrice)
	clear(p.dSlack)
	clear(p.dPrice)
}

// room is the longest step that leaves no value negative.
func room(values, changes []float64) float64 {
	step := math.Inf(1)
	for i, change := range changes {
		if values[i]+step*change < 0 {
			step = -values[i] / change
		}
	}
	return step
}

// hinges is terms weight·max(0, residual), with each residual split into loss − surplus.
// The two prices sum to the weight, and that of the surplus is the term's slope.
type hinges struct{ loss, surplus *pairs }

// newHinges starts near the given slopes, with no product below the given one.
func newHinges(residuals, slopes []float64, weight, product float64) hinges {
	h := hinges{newPairs(len(residuals)), newPairs(len(residuals))}
	usual := 2*product/weight + floats.Norm(residuals, 1)/float64(max(1, len(residuals)))
	for i, residual := range residuals {
		least, most := product/(usual+max(0, -residual)), product/(usual+max(0, residual))
		h.surplus.price[i] = max(least, min(weight-most, slopes[i]))
		h.loss.price[i] = max(most, min(weight-least, weight-slopes[i]))
		h.surplus.slack[i] = max(-residual, product/h.surplus.price[i])
		h.loss.slack[i] = max(residual, product/h.loss.price[i])
	}
	return h
}

// compliance is how far a residual rises for each unit that its slope does.
func (h hinges) compliance(i int) float64 {
	return h.loss.slack[i]/h.loss.price[i] + h.surplus.slack[i]/h.surplus.price[i]
}

// fall is how far a residual has to fall if its slope is to stay as it is.
func (h hinges) fall(i int, residual float64) float64 {
	drift := residual - h.loss.slack[i] + h.surplus.slack[i]
	return drift + h.surplus.wanted[i]/h.surplus.price[i] - h.loss.wanted[i]/h.loss.price[i]
}

// follow sets the change of a slope, and all else to match.
func (h hinges) follow(i int, dSlope float64) {
	h.surplus.dPrice[i], h.loss.dPrice[i] = dSlope, -dSlope
	h.surplus.dSlack[i] = (h.surplus.wanted[i] - h.surplus.slack[i]*dSlope) / h.surplus.price[i]
	h.loss.dSlack[i] = (h.loss.wanted[i] + h.loss.slack[i]*dSlope) / h.loss.price[i]
}

// cone is the term weight·‖point‖₂, as the inequality ‖point‖ ≤ height and its dual ‖normal‖ ≤ weight.
// Its steps are those of Nesterov and Todd, "Primal-Dual Interior-Point Methods for Self-Scaled Cones".
type cone struct {
	height, weight  float64
	point, normal   []float64
	dHeight         float64
	dPoint, dNormal []float64

	// With the height eliminated, the normal changes by drift + (stiffness·I − axis·axisᵀ)·dPoint,
	// and the height by rise + lever·axis·dPoint.
	drift, axis            []float64
	stiffness, rise, lever float64
}

// newCone starts where the product is as given.
func newCone(point []float64, weight, product float64) *cone {
	half := product / weight / 2
	c := &cone{point: point, weight: weight, height: half + math.Hypot(half, floats.Norm(point, 2))}
	c.normal = floats.ScaleTo(make([]float64, len(point)), weight/c.height, point)
	c.dPoint, c.dNormal = make([]float64, len(point)), make([]float64, len(point))
	return c
}

// depth is √(height² − ‖v‖²), which is 0 on the cone's boundary.
func depth(height float64, v []float64) float64 {
	norm := floats.Norm(v, 2)
	return math.Sqrt((height - norm) * (height + norm))
}

func (c *cone) aim(target float64) {
	primal, dual := depth(c.height, c.point), depth(c.weight, c.normal)
	// (w0, w) is the scaling point, with w0² − ‖w‖² = 1.
	size := math.Sqrt(2 + 2*c.product(0, 0)/(primal*dual))
	w0 := (c.height/primal + c.weight/dual) / size
	w := floats.ScaleTo(make([]float64, len(c.point)), 1/(primal*size), c.point)
	floats.AddScaled(w, 1/(dual*size), c.normal)
	pivot, centring := 2*w0*w0-1, target/(primal*primal)
	excess := centring*c.height - c.weight

	c.stiffness = dual / primal
	c.drift = floats.ScaleTo(make([]float64, len(w)), centring, c.point)
	floats.Sub(c.drift, c.normal)
	floats.AddScaled(c.drift, -2*w0*excess/pivot, w)
	length := math.Sqrt(2 * c.stiffness / pivot)
	c.axis = floats.ScaleTo(w, length, w)
	c.rise, c.lever = excess/(c.stiffness*pivot), 2*w0/(pivot*length)
}

// follow sets the change of the point's leading entries, and all else to match.
func (c *cone) follow(dPoint []float64) {
	copy(c.dPoint, dPoint)
	along := floats.Dot(c.axis, c.dPoint)
	c.dHeight = c.rise + c.lever*along
	floats.AddScaledTo(c.dNormal, c.drift, c.stiffness, c.dPoint)
	floats.AddScaled(c.dNormal, -along, c.axis)
}

// product is the cone's part of the duality gap after a step.
func (c *cone) product(primal, dual float64) float64 {
	point, normal := slices.Clone(c.point), slices.Clone(c.normal)
	floats.AddScaled(point, primal, c.dPoint)
	floats.AddScaled(normal, dual, c.dNormal)
	return (c.height+primal*c.dHeight)*c.weight - floats.Dot(point, normal)
}

func (c *cone) move(primal, dual float64) {
	c.height += primal * c.dHeight
	floats.AddScaled(c.point, primal, c.dPoint)
	floats.AddScaled(c.normal, dual, c.dNormal)
}

// coneRoom is the longest step that keeps ‖v‖ ≤ height: the first root of a quadratic.
func coneRoom(height, dHeight float64, v, dv []float64) float64 {
	inside := depth(height, v)
	a, b, c := dHeight*dHeight-floats.Dot(dv, dv), height*dHeight-floats.Dot(v, dv), inside*inside
	return c / max(0, math.Sqrt(max(0, b*b-a*c))-b)
}
