// Package graph joins each row to its nearest, and spreads values along those edges.
package graph

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Graph has the weights W = (V + Vᵀ)/2, where V_ij = exp(−4 d²_ij / d²_ik) if j is among i's k nearest.
// A walk on it moves by T = D⁻¹W.
type Graph struct {
	Degrees []float64 // the diagonal of D
	edges   [][]edge
}

type edge struct {
	to     int
	weight float64
}

// edgesTo weighs a row's nearest. If even the last is a copy of it, all count alike.
func edgesTo(nearest []simlearn.Neighbor) []edge {
	edges, farthest := make([]edge, len(nearest)), nearest[len(nearest)-1].Score
	for at, n := range nearest {
		edges[at] = edge{n.Row, 1}
		if farthest != 0 {
			edges[at].weight = exact.Exp(-4 * n.Score / farthest)
		}
	}
	return edges
}

// Rows is at least two points, and how many neighbours each has.
type Rows struct {
	*nearest.Resident
	K int
}

// Of keeps points, which must stay unchanged.
func Of(points *mat.Dense, k int) Rows {
	corpus := simlearn.Corpus{Rows: points, Measure: simlearn.Euclidean}
	return Rows{&nearest.Resident{Corpus: corpus}, min(k, points.RawMatrix().Rows-1)}
}

// Graph finds the edges. It searches a few rows at a time, so that it reports and can be interrupted.
func (r Rows) Graph(ctx context.Context) (*Graph, error) {
	count, columns := r.Rows.Dims()
	if err := check.RoomForNeighbours(count, r.K, 64); err != nil { // an edge each way, in lists that grow
		return nil, err
	}
	g := &Graph{Degrees: make([]float64, count), edges: make([][]edge, count)}
	chunk := pace.Stride{Least: max(1024, 1<<35/(count*columns)), Most: count}
	err := nearest.UseOnce(ctx, search.BackendOf(ctx), r.Corpus, func(index simlearn.Index) error {
		for from := 0; from < count; {
			simlearn.Report(ctx, simlearn.Progress{Task: "finding neighbours", Done: from, Total: count})
			query, to := simlearn.Query{K: r.K}, min(count, from+chunk.Next())
			if to-from < count {
				query = simlearn.Query{Rows: r.Rows.Slice(from, to, 0, columns).(*mat.Dense), K: r.K + 1}
			}
			lists, err := index.Search(simlearn.WithProgress(ctx, nil), query)
			if err != nil {
				return err
			}
			for i, list := range lists {
				list = slices.DeleteFunc(list, func(n simlearn.Neighbor) bool { return n.Row == from+i })
				g.join(from+i, edgesTo(list[:r.K]))
			}
			from = to
		}
		return nil
	})
	return g, err
}

func (g *Graph) join(row int, edges []edge) {
	for _, e := range edges {
		g.add(row, edge{e.to, e.weight / 2})
		g.add(e.to, edge{row, e.weight / 2})
	}
}

// add merges an edge with its twin among the first few, as a hub may have thousands.
func (g *Graph) add(row int, e edge) {
	g.Degrees[row] += e.weight
	first := g.edges[row][:min(64, len(g.edges[row]))]
	if at := slices.IndexFunc(first, func(other edge) bool { return other.to == e.to }); at >= 0 {
		first[at].weight += e.weight
	} else {
		g.edges[row] = append(g.edges[row], e)
	}
}

// Pieces numbers the connected pieces, and returns that of each row.
func (g *Graph) Pieces() (pieces []int, count int) {
	pieces = slices.Repeat([]int{-1}, len(g.edges))
	for first := range pieces {
		if pieces[first] >= 0 {
			continue
		}
		pieces[first] = count
		for open := []int{first}; len(open) > 0; open = open[1:] {
			for _, e := range g.edges[open[0]] {
				if pieces[e.to] < 0 {
					pieces[e.to], open = count, append(open, e.to)
				}
			}
		}
		count++
	}
	return pieces, count
}

// Unreached counts the rows that no path joins to any of the given ones.
func (g *Graph) Unreached(rows []int) (unreached int) {
	pieces, count := g.Pieces()
	isReached := make([]bool, count)
	for _, row := range rows {
		isReached[pieces[row]] = true
	}
	for _, piece := range pieces {
		if !isReached[piece] {
			unreached++
		}
	}
	return unreached
}

// Mix is the neighbours of a new point, with weights that sum to 1.
type Mix struct {
	Rows    []int
	Weights []float64
}

// Mixes returns that of each query.
func (r Rows) Mixes(ctx context.Context, queries *mat.Dense) ([]Mix, error) {
	lists, err := r.Search(ctx, search.BackendOf(ctx), simlearn.Query{Rows: queries, K: r.K})
	mixes := make([]Mix, len(lists))
	for i, list := range lists {
		mix := &mixes[i]
		for _, e := range edgesTo(list) {
			mix.Rows, mix.Weights = append(mix.Rows, e.to), append(mix.Weights, e.weight)
		}
		floats.Scale(1/floats.Norm(mix.Weights, 1), mix.Weights)
	}
	return mixes, err
}

// Extend gives each query the weighted mean of its neighbours' values.
func (r Rows) Extend(ctx context.Context, queries, values *mat.Dense) (*mat.Dense, error) {
	mixes, err := r.Mixes(ctx, queries)
	means := mat.NewDense(queries.RawMatrix().Rows, values.RawMatrix().Cols, nil)
	for i, mix := range mixes {
		for at, row := range mix.Rows {
			floats.AddScaled(means.RawRowView(i), mix.Weights[at], values.RawRowView(row))
		}
	}
	return means, err
}
