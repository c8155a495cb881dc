package hinge

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// face is the set of moves that hold some rows at their kinks and some coordinates fixed.
type face struct {
	g     *mat.Dense
	rows  []int
	fixed []bool
	// The rows, less their fixed coordinates, are Σ_{s ≤ t} weights[t][s]·axes[s] with
	// orthonormal axes. Both lists are cut back by a change, and completed on demand.
	axes, weights [][]float64
}

func (f *face) setFixed(k int, fixed bool) {
	f.fixed[k], f.axes, f.weights = fixed, f.axes[:0], f.weights[:0]
}

func (f *face) release(position int) {
	f.rows = append(f.rows[:position], f.rows[position+1:]...)
	kept := min(position, len(f.axes))
	f.axes, f.weights = f.axes[:kept], f.weights[:kept]
}

// complete brings the axes up to date, and reports whether the rows are independent.
func (f *face) complete() bool {
	for _, row := range f.rows[len(f.axes):] {
		axis, weights := f.split(f.g.RawRowView(row))
		norm := floats.Norm(axis, 2)
		if norm == 0 {
			return false
		}
		floats.Scale(1/norm, axis)
		f.axes, f.weights = append(f.axes, axis), append(f.weights, append(weights, norm))
	}
	return true
}

// split returns the part of v that lies within the face, and its weights on the axes.
// Gram–Schmidt runs twice, which keeps the result orthogonal to working precision.
func (f *face) split(v []float64) (within, weights []float64) {
	within, weights = make([]float64, len(v)), make([]float64, len(f.axes), len(f.axes)+1)
	free := 0
	for k, fixed := range f.fixed {
		if !fixed {
			within[k] = v[k]
			free++
		}
	}
	for range 2 {
		for s, axis := range f.axes {
			weight := floats.Dot(axis, within)
			floats.AddScaled(within, -weight, axis)
			weights[s] += weight
		}
	}
	if free <= len(f.axes) {
		clear(within)
	}
	return within, weights
}

// multipliers returns the π for which Σ π_t·row_t matches gradient on the free coordinates.
func (f *face) multipliers(gradient []float64) []float64 {
	_, pi := f.split(gradient)
	for t := len(pi) - 1; t >= 0; t-- {
		pi[t] /= f.weights[t][t]
		floats.AddScaled(pi[:t], -pi[t], f.weights[t][:t])
	}
	return pi
}
