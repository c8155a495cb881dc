// Package exact fixes the one order of float64 operations behind every score and
// every SiLA update, so that ties fall the same way on every backend.
//
// Sums run from the lowest index up. Each product is wrapped in float64(),
// which stops the compiler from fusing it into the addition.
package exact

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// Rows whose largest entry lies outside these limits could overflow or vanish
// in a score. An all-zero row is fine.
const (
	Largest  = 1e100
	Smallest = 1e-100
)

// OutOfRange returns the column that puts a row outside the limits, or −1.
func OutOfRange(row []float64) int {
	// Sizes are ordered as their bits are, with NaN last, and whole numbers need no branch.
	var bits uint64
	for _, value := range row {
		bits = max(bits, math.Float64bits(value)<<1)
	}
	if size := math.Float64frombits(bits >> 1); Smallest <= size && size <= Largest {
		return -1
	}
	column, largest := -1, 0.0
	for j, value := range row {
		if size := math.Abs(value); !(size <= largest) {
			if !(size <= Largest) {
				return j
			}
			column, largest = j, size
		}
	}
	if largest < Smallest {
		return column
	}
	return -1
}

// Dot returns Σ x_j y_j.
func Dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for j, value := range x {
		sum += float64(value * y[j])
	}
	return sum
}

// SquaredDistance returns Σ (x_j − y_j)².
func SquaredDistance(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for j, value := range x {
		gap := value - y[j]
		sum += float64(gap * gap)
	}
	return sum
}

// AddScaled adds factor times x to dst.
func AddScaled(dst []float64, factor float64, x []float64) {
	dst = dst[:len(x)]
	for j, value := range x {
		dst[j] += float64(factor * value)
	}
}

// Matrix is a square matrix, stored by rows or as its diagonal. With no values it is the identity.
type Matrix struct {
	Values   []float64
	Size     int
	Diagonal bool
	// Symmetric says that the matrix, and any sum kept of it, is known to be so. That only saves work.
	Symmetric bool
}

// MatrixOf copies a square gonum matrix. Nil gives the identity.
func MatrixOf(a mat.Matrix) Matrix {
	if a == nil {
		return Matrix{}
	}
	if named, ok := a.(simlearn.NamedMatrix); ok {
		return MatrixOf(named.Matrix)
	}
	size, _ := a.Dims()
	if _, ok := a.(mat.Diagonal); !ok {
		return Matrix{Values: mat.DenseCopyOf(a).RawMatrix().Data, Size: size}
	}
	m := Matrix{Values: make([]float64, size), Size: size, Diagonal: true}
	for j := range size {
		m.Values[j] = a.At(j, j)
	}
	return m
}

// ScaledIdentity returns c·I, stored as the form needs it.
func ScaledIdentity(c float64, size int, form simlearn.Form) Matrix {
	if form == simlearn.Diagonal {
		return Matrix{Values: slices.Repeat([]float64{c}, size), Size: size, Diagonal: true}
	}
	m := Matrix{Values: make([]float64, size*size), Size: size, Symmetric: form == simlearn.Symmetric}
	for j := range size {
		m.Values[j*size+j] = c
	}
	return m
}

// Clone returns a copy.
func (a Matrix) Clone() Matrix {
	a.Values = slices.Clone(a.Values)
	return a
}

// Gonum returns a view of a, or nil for the identity.
func (a Matrix) Gonum() mat.Matrix {
	switch {
	case a.Values == nil:
		return nil
	case a.Diagonal:
		return mat.NewDiagDense(a.Size, a.Values)
	}
	return mat.NewDense(a.Size, a.Size, a.Values)
}

// Rows is a corpus with each row's squared norm.
type Rows struct {
	*mat.Dense
	Squares []float64
	Measure simlearn.Measure
}

// NewRows measures the rows of x, and keeps x.
func NewRows(x *mat.Dense, measure simlearn.Measure) Rows {
	rows := Rows{Dense: x, Squares: make([]float64, x.RawMatrix().Rows), Measure: measure}
	rows.MeasureRows(0, len(rows.Squares))
	return rows
}

// MeasureRows finds the squared norms of the rows from one up to, but not including, another.
func (r *Rows) MeasureRows(from, to int) {
	for ; from+4 <= to; from += 4 { // four sums overlap in the processor, where one waits for each addition
		a := r.RawRowView(from)
		b, c, d := r.RawRowView(from + 1)[:len(a)], r.RawRowView(from + 2)[:len(a)], r.RawRowView(from + 3)[:len(a)]
		var sa, sb, sc, sd float64
		for j := range a {
			sa, sb = sa+float64(a[j]*a[j]), sb+float64(b[j]*b[j])
			sc, sd = sc+float64(c[j]*c[j]), sd+float64(d[j]*d[j])
		}
		*(*[4]float64)(r.Squares[from:]) = [4]float64{sa, sb, sc, sd}
	}
	for ; from < to; from++ {
		r.Squares[from] = Dot(r.RawRowView(from), r.RawRowView(from))
	}
}

