package sila

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// triplets is a block of OASIS's steps: each row x, and the gap g from a row of another class to one of its own.
// The steps are taken in turn, but the matrix is read and written once, by products.
type triplets struct{ x, gaps *mat.Dense }

// moveMatrix adds τ·xgᵀ to A for each triplet, with τ = min(C, loss/‖xgᵀ‖²), and returns how many moved it.
func (b triplets) moveMatrix(ctx context.Context, a *mat.Dense, c float64) (updates int, err error) {
	if size, _ := a.Dims(); size < 48 {
		return b.moveSmallMatrix(a.RawMatrix().Data, c), ctx.Err()
	}
	projected, projectedErr := linalg.Product(ctx, b.x, a)
	xx, xErr := linalg.Product(ctx, b.x, b.x.T())
	gg, gErr := linalg.Product(ctx, b.gaps, b.gaps.T())
	if err := cmp.Or(projectedErr, xErr, gErr); err != nil {
		return 0, err
	}
	taus := make([]float64, b.x.RawMatrix().Rows)
	for i := range taus {
		loss := 1 - floats.Dot(projected.RawRowView(i), b.gaps.RawRowView(i))
		for earlier, tau := range taus[:i] {
			loss -= tau * xx.At(i, earlier) * gg.At(i, earlier)
		}
		if size := xx.At(i, i) * gg.At(i, i); loss > 0 && size > 0 {
			taus[i] = min(c, loss/size)
			updates++
		}
		floats.ScaleTo(projected.RawRowView(i), taus[i], b.gaps.RawRowView(i))
	}
	return updates, linalg.MulAdd(ctx, a, b.x.T(), projected)
}

// moveSmallMatrix takes one triplet at a time, since on few features products would not pay.
func (b triplets) moveSmallMatrix(a []float64, c float64) (updates int) {
	for i := range b.x.RawMatrix().Rows {
		x, gap := b.x.RawRowView(i), b.gaps.RawRowView(i)
		loss, size := 1.0, exact.Dot(x, x)*exact.Dot(gap, gap)
		for m, value := range x {
			loss -= value * exact.Dot(gap, a[m*len(x):])
		}
		if loss <= 0 || size == 0 {
			continue
		}
		tau := min(c, loss/size)
		for m, value := range x {
			exact.AddScaled(a[m*len(x):], tau*value, gap)
		}
		updates++
	}
	return updates
}

// moveMap is moveMatrix for A = LᵀL. The loss falls along V = (Lg)xᵀ + (Lx)gᵀ, and L gains min(C, loss/‖V‖²)·V.
func (b triplets) moveMap(ctx context.Context, l *mat.Dense, c float64) (updates int, err error) {
	count := b.x.RawMatrix().Rows
	var both mat.Dense // x_i is row i, and g_i row count + i
	both.Stack(b.x, b.gaps)
	mapped, mappedErr := linalg.Product(ctx, &both, l.T())
	overlaps, overlapsErr := linalg.Gram(ctx, both.T())
	if err := cmp.Or(mappedErr, overlapsErr); err != nil {
		return 0, err
	}
	// L is its first self plus pullsᵀ·both.
	pulls := mat.NewDense(2*count, l.RawMatrix().Rows, nil)
	for x := range count {
		g := count + x
		lx, lg := mapped.RawRowView(x), mapped.RawRowView(g)
		for earlier := range x {
			for _, j := range [2]int{earlier, count + earlier} {
				floats.AddScaled(lx, overlaps.At(x, j), pulls.RawRowView(j))
				floats.AddScaled(lg, overlaps.At(g, j), pulls.RawRowView(j))
			}
		}
		lead := floats.Dot(lx, lg)
		size := floats.Dot(lg, lg)*overlaps.At(x, x) + floats.Dot(lx, lx)*overlaps.At(g, g) + 2*lead*overlaps.At(x, g)
		if loss := 1 - lead; loss > 0 && size > 0 {
			tau := min(c, loss/size)
			floats.ScaleTo(pulls.RawRowView(x), tau, lg)
			floats.ScaleTo(pulls.RawRowView(g), tau, lx)
			updates++
		}
	}
	return updates, linalg.MulAdd(ctx, l, pulls.T(), &both)
}
