package svm

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// hessian solves systems in I + σ FᵀF, where F is the free rows. These change
// little from step to step, so it keeps their products and computes only the new ones.
type hessian struct {
	x *mat.Dense

	scatter     *mat.Dense // FᵀF
	scatterRows []int
	kernel      *mat.Dense // FFᵀ
	kernelRows  []int
}

// solve overwrites v. The free rows are in rising order. It is not ok if rounding has made the system singular.
func (h *hessian) solve(ctx context.Context, free []int, sigma float64, v []float64) (ok bool, err error) {
	if len(free) == 0 {
		return true, ctx.Err()
	}
	if len(free) >= len(v) {
		if err := h.updateScatter(ctx, free); err != nil {
			return false, err
		}
		floats.Scale(1/sigma, v)
		return solveShifted(ctx, h.scatter, 1/sigma, v)
	}
	// By Woodbury's identity, the inverse is I − Fᵀ(I/σ + FFᵀ)⁻¹F.
	if err := h.updateKernel(ctx, free); err != nil {
		return false, err
	}
	along := make([]float64, len(free))
	for at, i := range free {
		along[at] = floats.Dot(h.x.RawRowView(i), v)
	}
	ok, err = solveShifted(ctx, h.kernel, 1/sigma, along)
	for at, i := range free {
		floats.AddScaled(v, -along[at], h.x.RawRowView(i))
	}
	return ok, err
}

// solveShifted overwrites v with (m + shift·I)⁻¹v.
func solveShifted(ctx context.Context, m *mat.Dense, shift float64, v []float64) (ok bool, err error) {
	diagonal := make([]float64, len(v))
	for j := range v {
		diagonal[j] = m.At(j, j)
		m.Set(j, j, diagonal[j]+shift)
	}
	factor, ok, err := linalg.Cholesky(ctx, m)
	for j, entry := range diagonal {
		m.Set(j, j, entry)
	}
	if ok && err == nil {
		linalg.SolveCholesky(factor, v)
	}
	return ok, err
}

func (h *hessian) updateScatter(ctx context.Context, free []int) error {
	come, gone := without(free, h.scatterRows), without(h.scatterRows, free)
	if h.scatter == nil || len(come)+len(gone) >= len(free) {
		d := h.x.RawMatrix().Cols
		h.scatter, come, gone = mat.NewDense(d, d, nil), free, nil
	}
	h.scatterRows = append(h.scatterRows[:0], free...)
	if err := h.addScatter(ctx, come, 1); err != nil {
		return err
	}
	return h.addScatter(ctx, gone, -1)
}

func (h *hessian) addScatter(ctx context.Context, rows []int, sign float64) error {
	const rowsAtOnce = 1024
	for some := range slices.Chunk(rows, rowsAtOnce) {
		gram, err := linalg.Gram(ctx, frame.Select(h.x, some))
		if err != nil {
			return err
		}
		floats.AddScaled(h.scatter.RawMatrix().Data, sign, gram.RawMatrix().Data)
	}
	return nil
}

func (h *hessian) updateKernel(ctx context.Context, free []int) error {
	if slices.Equal(free, h.kernelRows) {
		return nil
	}
	come, kernel := without(free, h.kernelRows), mat.NewDense(len(free), len(free), nil)
	var places, oldPlaces []int // of the rows that stay
	for at, i := range free {
		oldPlace, stays := slices.BinarySearch(h.kernelRows, i)
		if stays {
			places, oldPlaces = append(places, at), append(oldPlaces, oldPlace)
		}
	}
	for k, at := range places {
		line, oldLine := kernel.RawRowView(at), h.kernel.RawRowView(oldPlaces[k])
		for m, other := range places {
			line[other] = oldLine[oldPlaces[m]]
		}
	}
	if len(come) > 0 {
		products, err := linalg.Product(ctx, frame.Select(h.x, free), frame.Select(h.x, come).T())
		if err != nil {
			return err
		}
		for k, i := range come {
			at, _ := slices.BinarySearch(free, i)
			kernel.SetCol(at, mat.Col(kernel.RawRowView(at), k, products))
		}
	}
	h.kernel, h.kernelRows = kernel, append(h.kernelRows[:0], free...)
	return nil
}

// without returns the rows that are not among the others. Both are in rising order.
func without(rows, others []int) (rest []int) {
	for _, i := range rows {
		for len(others) > 0 && others[0] < i {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != i {
			rest = append(rest, i)
		}
	}
	return rest
}
