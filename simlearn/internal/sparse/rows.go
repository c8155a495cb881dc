// Package sparse holds rows that have few entries, and multiplies them without making them dense.
package sparse

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// Rows is a matrix in compressed rows. Once built it never changes, so its parts can be shared.
type Rows struct {
	Columns int
	Starts  []int // row i has the entries from Starts[i] up to Starts[i+1]
	Indices []int // the column of each entry, rising within a row
	Values  []float64
	// Blank is each column's value where a row has no entry, or nil for 0. It lets centred rows stay sparse.
	// Rows that are compared must have the same.
	Blank []float64

	measure, invert sync.Once
	measures        measures
	postings        postings
}

// New returns no rows yet.
func New(columns int) *Rows { return &Rows{Columns: columns, Starts: []int{0}} }

// Add gives the row being built an entry, unless that is 0.
func (r *Rows) Add(column int, value float64) {
	if value != 0 {
		r.put(column, value)
	}
}

func (r *Rows) put(column int, value float64) {
	r.Indices, r.Values = append(r.Indices, column), append(r.Values, value)
}

// EndRow ends the row being built, and sorts its entries. Those in one column are added up.
func (r *Rows) EndRow() {
	from := r.Starts[r.Len()]
	if !Rises(r.Indices[from:]) {
		r.sortFrom(from)
	}
	r.Starts = append(r.Starts, len(r.Indices))
}

func (r *Rows) sortFrom(from int) {
	type entry struct {
		column int
		value  float64
	}
	entries := make([]entry, len(r.Indices)-from)
	for at := range entries {
		entries[at] = entry{r.Indices[from+at], r.Values[from+at]}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.column - b.column })
	r.Indices, r.Values = r.Indices[:from], r.Values[:from]
	for at, e := range entries {
		if at > 0 && e.column == entries[at-1].column {
			r.Values[len(r.Values)-1] += e.value
		} else {
			r.put(e.column, e.value)
		}
	}
}

// Rises reports whether each column is above the one before.
func Rises(columns []int) bool {
	for at := 1; at < len(columns); at++ {
		if columns[at] <= columns[at-1] {
			return false
		}
	}
	return true
}

// FromDense returns the entries of x that are not 0.
func FromDense(x *mat.Dense) *Rows {
	count, columns := x.Dims()
	r := New(columns)
	for i := range count {
		for j, value := range x.RawRowView(i) {
			r.Add(j, value)
		}
		r.EndRow()
	}
	return r
}

// FromEntries takes entries in any order, and adds up those in one place.
func FromEntries(count, width int, rows, columns []int, values []float64) *Rows {
	order := make([]int, len(values))
	for at := range order {
		order[at] = at
	}
	if !slices.IsSorted(rows) {
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(rows[a]-rows[b], a-b) })
	}
	r := New(width)
	for _, at := range order {
		for r.Len() < rows[at] {
			r.EndRow()
		}
		r.Add(columns[at], values[at])
	}
	for r.Len() < count {
		r.EndRow()
	}
	return r
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Starts) - 1 }

// Dims makes the rows a [mat.Matrix].
func (r *Rows) Dims() (rows, columns int) { return r.Len(), r.Columns }

// T returns the transpose.
func (r *Rows) T() mat.Matrix { return mat.Transpose{Matrix: r} }

// At searches the row.
func (r *Rows) At(i, j int) float64 {
	columns, values := r.Row(i)
	if at, found := slices.BinarySearch(columns, j); found {
		return values[at]
	}
	return r.BlankAt(j)
}

// BlankAt is a column's value where a row has no entry.
func (r *Rows) BlankAt(column int) float64 {
	if r.Blank == nil {
		return 0
	}
	return r.Blank[column]
}

// Row returns a row's entries, which must stay unchanged.
func (r *Rows) Row(i int) (columns []int, values []float64) {
	return r.Indices[r.Starts[i]:r.Starts[i+1]], r.Values[r.Starts[i]:r.Starts[i+1]]
}

// Expand writes the whole of row i over dst, and returns that.
func (r *Rows) Expand(dst []float64, i int) []float64 {
	clear(dst)
	copy(dst, r.Blank)
	columns, values := r.Row(i)
	for at, column := range columns {
		dst[column] = values[at]
	}
	return dst
}

// Dense returns a dense copy.
func (r *Rows) Dense() *mat.Dense {
	x := mat.NewDense(r.Len(), r.Columns, nil)
	for i := range r.Len() {
		r.Expand(x.RawRowView(i), i)
	}
	return x
}

