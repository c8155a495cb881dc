package baseline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// entries returns those of a map, by rows, for a solver to change in place.
func entries(l linalg.Map) []float64 {
	if diagonal, ok := l.(linalg.Diagonal); ok {
		return diagonal
	}
	return l.(mat.RawMatrixer).RawMatrix().Data
}

// withEntries returns a map of the same kind and size, with other entries.
func withEntries(l linalg.Map, values []float64) linalg.Map {
	if _, ok := l.(linalg.Diagonal); ok {
		return linalg.Diagonal(values)
	}
	outputs, inputs := l.Dims()
	return linalg.Dense{Dense: mat.NewDense(outputs, inputs, values)}
}

func ones(size int) linalg.Diagonal { return slices.Repeat([]float64{1}, size) }

// dotted is a dense map that rounds as it did for the models in older files.
type dotted struct{ linalg.Dense }

func (l dotted) Apply(ctx context.Context, dst, rows *mat.Dense) error {
	return parallel.Ranges(ctx, rows.RawMatrix().Rows, 1+1<<19/len(entries(l)), func(from, to int) error {
		for i := from; i < to; i++ {
			outputs := dst.RawRowView(i)
			for k := range outputs {
				outputs[k] = floats.Dot(l.RawRowView(k), rows.RawRowView(i))
			}
		}
		return nil
	})
}

func mapped(ctx context.Context, x *mat.Dense, l linalg.Map) (*mat.Dense, error) {
	outputs, _ := l.Dims()
	z := mat.NewDense(x.RawMatrix().Rows, outputs, nil)
	return z, mapRows(ctx, z, x, l)
}

// mapRows writes Lx for each row x. What is too small for a search becomes 0.
func mapRows(ctx context.Context, z, x *mat.Dense, l linalg.Map) error {
	err := l.Apply(ctx, z, x)
	values := z.RawMatrix().Data
	for at, value := range values {
		if math.Abs(value) < exact.Smallest {
			values[at] = 0
		}
	}
	return err
}

// subtract returns a copy of x with a vector taken from each row.
func subtract(x *mat.Dense, vector []float64) *mat.Dense {
	moved := mat.DenseCopyOf(x)
	for i := range moved.RawMatrix().Rows {
		floats.Sub(moved.RawRowView(i), vector)
	}
	return moved
}
