package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// With no blank, the sums here add the terms that package exact adds on dense rows, less the zeros, in the same order.

// measures are what products need of rows with a blank b. Each is its gap g, which is sparse, plus b.
type measures struct {
	gaps        *Rows
	alongBlank  []float64 // g·b
	blankSquare float64
	squares     []float64
}

func (r *Rows) measured() *measures {
	r.measure.Do(func() {
		m := &r.measures
		m.squares = make([]float64, r.Len())
		for i := range m.squares {
			_, values := r.Row(i)
			for _, value := range values {
				m.squares[i] += float64(value * value)
			}
		}
		if r.Blank == nil {
			return
		}
		m.gaps, m.alongBlank = r.WithValues(make([]float64, len(r.Values))), make([]float64, r.Len())
		m.blankSquare = floats.Dot(r.Blank, r.Blank)
		for i := range m.squares {
			covered := 0.0
			for at := r.Starts[i]; at < r.Starts[i+1]; at++ {
				blank := r.Blank[r.Indices[at]]
				m.gaps.Values[at] = r.Values[at] - blank
				m.alongBlank[i] += float64(m.gaps.Values[at] * blank)
				covered += float64(blank * blank)
			}
			m.squares[i] += max(0, m.blankSquare-covered)
		}
	})
	return &r.measures
}

// Squares returns each row's squared length, which must stay unchanged.
func (r *Rows) Squares() []float64 { return r.measured().squares }

// AlongBlank returns each row's gap times the blank, and the blank's squared length.
func (r *Rows) AlongBlank() (along []float64, square float64) {
	return r.measured().alongBlank, r.measured().blankSquare
}

// postings list, for each column, the rows that have an entry in it.
type postings struct {
	starts []int
	rows   []int32
	values []float64
}

func (r *Rows) inverted() *postings {
	r.invert.Do(func() {
		p := postings{make([]int, r.Columns+2), make([]int32, len(r.Values)), make([]float64, len(r.Values))}
		for _, column := range r.Indices {
			p.starts[column+2]++
		}
		for j := range r.Columns {
			p.starts[j+2] += p.starts[j+1]
		}
		for i := range r.Len() {
			columns, values := r.Row(i)
			for k, column := range columns {
				at := p.starts[column+1]
				p.rows[at], p.values[at] = int32(i), values[k]
				p.starts[column+1]++
			}
		}
		r.postings = p
	})
	return &r.postings
}

// Column returns the rows that have an entry in a column, and those entries.
func (r *Rows) Column(j int) (rows []int32, values []float64) {
	p := r.inverted()
	return p.rows[p.starts[j]:p.starts[j+1]], p.values[p.starts[j]:p.starts[j+1]]
}

// addColumn adds a multiple of a column's entries to dst.
func (p *postings) addColumn(dst []float64, factor float64, column int) {
	from, to := p.starts[column], p.starts[column+1]
	values := p.values[from:to]
	for at, row := range p.rows[from:to] {
		dst[row] += float64(factor * values[at])
	}
}

// AddDots adds to dst a multiple of the dot product of row i of x with each row.
func (r *Rows) AddDots(dst []float64, factor float64, x *Rows, i int) {
	p := r.Gaps().inverted()
	columns, values := x.Gaps().Row(i)
	for at, column := range columns {
		p.addColumn(dst, factor*values[at], column)
	}
	if r.Blank != nil {
		m := r.measured()
		floats.AddScaled(dst, factor, m.alongBlank)
		floats.AddConst(factor*(x.measured().alongBlank[i]+m.blankSquare), dst)
	}
}

// AddWeightedDots is [Rows.AddDots] with a weight on each column, for rows with no blank.
func (r *Rows) AddWeightedDots(dst, weights []float64, x *Rows, i int) {
	p := r.inverted()
	columns, values := x.Row(i)
	for at, column := range columns {
		p.addColumn(dst, values[at]*weights[column], column)
	}
}

// DotEntries is the dot product of a row's entries with a dense vector.
func (r *Rows) DotEntries(i int, v []float64) (sum float64) {
	columns, values := r.Row(i)
	values = values[:len(columns)]
	for at, column := range columns {
		sum += float64(v[column] * values[at])
	}
	return sum
}

