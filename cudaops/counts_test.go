//go:build cuda && emulated

package cudaops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/cu"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// counts is the work that the emulated device has done. A fused multiply-add is one operation.
type counts struct{ launches, copiedBytes, float64Operations, mostInALaunch int }

func counted(t *testing.T, work func()) (n counts) {
	file := filepath.Join(t.TempDir(), "counts")
	t.Setenv("EMULATED_COUNTS", file)
	report := func(*call) error { return errorOf(cu.CurrentDevice()) }
	must(0, usual().use(t.Context(), report))
	work()
	must(0, usual().use(t.Context(), report))
	must(fmt.Sscan(string(must(os.ReadFile(file))), &n.launches, &n.copiedBytes, &n.float64Operations, &n.mostInALaunch))
	return n
}

// Results alone would not show bounds that rule nothing out. The limit is a tenth of what
// it takes to score every row of each batch in float64, which is 22.2e9 operations.
func TestALetterEpochNeedsLittleFloat64(t *testing.T) {
	letter := must(dataset.Load("letter"))
	train := must(dataset.New(block(letter.X, span{0, 16000}, span{0, 16}), letter.Y[:16000]))
	n := counted(t, func() { must(sila.Paper().Fit(search.WithBackend(t.Context(), usual()), train)) })
	t.Logf("%+v, which is %.2f for each pair of rows", n, float64(n.float64Operations)/16000/16000)
	if n.float64Operations > 2.22e9 || n.launches > 10_000 || n.copiedBytes > 3*8*16000*16 {
		t.Errorf("the epoch took %+v", n)
	}
}

func TestSearchesNeedLittleFloat64(t *testing.T) {
	const rows, features = 20000, 16
	for _, measure := range []simlearn.Measure{simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean} {
		for _, x := range []*mat.Dense{must(dataset.Load("letter")).X, gaussian(1, rows, features)} {
			index := must(usual().Index(t.Context(), simlearn.Corpus{Rows: x, Measure: measure}))
			for _, queries := range []int{1, 100} {
				query := simlearn.Query{Rows: block(x, span{0, queries}, span{0, features}), K: 10}
				n := counted(t, func() { must(index.Search(t.Context(), query)) })
				if perPair := float64(n.float64Operations) / float64(queries*rows); perPair > 1 || n.launches > 4 {
					t.Errorf("%s, %d queries: %.2f operations for each pair, in %d launches", measure, queries, perPair, n.launches)
				}
			}
			must(0, index.Close())
		}
	}
}

func TestTheGraphAndRetrievalRunOnTheDevice(t *testing.T) {
	wine := must(dataset.Load("wine"))
	few := must(wine.Split(dataset.FewLabels(5))).Train
	// A ranking's product goes to a device only when its rows are many and wide.
	wide := must(dataset.New(gaussian(1, 600, 200), slices.Repeat([]int{0, 1, 2}, 200)))
	knn := must(baseline.KNN(3).Fit(t.Context(), wide))
	for name, work := range map[string]func(context.Context) any{
		"the graph": func(ctx context.Context) any {
			model := must(baseline.Poisson().Fit(ctx, few))
			return must(model.(simlearn.ScoringModel).ClassScores(t.Context(), wine))
		},
		"a search": func(ctx context.Context) any {
			return must(must(retrieval.Index(ctx, knn, wide)).Nearest(ctx, nil, 5)).Lists
		},
		"a ranking": func(ctx context.Context) any {
			ranking := must(must(retrieval.Index(ctx, knn, wide)).Rank(ctx, nil))
			return [2]float64{ranking.MAP, ranking.RecallAt(5)}
		},
	} {
		var got any
		n := counted(t, func() { got = work(search.WithBackend(t.Context(), usual())) })
		if want := work(search.WithBackend(t.Context(), search.CPU())); n.launches == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s took %d launches, and gave %v; want %v", name, n.launches, got, want)
		}
	}
}

// Blocks that rounding cut short would give the same results, but project each row many times.
func TestAWideStretchTakesWholeBlocks(t *testing.T) {
	const rows, features = 600, 200
	s := newSource()
	j := s.stretchJob(s.corpus(rows, features), simlearn.Full, rows)
	if n := counted(t, func() { must(usual().race(j, 1)) }); n.float64Operations > 4*rows*2*features*features {
		t.Errorf("it took %+v, which is over four projections a row", n)
	}
}

func TestNoLaunchIsLong(t *testing.T) {
	const terms = 1 << 20
	ctx, g := t.Context(), tuned(func(t *tuning) { t.launchSeconds = terms * float64Term })
	x, tied := gaussian(1, 300, 200), mat.NewDense(2000, 100, slices.Repeat([]float64{1}, 2000*100))
	for name, work := range map[string]func(){
		"a product": func() {
			must(0, g.multiply(ctx, offload.Product{Dst: mat.NewDense(200, 200, nil), A: x.T(), B: x, Unfused: true}))
		},
		"a matrix": func() {
			must(g.Similarities(ctx, search.Kernel{Measure: simlearn.Cosine, A: gaussian(2, 200, 200)}, x, x))
		},
		"a search among ties": func() {
			corpus := simlearn.Corpus{Rows: tied, Measure: simlearn.Cosine}
			must(g.race(searchJob(corpus, simlearn.Query{Rows: block(tied, span{0, 60}, span{0, 100}), K: 3}), 1))
		},
	} {
		// A term is two operations.
		if n := counted(t, work); n.mostInALaunch > 2*terms || n.float64Operations < 10*terms {
			t.Errorf("%s took %+v", name, n)
		}
	}
}

func TestAnInterruptEndsLongWorkBetweenLaunches(t *testing.T) {
	g, x, left := tuned(func(t *tuning) { t.launchSeconds = 1e-6 }), gaussian(1, 1000, 20), 4
	var err error
	n := counted(t, func() {
		_, err = g.Similarities(fading{t.Context(), &left}, search.Kernel{Measure: simlearn.Bilinear}, x, x)
	})
	if !errors.Is(err, context.Canceled) || n.float64Operations == 0 || n.float64Operations > 1000*1000*20/4 {
		t.Errorf("got %v after %+v", err, n)
	}
}
