//go:build cuda

package cudaops

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/cu"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/search/backendtest"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// These tests are the same for a real card and for the emulated driver.

// unchecked is the device, whatever its first checks would say.
var unchecked = sync.OnceValues(openGPU)

func tuned(change func(*tuning)) gpu {
	g := must(unchecked())
	change(&g.tuning)
	return g
}

func usual() gpu { return tuned(func(*tuning) {}) }

// everyPath is the GPU, tuned to take on small data each path that it takes on large.
func everyPath() map[string]simlearn.Backend {
	return map[string]simlearn.Backend{
		"usual":       usual(),
		"as if large": tuned(func(t *tuning) { t.manyQueries, t.sharedTerms, t.smallMatrix = 1, 0, 0 }),
		"chunked": tuned(func(t *tuning) {
			t.scratchBytes, t.spareBytes, t.launchSeconds, t.largestSelect = 1<<16, 0, 1e-4, 12
		}),
	}
}

func TestConformance(t *testing.T) {
	cases := 400
	if testing.Short() {
		cases = 40
	}
	backendtest.Run(t, cases, everyPath())
}

func TestRanksEqualTheCPUs(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		keys, coarseness := gaussian(seed, oneOf(random, 1, 2, 9), oneOf(random, 1, 2, 31, 33, 700, 2048, 2049, 9000)), oneOf(random, 1, 30, 1e15)
		keys.Apply(func(_, _ int, key float64) float64 {
			key = math.Round(key*coarseness) / coarseness
			return oneOf(random, key, key, key, key*1e-320, math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1))
		}, keys)
		k, order := oneOf(random, 1, 5, 40, 300), oneOf(random, search.Ascending, search.Descending)
		for name, backend := range everyPath() {
			if !reflect.DeepEqual(must(backend.(gpu).rank(t.Context(), keys, order, math.MaxInt)), must(search.SortRows(t.Context(), keys, order))) {
				t.Fatalf("seed %d, %s: the %s sort differs", seed, name, order)
			}
			if !reflect.DeepEqual(must(backend.(gpu).rank(t.Context(), keys, search.Descending, k)), must(search.TopK(t.Context(), keys, k))) {
				t.Fatalf("seed %d, %s: the top %d differ", seed, name, k)
			}
		}
	}
}

func TestProductsEqualTheCPUs(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		side := func() int { return oneOf(random, 1, 3, 16, 64, 65, 150) }
		rows, terms, columns := side(), side(), side()
		operand := func(rows, columns int) mat.Matrix {
			seed := random.Uint64()
			return oneOf(random, mat.Matrix(gaussian(seed, rows, columns)), gaussian(seed, columns, rows).T(), gaussian(seed, rows, columns+2).Slice(0, rows, 1, columns+1))
		}
		p := offload.Product{A: operand(rows, terms), B: operand(terms, columns), Adds: random.IntN(2) == 0, Unfused: random.IntN(2) == 0}
		if seed%3 == 0 {
			p.B, p.UpperOnly, columns = p.A.T(), true, rows
		}
		result := func(multiply func(offload.Product) error) *mat.Dense {
			whole := gaussian(seed, rows, columns+1)
			p.Dst = block(whole, span{0, rows}, span{0, columns})
			must(0, multiply(p))
			for i := 0; p.UpperOnly && i < rows; i++ {
				clear(p.Dst.RawRowView(i)[:i])
			}
			return whole
		}
		want := result(func(p offload.Product) error {
			return errorOf(search.CPU().(offload.Multiplier).Multiply(t.Context(), p))
		})
		for name, backend := range everyPath() {
			if !mat.Equal(result(func(p offload.Product) error { return backend.(gpu).multiply(t.Context(), p) }), want) {
				t.Fatalf("seed %d, %s: the product of %d x %d x %d differs", seed, name, rows, terms, columns)
			}
		}
	}
}