// QuickDot is DotEntries in four sums, which the processor can add at once. It rounds differently.
func (r *Rows) QuickDot(i int, v []float64) float64 {
	columns, values := r.Row(i)
	var a, b, c, d float64
	for ; len(columns) >= 4 && len(values) >= 4; columns, values = columns[4:], values[4:] {
		a += float64(v[columns[0]] * values[0])
		b += float64(v[columns[1]] * values[1])
		c += float64(v[columns[2]] * values[2])
		d += float64(v[columns[3]] * values[3])
	}
	for at, column := range columns {
		a += float64(v[column] * values[at])
	}
	return (a + b) + (c + d)
}

// AddEntries adds a multiple of a row's entries to a dense vector.
func (r *Rows) AddEntries(dst []float64, factor float64, i int) {
	columns, values := r.Row(i)
	values = values[:len(columns)]
	for at, column := range columns {
		dst[column] += float64(factor * values[at])
	}
}

// AddTimes adds X·v to dst.
func (r *Rows) AddTimes(dst, v []float64) {
	gaps, shared := r.Gaps(), 0.0
	if r.Blank != nil {
		shared = floats.Dot(r.Blank, v)
	}
	for i := range dst {
		dst[i] += gaps.DotEntries(i, v) + shared
	}
}

// AddTimesFew is [Rows.AddTimes] for a vector that is mostly 0, and rows with no blank.
func (r *Rows) AddTimesFew(dst, v []float64) {
	p := r.inverted()
	for column, factor := range v {
		if factor != 0 {
			p.addColumn(dst, factor, column)
		}
	}
}

// AddCombination adds Xᵀ·weights to dst.
func (r *Rows) AddCombination(dst, weights []float64) {
	gaps, total := r.Gaps(), 0.0
	for i, weight := range weights {
		if weight != 0 {
			gaps.AddEntries(dst, weight, i)
			total += weight
		}
	}
	if r.Blank != nil {
		floats.AddScaled(dst, total, r.Blank)
	}
}

// Merge passes on each column in which row i of x or row j of y has an entry, with the values of both there.
func Merge(x *Rows, i int, y *Rows, j int, take func(column int, u, v float64)) {
	left, us := x.Row(i)
	right, vs := y.Row(j)
	for l, r := 0, 0; l < len(left) || r < len(right); {
		switch {
		case r == len(right) || l < len(left) && left[l] < right[r]:
			take(left[l], us[l], y.BlankAt(left[l]))
			l++
		case l == len(left) || right[r] < left[l]:
			take(right[r], x.BlankAt(right[r]), vs[r])
			r++
		default:
			take(left[l], us[l], vs[r])
			l, r = l+1, r+1
		}
	}
}

// SquaredDistance has the bits that the dense rows give, also with a blank.
func SquaredDistance(x *Rows, i int, y *Rows, j int) (sum float64) {
	Merge(x, i, y, j, func(_ int, u, v float64) { sum += float64((u - v) * (u - v)) })
	return sum
}

// Dot is that of two of the rows.
func (r *Rows) Dot(i, j int) (sum float64) {
	gaps := r.Gaps()
	Merge(gaps, i, gaps, j, func(_ int, u, v float64) { sum += float64(u * v) })
	if r.Blank != nil {
		m := r.measured()
		sum += m.alongBlank[i] + m.alongBlank[j] + m.blankSquare
	}
	return sum
}

// AddProduct adds to dst a multiple of the entrywise product of two of the rows.
func (r *Rows) AddProduct(dst []float64, factor float64, i, j int) {
	for column, blank := range r.Blank {
		dst[column] += float64(factor * blank * blank)
	}
	Merge(r, i, r, j, func(column int, u, v float64) {
		blank := r.BlankAt(column)
		dst[column] += float64(factor * (float64(u*v) - float64(blank*blank)))
	})
}

// Norm is the length of a vector, whose zeros change none of its bits.
func Norm(values []float64) float64 {
	unit, sum := floats.Norm(values, math.Inf(1)), 0.0
	for _, value := range values {
		if value != 0 {
			sum += float64((value / unit) * (value / unit))
		}
	}
	return unit * math.Sqrt(sum)
}
