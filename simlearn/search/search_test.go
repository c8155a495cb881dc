package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// variants is the tuned backend on every path that it can take.
func variants() map[string]simlearn.Backend {
	all := map[string]simlearn.Backend{}
	for _, k := range []*kernels{bestKernels(), portableKernels()} {
		all[k.name] = tuned{kernels: k}
		all[k.name+" pruned"] = tuned{kernels: k, alwaysPrune: true}
		all[k.name+" pruned and shared"] = tuned{kernels: k, alwaysPrune: true, alwaysShare: true}
	}
	return all
}

// awkwardRows returns a source of rows on which float32 and ties go wrong.
func awkwardRows(random *rand.Rand, features int) func(count int) *mat.Dense {
	scale := OneOf(random, 1, 1, 1, 1e-60, 1e70)
	offset := OneOf(random, 0, 0, 0, 3, 1e9)
	jitter := OneOf(random, 0, 1e-15, 1e-9, 1e-7, 1e-5, 1e-2, 1)
	spread := OneOf(random, 0.0, 0, 0, 1, 12)
	onGrid := random.IntN(3) == 0
	seeds := make([][]float64, OneOf(random, 1, 3, 20, 500))
	for i := range seeds {
		for range features {
			value := random.NormFloat64()
			if onGrid {
				value = math.Round(value)
			}
			seeds[i] = append(seeds[i], value)
		}
	}
	return func(count int) *mat.Dense {
		x := mat.NewDense(count, features, nil)
		for i := range count {
			if random.IntN(40) == 0 {
				continue
			}
			size := scale * math.Pow(10, spread*(2*random.Float64()-1))
			for j, value := range OneOf(random, seeds...) {
				x.Set(i, j, size*(offset+value+jitter*random.NormFloat64()))
			}
		}
		return x
	}
}

func randomClasses(random *rand.Rand, count, classes int) []int {
	result := make([]int, count)
	for i := range result {
		result[i] = min(random.IntN(classes), random.IntN(classes))
	}
	return result
}

func randomMatrix(random *rand.Rand, size int, diagonal bool) mat.Matrix {
	noise, identity := OneOf(random, 0, 1e-200, 1e-9, 0.1, 1, 1e30), OneOf(random, 0.0, 1, 1)
	a, d := mat.NewDense(size, size, nil), mat.NewDiagDense(size, nil)
	for m := range size {
		for l := range size {
			a.Set(m, l, noise*random.NormFloat64())
		}
		a.Set(m, m, a.At(m, m)+identity)
		d.SetDiag(m, a.At(m, m))
	}
	if diagonal {
		return d
	}
	return a
}

func TestSearchEqualsReference(t *testing.T) {
	for seed := range Cases(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		count, features := OneOf(random, 1, 2, 15, 16, 17, 97, 300, 1100), OneOf(random, 1, 2, 3, 8, 17, 70)
		classes := OneOf(random, 1, 2, 7, 40)
		rows := awkwardRows(random, features)
		corpus := simlearn.Corpus{
			Rows: rows(count), Classes: randomClasses(random, count, classes),
			Measure: OneOf(random, simlearn.Cosine, simlearn.Cosine, simlearn.Euclidean, simlearn.Dice, simlearn.Jaccard),
		}
		query := simlearn.Query{K: OneOf(random, 1, 3, 10, 40), Scope: simlearn.Scope(random.IntN(4))}
		if count > 300 || random.IntN(2) == 0 {
			if random.IntN(8) == 0 {
				rows = awkwardRows(random, features)
			}
			queries := OneOf(random, 1, 2, 6, 7, 50)
			query.Rows, query.Classes = rows(queries), randomClasses(random, queries, classes+1)
		}
		if corpus.Measure != simlearn.Euclidean && random.IntN(2) == 0 {
			query.A = randomMatrix(random, features, random.IntN(3) == 0)
		}
		want := Must(Must(Reference().Index(t.Context(), corpus)).Search(t.Context(), query))
		for name, backend := range variants() {
			got := Must(Must(backend.Index(t.Context(), corpus)).Search(t.Context(), query))
			for i := range want {
				if !slices.Equal(got[i], want[i]) {
					t.Fatalf("seed %d, %s, %s, scope %d, list %d:\n got %v\nwant %v", seed, name, corpus.Measure, query.Scope, i, got[i], want[i])
				}
			}
		}
	}
}

