package hinge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// mostPartCells bounds a part of a sparse program, since a part is dense.
const mostPartCells = 1 << 24

// finish improves a guess in place, on ever larger parts of the program, and returns its duality gap.
// It ends once that is enough or next to nothing, or when no row or coordinate is left to take in,
// or none that there is room for.
func (p *program) finish(ctx context.Context, guess *ascent, enough float64) (gap float64, err error) {
	e, slopes := &guess.estimate, p.slopes(guess.estimate)
	// Unrest is positive for a row on the wrong side of its kink, or a coordinate that would rather move.
	rowUnrest := func(i int) float64 {
		if 0 < e.prices[i] && e.prices[i] < 1 {
			return math.Inf(1)
		}
		return (1 - 2*e.prices[i]) * e.residuals[i]
	}
	columnUnrest := func(k int) float64 {
		if guess.push[k] == 0 {
			return math.Inf(1)
		}
		return p.unrest(k, slopes[k], e.delta[k])
	}
	rows, columns := firstSet(len(e.prices), rowUnrest), firstSet(len(e.delta), columnUnrest)
	for {
		if p.g.sparse != nil && len(rows)*len(columns) > mostPartCells {
			return p.gap(*e, slopes), nil
		}
		part := p.part(rows, columns, *e)
		solved, err := part.solveInterior(ctx, e.part(part, rows, columns), enough/3)
		if err != nil {
			return 0, err
		}
		e.absorb(part, rows, columns, solved)
		e.residuals, slopes = p.residualsAt(e.delta), p.slopes(*e)
		gap = p.gap(*e, slopes)
		if gap <= max(enough, 10*finestGap*max(1, p.objective(e.delta, e.residuals))) {
			return gap, nil
		}
		size := len(rows) + len(columns)
		rows, columns = widened(rows, len(e.prices), rowUnrest), widened(columns, len(e.delta), columnUnrest)
		if len(rows)+len(columns) == size {
			return gap, nil
		}
	}
}

// unrest is how fast the objective falls as a coordinate leaves δ in its better direction.
func (p *program) unrest(k int, slope, delta float64) float64 {
	up, down := -slope-p.l1, slope-p.l1
	if delta < 0 {
		up += 2 * p.l1
	} else if delta > 0 {
		down += 2 * p.l1
	}
	switch {
	case delta >= p.high[k]:
		return down
	case delta <= p.low[k]:
		return up
	}
	return max(up, down)
}

// firstSet returns the restless places, and some that are nearly so.
func firstSet(count int, unrest func(int) float64) []int {
	order, restless := byUnrest(nil, count, unrest)
	return slices.Sorted(slices.Values(order[:min(count, restless+restless/8+30)]))
}

// widened adds the most restless of the other places to a set, and some that are nearly so.
// A part that was far too small makes nearly all of them restless, so the set grows by half at most.
func widened(set []int, count int, unrest func(int) float64) []int {
	order, restless := byUnrest(set, count, unrest)
	if restless == 0 {
		return set
	}
	added := min(len(order), 3*restless+10, len(set)/2+50)
	return slices.Sorted(slices.Values(slices.Concat(set, order[:added])))
}

// byUnrest sorts the places outside a set, most restless first, and counts those whose unrest is positive.
func byUnrest(set []int, count int, unrest func(int) float64) (order []int, restless int) {
	values := make([]float64, count)
	for i := range values {
		if _, inside := slices.BinarySearch(set, i); inside {
			continue
		}
		order, values[i] = append(order, i), unrest(i)
		if values[i] > 0 {
			restless++
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(values[j], values[i]), i-j) })
	return order, restless
}

// part keeps some rows and coordinates. The other rows keep their prices, and the other coordinates their values.
func (p *program) part(rows, columns []int, e estimate) *program {
	prices, held := slices.Clone(e.prices), slices.Clone(e.delta)
	scatter(prices, rows, make([]float64, len(rows)))
	scatter(held, columns, make([]float64, len(columns)))
	linear := p.g.transposeTimes(len(p.low), prices)
	floats.SubTo(linear, p.linear, linear)
	part := &program{
		g: matrix{dense: mat.NewDense(len(rows), len(columns), nil)}, targets: make([]float64, len(rows)),
		linear: gather(linear, columns), low: gather(p.low, columns), high: gather(p.high, columns),
		l1: p.l1, l2: p.l2, curvature: p.curvature, held: floats.Norm(held, 2),
	}
	part.constant = p.constant + floats.Dot(prices, p.targets) + floats.Dot(linear, held)
	part.constant += p.l1*floats.Norm(held, 1) + p.curvature*part.held*part.held/2
	buffer := make([]float64, len(p.low))
	for at, i := range rows {
		row, kept := p.g.row(buffer, i), part.g.dense.RawRowView(at)
		part.targets[at] = p.targets[i] - floats.Dot(row, held)
		for place, k := range columns {
			kept[place] = row[k]
		}
	}
	return part
}

// part returns the estimate in the terms of a part.
func (e estimate) part(part *program, rows, columns []int) estimate {
	kept := estimate{delta: gather(e.delta, columns), residuals: gather(e.residuals, rows), prices: gather(e.prices, rows)}
	kept.normal = append(gather(e.normal, columns), 0)
	if part.held > 0 {
		elsewhere := floats.Dot(e.normal[:len(e.delta)], e.delta) - floats.Dot(kept.normal[:len(columns)], kept.delta)
		kept.normal[len(columns)] = elsewhere / part.held
	}
	return kept
}

// absorb puts the solution of a part in its places.
func (e estimate) absorb(part *program, rows, columns []int, solved estimate) {
	clear(e.normal)
	if part.held > 0 {
		floats.AddScaled(e.normal[:len(e.delta)], solved.normal[len(columns)]/part.held, e.delta)
	}
	scatter(e.normal, columns, solved.normal)
	scatter(e.delta, columns, solved.delta)
	scatter(e.prices, rows, solved.prices)
}

func gather(values []float64, places []int) []float64 {
	gathered := make([]float64, len(places))
	for at, place := range places {
		gathered[at] = values[place]
	}
	return gathered
}

func scatter(dst []float64, places []int, values []float64) {
	for at, place := range places {
		dst[place] = values[at]
	}
}
