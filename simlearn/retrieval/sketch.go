package retrieval

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// sketch orders rows by one fused product, which is several times as quick as their exact scores.
// Two rows whose sketched values lie more than the query's slack apart are in the order of those scores.
type sketch struct {
	isCosine bool
	rows     *mat.Dense // y/|y|, or else y and −|y|²/2
	longest  float64
	values   *mat.Dense
}

// sketchOf returns nil for a similarity or rows that have none.
func sketchOf(s scorer, queries, rows *mat.Dense) *sketch {
	if s.A != nil || s.Measure != simlearn.Cosine && s.Measure != simlearn.Euclidean {
		return nil
	}
	if !isModerate(queries) || !isModerate(rows) {
		return nil
	}
	k := &sketch{isCosine: s.Measure == simlearn.Cosine}
	var lengths []float64
	k.rows, lengths = k.widened(rows, func(length float64) float64 { return -length * length / 2 })
	k.longest = floats.Max(lengths)
	return k
}

// widened returns the rows at length 1 for the cosine, or else with one more column. It also returns their lengths.
func (k *sketch) widened(x *mat.Dense, last func(length float64) float64) (wide *mat.Dense, lengths []float64) {
	rows, features := x.Dims()
	wide = mat.NewDense(rows, features+1, nil)
	for i := range rows {
		row, length := wide.RawRowView(i), floats.Norm(x.RawRowView(i), 2)
		copy(row, x.RawRowView(i))
		if !k.isCosine {
			row[features] = last(length)
		} else if length > 0 {
			floats.Scale(1/length, row)
		}
		lengths = append(lengths, length)
	}
	return wide, lengths
}

// of returns the queries' values, which the next call overwrites, and their slacks.
func (k *sketch) of(ctx context.Context, queries *mat.Dense) (values *mat.Dense, slacks []float64, err error) {
	wide, slacks := k.widened(queries, func(float64) float64 { return 1 })
	count, terms := wide.Dims()
	for i, length := range slacks {
		size := 1.0
		if !k.isCosine {
			size = (length + k.longest) * (length + k.longest)
		}
		// Each of two sketched and two exact values is off by less than 2·(terms + 4) roundings of that size.
		slacks[i] = 16 * float64(terms+4) * 0x1p-53 * size
	}
	if k.values == nil { // the first block is the largest
		k.values = mat.NewDense(count, k.rows.RawMatrix().Rows, nil)
	}
	values = someRows(k.values, 0, count)
	return values, slacks, linalg.Mul(ctx, values, wide, k.rows.T())
}

// isModerate reports whether rows are far from the sizes at which a square under- or overflows, where no slack holds.
func isModerate(x *mat.Dense) bool {
	for i := range x.RawMatrix().Rows {
		if length := floats.Norm(x.RawRowView(i), 2); length != 0 && !(1e-50 < length && length < 1e50) {
			return false
		}
	}
	return true
}
