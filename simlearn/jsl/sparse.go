package jsl

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// This file has the steps that sparse rows take in their own way.

func (k kernel) isSparse() bool {
	_, isSparse := k.landmarks.(*sparse.Rows)
	return isSparse
}

// gradients writes the rows of a box's G one at a time. Each has the landmarks' columns, and then the rest of its own.
type gradients struct {
	x       *sparse.Rows
	places  []int32 // of each column among the shared ones, from 1
	shared  int
	columns []int
	values  []float64
}

func newGradients(x *sparse.Rows, shared []int) *gradients {
	g := &gradients{x: x, places: make([]int32, x.Columns)}
	for _, column := range shared {
		if g.places[column] == 0 {
			g.columns = append(g.columns, column)
			g.places[column] = int32(len(g.columns))
		}
	}
	g.shared, g.values = len(g.columns), make([]float64, len(g.columns))
	return g
}

func (g *gradients) begin() {
	g.columns, g.values = g.columns[:g.shared], g.values[:g.shared]
	clear(g.values)
}

func (g *gradients) add(column int, value float64) {
	if place := g.places[column]; place > 0 {
		g.values[place-1] += value
	} else {
		g.columns, g.values = append(g.columns, column), append(g.values, value)
	}
}

// squaredGaps gives row i the entries factor·Σ_j t_ij (x_ik − u_jk)². The blank cancels in each gap.
func squaredGaps(x, used *sparse.Rows, terms *mat.Dense, factor float64) hinge.SparseRow {
	x, used = x.Gaps(), used.Gaps()
	g, squares, latest := newGradients(x, used.Indices), used.WithValues(make([]float64, len(used.Values))), -1
	squares.Indices = make([]int, len(used.Indices))
	for at, column := range used.Indices {
		squares.Indices[at], squares.Values[at] = int(g.places[column])-1, factor*used.Values[at]*used.Values[at]
	}
	return func(i int) ([]int, []float64) {
		if i == latest { // a solver asks again to add the row that it has just tested
			return g.columns, g.values
		}
		latest = i
		g.begin()
		t := terms.RawRowView(i)
		squares.AddCombination(g.values, t)
		total := floats.Sum(t)
		columns, values := x.Row(i)
		for at, column := range columns {
			var pull float64
			landmarks, entries := used.Column(column)
			for k, j := range landmarks {
				pull += float64(t[j] * entries[k])
			}
			g.add(column, factor*values[at]*(float64(total*values[at])-2*pull))
		}
		return g.columns, g.values
	}
}

// sparseTangent is [problem.expandTangent].
func (p *problem) sparseTangent(box *hinge.Box, at state, terms *mat.Dense) {
	used := compare.Pick(p.kernel.landmarks, at.alpha.landmarks).(*sparse.Rows)
	box.Sparse = squaredGaps(p.x.(*sparse.Rows), used, terms, -0.5/p.kernel.variance)
	clear(box.Offsets)
	for i, moved := range box.Margins(at.a) {
		box.Offsets[i] = floats.Sum(terms.RawRowView(i)) - moved
	}
}

// sparseInA is [problem.inA].
func (p *problem) sparseInA(alpha weights) hinge.Box {
	if len(alpha.values) == 0 {
		alpha = weights{[]int{0}, []float64{0}}
	}
	box, x, used := p.newBox(), p.x.(*sparse.Rows), compare.Pick(p.kernel.landmarks, alpha.landmarks).(*sparse.Rows)
	if p.kernel.similarity == Bilinear {
		box.Sparse = p.bilinearTerms(x, used, alpha)
		return box
	}
	terms := mat.NewDense(len(p.y), len(alpha.values), nil)
	for i, y := range p.y {
		box.Offsets[i] = floats.Sum(floats.ScaleTo(terms.RawRowView(i), y, alpha.values))
	}
	box.Sparse = squaredGaps(x, used, terms, -1)
	return box
}

// bilinearTerms gives row i the entries y_i x_ik Σ_j α_j u_jk.
func (p *problem) bilinearTerms(x, used *sparse.Rows, alpha weights) hinge.SparseRow {
	first := make([]float64, x.Columns)
	used.AddCombination(first, alpha.values)
	var shared []int
	for column := range x.Blank {
		shared = append(shared, column)
	}
	g := newGradients(x, shared)
	return func(i int) ([]int, []float64) {
		g.begin()
		for column, blank := range x.Blank {
			g.values[column] = p.y[i] * blank * first[column]
		}
		columns, values := x.Gaps().Row(i)
		for at, column := range columns {
			g.add(column, p.y[i]*values[at]*first[column])
		}
		return g.columns, g.values
	}
}