// The conformance suite's rows are narrow and its lists short. These sizes pass every limit of a block of threads.
func TestWideRowsAndLongListsEqualTheCPUs(t *testing.T) {
	for seed, c := range []struct{ rows, features, k int }{{150, 2100, 2}, {5000, 3, 700}, {900, 9, 300}, {260, 70, 1}, {260, 70, 3}, {40000, 2, 2}} {
		for i, measure := range []simlearn.Measure{simlearn.Cosine, simlearn.Dice, simlearn.Jaccard} {
			random, s := rand.New(rand.NewPCG(uint64(seed), uint64(i))), newSource()
			corpus := s.corpus(c.rows, c.features)
			corpus.Measure = measure
			for row := range c.rows / 4 { // twins leave verdicts open
				corpus.Rows.SetRow(random.IntN(c.rows), corpus.Rows.RawRowView(row))
			}
			form := []simlearn.Form{simlearn.Symmetric, simlearn.Full, simlearn.Diagonal}[(seed+i)%3]
			stretch := simlearn.Stretch{A: s.matrix(c.features, c.features), Form: form, Rate: 1, Rows: random.Perm(c.rows)[:min(120, 4000/max(c.k, c.features))]}
			if form == simlearn.Diagonal {
				stretch.A = mat.NewDiagDense(c.features, flat(s.matrix(1, c.features)))
			}
			stretch.Targets = slices.Repeat([][]int{random.Perm(c.rows)[:c.k]}, c.rows)
			train := job{corpus: corpus, run: func(ctx context.Context, _ simlearn.Backend, x simlearn.Index) (any, error) {
				return x.Train(ctx, stretch)
			}}
			find := searchJob(corpus, simlearn.Query{Rows: s.matrix(3, c.features), Classes: []int{0, 2, 5}, A: stretch.A, K: c.k, Scope: simlearn.Scope((seed + i) % 4)})
			if err := errors.Join(errorOf(usual().race(train, 1)), errorOf(usual().race(find, 1))); err != nil {
				t.Errorf("%+v, %s, %s: %v", c, measure, form, err)
			}
		}
	}
}

// The driver starts late, and a program's own calls of gorgonia.org/cu must not notice.
func TestAProgramsOwnCallsStartTheDriver(t *testing.T) {
	calls := map[string]func() error{
		"GetDevice":  func() error { return errorOf(cu.GetDevice(0)) },
		"NumDevices": func() error { return errorOf(cu.NumDevices()) },
		"Name":       func() error { return errorOf(cu.Device(0).Name()) },
		"Retain":     func() error { return errorOf(cu.Device(0).RetainPrimaryCtx()) },
	}
	if first := calls[os.Getenv("FIRST_CALL")]; first != nil {
		must(0, first())
		return
	}
	for name := range calls {
		if said, err := inChild(t, "FIRST_CALL="+name); err != nil {
			t.Errorf("%s: %v\n%s", name, err, said)
		}
	}
}

// inChild runs a test again in a process of its own, with more in its environment.
func inChild(t *testing.T, environment ...string) (said string, err error) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(append(child.Environ(), "IS_CHILD=1"), environment...)
	output, err := child.CombinedOutput()
	return string(output), err
}

// Letter is full of tied cosines.
func TestSiLAOnLetterEqualsTheCPU(t *testing.T) {
	letter := must(dataset.Load("letter"))
	train, test := must(dataset.New(letter.X.Slice(0, 2000, 0, 16), letter.Y[:2000])), letter.X.Slice(2000, 2300, 0, 16)
	onGPU, settings := search.WithBackend(t.Context(), usual()), sila.Paper()
	for _, settings.Rule = range []sila.Rule{sila.KNN, sila.SkNN} {
		got, want := must(settings.Fit(onGPU, train)).(*sila.Model), must(settings.Fit(t.Context(), train)).(*sila.Model)
		if got.Updates() != want.Updates() || !mat.Equal(got.A(), want.A()) || got.Info().Backend != usual().Name() {
			t.Errorf("%s made %d updates, want %d and the same A", got.Info().Backend, got.Updates(), want.Updates())
		}
		for _, rows := range []mat.Matrix{test, letter.X.Slice(2300, 2301, 0, 16)} {
			if !reflect.DeepEqual(must(got.Predict(onGPU, rows)), must(want.Predict(t.Context(), rows))) {
				t.Errorf("%s predicts otherwise", settings.Rule)
			}
		}
	}
}