// Query is a row x made ready to score others under a matrix A.
type Query struct {
	X            []float64
	Projected    []float64 // Aᵀx: the query is always on the left of A
	Square, Norm float64   // of x
	buffer       []float64
}

// Set points q at x under a.
func (q *Query) Set(x []float64, a Matrix) {
	q.X, q.Projected, q.Square = x, x, Dot(x, x)
	q.Norm = math.Sqrt(q.Square)
	if a.Values == nil {
		return
	}
	q.buffer = append(q.buffer[:0], make([]float64, len(x))...)
	q.Projected = q.buffer
	if a.Diagonal {
		for m, value := range x {
			q.Projected[m] = value * a.Values[m]
		}
		return
	}
	addCombination(q.Projected, x, a.Values)
}

// Project returns Aᵀx for each row x, with the bits that [Query.Set] gives. It returns nil where
// one product would be no faster than a query at a time.
func (a Matrix) Project(ctx context.Context, rows *mat.Dense) (*mat.Dense, error) {
	count, _ := rows.Dims()
	if a.Values == nil || a.Diagonal || a.Size < 32 || count < 4 {
		return nil, nil
	}
	projected := mat.NewDense(count, a.Size, nil)
	return projected, linalg.MulUnfused(ctx, projected, rows, a.Gonum())
}

// SetRow points q at row i under a, given what [Matrix.Project] returned for the rows.
func (q *Query) SetRow(rows *mat.Dense, i int, a Matrix, projected *mat.Dense) {
	if projected == nil {
		q.Set(rows.RawRowView(i), a)
		return
	}
	q.Set(rows.RawRowView(i), Matrix{})
	q.Projected = projected.RawRowView(i)
}

// addCombination adds the rows of a matrix, each times its factor. It gives the bits
// of one AddScaled after another, and loads and stores the sum a quarter as often.
func addCombination(dst, factors, rows []float64) {
	size := len(dst)
	for ; len(factors) >= 4; factors, rows = factors[4:], rows[4*size:] {
		f0, f1, f2, f3 := factors[0], factors[1], factors[2], factors[3]
		r0, r1, r2, r3 := rows[:size], rows[size:][:size], rows[2*size:][:size], rows[3*size:][:size]
		for j, sum := range dst {
			dst[j] = sum + float64(f0*r0[j]) + float64(f1*r1[j]) + float64(f2*r2[j]) + float64(f3*r3[j])
		}
	}
	for m, factor := range factors {
		AddScaled(dst, factor, rows[m*size:][:size])
	}
}

// Score returns s(x, y) for the corpus row y.
func (r *Rows) Score(q *Query, row int) float64 {
	if r.Measure == simlearn.Euclidean {
		return 0 - SquaredDistance(q.X, r.RawRowView(row))
	}
	denominator := r.denominator(q, row)
	if denominator == 0 {
		return 0
	}
	return Dot(q.Projected, r.RawRowView(row)) / denominator
}

// ScoreFour is [Rows.Score] for four rows, whose sums overlap in the processor.
func (r *Rows) ScoreFour(q *Query, rows [4]int) (scores [4]float64) {
	size := len(q.X)
	a, b := r.RawRowView(rows[0])[:size], r.RawRowView(rows[1])[:size]
	c, d := r.RawRowView(rows[2])[:size], r.RawRowView(rows[3])[:size]
	var sa, sb, sc, sd float64
	if r.Measure == simlearn.Euclidean {
		for j, x := range q.X {
			ga, gb, gc, gd := x-a[j], x-b[j], x-c[j], x-d[j]
			sa, sb, sc, sd = sa+float64(ga*ga), sb+float64(gb*gb), sc+float64(gc*gc), sd+float64(gd*gd)
		}
		return [4]float64{0 - sa, 0 - sb, 0 - sc, 0 - sd}
	}
	for j, x := range q.Projected[:size] {
		sa, sb, sc, sd = sa+float64(x*a[j]), sb+float64(x*b[j]), sc+float64(x*c[j]), sd+float64(x*d[j])
	}
	for i, sum := range [4]float64{sa, sb, sc, sd} {
		if denominator := r.denominator(q, rows[i]); denominator != 0 {
			scores[i] = sum / denominator
		}
	}
	return scores
}

func (r *Rows) denominator(q *Query, row int) float64 {
	switch r.Measure {
	case simlearn.Cosine:
		return q.Norm * math.Sqrt(r.Squares[row])
	case simlearn.Dice:
		return q.Square + r.Squares[row]
	}
	return q.Square + r.Squares[row] - Dot(q.X, r.RawRowView(row))
}

// ScoreSum adds the scores of the rows, in order.
func (r *Rows) ScoreSum(q *Query, rows []int) (sum float64) {
	for _, row := range rows {
		sum += r.Score(q, row)
	}
	return sum
}
