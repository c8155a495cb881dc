package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// sparseOf returns nil for a matrix that is neither sparse rows nor their transpose.
func sparseOf(m mat.Matrix) (rows *sparse.Rows, isTransposed bool) {
	if t, isTransposed := m.(mat.Transpose); isTransposed {
		rows, _ = t.Matrix.(*sparse.Rows)
		return rows, true
	}
	rows, _ = m.(*sparse.Rows)
	return rows, false
}

// multiplySparse takes a product that has a sparse factor, a row or a column of the result at a time.
func multiplySparse(ctx context.Context, p offload.Product) (taken bool, err error) {
	left, isLeftTransposed := sparseOf(p.A)
	right, isRightTransposed := sparseOf(p.B)
	if left == nil && right == nil {
		return false, nil
	}
	if !p.Adds {
		p.Dst.Zero()
	}
	rows, columns := p.Dst.Dims()
	times := func(x *sparse.Rows, isTransposed bool) func(dst, v []float64) {
		if isTransposed {
			return x.AddCombination
		}
		return x.AddTimes
	}
	switch {
	case left != nil && right != nil && !isLeftTransposed && isRightTransposed:
		return true, parallel.For(ctx, rows, func(i int) error {
			right.AddDots(p.Dst.RawRowView(i), 1, left, i)
			return nil
		})
	case left != nil:
		return true, parallel.For(ctx, columns, func(j int) error {
			column := mat.Col(nil, j, p.Dst)
			times(left, isLeftTransposed)(column, mat.Col(nil, j, p.B))
			p.Dst.SetCol(j, column)
			return nil
		})
	}
	return true, parallel.For(ctx, rows, func(i int) error {
		times(right, !isRightTransposed)(p.Dst.RawRowView(i), mat.Row(nil, i, p.A))
		return nil
	})
}

// SparseComponents is [Components] about the origin. It takes the same steps, but forms no scatter unless that is small.
func SparseComponents(ctx context.Context, x *sparse.Rows, count int) (axes *mat.Dense, err error) {
	if err := checkRoomForComponents(x.Len(), x.Columns, count, len(x.Values)); err != nil {
		return nil, err
	}
	unit := math.Max(floats.Norm(x.Values, math.Inf(1)), 1e-300)
	scaled := x.WithValues(floats.ScaleTo(make([]float64, len(x.Values)), 1/unit, x.Values))
	if x.Blank != nil {
		scaled.Blank = floats.ScaleTo(make([]float64, x.Columns), 1/unit, x.Blank)
	}
	var half mat.Matrix = scaled // the scatter is halfᵀ·half
	if x.Len() < x.Columns {
		half = scaled.T()
	}
	inner, size := half.Dims()
	scatterTimes := func(ctx context.Context, basis *mat.Dense) (*mat.Dense, error) {
		image := mat.NewDense(basis.RawMatrix().Rows, size, nil)
		return image, parallel.For(ctx, basis.RawMatrix().Rows, func(i int) error {
			along := mat.NewDense(1, inner, nil)
			if err := Mul(ctx, along, basis.Slice(i, i+1, 0, size), half.T()); err != nil {
				return err
			}
			return Mul(ctx, image.Slice(i, i+1, 0, size).(*mat.Dense), along, half)
		})
	}
	var vectors *mat.Dense
	if isWholeCheaper(size, count) {
		vectors, err = scatterTimes(ctx, Identity(size))
		if err == nil {
			Mirror(vectors)
			_, vectors, err = TopEigen(ctx, vectors, count)
		}
	} else {
		_, vectors, err = iterate(ctx, scatterTimes, size, count)
	}
	if err != nil || x.Len() >= x.Columns {
		return vectors, err
	}
	return axesOf(ctx, vectors, scaled)
}
