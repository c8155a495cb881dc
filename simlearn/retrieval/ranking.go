package retrieval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Ranking says how high the rows of each query's class stand, when the whole gallery is put in order.
// Each measure is a mean over the queries.
type Ranking struct {
	Method  string
	Queries int // that count
	LeftOut int // the labeled queries whose class has no other row in the gallery
	// MAP is the mean average precision: at each row of its class, the share of such rows so far.
	MAP float64
	// MAPAtR counts that share only within the first R ranks, where R is the number of such rows.
	MAPAtR float64

	firsts, hits []int // at each rank: the queries whose first row of their class is there, and those with any there
}

// RecallAt returns the share of queries with a row of their class among the first k.
func (r *Ranking) RecallAt(k int) float64 {
	if r == nil || k < 1 {
		return math.NaN()
	}
	return float64(sum(r.firsts[:min(k, len(r.firsts))])) / float64(r.Queries)
}

// PrecisionAt returns the share of the first k that are of the query's class. A k beyond [Ranking.Depth] stands for that.
func (r *Ranking) PrecisionAt(k int) float64 {
	if r == nil || k < 1 {
		return math.NaN()
	}
	k = min(k, len(r.hits))
	return float64(sum(r.hits[:k])) / float64(k) / float64(r.Queries)
}

// Depth is the number of rows that each query ranks.
func (r *Ranking) Depth() int {
	if r == nil {
		return 0
	}
	return len(r.hits)
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// Rank orders the gallery's labeled rows for each labeled query. Equal scores go to the lower row.
// With nil for the queries, each of those rows ranks the others.
func (g *Gallery) Rank(ctx context.Context, queries *dataset.Data) (*Ranking, error) {
	if g == nil || g.placed == nil {
		return nil, errNoGallery
	}
	numbers := map[string]int{}
	among, classes := labeledRows(g.data, g.placed, numbers)
	if among == nil {
		return nil, fmt.Errorf("%s has no labeled row to rank", g.data.Name)
	}
	r := ranker{classes: classes, isSelf: queries == nil, members: make([][]int, len(numbers))}
	for row, class := range classes {
		r.members[class] = append(r.members[class], row)
	}
	asking, askingClasses := among, classes
	if !r.isSelf {
		placed, err := g.scorer.place(ctx, queries)
		if err == nil {
			err = queries.Check()
		}
		if err != nil {
			return nil, err
		}
		asking, askingClasses = labeledRows(queries, placed, numbers)
	}
	if asking == nil {
		return nil, fmt.Errorf("%s has no labeled row to ask with", queries.Name)
	}
	r.begin(askingClasses)
	if g.scorer.Take == nil {
		r.sketch = sketchOf(g.scorer, asking.(*mat.Dense), among.(*mat.Dense))
	}
	for from := 0; from < len(askingClasses); from += g.blockRows() {
		simlearn.Report(ctx, simlearn.Progress{Task: "ranking", Done: from, Total: len(askingClasses)})
		var block []int
		for query := from; query < min(len(askingClasses), from+g.blockRows()); query++ {
			block = append(block, query)
		}
		if err := r.rank(ctx, g.scorer, asking, among, block); err != nil {
			return nil, err
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "ranking", Done: len(askingClasses), Total: len(askingClasses)})
	return r.finish(g)
}

// labeledRows returns the placed rows that have a label, or nil, and their classes. It numbers a new class after those known.
func labeledRows(d *dataset.Data, placed mat.Matrix, numbers map[string]int) (_ mat.Matrix, classes []int) {
	var rows []int
	for row := range d.Y {
		if d.Y[row] == dataset.Unlabeled {
			continue
		}
		key := naming.ClassKey(labelOf(d, row))
		if _, isKnown := numbers[key]; !isKnown {
			numbers[key] = len(numbers)
		}
		rows, classes = append(rows, row), append(classes, numbers[key])
	}
	switch len(rows) {
	case 0:
		return nil, nil
	case len(d.Y):
		return placed, classes
	}
	return compare.Pick(placed, rows), classes
}

// ranker gathers a ranking, a block of queries at a time.
type ranker struct {
	classes []int   // of the gallery's rows
	members [][]int // of each class
	isSelf  bool
	sketch  *sketch // or nil

	asking     []int        // the queries' classes
	precisions [][2]float64 // of each query, summed at the end so that threads play no part; NaN if it is left out

	mu      sync.Mutex
	ranking Ranking
}

func (r *ranker) begin(asking []int) {
	depth := len(r.classes)
	if r.isSelf {
		depth--
	}
	r.asking, r.precisions = asking, make([][2]float64, len(asking))
	r.ranking.firsts, r.ranking.hits = make([]int, depth), make([]int, depth)
}

// rank goes by the sketch, and by exact scores for the queries that it leaves in doubt.
func (r *ranker) rank(ctx context.Context, s scorer, asking, among mat.Matrix, queries []int) error {
	if r.sketch != nil {
		values, slacks, err := r.sketch.of(ctx, frame.Select(asking.(*mat.Dense), queries))
		if err == nil {
			queries, err = r.take(ctx, queries, values, slacks)
		}
		if err != nil || len(queries) == 0 {
			return err
		}
		if 2*len(queries) > len(slacks) { // the rows have many ties
			r.sketch = nil
		}
	}
	values, err := s.values(ctx, compare.Pick(asking, queries), among)
	if err == nil {
		_, err = r.take(ctx, queries, values, make([]float64, len(queries)))
	}
	return err
}

// take ranks some queries by their values, and returns those that a slack leaves in doubt.
func (r *ranker) take(ctx context.Context, queries []int, values *mat.Dense, slacks []float64) (doubted []int, err error) {
	const done = -1
	err = parallel.Ranges(ctx, len(queries), 32, func(from, to int) error {
		var l ladder
		var relevant []int
		for i := from; i < to; i++ {
			query, self := queries[i], -1
			if r.isSelf {
				self = query
			}
			relevant = relevant[:0]
			if class := r.asking[query]; class < len(r.members) {
				relevant = slices.DeleteFunc(append(relevant, r.members[class]...), func(row int) bool { return row == self })
			}
			if ranks, isSure := l.ranks(values.RawRowView(i), relevant, self, slacks[i]); isSure {
				r.count(query, ranks)
				queries[i] = done
			}
		}
		return nil
	})
	return slices.DeleteFunc(queries, func(query int) bool { return query == done }), err
}

// count takes the ranks, from 0, of a query's class.
func (r *ranker) count(query int, ranks []int) {
	var all, withinR float64
	for found, rank := range ranks {
		all += float64(found+1) / float64(rank+1)
		if rank < len(ranks) {
			withinR = all
		}
	}
	r.precisions[query] = [2]float64{all / float64(len(ranks)), withinR / float64(len(ranks))}
	r.mu.Lock()
	defer r.mu.Unlock()
	for found, rank := range ranks {
		r.ranking.hits[rank]++
		if found == 0 {
			r.ranking.firsts[rank]++
		}
	}
}

func (r *ranker) finish(g *Gallery) (*Ranking, error) {
	result := r.ranking
	result.Method = g.scorer.info.Method
	for _, precisions := range r.precisions {
		if math.IsNaN(precisions[0]) {
			result.LeftOut++
			continue
		}
		result.Queries++
		result.MAP += precisions[0]
		result.MAPAtR += precisions[1]
	}
	if result.Queries == 0 {
		return nil, fmt.Errorf("no query has another row of its class in %s, so there is nothing to find", g.data.Name)
	}
	result.MAP /= float64(result.Queries)
	result.MAPAtR /= float64(result.Queries)
	return &result, nil
}
