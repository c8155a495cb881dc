package column

import (
	"math"

	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// CouldBeDense reports whether a dense copy of x would take under 1 GiB. Statistics of such rows
// take every zero in its turn, and so have the bits of that copy, on which exact ties depend.
func CouldBeDense(x *sparse.Rows) bool { return x.Len() <= 1<<27/x.Columns }

// SparseMoments is [Moments] for sparse rows.
func SparseMoments(x *sparse.Rows) []Moment {
	if !CouldBeDense(x) {
		return QuickMoments(x)
	}
	result, row := make([]Moment, x.Columns), make([]float64, x.Columns)
	fillMoments(result, x.Len(), func(i int) []float64 { return x.Expand(row, i) })
	return result
}

// QuickMoments is [SparseMoments] to rounding, in a time that goes with the entries.
func QuickMoments(x *sparse.Rows) []Moment {
	gaps, count := x.Gaps(), float64(x.Len())
	result, sizes := make([]Moment, x.Columns), make([]float64, x.Columns)
	for at, j := range gaps.Indices {
		result[j].Mean += gaps.Values[at] / count
		sizes[j] = max(sizes[j], math.Abs(gaps.Values[at]))
	}
	squares, entries := make([]float64, x.Columns), make([]float64, x.Columns)
	for at, j := range gaps.Indices {
		if sizes[j] > 0 {
			offset := gaps.Values[at]/sizes[j] - result[j].Mean/sizes[j]
			squares[j], entries[j] = squares[j]+float64(offset*offset), entries[j]+1
		}
	}
	for j, size := range sizes {
		if size > 0 {
			mean := result[j].Mean / size
			share := math.Sqrt((squares[j] + float64((count-entries[j])*mean*mean)) / count)
			if share > count*0x1p-52 { // any less is the rounding of the mean
				result[j].Deviation = share * size
			}
		}
		if x.Blank != nil {
			result[j].Mean += x.Blank[j]
		}
	}
	return result
}
