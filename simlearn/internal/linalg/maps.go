package linalg

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Map is a linear map L of rows, of a stated kind.
type Map interface {
	Dims() (outputs, inputs int)
	// Apply sets each row of dst to Lx, for that row x of rows.
	Apply(ctx context.Context, dst, rows *mat.Dense) error
	// Square returns LᵀL.
	Square(ctx context.Context) (mat.Matrix, error)
}

// Diagonal is a map that weighs each feature.
type Diagonal []float64

// Dims returns the number of features, twice.
func (l Diagonal) Dims() (outputs, inputs int) { return len(l), len(l) }

// Apply weighs each row.
func (l Diagonal) Apply(ctx context.Context, dst, rows *mat.Dense) error {
	for i := range rows.RawMatrix().Rows {
		floats.MulTo(dst.RawRowView(i), l, rows.RawRowView(i))
	}
	return ctx.Err()
}

// Square returns a [mat.Diagonal].
func (l Diagonal) Square(context.Context) (mat.Matrix, error) {
	return mat.NewDiagDense(len(l), floats.MulTo(make([]float64, len(l)), l, l)), nil
}

// Dense is a map with a row for each output: as many as there are features, or fewer for a low rank.
type Dense struct{ *mat.Dense }

// Apply multiplies the rows by Lᵀ.
func (l Dense) Apply(ctx context.Context, dst, rows *mat.Dense) error {
	return Mul(ctx, dst, rows, l.T())
}

// Square returns a [mat.Dense].
func (l Dense) Square(ctx context.Context) (mat.Matrix, error) { return Gram(ctx, l.Dense) }

// Mapped returns Lx for each row x.
func Mapped(ctx context.Context, l Map, rows *mat.Dense) (*mat.Dense, error) {
	outputs, _ := l.Dims()
	dst := mat.NewDense(rows.RawMatrix().Rows, outputs, nil)
	return dst, l.Apply(ctx, dst, rows)
}
