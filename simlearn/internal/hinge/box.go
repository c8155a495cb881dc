package hinge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Box is the problem
//
//	minimise Σ_i max(0, 1 − Offsets_i − (G·a)_i) + L1·‖a − Prior‖₁ + L2·‖a − Prior‖₂
//	subject to −1 ≤ a_k ≤ 1.
type Box struct {
	G *mat.Dense
	// Sparse, unless nil, takes the place of G. Only [Box.SolveWide] and a [Mover] solve such a box.
	Sparse  SparseRow
	Offsets []float64
	Prior   []float64
	L1, L2  float64
	// Low and High, unless nil, take the place of −1 and 1.
	Low, High []float64
}

// bound returns the limit of a_k in the direction of a heading of ±1.
func (b *Box) bound(k int, heading float64) float64 {
	switch {
	case b.Low == nil:
		return heading
	case heading < 0:
		return b.Low[k]
	}
	return b.High[k]
}

// Margins returns Offsets + G·a.
func (b Box) Margins(a []float64) []float64 {
	margins := matrix{b.G, b.Sparse}.times(len(b.Offsets), a)
	floats.Add(margins, b.Offsets)
	return margins
}

// Objective returns the objective at a.
func (b Box) Objective(a []float64) float64 {
	return Loss(b.Margins(a)) + b.L1*floats.Distance(a, b.Prior, 1) + b.L2*floats.Distance(a, b.Prior, 2)
}

// Solve returns a minimiser, starting from a point in the box.
//
// It is an active-set method. On a face, where some rows are tight and some
// coordinates fixed, the objective is a linear term plus a norm, whose minimum has
// a closed form. The method moves toward it until a kink narrows the face, and at
// a face's minimum lets go of whatever the multipliers show to be holding it back.
func (b Box) Solve(ctx context.Context, start []float64) ([]float64, error) {
	w := newBoxWalk(b, start)
	for range 1000 + 200*(len(b.Offsets)+len(start)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !w.complete() {
			break
		}
		if !w.descend() && !w.loosen() && !w.refresh() {
			return w.pointAt(w.delta), nil
		}
	}
	return nil, ErrPrecision
}

// boxWalk works on δ = a − Prior, so that points very near the prior keep their precision.
type boxWalk struct {
	Box
	face
	delta     []float64
	residuals []float64
	sides     []side
	rowNorms  []float64
	pull      []float64 // the loose rows' gradient
	signs     []float64 // for each free coordinate, the sign that δ_k has or is taking
	noise     float64   // of a gradient; it grows with each row that pull gains or loses
	settled   bool      // the face's minimum has been reached

	// Scratch space.
	kinks                    kinks
	direction, within, spare []float64
}

func newBoxWalk(b Box, start []float64) *boxWalk {
	size := len(start)
	w := &boxWalk{
		Box: b, face: face{g: b.G, fixed: make([]bool, size)},
		delta: floats.SubTo(make([]float64, size), start, b.Prior), residuals: b.Margins(start),
		pull: make([]float64, size), signs: make([]float64, size), sides: make([]side, len(b.Offsets)),
	}
	for k, delta := range w.delta {
		atBound := start[k] == b.bound(k, -1) || start[k] == b.bound(k, 1)
		w.fixed[k], w.signs[k] = atBound || delta == 0 && b.L1 > 0, math.Copysign(1, delta)
	}
	for i, margin := range w.residuals {
		w.residuals[i] = 1 - margin + nudge(i, 1e-9)
		w.rowNorms = append(w.rowNorms, floats.Norm(b.G.RawRowView(i), 2))
		if w.sides[i] = met; w.residuals[i] > 0 {
			w.sides[i] = short
		}
	}
	w.refresh()
	return w
}

func (w *boxWalk) setSide(i int, to side) {
	if w.sides[i] == short || to == short {
		w.noise += gradientNoise * w.rowNorms[i]
	}
	if w.sides[i] == short {
		floats.Add(w.pull, w.G.RawRowView(i))
	}
	if w.sides[i] = to; to == short {
		floats.Sub(w.pull, w.G.RawRowView(i))
	}
}

// gradientNoise is the rounding error that a row of norm 1 leaves in a gradient.
const gradientNoise = 1e-15

// refresh sums the loose rows anew, and reports whether that has made the gradient much sharper.
func (w *boxWalk) refresh() bool {
	before := w.noise
	clear(w.pull)
	w.noise = gradientNoise * (w.L1 + w.L2)
	for i, side := range w.sides {
		w.sides[i] = met
		w.setSide(i, side)
	}
	return w.noise < before/10
}

// pointAt returns Prior + δ, exactly on a bound where δ reaches one.
func (b *Box) pointAt(deltas []float64) []float64 {
	a := make([]float64, len(deltas))
	for k, delta := range deltas {
		low, high := b.bound(k, -1), b.bound(k, 1)
		a[k] = max(low, min(high, b.Prior[k]+delta))
		for _, bound := range []float64{low, high} {
			if delta == bound-b.Prior[k] {
				a[k] = bound
			}
		}
	}
	return a
}

// linearGradient is the gradient on the face of all but the L2 term.
func (w *boxWalk) linearGradient() []float64 {
	gradient := append([]float64(nil), w.pull...)
	for k, fixed := range w.fixed {
		if !fixed {
			gradient[k] += w.L1 * w.signs[k]
		}
	}
	return gradient
}

// lowest returns the τ that minimises slope·τ + L2·√(offset² + τ²), or ±Inf if it falls without end.
func (w *boxWalk) lowest(slope, offset float64) float64 {
	if math.Abs(slope) >= w.L2 {
		return math.Copysign(math.Inf(1), -slope)
	}
	return -slope * offset / math.Sqrt((w.L2-slope)*(w.L2+slope))
}

