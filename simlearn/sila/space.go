package sila

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// constantName stands for the appended feature in a matrix's row and column names.
const constantName = "(constant)"

// withConstant returns a copy of rows with one more feature, or rows itself if that would be 0.
func withConstant(rows *mat.Dense, constant float64) *mat.Dense {
	if constant == 0 {
		return rows
	}
	count, features := rows.Dims()
	wider := mat.NewDense(count, features+1, nil)
	for i := range count {
		copy(wider.RawRowView(i), rows.RawRowView(i))
		wider.RawRowView(i)[features] = constant
	}
	return wider
}

func namesWithConstant(features []string, constant float64) []string {
	if constant == 0 {
		return features
	}
	return append(slices.Clip(features), constantName)
}

// unitRows returns a copy of rows, each at length 1 or else zero.
func unitRows(rows *mat.Dense) *mat.Dense {
	units := mat.DenseCopyOf(rows)
	for i := range units.RawMatrix().Rows {
		normalize(units.RawRowView(i))
	}
	return units
}

// normalize returns the factor that has brought x to length 1, or 0 if x is zero.
func normalize(x []float64) (factor float64) {
	if square := exact.Dot(x, x); square > 0 {
		factor = 1 / math.Sqrt(square)
		floats.Scale(factor, x)
	}
	return factor
}

// embed sets each row of dst to Lx, where x is that row of rows with the constant appended unless that is 0.
func embed(ctx context.Context, dst, rows *mat.Dense, l linalg.Dense, constant float64) error {
	if constant == 0 {
		return l.Apply(ctx, dst, rows)
	}
	// Starting each sum from the constant's term spares a copy of the rows.
	count, features := rows.Dims()
	outputs, _ := l.Dims()
	start := mat.Col(nil, features, l.Dense)
	floats.Scale(constant, start)
	for i := range count {
		dst.SetRow(i, start)
	}
	return linalg.MulAdd(ctx, dst, rows, l.Slice(0, outputs, 0, features).T())
}

// factored is the matrix left·rightᵀ, too large to be formed.
type factored struct{ left, right *mat.Dense }

func (m factored) Dims() (rows, columns int) {
	return m.left.RawMatrix().Rows, m.right.RawMatrix().Rows
}

func (m factored) At(i, j int) float64 {
	return floats.Dot(m.left.RawRowView(i), m.right.RawRowView(j))
}

func (m factored) T() mat.Matrix { return factored{m.right, m.left} }

// transposeTimes returns aᵀb for a few long rows. It is formed only while that takes little memory.
func transposeTimes(a, b *mat.Dense) mat.Matrix {
	const widest = 2048
	if a.RawMatrix().Cols > widest {
		return factored{mat.DenseCopyOf(a.T()), mat.DenseCopyOf(b.T())}
	}
	product, _ := linalg.Product(context.Background(), a.T(), b) // only a cancellation fails
	return product
}
