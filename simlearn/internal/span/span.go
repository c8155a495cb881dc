// Package span gives a few rows with many features short coordinates, with the
// same lengths and angles. Methods that only ever move within the rows' span then
// cost what the rows do, not what the features do.
package span

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// Span is rows written as Coordinates·Basis, where the rows of Basis are orthonormal.
type Span struct {
	Coordinates *mat.Dense
	Basis       *mat.Dense // nil if the rows are their own coordinates
}

// Of returns the span of x's rows. With no fewer rows than columns, that is x itself.
func Of(ctx context.Context, x *mat.Dense) (Span, error) {
	const band = 48
	rows, columns := x.Dims()
	if rows >= columns {
		return Span{Coordinates: x}, nil
	}
	b := basis{rows: mat.NewDense(rows, columns, nil)}
	for top := 0; top < rows; top += band {
		if err := b.extend(ctx, x.Slice(top, min(rows, top+band), 0, columns).(*mat.Dense)); err != nil {
			return Span{}, err
		}
	}
	if b.rank == 0 {
		return Span{Coordinates: x}, nil
	}
	coordinates, err := linalg.Product(ctx, x, b.filled().T())
	return Span{coordinates, b.filled()}, err
}

// basis is orthonormal rows, with room for more.
type basis struct {
	rows *mat.Dense
	rank int
}

func (b *basis) filled() *mat.Dense {
	return b.rows.Slice(0, b.rank, 0, b.rows.RawMatrix().Cols).(*mat.Dense)
}

// extend is Gram–Schmidt on a band of rows. Each projection is made twice, which removes what rounding left.
func (b *basis) extend(ctx context.Context, x *mat.Dense) error {
	rests, known := mat.DenseCopyOf(x), b.rank
	for pass := 0; pass < 2 && known > 0; pass++ {
		along, err := linalg.Product(ctx, b.filled(), rests.T())
		if err != nil {
			return err
		}
		floats.Scale(-1, along.RawMatrix().Data)
		if err := linalg.MulAdd(ctx, rests, along.T(), b.filled()); err != nil {
			return err
		}
	}
	for i := range rests.RawMatrix().Rows {
		rest := rests.RawRowView(i)
		before, rounding := floats.Norm(rest, 2), 1e-13*floats.Norm(x.RawRowView(i), 2)
		b.takeOut(rest, known)
		length := b.takeOut(rest, known)
		if rounding < length && length < before/100 { // so much has cancelled that the earlier bands show again
			length = b.takeOut(rest, 0)
		}
		if length > rounding {
			floats.ScaleTo(b.rows.RawRowView(b.rank), 1/length, rest)
			b.rank++
		}
	}
	return ctx.Err()
}

// takeOut removes from v its parts along the rows from first on, and returns the length that is left.
func (b *basis) takeOut(v []float64, first int) float64 {
	for k := first; k < b.rank; k++ {
		floats.AddScaled(v, -floats.Dot(v, b.rows.RawRowView(k)), b.rows.RawRowView(k))
	}
	return floats.Norm(v, 2)
}

// Rows returns the rows that have the given coordinates.
func (s Span) Rows(ctx context.Context, coordinates *mat.Dense) (*mat.Dense, error) {
	if s.Basis == nil {
		return coordinates, nil
	}
	return linalg.Product(ctx, coordinates, s.Basis)
}

// Map returns the linear map that is l within the span, and the identity across it.
func (s Span) Map(ctx context.Context, l *mat.Dense) (*mat.Dense, error) {
	if s.Basis == nil {
		return l, nil
	}
	moved, err := s.Rows(ctx, l)
	if err != nil {
		return nil, err
	}
	moved.Sub(moved, s.Basis)
	whole := linalg.Identity(s.Basis.RawMatrix().Cols)
	return whole, linalg.MulAdd(ctx, whole, s.Basis.T(), moved)
}
