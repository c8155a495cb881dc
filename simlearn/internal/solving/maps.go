package solving

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Entries returns those of a map, by rows, for a solver to change in place.
func Entries(l linalg.Map) []float64 {
	if diagonal, ok := l.(linalg.Diagonal); ok {
		return diagonal
	}
	return l.(mat.RawMatrixer).RawMatrix().Data
}

// WithEntries returns a map of the same kind and size, with other entries.
func WithEntries(l linalg.Map, values []float64) linalg.Map {
	if _, ok := l.(linalg.Diagonal); ok {
		return linalg.Diagonal(values)
	}
	outputs, inputs := l.Dims()
	return linalg.Dense{Dense: mat.NewDense(outputs, inputs, values)}
}

// Ones is the identity, as a diagonal.
func Ones(size int) linalg.Diagonal { return slices.Repeat([]float64{1}, size) }

// dotted is a dense map that rounds as it did for the models in older files.
type dotted struct{ linalg.Dense }

func (l dotted) Apply(ctx context.Context, dst, rows *mat.Dense) error {
	return parallel.Ranges(ctx, rows.RawMatrix().Rows, 1+1<<19/len(Entries(l)), func(from, to int) error {
		for i := from; i < to; i++ {
			outputs := dst.RawRowView(i)
			for k := range outputs {
				outputs[k] = floats.Dot(l.RawRowView(k), rows.RawRowView(i))
			}
		}
		return nil
	})
}

// Mapped returns Lx for each row.
func Mapped(ctx context.Context, x *mat.Dense, l linalg.Map) (*mat.Dense, error) {
	return nearest.Linear{Map: l}.Place(ctx, x)
}

// Subtract returns a copy of x with a vector taken from each row.
func Subtract(x *mat.Dense, vector []float64) *mat.Dense {
	moved := mat.DenseCopyOf(x)
	for i := range moved.RawMatrix().Rows {
		floats.Sub(moved.RawRowView(i), vector)
	}
	return moved
}
