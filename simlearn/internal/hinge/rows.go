package hinge

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SparseRow returns the entries of one row of a matrix that is never held whole. The next call may overwrite them.
type SparseRow func(i int) (columns []int, values []float64)

// matrix is a box's G, in either form.
type matrix struct {
	dense  *mat.Dense
	sparse SparseRow
}

func (m matrix) dot(i int, v []float64) (sum float64) {
	if m.sparse == nil {
		return floats.Dot(m.dense.RawRowView(i), v)
	}
	columns, values := m.sparse(i)
	for at, k := range columns {
		sum += float64(values[at] * v[k])
	}
	return sum
}

func (m matrix) addRow(dst []float64, factor float64, i int) {
	if m.sparse == nil {
		floats.AddScaled(dst, factor, m.dense.RawRowView(i))
		return
	}
	columns, values := m.sparse(i)
	for at, k := range columns {
		dst[k] += float64(factor * values[at])
	}
}

func (m matrix) square(i int) float64 {
	if m.sparse == nil {
		return m.dot(i, m.dense.RawRowView(i))
	}
	_, values := m.sparse(i)
	return floats.Dot(values, values)
}

// row returns the whole of row i, which a sparse matrix writes over the buffer.
func (m matrix) row(buffer []float64, i int) []float64 {
	if m.sparse == nil {
		return m.dense.RawRowView(i)
	}
	clear(buffer)
	m.addRow(buffer, 1, i)
	return buffer
}

func (m matrix) times(rows int, v []float64) []float64 {
	product := make([]float64, rows)
	for i := range product {
		product[i] = m.dot(i, v)
	}
	return product
}

func (m matrix) transposeTimes(columns int, weights []float64) []float64 {
	sum := make([]float64, columns)
	for i, weight := range weights {
		if weight != 0 {
			m.addRow(sum, weight, i)
		}
	}
	return sum
}