// workload uses every kernel, and returns the results and the first error.
func workload(ctx context.Context, backend simlearn.Backend) (results []any, err error) {
	keep := func(result any, failure error) {
		if results = append(results, result); err == nil {
			err = failure
		}
	}
	rows, a := gaussian(1, 600, 3), gaussian(2, 3, 3)
	index, err := backend.Index(ctx, simlearn.Corpus{Rows: rows, Classes: rand.New(rand.NewPCG(1, 1)).Perm(600), Measure: simlearn.Cosine})
	if err != nil {
		return nil, err
	}
	keep(index.Search(ctx, simlearn.Query{Rows: gaussian(3, 30, 3), A: a, K: 2}))
	keep(index.Search(ctx, simlearn.Query{Rows: gaussian(3, 1, 3), K: 2}))
	targets := make([][]int, 600)
	targets[5], targets[6] = []int{7}, []int{8}
	keep(index.Train(ctx, simlearn.Stretch{A: a, Form: simlearn.Full, Rate: 1, Rows: []int{5, 6}, Targets: targets}))
	keep(nil, errors.Join(index.Close(), index.Close())) // an index that could not be closed stays open
	keep(search.Kernel{Measure: simlearn.Mahalanobis, A: a}.Similarities(search.WithBackend(ctx, backend), a, rows))
	p := offload.Product{Dst: mat.NewDense(3, 3, nil), A: a, B: a}
	if g, isGPU := backend.(gpu); isGPU {
		keep(g.rank(ctx, a, search.Descending, 3))
		keep(nil, g.multiply(ctx, p))
	} else {
		keep(search.TopK(ctx, a, 3))
		keep(nil, errorOf(search.CPU().(offload.Multiplier).Multiply(ctx, p)))
	}
	return append(results, p.Dst), err
}

func TestManyGoroutinesShareTheDevice(t *testing.T) {
	want := must(workload(t.Context(), search.CPU()))
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() {
			if got, err := workload(t.Context(), usual()); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got other results, or the error %v", err)
			}
		})
	}
	all.Wait()
}

func TestAClosedIndexSaysSo(t *testing.T) {
	index := must(usual().Index(t.Context(), simlearn.Corpus{Rows: gaussian(1, 5, 2), Measure: simlearn.Dice}))
	if err := errors.Join(index.Close(), index.Close()); err != nil {
		t.Fatal(err)
	}
	if err := errorOf(index.Search(t.Context(), simlearn.Query{K: 1})); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("got %v", err)
	}
}

// Results alone would not show a wait for each row.
func TestAStretchSeldomWaitsForTheDevice(t *testing.T) {
	corpus, s := alternatingClasses()
	index, left := must(usual().Index(t.Context(), corpus)), 10
	if err := errors.Join(errorOf(index.Train(fading{t.Context(), &left}, s)), index.Close()); err != nil {
		t.Errorf("%d rows took more than 10 waits for the device: %v", len(s.Rows), err)
	}
}

func alternatingClasses() (simlearn.Corpus, simlearn.Stretch) {
	corpus := simlearn.Corpus{Rows: gaussian(1, 300, 4), Measure: simlearn.Cosine}
	s := simlearn.Stretch{A: gaussian(2, 4, 4), Form: simlearn.Symmetric, Rate: 1}
	for row := range 300 {
		corpus.Classes, s.Rows, s.Targets = append(corpus.Classes, row%2), append(s.Rows, row), append(s.Targets, []int{(row + 2) % 300})
	}
	return corpus, s
}

// fading is a context that ends once it has been asked a few times.
type fading struct {
	context.Context
	left *int
}

func (f fading) Err() error {
	if *f.left--; *f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedStretchReturnsItsFinishedPart(t *testing.T) {
	corpus, s := alternatingClasses()
	index, left := must(usual().Index(t.Context(), corpus)), 2
	got, err := index.Train(fading{t.Context(), &left}, s)
	if !errors.Is(errors.Join(err, index.Close()), context.Canceled) || got.Visited == 0 || got.Visited == 300 {
		t.Fatalf("visited %d rows, with the error %v", got.Visited, err)
	}
	s.Rows = s.Rows[:got.Visited]
	if want := must(must(search.CPU().Index(t.Context(), corpus)).Train(t.Context(), s)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
