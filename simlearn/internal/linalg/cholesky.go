package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Cholesky returns the upper triangular U with UᵀU = A, if A is positive definite. It reads A's upper triangle.
func Cholesky(ctx context.Context, a *mat.Dense) (u *mat.Dense, ok bool, err error) {
	return factorise(ctx, mat.DenseCopyOf(a))
}

// IsAbove reports whether all eigenvalues of a symmetric matrix exceed floor.
func IsAbove(ctx context.Context, a *mat.Dense, floor float64) (bool, error) {
	shifted := mat.DenseCopyOf(a)
	for j := range shifted.RawMatrix().Rows {
		shifted.RawRowView(j)[j] -= floor
	}
	_, ok, err := factorise(ctx, shifted)
	return ok, err
}

// factorise is Cholesky in place.
func factorise(ctx context.Context, u *mat.Dense) (_ *mat.Dense, ok bool, err error) {
	const band = 4 * tileRows
	size, _ := u.Dims()
	if size <= 2*band { // too small for products to pay
		_, ok = lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: u.RawMatrix().Data})
		for i := range size {
			clear(u.RawRowView(i)[:i])
		}
		return u, ok, ctx.Err()
	}
	for top := 0; top < size; top += band {
		bottom := min(size, top+band)
		if top > 0 {
			var negated mat.Dense
			negated.Scale(-1, u.Slice(0, top, top, bottom))
			err = MulAdd(ctx, u.Slice(top, bottom, top, size).(*mat.Dense), negated.T(), u.Slice(0, top, top, size))
		}
		if err != nil || !eliminate(u, top, bottom) {
			return nil, false, err
		}
	}
	return u, true, nil
}

// eliminate finishes a band of U's rows, from which the rows above have been taken already.
func eliminate(u *mat.Dense, top, bottom int) (positive bool) {
	for i := top; i < bottom; i++ {
		row := u.RawRowView(i)
		for k := top; k < i; k++ {
			above := u.RawRowView(k)
			floats.AddScaled(row[i:], -above[i], above[i:])
		}
		if !(0 < row[i] && row[i] <= math.MaxFloat64) {
			return false
		}
		pivot := math.Sqrt(row[i])
		clear(row[:i])
		floats.Scale(1/pivot, row[i:])
		row[i] = pivot
	}
	return true
}
