package hinge

import (
	"slices"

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
	for t := len(f.axes); t < len(f.rows); t++ {
		// The lists still hold, past their ends, the slices of axes that were cut off.
		axes, allWeights := slices.Grow(f.axes, 1)[:t+1], slices.Grow(f.weights, 1)[:t+1]
		axis, weights := f.split(axes[t], allWeights[t], f.g.RawRowView(f.rows[t]))
		norm := floats.Norm(axis, 2)
		if norm == 0 {
			return false
		}
		floats.Scale(1/norm, axis)
		axes[t], allWeights[t] = axis, append(weights, norm)
		f.axes, f.weights = axes, allWeights
	}
	return true
}

// split writes the part of v that lies within the face, and its weights on the axes, over two slices.
// Gram–Schmidt runs twice, which keeps the result orthogonal to working precision.
func (f *face) split(within, weights, v []float64) (_, _ []float64) {
	within, weights = resized(within, len(v)), resized(weights, len(f.axes))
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
	_, pi := f.split(nil, nil, gradient)
	for t := len(pi) - 1; t >= 0; t-- {
		pi[t] /= f.weights[t][t]
		floats.AddScaled(pi[:t], -pi[t], f.weights[t][:t])
	}
	return pi
}