// descend moves within the face, and reports whether there was a way down.
func (w *boxWalk) descend() bool {
	if w.settled {
		return false
	}
	gradient := w.linearGradient()
	w.direction, w.spare = w.split(w.direction, w.spare, gradient)
	w.within, w.spare = w.split(w.within, w.spare, w.delta)
	direction, within := w.direction, w.within
	steepness := floats.Norm(direction, 2)
	depth := w.lowest(-steepness, floats.Distance(w.delta, within, 2))
	bounded := !math.IsInf(depth, 0)
	switch {
	case !bounded && w.L2 == 0 && steepness <= w.noise:
		return false
	case !bounded:
		floats.Scale(-1, direction)
	case steepness > 0:
		floats.Scale(-depth/steepness, direction)
		fallthrough
	default:
		floats.Sub(direction, within)
	}
	length := floats.Norm(direction, 2)
	if length == 0 || bounded && length <= 1e-13*floats.Norm(w.delta, 2) {
		return false
	}
	return w.walk(direction, length, floats.Dot(gradient, direction), bounded)
}

// walk goes along direction to the lowest point of that line. If bounded, that is
// one whole step, unless a kink comes first.
func (w *boxWalk) walk(direction []float64, length, slope float64, bounded bool) bool {
	rates := Factored{Left: w.G}.Times(direction)
	w.findKinks(direction, length, rates)
	along := floats.Dot(w.delta, direction) / length
	offset := floats.Norm(floats.AddScaledTo(w.within, w.delta, -along/length, direction), 2)
	lowestStep := func() float64 {
		if w.L2 == 0 && slope >= -w.noise*length {
			return 0
		}
		return (w.lowest(slope/length, offset) - along) / length
	}
	step, crossed, stop := math.Inf(1), false, -1
	if bounded {
		step = 1
	}
	for len(w.kinks) > 0 && w.kinks[0].step < step {
		next := w.kinks.pop()
		slope += next.rise
		if step = lowestStep(); step <= next.step {
			step, stop = next.step, next.id
			break
		}
		crossed = true
		if k := next.id - len(w.sides); k >= 0 {
			w.signs[k] = -w.signs[k]
		} else {
			w.setSide(next.id, -w.sides[next.id])
		}
	}
	floats.AddScaled(w.delta, step, direction)
	floats.AddScaled(w.residuals, -step, rates)
	w.settled = stop < 0 && !crossed
	w.narrow(stop, direction)
	return true
}

// findKinks lists the kinks ahead. Row i has the id i, coordinate k's prior has
// rows + k, and its bound has rows + size + k.
func (w *boxWalk) findKinks(direction []float64, length float64, rates []float64) {
	w.kinks = w.kinks[:0]
	add := func(next kink, ahead bool) {
		if ahead {
			w.kinks = append(w.kinks, next)
		}
	}
	floor := 1e-12 * length
	for i, rate := range rates {
		add(rowKink(i, w.sides[i], w.residuals[i], rate, floor*w.rowNorms[i], 1))
	}
	for k, rate := range direction {
		heading := math.Copysign(1, rate)
		add(rowKink(len(rates)+len(direction)+k, side(heading), w.bound(k, heading)-w.Prior[k]-w.delta[k], rate, floor, math.Inf(1)))
		if w.L1 > 0 && w.bound(k, -1) < w.Prior[k] && w.Prior[k] < w.bound(k, 1) {
			add(rowKink(len(rates)+k, side(w.signs[k]), w.delta[k], -rate, floor, 2*w.L1))
		}
	}
	w.kinks.arrange()
}

// narrow adds the kink that stopped a move to the face.
func (w *boxWalk) narrow(id int, direction []float64) {
	switch k := id - len(w.sides); {
	case id < 0:
	case k < 0:
		w.setSide(id, tight)
		w.residuals[id], w.rows = 0, append(w.rows, id)
	case k < len(w.delta):
		w.delta[k] = 0
		w.setFixed(k, true)
	default:
		k -= len(w.delta)
		w.delta[k] = w.bound(k, math.Copysign(1, direction[k])) - w.Prior[k]
		w.setFixed(k, true)
	}
}

// loosen lets go of the row or coordinate that holds the objective up most, and reports whether there was one.
func (w *boxWalk) loosen() bool {
	w.settled = false
	gradient, distance := w.linearGradient(), floats.Norm(w.delta, 2)
	if distance > 0 {
		floats.AddScaled(gradient, w.L2/distance, w.delta)
	}
	var release func()
	steepest := 100 * w.noise
	for t, pi := range w.multipliers(gradient) {
		row, to := w.rows[t], met
		floats.AddScaled(gradient, -pi, w.G.RawRowView(row))
		if pi > 1 {
			to = short
		}
		if gain := max(-pi, pi-1) * w.rowNorms[row]; gain > steepest {
			steepest, release = gain, func() { w.release(t); w.setSide(row, to) }
		}
	}
	for k, fixed := range w.fixed {
		for _, heading := range [...]float64{-1, 1} {
			if !fixed || w.delta[k] == w.bound(k, heading)-w.Prior[k] {
				continue
			}
			sign := heading
			if w.delta[k] != 0 {
				sign = math.Copysign(1, w.delta[k])
			}
			if gain := -heading * (gradient[k] + w.L1*sign); gain > steepest {
				steepest, release = gain, func() { w.setFixed(k, false); w.signs[k] = sign }
			}
		}
	}
	if release != nil {
		release()
	}
	return release != nil
}
