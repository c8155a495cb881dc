package hinge

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Factored is the matrix Left·Rightᵀ, or Left itself if Right is nil.
// A matrix of low rank thus never has to be formed.
type Factored struct{ Left, Right *mat.Dense }

func (m Factored) dims() (rows, columns int) {
	rows, columns = m.Left.Dims()
	if m.Right != nil {
		columns, _ = m.Right.Dims()
	}
	return rows, columns
}

func (m Factored) rank() int { return m.Left.RawMatrix().Cols }

func (m Factored) at(i, j int) float64 { return m.correlation(j, m.Left.RawRowView(i)) }

// column writes column j.
func (m Factored) column(dst []float64, j int) {
	if m.Right == nil {
		mat.Col(dst, j, m.Left)
		return
	}
	right := m.Right.RawRowView(j)
	for i := range dst {
		dst[i] = floats.Dot(m.Left.RawRowView(i), right)
	}
}

// correlation returns entry j of Mᵀπ, given Leftᵀπ.
func (m Factored) correlation(j int, leftSum []float64) float64 {
	if m.Right == nil {
		return leftSum[j]
	}
	return floats.Dot(m.Right.RawRowView(j), leftSum)
}

// Times returns M·x.
func (m Factored) Times(x []float64) []float64 {
	inner := x
	if m.Right != nil {
		inner = make([]float64, m.rank())
		for j, weight := range x {
			if weight != 0 {
				floats.AddScaled(inner, weight, m.Right.RawRowView(j))
			}
		}
	}
	rows, _ := m.dims()
	product := make([]float64, rows)
	for i := range product {
		product[i] = floats.Dot(m.Left.RawRowView(i), inner)
	}
	return product
}

// TransposeTimes returns Mᵀ·π.
func (m Factored) TransposeTimes(pi []float64) []float64 {
	leftSum := make([]float64, m.rank())
	for i, weight := range pi {
		if weight != 0 {
			floats.AddScaled(leftSum, weight, m.Left.RawRowView(i))
		}
	}
	_, columns := m.dims()
	product := make([]float64, columns)
	for j := range product {
		product[j] = m.correlation(j, leftSum)
	}
	return product
}

// entrySize estimates the size of the largest entries from a few columns.
func (m Factored) entrySize() float64 {
	rows, columns := m.dims()
	column, largest := make([]float64, rows), 0.0
	for j := 0; j < columns; j += (columns + 7) / 8 {
		m.column(column, j)
		largest = max(largest, largestSize(column))
	}
	if largest == 0 {
		return 1
	}
	return largest
}

// Loss returns Σ max(0, 1 − margin).
func Loss(margins []float64) (sum float64) {
	for _, margin := range margins {
		sum += math.Max(0, 1-margin)
	}
	return sum
}
