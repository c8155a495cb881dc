package jsl

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// This file gives the margins as functions of A, at a fixed α.

func (p *problem) newBox() hinge.Box {
	rows, d := p.x.Dims()
	box := hinge.Box{Offsets: make([]float64, rows), Prior: p.prior}
	if p.kernel.isDense() {
		box.G = mat.NewDense(rows, d, nil)
	}
	box.L1, box.L2 = p.penalties()
	return box
}

// inA returns the objective where the margins are affine in a diagonal A.
func (p *problem) inA(alpha weights) hinge.Box {
	if p.kernel.isSparse() {
		return p.sparseInA(alpha)
	}
	box, scorer := p.newBox(), p.kernel.scorer(alpha)
	for i, y := range p.y {
		box.Offsets[i] = y * scorer.offset
		floats.Scale(y, scorer.terms(box.G.RawRowView(i), p.dense().RawRowView(i)))
	}
	return box
}

// terms returns y_i α_j K_A(x_i, u_j) for the landmarks in use, and its sum over them.
// An A beyond float64, which a line search may try, gives margins of −∞, as does an error.
func (p *problem) terms(ctx context.Context, a []float64, alpha weights, used *mat.Dense) (terms *mat.Dense, margins []float64, err error) {
	if terms, err = p.kernel.between(ctx, a, p.x, used); err != nil {
		if ctx.Err() == nil && p.kernel.closedForm(a).Check(p.x, used) != nil {
			err = nil
		}
		return mat.NewDense(len(p.y), len(alpha.values), nil), slices.Repeat([]float64{math.Inf(-1)}, len(p.y)), err
	}
	return terms, p.weigh(terms, alpha), nil
}

// weigh multiplies each K_A(x_i, u_j) by y_i α_j, and returns the rows' sums.
func (p *problem) weigh(similarities *mat.Dense, alpha weights) (margins []float64) {
	margins = make([]float64, len(p.y))
	for i, y := range p.y {
		row := similarities.RawRowView(i)
		floats.Mul(row, alpha.values)
		floats.Scale(y, row)
		margins[i] = floats.Sum(row)
	}
	return margins
}

// inUse returns the landmarks that have a weight, or one with a weight of 0.
func (p *problem) inUse(alpha weights) (weights, *mat.Dense) {
	if len(alpha.values) == 0 {
		alpha = weights{[]int{0}, []float64{0}}
	}
	return alpha, frame.Select(p.kernel.dense(), alpha.landmarks)
}

// tangent returns the objective with the gaussian's margins linearised at a diagonal A:
// ∂margin_i/∂A_kk = −Σ_j y_i α_j K_A(x_i, u_j) (x_ik − u_jk)² / 2σ².
func (p *problem) tangent(ctx context.Context, at state) (hinge.Box, error) {
	box := p.newBox()
	alpha, used := p.inUse(at.alpha)
	if p.kernel.wide { // on few features the plain loop is quicker
		at, terms, err := p.withTerms(ctx, at.a, alpha)
		return box, cmp.Or(err, p.expandTangent(ctx, box, at, terms))
	}
	terms, margins, err := p.terms(ctx, at.a, alpha, used)
	for i, margin := range margins {
		x, gradient := p.dense().RawRowView(i), box.G.RawRowView(i)
		for j, term := range terms.RawRowView(i) {
			u := used.RawRowView(j)[:len(x)]
			for k, value := range x {
				gradient[k] += term * (value - u[k]) * (value - u[k])
			}
		}
		floats.Scale(-0.5/p.kernel.variance, gradient)
		box.Offsets[i] = margin - floats.Dot(gradient, at.a)
	}
	return box, err
}

// surface returns the margins for any similarity and form. A solver's surface cannot
// fail, so the backend's first error is left in failure.
func (p *problem) surface(ctx context.Context, alpha weights, failure *error) hinge.Surface {
	switch {
	case p.kernel.full && p.kernel.similarity == Bilinear:
		return p.bilinearSurface(alpha)
	case p.kernel.full:
		return p.distanceSurface(ctx, alpha, failure)
	case p.kernel.similarity == Gaussian:
		return func(a []float64) ([]float64, func([]float64) []float64) {
			box, err := p.tangent(ctx, state{a: a, alpha: alpha})
			*failure = cmp.Or(*failure, err)
			return box.Margins(a), hinge.Factored{Left: box.G}.TransposeTimes
		}
	}
	box := p.inA(alpha)
	return func(a []float64) ([]float64, func([]float64) []float64) {
		return box.Margins(a), hinge.Factored{Left: box.G}.TransposeTimes
	}
}