func sparseMoments(x *sparse.Rows) *moments {
	m := newMoments(x.Columns)
	m.count = float64(x.Len())
	for k, moment := range column.QuickMoments(x) {
		m.means[k], m.squares[k] = moment.Mean, moment.Deviation*moment.Deviation*m.count
	}
	return m
}

// sparseNearestToCenters is [nearestToCenters] up to its lists. Only the centres are dense.
func sparseNearestToCenters(ctx context.Context, x *sparse.Rows, count int, random *rand.Rand) ([][]simlearn.Neighbor, error) {
	seeds, err := seedRows(ctx, x.Len(), count, random, func(_ float64, i, j int) float64 { return sparse.SquaredDistance(x, i, x, j) })
	if err != nil {
		return nil, err
	}
	c := centers{x: x, points: x.Pick(seeds).Dense(), buffer: make([]float64, x.Columns)}
	owners := slices.Repeat([]int{-1}, x.Len())
	defer simlearn.Report(ctx, simlearn.Progress{Task: "choosing landmarks", Done: lloydIterations, Total: lloydIterations})
	for iteration, changed := 0, true; iteration < lloydIterations && changed; iteration++ {
		simlearn.Report(ctx, simlearn.Progress{Task: "choosing landmarks", Done: iteration, Total: lloydIterations})
		scores, err := c.scores(ctx)
		if err != nil {
			return nil, err
		}
		members := make([][]int, len(seeds))
		changed = false
		for i := range owners {
			owner := c.best(scores.RawRowView(i), 1, func(center int) float64 { return c.exactScore(i, center) })[0].Row
			changed, owners[i], members[owner] = changed || owners[i] != owner, owner, append(members[owner], i)
		}
		c.move(members)
	}
	scores, err := c.scores(ctx)
	lists := make([][]simlearn.Neighbor, len(seeds))
	for center := range lists {
		lists[center] = c.best(mat.Col(nil, center, scores), rowsPerCenter, func(i int) float64 { return c.exactScore(i, center) })
	}
	return lists, err
}

// centers takes near ties in the dense order of operations, since the two rows of a cluster of two always tie.
type centers struct {
	x      *sparse.Rows
	points *mat.Dense
	buffer []float64
}

// scores returns minus the squared distance of each row to each centre, to rounding.
func (c centers) scores(ctx context.Context) (*mat.Dense, error) {
	scores, err := linalg.Product(ctx, c.x, c.points.T())
	squares := make([]float64, c.points.RawMatrix().Rows)
	for j := range squares {
		squares[j] = floats.Dot(c.points.RawRowView(j), c.points.RawRowView(j))
	}
	scores.Apply(func(i, j int, product float64) float64 { return 2*product - c.x.Squares()[i] - squares[j] }, scores)
	return scores, err
}

func (c centers) exactScore(i, center int) float64 {
	return -exact.SquaredDistance(c.x.Expand(c.buffer, i), c.points.RawRowView(center))
}

// best returns the k highest scores. It asks for the exact ones only if the first two are near a tie.
func (c centers) best(scores []float64, k int, exactScore func(place int) float64) []simlearn.Neighbor {
	const mostTied = 8
	lists := make([][]simlearn.Neighbor, 1)
	compare.Search{K: max(k, mostTied)}.Best(lists, scores, 0, nil)
	list, tied := lists[0], 1
	for tied < len(list) && list[0].Score-list[tied].Score <= 1e-9*math.Abs(list[0].Score)+1e-14 {
		tied++
	}
	for at := 0; tied > 1 && at < tied && column.CouldBeDense(c.x); at++ {
		list[at].Score = exactScore(list[at].Row)
	}
	compare.Ranked(list[:tied], tied)
	return list[:min(k, len(list))]
}

// move puts each centre at the mean of its members, if it has any.
func (c centers) move(members [][]int) {
	const mostExpanded = 8
	for center, rows := range members {
		if rows == nil {
			continue
		}
		point := c.points.RawRowView(center)
		clear(point)
		if len(rows) > mostExpanded || c.x.Blank == nil {
			c.x.Pick(rows).AddCombination(point, solving.Ones(len(rows)))
		} else {
			for _, i := range rows {
				floats.Add(point, c.x.Expand(c.buffer, i))
			}
		}
		floats.Scale(1/float64(len(rows)), point)
	}
}
