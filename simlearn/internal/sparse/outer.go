package sparse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Outer is a square matrix that is never formed: Identity·I + Σ weight·r_left·r_rightᵀ, over pairs of some rows.
// Its size goes with the number of terms, and not with the square of the features.
type Outer struct {
	Rows     *Rows
	Identity float64
	Terms    [][]Term // by left row
}

// Term is the rest of one outer product.
type Term struct {
	Right  int
	Weight float64
}

// NewOuter returns a multiple of the identity.
func NewOuter(rows *Rows, identity float64) *Outer {
	return &Outer{rows, identity, make([][]Term, rows.Len())}
}

// Add adds weight·r_left·r_rightᵀ.
func (o *Outer) Add(left, right int, weight float64) {
	terms := o.Terms[left]
	recent := terms[:min(len(terms), 32)] // a row meets its targets again in every epoch
	if at := slices.IndexFunc(recent, func(t Term) bool { return t.Right == right }); at >= 0 {
		terms[at].Weight += weight
	} else {
		o.Terms[left] = append(terms, Term{right, weight})
	}
}

// Clone returns a copy that later additions leave unchanged.
func (o *Outer) Clone() *Outer {
	clone := NewOuter(o.Rows, o.Identity)
	for left, terms := range o.Terms {
		clone.Terms[left] = slices.Clone(terms)
	}
	return clone
}

// Dims makes it a [mat.Matrix].
func (o *Outer) Dims() (rows, columns int) { return o.Rows.Columns, o.Rows.Columns }

// T returns the transpose.
func (o *Outer) T() mat.Matrix { return mat.Transpose{Matrix: o} }

// At takes a pass over the terms.
func (o *Outer) At(i, j int) (value float64) {
	if i == j {
		value = o.Identity
	}
	for left, terms := range o.Terms {
		if u := o.Rows.At(left, i); u != 0 {
			for _, t := range terms {
				value += float64(t.Weight * u * o.Rows.At(t.Right, j))
			}
		}
	}
	return value
}

// Pull overwrites weights with those of the rows in Aᵀx, less its identity part, given x's dot products with the rows.
func (o *Outer) Pull(weights, dots []float64) {
	clear(weights)
	for left, dot := range dots {
		if dot == 0 {
			continue
		}
		for _, t := range o.Terms[left] {
			weights[t.Right] += float64(dot * t.Weight)
		}
	}
}

// Diagonal returns that of the matrix.
func (o *Outer) Diagonal() []float64 {
	diagonal := slices.Repeat([]float64{o.Identity}, o.Rows.Columns)
	for left, terms := range o.Terms {
		for _, t := range terms {
			o.Rows.AddProduct(diagonal, t.Weight, left, t.Right)
		}
	}
	return diagonal
}

// Norm is the Frobenius norm. It takes a few searches among the rows for each of them.
func (o *Outer) Norm() float64 {
	count := o.Rows.Len()
	dots, weights := make([]float64, count), make([]float64, count)
	square := o.Identity * o.Identity * float64(o.Rows.Columns)
	for left, terms := range o.Terms {
		if len(terms) == 0 {
			continue
		}
		clear(dots)
		o.Rows.AddDots(dots, 1, o.Rows, left)
		o.Pull(weights, dots)
		weights[left] += 2 * o.Identity
		clear(dots)
		for _, t := range terms {
			o.Rows.AddDots(dots, t.Weight, o.Rows, t.Right)
		}
		square += floats.Dot(dots, weights)
	}
	return math.Sqrt(max(0, square))
}

// DoNonZero makes it a [mat.NonZeroDoer]. It goes row by row.
func (o *Outer) DoNonZero(take func(i, j int, value float64)) {
	row := newAccumulator(o.Rows.Columns)
	for i := range o.Rows.Columns {
		row.add(i, o.Identity)
		o.addRow(row, i)
		row.drain(func(j int, value float64) { take(i, j, value) })
	}
}

// addRow adds row i of the terms' sum.
func (o *Outer) addRow(row *accumulator, i int) {
	if o.Rows.Blank != nil {
		weights := make([]float64, o.Rows.Len())
		o.Pull(weights, mat.Col(nil, i, o.Rows))
		for j := range row.values {
			row.add(j, 0)
		}
		o.Rows.AddCombination(row.values, weights)
		return
	}
	lefts, entries := o.Rows.Column(i)
	for k, left := range lefts {
		for _, t := range o.Terms[left] {
			columns, values := o.Rows.Row(t.Right)
			for at, j := range columns {
				row.add(j, float64(entries[k]*t.Weight*values[at]))
			}
		}
	}
}

// Work is about how many operations DoNonZero takes.
func (o *Outer) Work() (work float64) {
	r := o.Rows
	if r.Blank != nil {
		return float64(r.Columns) * float64(r.Columns+len(r.Values))
	}
	for left, terms := range o.Terms {
		for _, t := range terms {
			work += float64(r.Starts[left+1]-r.Starts[left]) * float64(r.Starts[t.Right+1]-r.Starts[t.Right])
		}
	}
	return work
}

// Among returns the matrix on some rising columns alone.
func (o *Outer) Among(columns []int) *Outer {
	narrow := New(len(columns))
	for i := range o.Rows.Len() {
		indices, values := o.Rows.Row(i)
		for at, column := range indices {
			if place, isKept := slices.BinarySearch(columns, column); isKept {
				narrow.put(place, values[at])
			}
		}
		narrow.EndRow()
	}
	for place := 0; o.Rows.Blank != nil && place < len(columns); place++ {
		narrow.Blank = append(narrow.Blank, o.Rows.Blank[columns[place]])
	}
	return &Outer{narrow, o.Identity, o.Terms}
}

// accumulator is a vector that knows which of its places are in use.
type accumulator struct {
	values []float64
	isUsed []bool
	used   []int
}

func newAccumulator(size int) *accumulator {
	return &accumulator{values: make([]float64, size), isUsed: make([]bool, size)}
}

func (a *accumulator) add(place int, value float64) {
	if !a.isUsed[place] {
		a.isUsed[place], a.used = true, append(a.used, place)
	}
	a.values[place] += value
}

// drain passes on the values that are not 0, and leaves all 0.
func (a *accumulator) drain(take func(place int, value float64)) {
	for _, place := range a.used {
		if a.values[place] != 0 {
			take(place, a.values[place])
		}
		a.values[place], a.isUsed[place] = 0, false
	}
	a.used = a.used[:0]
}
