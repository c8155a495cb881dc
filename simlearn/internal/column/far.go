package column

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Cell is a place in a matrix.
type Cell struct{ Row, Column int }

// quartiles are those of up to 64 evenly spaced rows.
func quartiles(x *mat.Dense, j int) (median, spread float64) {
	var room [64]float64
	rows, _ := x.Dims()
	sample := room[:min(rows, len(room))]
	for i := range sample {
		sample[i] = x.At(i*rows/len(sample), j)
	}
	slices.Sort(sample)
	return sample[len(sample)/2], sample[3*len(sample)/4] - sample[len(sample)/4]
}

// FarValues returns the farthest cell of each column in which up to a twentieth of the rows, all far from the median,
// have nine tenths of the squared deviations. It looks at the first few columns, and says at how many.
func FarValues(x *mat.Dense) (far []Cell, looked int) {
	const mostColumns, farSpreads = 64, 30
	type tally struct {
		median, spread, near, far, largest float64
		count, row                         int
	}
	rows, columns := x.Dims()
	tallies := make([]tally, min(columns, mostColumns))
	for j := range tallies {
		tallies[j].median, tallies[j].spread = quartiles(x, j)
	}
	for i := range rows {
		for j, value := range x.RawRowView(i)[:len(tallies)] {
			t := &tallies[j]
			size := math.Abs(value - t.median)
			if size <= farSpreads*t.spread || t.spread == 0 {
				t.near += float64(size * size)
				continue
			}
			t.far, t.count = t.far+float64(size*size), t.count+1
			if size > t.largest {
				t.largest, t.row = size, i
			}
		}
	}
	for j, t := range tallies {
		if 20*t.count <= rows && t.far > 9*t.near {
			far = append(far, Cell{t.row, j})
		}
	}
	return far, len(tallies)
}

// Dominant returns the column whose spread is ten times that of all the others together, or −1.
func Dominant(x *mat.Dense) int {
	_, columns := x.Dims()
	widest, largest, others := -1, 0.0, 0.0
	for j := range columns {
		_, spread := quartiles(x, j)
		if spread > largest {
			widest, largest, spread = j, spread, largest
		}
		others = math.Hypot(others, spread)
	}
	if others == 0 || largest < 10*others {
		return -1
	}
	return widest
}
