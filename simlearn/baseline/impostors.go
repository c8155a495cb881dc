package baseline

import (
	"context"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/search"
)

// impostors lists, for each row, the rows of other classes that are inside its margin or near it.
type impostors struct {
	lists      [][]int32 // sorted
	isComplete bool      // every row of another class is listed for good
	looks      int

	depths []int // how many neighbours to ask for next time
	// An early, poor L makes impostors of nearly all rows, so the limit on depths rises only from
	// look to look. It stops at mostDepth, which keeps memory linear in the rows.
	depthLimit, mostDepth int
	crowded               int // the rows that the limit cut short at the last look
	willDeepen            bool
}

const (
	leastDepth = 16
	// Up to freshLooks, each look replaces the lists. After that they only grow, which rules out a cycle.
	freshLooks = 12
)

func newImpostors(y []int) impostors {
	const fewRows, mostPairs = 64, 1 << 25
	n := len(y)
	m := impostors{lists: make([][]int32, n), isComplete: n <= fewRows, depths: make([]int, n), depthLimit: 4 * leastDepth, mostDepth: max(256, mostPairs/n)}
	for i := 0; m.isComplete && i < n; i++ {
		for l, class := range y {
			if class != y[i] {
				m.lists[i] = append(m.lists[i], int32(l))
			}
		}
	}
	return m
}

// findImpostors brings the lists up to date with l.
func (t *triplets) findImpostors(ctx context.Context, l []float64) error {
	if t.isComplete {
		return nil
	}
	if err := t.moveTo(ctx, l); err != nil {
		return err
	}
	if t.looks++; t.willDeepen {
		t.depthLimit = min(4*t.depthLimit, t.mostDepth)
	}
	corpus, done := euclidean(t.z, t.y), make([]bool, len(t.y))
	for k := leastDepth; ; k = min(2*k, t.depthLimit) {
		var open []int
		for i, depth := range t.depths {
			if !done[i] && min(depth, t.depthLimit) <= k && len(t.targets[i]) > 0 {
				open = append(open, i)
			}
		}
		t.crowded = 0
		for rows := range slices.Chunk(open, 1+1<<20/k) {
			query := simlearn.Query{Rows: frame.Select(t.z, rows), K: k, Scope: simlearn.OtherClasses}
			for _, i := range rows {
				query.Classes = append(query.Classes, t.y[i])
			}
			found, err := corpus.Search(ctx, search.BackendOf(ctx), query)
			if err != nil {
				return err
			}
			for at, i := range rows {
				if done[i] = t.list(i, found[at]) < k; !done[i] {
					t.crowded++
				}
			}
		}
		if k == t.depthLimit {
			t.willDeepen = t.crowded > 0 && k < t.mostDepth
			return nil
		}
	}
}

// list takes in row i's nearest of other classes, and returns how many are inside a margin.
func (t *triplets) list(i int, neighbours []simlearn.Neighbor) (inside int) {
	const slack = 1.25
	reach, listed := 0.0, t.lists[i]
	for _, target := range t.targets[i] {
		reach = max(reach, 1+t.distance(i, target.Row))
	}
	if t.looks <= freshLooks || len(listed) > 2*t.mostDepth {
		listed = listed[:0]
	}
	for rank, n := range neighbours {
		if -n.Score < reach {
			inside++
		}
		// The nearest few are listed however far, or nothing would keep a descent from shrinking L to 0.
		if -n.Score < slack*reach || rank < leastDepth {
			listed = append(listed, int32(n.Row))
		}
	}
	slices.Sort(listed)
	t.lists[i], t.depths[i] = slices.Compact(listed), 2*inside
	return inside
}
