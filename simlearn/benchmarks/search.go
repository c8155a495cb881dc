package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

func letterTrain() *dataset.Data {
	return must(must(dataset.Load("letter")).Split(dataset.FirstRows(0.8))).Train
}

func gaussianRows(rows, features int, seed uint64) *mat.Dense {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, rows*features)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return mat.NewDense(rows, features, values)
}

// searchCase is a search by cosine. With no queries, it is each row's neighbours among the others.
type searchCase struct {
	name          string
	rows, queries *mat.Dense
	k             int
	found         [][]simlearn.Neighbor
}

func letterCase() *searchCase {
	return &searchCase{name: "all-pairs top-3, Letter 16,000 × 16", rows: letterTrain().X, k: 3}
}

func gaussianCase() *searchCase {
	return &searchCase{name: "top-10 of 2000 queries, Gaussian 100,000 × 128", rows: gaussianRows(100000, 128, 1), queries: gaussianRows(2000, 128, 2), k: 10}
}

func (c *searchCase) index(ctx context.Context) simlearn.Index {
	return must(search.CPU().Index(ctx, simlearn.Corpus{Rows: c.rows, Measure: simlearn.Cosine}))
}

func (c *searchCase) ours(ctx context.Context) func() float64 {
	return func() float64 {
		return timed(func() { c.found = must(c.index(ctx).Search(ctx, simlearn.Query{Rows: c.queries, K: c.k})) })
	}
}

func (c *searchCase) give(p *peers) {
	matrices := map[string]*mat.Dense{"rows": c.rows}
	if c.queries != nil {
		matrices["queries"] = c.queries
	}
	p.load(matrices)
}

// theirs checks a peer's neighbours against the last that ours found. It compares
// their true scores, since ties and float32 can put other rows in their place.
func (c *searchCase) theirs(p *peers, task string, tolerance float64) func() float64 {
	rows := exact.NewRows(c.rows, simlearn.Cosine)
	return func() float64 {
		r := request{Task: task, K: c.k, Threads: runtime.GOMAXPROCS(0)}
		if c.queries == nil {
			r.K++ // a peer finds the row itself too
		}
		a := p.ask(r)
		require(len(a.Rows) == len(c.found), "%s answered %d of %d queries", task, len(a.Rows), len(c.found))
		var q exact.Query
		for i, found := range a.Rows {
			q.Set(cmp.Or(c.queries, c.rows).RawRowView(i), exact.Matrix{})
			found = slices.DeleteFunc(found, func(row int) bool { return c.queries == nil && row == i })
			for rank, n := range c.found[i] {
				require(math.Abs(rows.Score(&q, found[rank])-n.Score) <= tolerance, "%s disagrees on query %d of %s", task, i, c.name)
			}
		}
		return a.Seconds
	}
}

func versus(work, peer string, ours, theirs float64) {
	row(work, duration(ours), peer, duration(theirs), ratio(theirs/ours))
}

func searchSection(ctx context.Context, p *peers) {
	p.start()
	table("search, on one thread", "goodsim", "peer", "its time", "ratio")
	waveform := &searchCase{name: "all-pairs top-3, Waveform 4000 × 40", rows: must(dataset.Waveform(4000, 1)).X, k: 3}
	for _, c := range []*searchCase{letterCase(), waveform, gaussianCase()} {
		c.give(p)
		best := race(c.ours(ctx), c.theirs(p, "faiss_search", 1e-5), c.theirs(p, "sklearn_search", 1e-12))
		versus(c.name, "FAISS", best[0], best[1])
		versus("the same", "scikit-learn", best[0], best[2])
	}

	c, train := letterCase(), letterTrain()
	c.give(p)
	c.ours(ctx)()
	var model *sila.Model
	best := race(func() float64 {
		return timed(func() { model = must(sila.Paper().Fit(ctx, train)).(*sila.Model) })
	}, c.theirs(p, "faiss_search", 1e-5))
	versus("a whole `sila-paper` fit, Letter", "FAISS, one all-pairs search", best[0], best[1])
	var updates int
	scalar := timed(func() { updates = sortingSiLA(train) })
	require(updates == model.Updates(), "the sorting SiLA made %d updates, and goodsim %d", updates, model.Updates())
	versus("the same", fmt.Sprintf("a scalar scan and full sort for each row; the same %d updates", updates), best[0], scalar)
}

// sortingSiLA is one epoch of sila-paper as the paper runs it on a CPU, and returns the number of updates.
func sortingSiLA(train *dataset.Data) (updates int) {
	rows, settings := exact.NewRows(train.X, simlearn.Cosine), sila.Paper()
	a := exact.ScaledIdentity(0, len(train.Features), settings.Form)
	var q exact.Query
	var ranking []simlearn.Neighbor
	best := func(i int, a exact.Matrix, sameClass bool) []int {
		q.Set(rows.RawRowView(i), a)
		ranking = ranking[:0]
		for row, class := range train.Y {
			if row != i && (class == train.Y[i]) == sameClass {
				ranking = append(ranking, simlearn.Neighbor{Row: row, Score: rows.Score(&q, row)})
			}
		}
		slices.SortFunc(ranking, func(m, n simlearn.Neighbor) int {
			if m.Score != n.Score {
				return cmp.Compare(n.Score, m.Score)
			}
			return m.Row - n.Row
		})
		return []int{ranking[0].Row}
	}
	for i := range train.Y {
		if targets, impostors := best(i, exact.Matrix{}, true), best(i, a, false); rows.ScoreSum(&q, targets) <= rows.ScoreSum(&q, impostors) {
			rows.Update(a, settings.Form, settings.Rate, i, targets, impostors)
			updates++
		}
	}
	return updates
}
