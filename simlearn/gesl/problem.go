package gesl

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// problem is the convex programme in the costs and B₂. A pair's loss is [sign·(B₂ − e) + need]₊.
type problem struct {
	letters      []rune
	pairs        []pair
	beta, margin float64
}

// dual has a price for each pair, from 0 up to its weight. With φ for a pair's counts of edits, the costs are [Sums]₊/2β.
type dual struct {
	Prices []float64
	Sums   []float64 // Σ price·sign·φ
	Excess float64   // Σ price·sign, which pushes B₂ down
	Anchor float64   // where B₂ was when the pass began
}

func (p *problem) size() int { return (len(p.letters) + 1) * (len(p.letters) + 1) }

// need is η for a pair whose classes differ.
func (p *problem) need(q *pair) float64 { return max(0, q.sign*p.margin) }

// clip returns the nearest B₂ that is allowed.
func (p *problem) clip(boundary float64) float64 {
	return max(0, math.Ln2-p.margin, min(math.Ln2, boundary))
}

func (q *pair) cost(costs []float64) (sum float64) {
	for _, place := range q.edits {
		sum += costs[place]
	}
	return sum
}

func (p *problem) meanEdits() (edits float64) {
	for _, q := range p.pairs {
		edits += float64(q.weight * float64(len(q.edits)))
	}
	return max(1, edits)
}

// firstCosts give the mean pair a similarity of 0.
func (p *problem) firstCosts() []float64 { return p.evenCosts(math.Ln2 / p.meanEdits()) }

func (p *problem) evenCosts(each float64) []float64 {
	costs := slices.Repeat([]float64{each}, p.size())
	for letter := range len(p.letters) + 1 {
		costs[letter*(len(p.letters)+2)] = 0
	}
	return costs
}

func (p *problem) costsAt(d *dual) []float64 {
	costs := make([]float64, len(d.Sums))
	for place, sum := range d.Sums {
		costs[place] = max(0, sum) / (2 * p.beta)
	}
	return costs
}

func (p *problem) objective(costs []float64, boundary float64) float64 {
	value := p.beta * floats.Dot(costs, costs)
	for at := range p.pairs {
		q := &p.pairs[at]
		value += float64(q.weight * max(0, float64(q.sign*(boundary-q.cost(costs)))+p.need(q)))
	}
	return value
}

// bestBoundary passes the pairs' kinks until the loss stops falling.
func (p *problem) bestBoundary(costs []float64) float64 {
	type kink struct{ at, weight float64 }
	kinks, slope := make([]kink, len(p.pairs)), 0.0
	for at := range p.pairs {
		q := &p.pairs[at]
		kinks[at] = kink{q.cost(costs) - p.need(q), q.weight}
		slope += min(0, q.sign*q.weight)
	}
	slices.SortFunc(kinks, func(a, b kink) int { return cmp.Compare(a.at, b.at) })
	for _, k := range kinks {
		slope += k.weight
		if slope >= 0 {
			return p.clip(k.at)
		}
	}
	return math.Ln2
}

// lowerBound is the dual's value, which no objective is below.
func (p *problem) lowerBound(d *dual) float64 {
	costs := p.costsAt(d)
	value := min(d.Excess*p.clip(0), d.Excess*math.Ln2) - p.beta*floats.Dot(costs, costs)
	for at := range p.pairs {
		value += float64(d.Prices[at] * p.need(&p.pairs[at]))
	}
	return value
}

// ascend raises the dual one price at a time. B₂ has no penalty of its own, so in each pass one holds it near where it was.
func (p *problem) ascend(ctx context.Context, d *dual, seed uint64, step int) error {
	const passes = 10
	if d.Prices == nil {
		*d = dual{Prices: make([]float64, len(p.pairs)), Sums: make([]float64, p.size()), Anchor: math.Ln2}
	}
	random, ease := rand.New(rand.NewPCG(seed, uint64(step))), 1/(2*p.beta)
	for range passes {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, at := range random.Perm(len(p.pairs)) {
			q, cost := &p.pairs[at], 0.0
			for _, place := range q.edits {
				cost += max(0, d.Sums[place])
			}
			shortfall := float64(q.sign*(p.clip(d.Anchor-float64(ease*d.Excess))-float64(ease*cost))) + p.need(q)
			price := max(0, min(q.weight, d.Prices[at]+shortfall/(ease*(q.square+1))))
			change := q.sign * (price - d.Prices[at])
			for _, place := range q.edits {
				d.Sums[place] += change
			}
			d.Prices[at], d.Excess = price, d.Excess+change
		}
		d.Anchor = p.clip(d.Anchor - float64(ease*d.Excess))
	}
	return nil
}
