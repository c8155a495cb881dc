// Package nearest classifies rows by their neighbours, for every method that ends in the kNN or SkNN rule.
package nearest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Classifier is labeled rows and a rule.
type Classifier struct {
	frame.Frame
	Rows  *Resident
	A     exact.Matrix
	K     int
	BySum bool   // the SkNN rule
	Map   Placer // nil if Rows are just scaled

	// Unless the rows are dense, these take the place of Rows.Rows and A.
	Others mat.Matrix
	Kernel compare.Kernel
}

// New returns the classifier of some training rows, of whatever kind.
func New(t *frame.Training, kernel compare.Kernel, k int) Classifier {
	c := Classifier{Frame: t.Frame, K: k, Rows: &Resident{Corpus: simlearn.Corpus{Rows: t.Labeled, Classes: t.Y, Measure: kernel.Measure}}}
	if t.All == nil {
		c.Others, c.Kernel = t.AnyLabeled, kernel
	}
	return c
}

func (c *Classifier) isDense() bool { return c.Kernel.Measure == "" }

// queries is [Classifier.Queries] for any kind.
func (c *Classifier) queries(ctx context.Context, rows mat.Matrix) (mat.Matrix, error) {
	if c.isDense() {
		return c.Queries(ctx, rows)
	}
	return c.Take(rows)
}

func (c *Classifier) search(ctx context.Context, queries mat.Matrix, k int, scope simlearn.Scope) ([][]simlearn.Neighbor, error) {
	if c.isDense() {
		return c.Rows.Search(ctx, search.BackendOf(ctx), simlearn.Query{Rows: queries.(*mat.Dense), A: c.A.Gonum(), K: k, Scope: scope})
	}
	return c.Kernel.Nearest(ctx, compare.Search{Among: c.Others, Classes: c.Rows.Classes, K: k, Scope: scope}, queries, nil)
}

// Placer takes scaled rows to where a model has its labeled rows.
type Placer interface {
	Place(ctx context.Context, scaled *mat.Dense) (*mat.Dense, error)
}

// Linear places each row x at Lx.
type Linear struct{ linalg.Map }

// Place makes 0 of what is too small for a search.
func (l Linear) Place(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	outputs, _ := l.Dims()
	z := mat.NewDense(x.RawMatrix().Rows, outputs, nil)
	return z, MapRows(ctx, z, x, l.Map)
}

// MapRows writes Lx for each row x. What is too small for a search becomes 0.
func MapRows(ctx context.Context, z, x *mat.Dense, l linalg.Map) error {
	err := l.Apply(ctx, z, x)
	values := z.RawMatrix().Data
	for at, value := range values {
		if math.Abs(value) < exact.Smallest {
			values[at] = 0
		}
	}
	return err
}

// Queries returns raw rows in the space of c.Rows.
func (c *Classifier) Queries(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	scaled, err := c.Input(rows)
	if err != nil || c.Map == nil {
		return scaled, err
	}
	return c.Map.Place(ctx, scaled)
}

// Predict returns a class name for each raw row.
func (c *Classifier) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	var classes []int
	err := c.each(ctx, rows, func(_ []simlearn.Neighbor, winner int) { classes = append(classes, winner) })
	if err != nil {
		return nil, err
	}
	return c.Names(classes), nil
}

// each hands over the k nearest of each raw row in turn, and the class that wins.
func (c *Classifier) each(ctx context.Context, rows mat.Matrix, take func(nearest []simlearn.Neighbor, winner int)) error {
	queries, err := c.queries(ctx, rows)
	if err = cmp.Or(err, c.checkClasses()); err != nil {
		return err
	}
	count, features := queries.Dims()
	k := min(c.K, len(c.Rows.Classes))
	// Chunks bound the memory that the neighbour lists take, and the time between reports.
	aboutASecond := max(1024, 1<<35/(len(c.Rows.Classes)*features))
	chunk := max(1, min(1<<14, 1<<22/(k*len(c.Classes)), aboutASecond))
	simlearn.Report(ctx, simlearn.Progress{Task: "predicting", Total: count})
	for from := 0; from < count; from += chunk {
		to := min(count, from+chunk)
		some := compare.Span(queries, from, to)
		lists, err := c.search(ctx, some, k, simlearn.AllRows)
		if err != nil {
			return err
		}
		winners, err := c.decide(ctx, some, k, lists)
		if err != nil {
			return err
		}
		for i, list := range lists {
			take(list, winners[i])
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "predicting", Done: to, Total: count})
	}
	return nil
}

