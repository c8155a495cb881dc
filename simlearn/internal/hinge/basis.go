package hinge

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// basis is a vertex: as many active columns as tight rows. Its size is at most the
// matrix's rank plus one, however many rows and columns there are.
type basis struct {
	active []activeColumn
	sizes  []float64 // |α_j| for each active column
	rows   []int     // the tight ones
	// edges[t] is the change in sizes that raises tight row t by 1 and holds the
	// others: a column of the basis matrix's inverse.
	edges [][]float64
	fresh bool // the edges have not changed since they were computed from scratch
}

type activeColumn struct {
	index   int
	sign    float64
	entries []float64 // sign times the matrix's column, then the budget row's entry
}

// row writes the active columns' entries in a row over dst.
func (b *basis) row(dst []float64, i int) []float64 {
	dst = dst[:0]
	for _, column := range b.active {
		dst = append(dst, column.entries[i])
	}
	return dst
}

// solve returns the sizes that give the tight rows the values that at returns.
func (b *basis) solve(dst []float64, at func(row int) float64) []float64 {
	dst = resized(dst, len(b.active))
	for t, row := range b.rows {
		floats.AddScaled(dst, at(row), b.edges[t])
	}
	return dst
}

// solveRefined is solve with a second pass over what rounding left.
func (b *basis) solveRefined(at func(row int) float64) []float64 {
	sizes := b.solve(nil, at)
	var entries []float64
	floats.Add(sizes, b.solve(nil, func(row int) float64 {
		entries = b.row(entries, row)
		return at(row) - floats.Dot(entries, sizes)
	}))
	return sizes
}

// placeholder stands among the tight rows for a constraint that merely holds a column still.
const placeholder = -1

// admit adds a column at size 0, held by a placeholder whose edge is given.
func (b *basis) admit(column activeColumn, edge []float64) (position int) {
	for t := range b.edges {
		b.edges[t] = append(b.edges[t], 0)
	}
	b.active, b.sizes = append(b.active, column), append(b.sizes, 0)
	b.rows, b.edges = append(b.rows, placeholder), append(b.edges, append([]float64(nil), edge...))
	return len(b.rows) - 1
}

// exchange swaps the constraint at a position for one whose rate along an edge is given by along.
func (b *basis) exchange(position int, along func(edge []float64) float64) {
	pivot := b.edges[position]
	b.fresh = false
	floats.Scale(1/along(pivot), pivot)
	for t, edge := range b.edges {
		if t != position {
			floats.AddScaled(edge, -along(edge), pivot)
		}
	}
}

// tighten puts a row in place of the constraint at a position.
func (b *basis) tighten(position, row int) {
	entries := b.row(nil, row)
	b.exchange(position, func(edge []float64) float64 { return floats.Dot(entries, edge) })
	b.rows[position] = row
}

// retire drops active column k, and with it the constraint at a position.
func (b *basis) retire(position, k int) {
	b.exchange(position, func(edge []float64) float64 { return edge[k] })
	b.rows, b.edges = removeAt(b.rows, position), removeAt(b.edges, position)
	b.active, b.sizes = removeAt(b.active, k), removeAt(b.sizes, k)
	for t := range b.edges {
		b.edges[t] = removeAt(b.edges[t], k)
	}
}

// invert recomputes the edges from scratch, and reports whether it could. It sorts
// the basis first, so that a vertex has the same numbers however it was reached.
func (b *basis) invert(ctx context.Context) bool {
	slices.Sort(b.rows)
	slices.SortFunc(b.active, func(x, y activeColumn) int { return x.index - y.index })
	size := len(b.rows)
	if size == 0 || b.fresh {
		return true
	}
	if size > mostUninterrupted {
		return b.invertByExchanges(ctx)
	}
	transposed := mat.NewDense(size, size, nil)
	for k, column := range b.active {
		for t, row := range b.rows {
			transposed.Set(k, t, column.entries[row])
		}
	}
	var inverse mat.Dense
	if condition, poor := errors.AsType[mat.Condition](inverse.Inverse(transposed)); poor && math.IsInf(float64(condition), 1) {
		return false
	}
	for t := range b.edges {
		b.edges[t] = append(b.edges[t][:0], inverse.RawRowView(t)...)
	}
	b.fresh = true
	return true
}

// mostUninterrupted is the largest basis that gonum inverts in a moment. It cannot be interrupted.
const mostUninterrupted = 500

// invertByExchanges is Gauss–Jordan elimination: from a basis of placeholders, it
// tightens each row along the edge that moves it most. It gives up when ctx ends.
func (b *basis) invertByExchanges(ctx context.Context) bool {
	for t, edge := range b.edges {
		clear(edge)
		edge[t] = 1
	}
	var entries []float64
	for t, row := range b.rows {
		entries = b.row(entries, row)
		best, steepest := t, 0.0
		for position := t; position < len(b.edges); position++ {
			if rate := math.Abs(floats.Dot(entries, b.edges[position])); rate > steepest {
				best, steepest = position, rate
			}
		}
		if steepest == 0 || ctx.Err() != nil {
			return false
		}
		b.edges[t], b.edges[best] = b.edges[best], b.edges[t]
		b.tighten(t, row)
	}
	b.fresh = true
	return true
}
