package retrieval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Gallery is rows to search among under a model. It needs no closing, and serves several goroutines at once.
type Gallery struct {
	scorer  scorer
	data    *dataset.Data
	placed  mat.Matrix
	indexed *nearest.Resident // the same rows, if they are dense
}

var errNoGallery = errors.New("the gallery is empty; get one from retrieval.Index")

// Index makes a gallery of raw rows, which must stay unchanged. Those of a [dataset.Data] keep their ids and labels.
func Index(ctx context.Context, model simlearn.Model, rows mat.Matrix) (*Gallery, error) {
	s, err := scorerOf(model)
	if err != nil {
		return nil, err
	}
	return s.index(ctx, rows)
}

func (s scorer) index(ctx context.Context, rows mat.Matrix) (*Gallery, error) {
	placed, err := s.place(ctx, rows)
	if err != nil {
		return nil, err
	}
	data := dataOf(rows)
	if err := data.Check(); err != nil {
		return nil, err
	}
	dense, _ := placed.(*mat.Dense)
	return &Gallery{s, data, placed, &nearest.Resident{Corpus: simlearn.Corpus{Rows: dense, Measure: s.Measure}}}, nil
}

// Plain returns the same rows under the measure that the model starts from: the
// distance of scaled rows if it goes by one, and otherwise their cosine. Objects have that of their kind.
func (g *Gallery) Plain(ctx context.Context) (*Gallery, error) {
	if g == nil || g.placed == nil {
		return nil, errNoGallery
	}
	return g.scorer.plain().index(ctx, g.data)
}

// Neighbors is the nearest rows of some queries.
type Neighbors struct {
	Method           string
	Queries, Gallery *dataset.Data
	Lists            [][]Neighbor // for each query, best first
}

// Neighbor is a row of a gallery.
type Neighbor struct {
	Row   int     `json:"row"`
	ID    string  `json:"id"`
	Label string  `json:"label"` // "" if it has none
	Score float64 `json:"score"`
}

// Nearest returns each raw query's k nearest, or all rows if there are fewer. Equal scores go to the lower row.
// With nil for the queries, each row of the gallery asks among the others.
func (g *Gallery) Nearest(ctx context.Context, queries mat.Matrix, k int) (*Neighbors, error) {
	if g == nil || g.placed == nil {
		return nil, errNoGallery
	}
	if k < 1 {
		return nil, fmt.Errorf("k is %d; it must be at least 1", k)
	}
	found, placed, isSelf := &Neighbors{Method: g.scorer.info.Method, Queries: g.data, Gallery: g.data}, g.placed, queries == nil
	if !isSelf {
		var err error
		if placed, err = g.scorer.place(ctx, queries); err != nil {
			return nil, err
		}
		found.Queries = dataOf(queries)
	}
	count, k := compare.Count(placed), min(k, len(g.data.Y))
	if err := check.Between("the queries times k", count*k, 1, 1<<28); err != nil {
		return nil, err
	}
	if err := check.RoomForNeighbours(count, k, 80); err != nil { // with an id and a label, and as the search finds them
		return nil, err
	}
	chunk := pace.Stride{Least: g.blockRows(), Most: g.blockRows()}
	if _, isKernel := g.scorer.Between.(compare.Kernel); isKernel || g.scorer.isIndexed() {
		chunk.Most = count
	}
	for len(found.Lists) < count {
		from := len(found.Lists)
		simlearn.Report(ctx, simlearn.Progress{Task: "searching", Done: from, Total: count})
		lists, err := g.search(ctx, compare.Span(placed, from, min(count, from+chunk.Next())), k+1) // one more, as a row may find itself
		if err != nil {
			return nil, err
		}
		for i, list := range lists {
			list = slices.DeleteFunc(list, func(n simlearn.Neighbor) bool { return isSelf && n.Row == from+i })
			found.Lists = append(found.Lists, g.named(list[:min(k, len(list))]))
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "searching", Done: count, Total: count})
	return found, nil
}

// blockRows is how many queries to score against every row at a time: about 32 MB of scores, but enough to repay a pass over the rows.
func (g *Gallery) blockRows() int { return max(64, 1<<22/len(g.data.Y)) }

func (g *Gallery) search(ctx context.Context, placed mat.Matrix, k int) ([][]simlearn.Neighbor, error) {
	if g.scorer.isIndexed() {
		return g.indexed.Search(ctx, search.BackendOf(ctx), simlearn.Query{Rows: placed.(*mat.Dense), A: g.scorer.A, K: k})
	}
	if kernel, isKernel := g.scorer.Between.(compare.Kernel); isKernel {
		return kernel.Nearest(ctx, compare.Search{Among: g.placed, K: k}, placed, nil)
	}
	values, err := g.scorer.values(ctx, placed, g.placed)
	if err != nil {
		return nil, err
	}
	return search.TopK(ctx, values, k)
}

func (g *Gallery) named(list []simlearn.Neighbor) []Neighbor {
	named := make([]Neighbor, len(list))
	for i, n := range list {
		named[i] = Neighbor{n.Row, g.data.ID(n.Row), labelOf(g.data, n.Row), g.scorer.score(n.Score)}
	}
	return named
}

// Contrast is the neighbours of the same queries under the plain measure, and under the learned one.
type Contrast struct{ Before, After *Neighbors }

// Contrast finds the k nearest of some of the gallery's own rows, among the others, before and after learning.
func (g *Gallery) Contrast(ctx context.Context, k int, rows ...int) (*Contrast, error) {
	plain, err := g.Plain(ctx)
	if err != nil {
		return nil, err
	}
	queries, err := g.data.Rows(rows)
	if err != nil {
		return nil, err
	}
	if k < 1 {
		return nil, fmt.Errorf("k is %d; it must be at least 1", k)
	}
	var both [2]*Neighbors
	for i, gallery := range []*Gallery{plain, g} {
		both[i], err = gallery.Nearest(ctx, queries, min(k, len(g.data.Y))+1)
		if err != nil {
			return nil, err
		}
		for query, list := range both[i].Lists {
			list = slices.DeleteFunc(list, func(n Neighbor) bool { return n.Row == rows[query] })
			both[i].Lists[query] = list[:min(k, len(list))]
		}
	}
	return &Contrast{both[0], both[1]}, nil
}
