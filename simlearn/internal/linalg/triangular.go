package linalg

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SolveCholesky overwrites v with A⁻¹v, given the U that [Cholesky] returns for A.
func SolveCholesky(u *mat.Dense, v []float64) {
	for i := range v {
		row := u.RawRowView(i)
		v[i] /= row[i]
		floats.AddScaled(v[i+1:], -v[i], row[i+1:])
	}
	for i := range slices.Backward(v) {
		row := u.RawRowView(i)
		v[i] = (v[i] - floats.Dot(row[i+1:], v[i+1:])) / row[i]
	}
}

// InverseRoot returns the lower triangular L with LᵀL = A⁻¹, given the U that [Cholesky] returns for A.
func InverseRoot(ctx context.Context, u *mat.Dense) (*mat.Dense, error) {
	const band = 8 * tileRows
	size, _ := u.Dims()
	l := mat.NewDense(size, size, nil)
	for top := 0; top < size; top += band { // solve UᵀL = I from the top down
		bottom := min(size, top+band)
		if top > 0 {
			known := l.Slice(top, bottom, 0, top).(*mat.Dense)
			if err := Mul(ctx, known, u.Slice(0, top, top, bottom).T(), l.Slice(0, top, 0, top)); err != nil {
				return nil, err
			}
		}
		for i := top; i < bottom; i++ {
			row := l.RawRowView(i)
			for k := top; k < i; k++ {
				floats.AddScaled(row[:k+1], u.At(k, i), l.RawRowView(k)[:k+1])
			}
			row[i] = -1
			floats.Scale(-1/u.At(i, i), row[:i+1])
		}
	}
	return l, nil
}
