// Package column measures the columns of a table, whatever their size or offset.
package column

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Moment describes one column.
type Moment struct{ Mean, Deviation float64 }

// Moments returns each column's mean and population standard deviation.
func Moments(x *mat.Dense) []Moment {
	rows, columns := x.Dims()
	result := make([]Moment, columns)
	parallel.Lines(columns, rows, func(from, to int) {
		fillMoments(result[from:to], rows, func(i int) []float64 { return x.RawRowView(i)[from:to] })
	})
	return result
}

// tally is one column's running figures. They are of offsets from its first value, in a power-of-two
// unit near its magnitude, so that neither 1e±300 nor an offset of 1e9 costs accuracy.
type tally struct{ low, high, unit, origin, mean, squares float64 }

func (t *tally) offset(value float64) float64 { return value/t.unit - t.origin }

// fillMoments goes along the rows, as they lie in memory, and adds up each column from the top down.
func fillMoments(result []Moment, rows int, row func(i int) []float64) {
	columns := len(result)
	tallies := make([]tally, columns)
	for j, value := range row(0) {
		tallies[j].low, tallies[j].high, tallies[j].origin = value, value, value
	}
	for i := range rows {
		for j, value := range row(i)[:columns] {
			t := &tallies[j]
			if value < t.low {
				t.low = value
			} else if value > t.high {
				t.high = value
			}
		}
	}
	for j := range tallies {
		t := &tallies[j]
		_, exponent := math.Frexp(max(-t.low, t.high))
		t.unit = math.Ldexp(1, exponent-1)
		t.origin /= t.unit
	}
	for i := range rows {
		for j, value := range row(i)[:columns] {
			tallies[j].mean += tallies[j].offset(value)
		}
	}
	for j := range tallies {
		tallies[j].mean /= float64(rows)
	}
	for i := range rows {
		for j, value := range row(i)[:columns] {
			t := &tallies[j]
			centred := t.offset(value) - t.mean
			t.squares += centred * centred
		}
	}
	for j, t := range tallies {
		result[j].Mean = (t.origin + t.mean) * t.unit
		// Values a few last bits apart, like 0.3 and 0.1+0.2, are one constant.
		if max(-t.offset(t.low), t.offset(t.high)) > 0x1p-50 {
			result[j].Deviation = math.Sqrt(t.squares/float64(rows)) * t.unit
		}
	}
}

// IsFinite is false for NaN and the infinities.
func IsFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// FirstNotFinite returns the place of the first NaN or infinity, or −1. A finite sum, which is
// vectorised, shows that there is none.
func FirstNotFinite(values []float64) int {
	if IsFinite(floats.Sum(values)) {
		return -1
	}
	return slices.IndexFunc(values, func(value float64) bool { return !IsFinite(value) })
}