// Pick returns a copy of some rows.
func (r *Rows) Pick(rows []int) *Rows {
	size := 0
	for _, row := range rows {
		size += r.Starts[row+1] - r.Starts[row]
	}
	picked := r.withRoom(len(rows), size)
	picked.Blank = r.Blank
	for _, row := range rows {
		picked.Append(r, row)
	}
	return picked
}

func (r *Rows) withRoom(rows, entries int) *Rows {
	return &Rows{Columns: r.Columns, Starts: make([]int, 1, rows+1), Indices: make([]int, 0, entries), Values: make([]float64, 0, entries)}
}

// Append adds a row of another matrix.
func (r *Rows) Append(other *Rows, row int) {
	columns, values := other.Row(row)
	r.Indices, r.Values = append(r.Indices, columns...), append(r.Values, values...)
	r.Starts = append(r.Starts, len(r.Indices))
}

// Scaled returns (x − center)/spread, or 0 where the spread is, for rows with no Blank.
//
// A column whose blank would exceed its limit in size gets an entry in every row, since products would otherwise
// cancel. If the limit is at least the scaled column's deviation, over half of the rows have an entry there already.
func (r *Rows) Scaled(center, spread []float64, limit func(column int) float64) *Rows {
	scale := func(column int, value float64) float64 {
		if spread[column] == 0 {
			return 0
		}
		return (value - center[column]) / spread[column]
	}
	var filled []int
	blank := make([]float64, r.Columns)
	for j := range blank {
		blank[j] = scale(j, 0)
		if math.Abs(blank[j]) > limit(j) {
			filled, blank[j] = append(filled, j), 0
		}
	}
	if !slices.ContainsFunc(blank, func(value float64) bool { return value != 0 }) {
		blank = nil
	}
	if filled == nil {
		scaled := r.WithValues(make([]float64, len(r.Values)))
		for at, column := range r.Indices {
			scaled.Values[at] = scale(column, r.Values[at])
		}
		scaled.Blank = blank
		return scaled
	}
	scaled := r.withRoom(r.Len(), len(r.Values))
	scaled.Blank = blank
	for i := range r.Len() {
		columns, values := r.Row(i)
		for rest := filled; len(columns) > 0 || len(rest) > 0; {
			if len(columns) == 0 || len(rest) > 0 && rest[0] < columns[0] {
				scaled.put(rest[0], scale(rest[0], 0))
				rest = rest[1:]
				continue
			}
			if len(rest) > 0 && rest[0] == columns[0] {
				rest = rest[1:]
			}
			scaled.put(columns[0], scale(columns[0], values[0]))
			columns, values = columns[1:], values[1:]
		}
		scaled.Starts = append(scaled.Starts, len(scaled.Indices))
	}
	return scaled
}

// Gaps returns the rows less their blank. Differences between rows stay as they are.
func (r *Rows) Gaps() *Rows {
	if r.Blank == nil {
		return r
	}
	return r.measured().gaps
}

// WithValues returns rows that have entries in the same places, and no blank.
func (r *Rows) WithValues(values []float64) *Rows {
	return &Rows{Columns: r.Columns, Starts: r.Starts, Indices: r.Indices, Values: values}
}

// WithOnes returns the rows with a last column of ones, which the blank holds.
func (r *Rows) WithOnes() *Rows {
	wider := r.WithValues(r.Values)
	wider.Columns++
	wider.Blank = make([]float64, wider.Columns)
	copy(wider.Blank, r.Blank)
	wider.Blank[r.Columns] = 1
	return wider
}

// Commonest returns, in rising order, up to count columns in which most rows have an entry. Of equals, the larger entries win.
func (r *Rows) Commonest(count int) []int {
	columns, entries, sizes := make([]int, r.Columns), make([]int, r.Columns), make([]float64, r.Columns)
	for at, j := range r.Indices {
		entries[j], sizes[j] = entries[j]+1, sizes[j]+math.Abs(r.Values[at])
	}
	for j := range columns {
		columns[j] = j
	}
	slices.SortFunc(columns, func(a, b int) int { return cmp.Or(entries[b]-entries[a], cmp.Compare(sizes[b], sizes[a]), a-b) })
	return slices.Sorted(slices.Values(columns[:min(count, r.Columns)]))
}

// IsSound reports whether the starts and the indices make a matrix.
func (r *Rows) IsSound() bool {
	if len(r.Starts) == 0 || r.Starts[0] != 0 || !slices.IsSorted(r.Starts) {
		return false
	}
	if r.Starts[r.Len()] != len(r.Indices) || len(r.Indices) != len(r.Values) {
		return false
	}
	for i := range r.Len() {
		columns, _ := r.Row(i)
		if len(columns) > 0 && (columns[0] < 0 || columns[len(columns)-1] >= r.Columns || !Rises(columns)) {
			return false
		}
	}
	return true
}