func (c *Classifier) checkClasses() error {
	if len(c.Classes) == 0 {
		return fmt.Errorf("%s was learned from pairs or triplets with no labels, so it has no classes to predict; it can search, embed and match pairs", c.Method)
	}
	return nil
}

// sums says that the SkNN rule applies. It gives each class k rows, and has no place for class weights.
func (c *Classifier) sums() bool { return c.BySum && c.Weights == nil }

func (c *Classifier) decide(ctx context.Context, queries mat.Matrix, k int, lists [][]simlearn.Neighbor) (_ []int, err error) {
	classes, votes := make([]int, len(lists)), make([]float64, len(c.Classes))
	// A class that holds all of the k best rows has the largest sum too, unless it
	// is up against one with fewer than k rows.
	votesSettle := c.sums() && !c.hasSmallClass(k)
	var open []int
	for i, list := range lists {
		var unanimous bool
		if classes[i], unanimous = c.vote(list, votes); c.sums() && (!unanimous || !votesSettle) {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return classes, nil
	}
	lists, err = c.search(ctx, compare.Pick(queries, open), k, simlearn.EachClass)
	if err != nil {
		return nil, err
	}
	perQuery := len(lists) / len(open)
	for at, i := range open {
		classes[i] = largestSum(lists[at*perQuery:][:perQuery], k)
	}
	return classes, nil
}

func (c *Classifier) hasSmallClass(k int) bool {
	sizes := make([]int, len(c.Classes))
	for _, class := range c.Rows.Classes {
		sizes[class]++
	}
	return slices.Min(sizes) < k
}

// vote returns the commonest class. A tie goes to the tied class with the best-ranked neighbour.
func (c *Classifier) vote(list []simlearn.Neighbor, votes []float64) (winner int, unanimous bool) {
	for _, n := range list {
		votes[c.Rows.Classes[n.Row]] += c.Weight(c.Rows.Classes[n.Row])
	}
	most := 0.0
	for _, n := range list {
		class := c.Rows.Classes[n.Row]
		if votes[class] > most {
			winner, most = class, votes[class]
		}
		votes[class] = 0
	}
	return winner, most == float64(len(list))
}

// largestSum returns the class whose own k best rows sum highest, with ties as in
// vote. A class with fewer rows counts their mean k times, or it could never win.
func largestSum(byClass [][]simlearn.Neighbor, k int) (winner int) {
	var best float64
	var leader *simlearn.Neighbor
	for class, list := range byClass {
		if len(list) == 0 {
			continue
		}
		var sum float64
		for _, n := range list {
			sum += n.Score
		}
		sum *= float64(k) / float64(len(list))
		first := &list[0]
		if leader == nil || sum > best || sum == best && (first.Score > leader.Score || first.Score == leader.Score && first.Row < leader.Row) {
			winner, best, leader = class, sum, first
		}
	}
	return winner
}

// Similarities scores each raw row of x against each of y, as a search does.
func (c *Classifier) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	left, err := c.queries(ctx, x)
	if err != nil {
		return nil, err
	}
	right, err := c.queries(ctx, y)
	if err != nil {
		return nil, err
	}
	if !c.isDense() {
		return c.Kernel.Similarities(ctx, left, right)
	}
	return search.Kernel{Measure: c.Rows.Measure, A: c.A.Gonum()}.Similarities(ctx, left, right)
}
