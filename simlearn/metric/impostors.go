package metric

import (
	"context"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/search"
)

// impostors lists, for each row, the rows of other classes that are inside its margin or near it.
type impostors struct {
	Lists      [][]int32 // sorted
	IsComplete bool      // every row of another class is listed for good
	Looks      int

	Depths []int // how many neighbours to ask for next time
	// An early, poor L makes impostors of nearly all rows, so the limit on depths rises only from
	// look to look. It stops at MostDepth, which keeps memory linear in the rows.
	DepthLimit, MostDepth int
	Crowded               int // the rows that the limit cut short at the last look
	WillDeepen            bool
}

const (
	leastDepth = 16
	// Up to freshLooks, each look replaces the lists. After that they only grow, which rules out a cycle.
	freshLooks = 12
)

func newImpostors(y []int) *impostors {
	const fewRows, mostPairs = 64, 1 << 25
	n := len(y)
	m := &impostors{Lists: make([][]int32, n), IsComplete: n <= fewRows, Depths: make([]int, n), DepthLimit: 4 * leastDepth, MostDepth: max(256, mostPairs/n)}
	for i := 0; m.IsComplete && i < n; i++ {
		for l, class := range y {
			if class != y[i] {
				m.Lists[i] = append(m.Lists[i], int32(l))
			}
		}
	}
	return m
}

func (m impostors) clone() *impostors {
	m.Lists, m.Depths = slices.Clone(m.Lists), slices.Clone(m.Depths)
	for i, list := range m.Lists {
		m.Lists[i] = slices.Clone(list)
	}
	return &m
}

// findImpostors brings the lists up to date with l.
func (t *triplets) findImpostors(ctx context.Context, l []float64) error {
	if t.IsComplete {
		return nil
	}
	if err := t.moveTo(ctx, l); err != nil {
		return err
	}
	if t.Looks++; t.WillDeepen {
		t.DepthLimit = min(4*t.DepthLimit, t.MostDepth)
	}
	corpus, done := euclidean(t.z, t.y), make([]bool, len(t.y))
	for k := leastDepth; ; k = min(2*k, t.DepthLimit) {
		var open []int
		for i, depth := range t.Depths {
			if !done[i] && min(depth, t.DepthLimit) <= k && len(t.targets[i]) > 0 {
				open = append(open, i)
			}
		}
		t.Crowded = 0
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
					t.Crowded++
				}
			}
		}
		if k == t.DepthLimit {
			t.WillDeepen = t.Crowded > 0 && k < t.MostDepth
			return nil
		}
	}
}

// list takes in row i's nearest of other classes, and returns how many are inside a margin.
func (t *triplets) list(i int, neighbours []simlearn.Neighbor) (inside int) {
	const slack = 1.25
	reach, listed := 0.0, t.Lists[i]
	for _, target := range t.targets[i] {
		reach = max(reach, 1+t.distance(i, target.Row))
	}
	if t.Looks <= freshLooks || len(listed) > 2*t.MostDepth {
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
	t.Lists[i], t.Depths[i] = slices.Compact(listed), 2*inside
	return inside
}
