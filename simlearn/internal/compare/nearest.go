package compare

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Search is what a [simlearn.Query] is to dense rows, with the same order of results.
type Search struct {
	Among   mat.Matrix
	Classes []int // of those, unless the scope is all rows
	K       int
	Scope   simlearn.Scope
}

// Nearest returns the lists of some queries, whose classes are needed under two of the scopes.
func (k Kernel) Nearest(ctx context.Context, s Search, queries mat.Matrix, classes []int) ([][]simlearn.Neighbor, error) {
	count, each := Count(queries), 1
	if s.Scope == simlearn.EachClass {
		each = slices.Max(s.Classes) + 1
	}
	if classes == nil {
		classes = make([]int, count)
	}
	if err := check.RoomForNeighbours(count, min(s.K, Count(s.Among)), 16); err != nil {
		return nil, err
	}
	lists := make([][]simlearn.Neighbor, count*each)
	if rows, isSparse := queries.(*sparse.Rows); isSparse {
		return lists, k.nearestSparse(ctx, s, rows, classes, lists)
	}
	atOnce := max(16, 1<<22/Count(s.Among))
	for from := 0; from < count; from += atOnce {
		scores, err := k.Similarities(ctx, Span(queries, from, min(count, from+atOnce)), s.Among)
		if err != nil {
			return nil, err
		}
		for i := range Count(scores) {
			s.Best(lists[(from+i)*each:][:each], scores.RawRowView(i), classes[from+i], nil)
		}
	}
	return lists, nil
}

func (k Kernel) nearestSparse(ctx context.Context, s Search, queries *sparse.Rows, classes []int, lists [][]simlearn.Neighbor) error {
	among, each := s.Among.(*sparse.Rows), len(lists)/len(classes)
	first := k.NewScorer(among)
	return parallel.Ranges(ctx, len(classes), rowsAtOnce, func(from, to int) error {
		scorer, scores := first.Clone(), make([]float64, among.Len())
		for i := from; i < to && ctx.Err() == nil; i++ {
			var rescore func(row int) float64
			if k.Measure == simlearn.Euclidean {
				rescore = func(row int) float64 { return 0 - sparse.SquaredDistance(queries, i, among, row) }
			}
			scorer.Scores(scores, queries, i)
			s.Best(lists[i*each:][:each], scores, classes[i], rescore)
		}
		return ctx.Err()
	})
}

// Best fills the lists of one query. If rescore is not nil it gives the true scores, of which the others are upper bounds.
func (s Search) Best(lists [][]simlearn.Neighbor, scores []float64, class int, rescore func(row int) float64) {
	k := min(s.K, len(scores))
	floors, lowest := slices.Repeat([]float64{math.Inf(-1)}, len(lists)), math.Inf(-1)
	for row, score := range scores {
		if score <= lowest { // an equal score loses to the lower rows that are there
			continue
		}
		list := 0
		switch {
		case s.Scope == simlearn.EachClass:
			list = s.Classes[row]
		case s.Scope != simlearn.AllRows && (s.Classes[row] == class) != (s.Scope == simlearn.SameClass):
			continue
		}
		if score <= floors[list] {
			continue
		}
		if rescore != nil {
			score = rescore(row)
		}
		lists[list] = append(lists[list], simlearn.Neighbor{Row: row, Score: score})
		if len(lists[list]) == 2*k+8 {
			lists[list] = Ranked(lists[list], k)
			floors[list] = lists[list][k-1].Score
			lowest = slices.Min(floors)
		}
	}
	for list := range lists {
		lists[list] = slices.Clone(Ranked(lists[list], k))
	}
}

// Ranked sorts neighbours in place, and returns the best k.
func Ranked(neighbors []simlearn.Neighbor, k int) []simlearn.Neighbor {
	slices.SortFunc(neighbors, func(a, b simlearn.Neighbor) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Row-b.Row) })
	return neighbors[:min(k, len(neighbors))]
}