// bilinearSurface is y_i x_iᵀA m, with m = Σ_j α_j u_j.
func (p *problem) bilinearSurface(alpha weights) hinge.Surface {
	m, rows := p.kernel.scorer(alpha).first, hinge.Factored{Left: p.dense()}
	d := len(m)
	gradient := func(weights []float64) []float64 {
		sum := make([]float64, d*d)
		for k, value := range rows.TransposeTimes(floats.MulTo(make([]float64, len(weights)), weights, p.y)) {
			floats.ScaleTo(sum[k*d:][:d], value, m)
		}
		return sum
	}
	return func(a []float64) ([]float64, func([]float64) []float64) {
		margins := rows.Times(hinge.Factored{Left: mat.NewDense(d, d, a)}.Times(m))
		floats.Mul(margins, p.y)
		return margins, gradient
	}
}

// distanceSurface is for a similarity that is a function of (x−u)ᵀA(x−u), with A full.
func (p *problem) distanceSurface(ctx context.Context, alpha weights, failure *error) hinge.Surface {
	alpha, used := p.inUse(alpha)
	return func(a []float64) ([]float64, func([]float64) []float64) {
		terms, margins, err := p.terms(ctx, a, alpha, used)
		*failure = cmp.Or(*failure, err)
		return margins, func(weights []float64) []float64 {
			sum, err := scatter(ctx, p.dense(), used, weights, func(dst []float64, i int) {
				if p.kernel.similarity == Gaussian {
					floats.ScaleTo(dst, -0.5/p.kernel.variance, terms.RawRowView(i))
				} else {
					floats.ScaleTo(dst, -p.y[i], alpha.values)
				}
			})
			*failure = cmp.Or(*failure, err)
			return sum
		}
	}
}

// scatter returns Σ_i w_i Σ_j c_ij (x_i − u_j)(x_i − u_j)ᵀ, where slopes writes row i of c.
// Multiplied out about the first landmark, that is H + Hᵀ with
// H = Σ_i w_i x_i Σ_j c_ij (x_i/2 − u_j)ᵀ + Σ_ij w_i c_ij u_j u_jᵀ/2.
// Its products are not fused, so that a stored run goes on to the same A.
func scatter(ctx context.Context, x, u *mat.Dense, w []float64, slopes func(dst []float64, i int)) ([]float64, error) {
	count, d := u.Dims()
	var rows []int
	for i, weight := range w {
		if weight != 0 {
			rows = append(rows, i)
		}
	}
	h := mat.NewDense(d, d, nil)
	if rows == nil {
		return h.RawMatrix().Data, nil
	}
	// H is leftᵀ·right, which have a row for each row that has a weight, and then for each landmark.
	left, right := mat.NewDense(len(rows)+count, d, nil), mat.NewDense(len(rows)+count, d, nil)
	negated, columnSums, origin := mat.NewDense(len(rows), count, nil), make([]float64, count), u.RawRowView(0)
	for at, i := range rows {
		c, v := negated.RawRowView(at), floats.SubTo(left.RawRowView(at), x.RawRowView(i), origin)
		slopes(c, i)
		floats.AddScaled(columnSums, w[i], c)
		floats.ScaleTo(right.RawRowView(at), floats.Sum(c)/2, v)
		floats.Scale(w[i], v)
		floats.Scale(-1, c)
	}
	for j, total := range columnSums {
		gap := floats.SubTo(right.RawRowView(len(rows)+j), u.RawRowView(j), origin)
		floats.ScaleTo(left.RawRowView(len(rows)+j), total/2, gap)
	}
	ofRows, ofLandmarks := right.Slice(0, len(rows), 0, d).(*mat.Dense), right.Slice(len(rows), len(rows)+count, 0, d)
	err := linalg.MulAddUnfused(ctx, ofRows, negated, ofLandmarks)
	if err == nil {
		err = linalg.MulAddUnfused(ctx, h, left.T(), right)
	}
	sum := h.RawMatrix().Data
	for m := 0; m < d && err == nil; m++ {
		for l := range m + 1 {
			both := sum[m*d+l] + sum[l*d+m]
			sum[m*d+l], sum[l*d+m] = both, both
		}
	}
	return sum, err
}