func TestTrainEqualsReference(t *testing.T) {
	var updates, visited int
	for seed := range Cases(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		count, features := OneOf(random, 2, 5, 33, 150), OneOf(random, 1, 2, 5, 17)
		corpus := simlearn.Corpus{
			Rows: awkwardRows(random, features)(count), Classes: randomClasses(random, count, OneOf(random, 1, 2, 5)),
			Measure: OneOf(random, simlearn.Cosine, simlearn.Cosine, simlearn.Dice, simlearn.Jaccard),
		}
		if random.IntN(2) == 0 {
			for i := range count { // learnable classes, so that many rows cause no update
				corpus.Classes[i] = cmp.Compare(corpus.Rows.At(i, 0), corpus.Rows.At(i, features-1)) + 1
			}
		}
		index := Must(Reference().Index(t.Context(), corpus))
		form := OneOf(random, simlearn.Diagonal, simlearn.Symmetric, simlearn.Full)
		stretch := simlearn.Stretch{
			A: randomMatrix(random, features, form == simlearn.Diagonal), Form: form, Rate: OneOf(random, 1, 0.1),
			Rows: slices.Concat(random.Perm(count), random.Perm(count)),
		}
		for _, list := range Must(index.Search(t.Context(), simlearn.Query{K: OneOf(random, 1, 3, 5), Scope: simlearn.SameClass})) {
			stretch.Targets = append(stretch.Targets, rowsOf(list))
		}
		want := Must(index.Train(t.Context(), stretch))
		updates, visited = updates+len(want.Updates), visited+want.Visited
		for name, backend := range variants() {
			if got := Must(Must(backend.Index(t.Context(), corpus)).Train(t.Context(), stretch)); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %s, %s:\n got %v\nwant %v", seed, name, corpus.Measure, got, want)
			}
		}
	}
	if updates < visited/10 || updates > visited*9/10 {
		t.Errorf("%d updates in %d rows leave one outcome barely tested", updates, visited)
	}
}

// The reference is itself checked against the definitions, written with gonum and a full sort.
func TestReferenceFollowsTheDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	rows, queries, a := Gaussian(random, 60, 5), Gaussian(random, 9, 5), Gaussian(random, 5, 5)
	for measure, score := range map[simlearn.Measure]func(x, y mat.Vector) float64{
		simlearn.Cosine: func(x, y mat.Vector) float64 { return mat.Inner(x, a, y) / mat.Norm(x, 2) / mat.Norm(y, 2) },
		simlearn.Dice:   func(x, y mat.Vector) float64 { return mat.Inner(x, a, y) / (mat.Dot(x, x) + mat.Dot(y, y)) },
		simlearn.Jaccard: func(x, y mat.Vector) float64 {
			return mat.Inner(x, a, y) / (mat.Dot(x, x) + mat.Dot(y, y) - mat.Dot(x, y))
		},
		simlearn.Euclidean: func(x, y mat.Vector) float64 { return 2*mat.Dot(x, y) - mat.Dot(x, x) - mat.Dot(y, y) },
	} {
		query := simlearn.Query{Rows: queries, K: 7, A: a}
		if measure == simlearn.Euclidean {
			query.A = nil
		}
		index := Must(Reference().Index(t.Context(), simlearn.Corpus{Rows: rows, Measure: measure}))
		for i, got := range Must(index.Search(t.Context(), query)) {
			of := func(row int) float64 { return score(queries.RowView(i), rows.RowView(row)) }
			want := random.Perm(60)
			slices.SortFunc(want, func(r, s int) int { return cmp.Compare(of(s), of(r)) })
			if !slices.Equal(rowsOf(got), want[:7]) || math.Abs(got[0].Score-of(want[0])) > 1e-12 {
				t.Errorf("%s, query %d: got %v, want rows %v", measure, i, got, want[:7])
			}
		}
	}
}

func TestTiesGoToTheLowerRowAndSelfIsDroppedByIndex(t *testing.T) {
	rows := mat.NewDense(4, 2, []float64{1, 2, 1, 2, 0, 0, 1, 2})
	index := Must(CPU().Index(t.Context(), simlearn.Corpus{Rows: rows, Measure: simlearn.Cosine}))
	got := Must(index.Search(t.Context(), simlearn.Query{K: 9}))
	for i, want := range [][]int{{1, 3, 2}, {0, 3, 2}, {0, 1, 3}, {0, 1, 2}} {
		if !slices.Equal(rowsOf(got[i]), want) {
			t.Errorf("row %d finds %v, want %v", i, got[i], want)
		}
	}
	if got[0][2].Score != 0 || got[2][0].Score != 0 {
		t.Errorf("a zero row must score 0: %v", got)
	}
}

