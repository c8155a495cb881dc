package jsl

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// wideGaussianA is the gaussian's A step on many features. It descends on the rows with the lowest
// margins alone, and goes on with more if the others then turn out to have a loss that matters.
func (p *problem) wideGaussianA(ctx context.Context, best state) (state, error) {
	const passes = 3
	margins, err := p.marginsOf(ctx, best)
	if err != nil || len(best.alpha.values) == 0 {
		return best, err
	}
	var rows []int
	a, start := best.a, best.objective
	for range passes {
		rows = withLowest(rows, margins)
		part := *p
		part.x, part.y = compare.Pick(p.x, rows), frame.Select(mat.NewDense(len(p.y), 1, p.y), rows).RawMatrix().Data
		seen, err := part.descendGaussian(ctx, a, best.alpha)
		if err != nil {
			return best, err
		}
		a = seen.a
		reached, err := p.evaluate(ctx, a, best.alpha)
		if err != nil {
			return best, err
		}
		margins = reached.margins
		if reached.objective < best.objective-negligible*max(1, best.objective) {
			best = reached
		}
		if reached.objective-seen.objective <= p.smallGain(start, best) {
			break
		}
	}
	return best, nil
}

// smallGain is too little to go on for: a quarter of what ends a run, or a seventh of what the step has gained.
func (p *problem) smallGain(start float64, at state) float64 {
	return max(max(negligible, p.settings.Tolerance/4)*max(1, at.objective), (start-at.objective)/7)
}

// withLowest adds to a set of rows all that have a loss, and the others that are nearest to one.
func withLowest(rows []int, margins []float64) []int {
	sorted := slices.Sorted(slices.Values(margins))
	short, _ := slices.BinarySearch(sorted, 1+1e-6)
	limit := sorted[min(len(sorted)-1, short+short/2+150)]
	for i, margin := range margins {
		if margin <= limit {
			rows = append(rows, i)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// descendGaussian linearises the margins as [problem.gaussianA] does. A penalty on a move's squared
// length takes the place of the trust region, whose corners are far away when there are many features.
func (p *problem) descendGaussian(ctx context.Context, a []float64, alpha weights) (state, error) {
	const moves = 10
	at, terms, err := p.withTerms(ctx, a, alpha)
	if err != nil {
		return at, err
	}
	box := p.newBox()
	box.Low, box.High = make([]float64, len(a)), slices.Repeat([]float64{1}, len(a))
	var mover hinge.Mover
	start := at.objective
	for range moves {
		switch {
		case terms == nil: // A has not moved
		case p.kernel.isSparse():
			p.sparseTangent(&box, at, terms)
		default:
			err = p.expandTangent(ctx, box, at, terms)
		}
		terms = nil
		if err != nil {
			return at, err
		}
		small := p.smallGain(start, at)
		a, promised, err := mover.Move(ctx, box, at.a, small)
		if err != nil {
			return at, err
		}
		next, nextTerms, err := p.withTerms(ctx, a, alpha)
		if err != nil {
			return at, err
		}
		gain := at.objective - next.objective
		if gain > 0 {
			at, terms = next, nextTerms
		}
		switch {
		case !(promised > small):
			return at, nil
		case !(gain > 0.25*promised):
			mover.Ease /= 4
		case gain > 0.75*promised:
			mover.Ease *= 4
		}
	}
	return at, nil
}

// withTerms is [problem.evaluate], and also returns y_i α_j K_A(x_i, u_j) for the landmarks in use.
func (p *problem) withTerms(ctx context.Context, a []float64, alpha weights) (state, *mat.Dense, error) {
	terms, err := p.kernel.expandedMatrix(ctx, p.x, a, alpha.landmarks)
	return p.stateOf(a, alpha, hinge.Loss(p.weigh(terms, alpha))), terms, err
}

// expandTangent writes [problem.tangent] over a box, by products. With t_ij for the terms over −2σ², the
// gradient Σ_j t_ij (x_ik − u_jk)² is multiplied out about the landmarks' mean, so that it does not cancel.
func (p *problem) expandTangent(ctx context.Context, box hinge.Box, at state, terms *mat.Dense) error {
	used := frame.Select(p.kernel.dense(), at.alpha.landmarks)
	origin, squares := meanRow(used), mat.DenseCopyOf(used)
	rate := -0.5 / p.kernel.variance
	for j := range at.alpha.landmarks {
		u := used.RawRowView(j)
		floats.Sub(u, origin)
		floats.Scale(rate, floats.MulTo(squares.RawRowView(j), u, u))
		floats.Scale(-2*rate, u)
	}
	if err := linalg.Mul(ctx, box.G, terms, used); err != nil {
		return err
	}
	for i := range p.y {
		box.Offsets[i] = floats.Sum(terms.RawRowView(i))
		x, gradient := p.dense().RawRowView(i)[:len(origin)], box.G.RawRowView(i)[:len(origin)]
		total := rate * box.Offsets[i]
		for k, centre := range origin {
			v := x[k] - centre
			gradient[k] = v * (total*v + gradient[k])
		}
	}
	err := linalg.MulAdd(ctx, box.G, terms, squares)
	floats.Sub(box.Offsets, hinge.Factored{Left: box.G}.Times(at.a))
	return err
}