func TestLetterEqualsReferenceOnAnyThreadCount(t *testing.T) {
	letter := Must(dataset.Load("letter"))
	corpus := simlearn.Corpus{Rows: letter.X.Slice(0, 16000, 0, 16).(*mat.Dense), Classes: letter.Y[:16000], Measure: simlearn.Cosine}
	query := simlearn.Query{Rows: letter.X.Slice(16000, 16500, 0, 16).(*mat.Dense), K: 3}
	want := Must(Must(Reference().Index(t.Context(), corpus)).Search(t.Context(), query))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 8} {
		runtime.GOMAXPROCS(threads)
		built := Must(CPU().Index(t.Context(), corpus))
		if got := Must(built.Search(t.Context(), query)); !reflect.DeepEqual(got, want) {
			t.Errorf("%d threads differ from the reference", threads)
		}
	}
}

func TestPruningIsChosenFromTheData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		rows *mat.Dense
		want bool
	}{
		"Letter": {Must(dataset.Load("letter")).X, true}, "4 dimensions": {Gaussian(random, 5000, 4), true},
		"Waveform": {Must(dataset.Waveform(4000, 1)).X, false}, "128 dimensions": {Gaussian(random, 5000, 128), false},
	} {
		if got := Must(CPU().Index(t.Context(), simlearn.Corpus{Rows: c.rows, Measure: simlearn.Cosine})).(*index).balls != nil; got != c.want {
			t.Errorf("%s: pruning is %v", name, got)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	rows := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	good := simlearn.Corpus{Rows: rows, Measure: simlearn.Cosine}
	with := func(value float64) *mat.Dense { return mat.NewDense(2, 2, []float64{1, 2, 0, value}) }
	for _, backend := range []simlearn.Backend{CPU(), Reference()} {
		index := Must(backend.Index(t.Context(), good))
		build := func(c simlearn.Corpus) error { _, err := backend.Index(t.Context(), c); return err }
		find := func(q simlearn.Query) error { _, err := index.Search(t.Context(), q); return err }
		train := func(s simlearn.Stretch) error { _, err := index.Train(t.Context(), s); return err }
		WantErrors(t, map[string]error{
			"no rows":                  build(simlearn.Corpus{Measure: simlearn.Cosine}),
			"one of cosine":            build(simlearn.Corpus{Rows: rows}),
			"needs a class from 0":     build(simlearn.Corpus{Rows: rows, Classes: []int{0, -1}, Measure: simlearn.Dice}),
			"row 1, column 1: NaN":     build(simlearn.Corpus{Rows: with(math.NaN()), Measure: simlearn.Dice}),
			"row 1, column 1: 1e-200":  build(simlearn.Corpus{Rows: with(1e-200), Measure: simlearn.Dice}),
			"query 1, column 1: 1e+15": find(simlearn.Query{K: 1, Rows: with(1e150)}),
			"k is 0":                   find(simlearn.Query{}),
			"have 3 features":          find(simlearn.Query{K: 1, Rows: mat.NewDense(1, 3, nil)}),
			"scope needs a class":      find(simlearn.Query{K: 1, Rows: rows, Scope: simlearn.SameClass}),
			"A is 3 x 3":               find(simlearn.Query{K: 1, A: mat.NewDense(3, 3, nil)}),
			"A holds +Inf":             find(simlearn.Query{K: 1, A: with(math.Inf(1))}),
			"list of targets":          train(simlearn.Stretch{A: rows, Form: simlearn.Full}),
			"not among the 2":          train(simlearn.Stretch{A: rows, Form: simlearn.Full, Rows: []int{0}, Targets: [][]int{{2}, {0}}}),
			"must be a mat.Diagonal":   train(simlearn.Stretch{A: rows, Form: simlearn.Diagonal}),
		})
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := index.Search(cancelled, simlearn.Query{K: 1}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s ignores cancellation: %v", backend.Name(), err)
		}
	}
}
