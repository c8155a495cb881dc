// Package backendtest checks that a [simlearn.Backend] gives exactly the results of
// [search.Reference]. Every backend of goodsim passes it, and so must one of your own.
package backendtest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Run tests the named backends on that many seeded problems full of ties, near-duplicates,
// odd sizes and extreme scales, on bad input, and on SiLA runs by an independent program.
func Run(t *testing.T, cases int, backends map[string]simlearn.Backend) {
	s := suite{uint64(max(0, cases)), backends}
	t.Run("search", s.search)
	t.Run("training", s.training)
	t.Run("matrices", s.matrices)
	t.Run("bad input", s.badInput)
	t.Run("oracle", s.oracle)
}

type suite struct {
	cases    uint64
	backends map[string]simlearn.Backend
}

func onIndex[T any](t *testing.T, backend simlearn.Backend, corpus simlearn.Corpus, work func(simlearn.Index) (T, error)) (result T) {
	index, err := backend.Index(t.Context(), corpus)
	if err == nil {
		result, err = work(index)
		err = errors.Join(err, index.Close())
	}
	if err != nil {
		t.Fatalf("%s: %v", backend.Name(), err)
	}
	return result
}

func find(t *testing.T, backend simlearn.Backend, corpus simlearn.Corpus, query simlearn.Query) [][]simlearn.Neighbor {
	return onIndex(t, backend, corpus, func(x simlearn.Index) ([][]simlearn.Neighbor, error) { return x.Search(t.Context(), query) })
}

func train(t *testing.T, backend simlearn.Backend, corpus simlearn.Corpus, stretch simlearn.Stretch) simlearn.Log {
	return onIndex(t, backend, corpus, func(x simlearn.Index) (simlearn.Log, error) { return x.Train(t.Context(), stretch) })
}

func rowsOf(list []simlearn.Neighbor) (rows []int) {
	for _, n := range list {
		rows = append(rows, n.Row)
	}
	return rows
}

func (s suite) search(t *testing.T) {
	for seed := range s.cases {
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
		want := find(t, search.Reference(), corpus, query)
		for name, backend := range s.backends {
			got := find(t, backend, corpus, query)
			if len(got) != len(want) {
				t.Fatalf("seed %d, %s: got %d lists, want %d", seed, name, len(got), len(want))
			}
			for i := range want {
				if !slices.Equal(got[i], want[i]) {
					t.Fatalf("seed %d, %s, %s, scope %d, list %d:\n got %v\nwant %v", seed, name, corpus.Measure, query.Scope, i, got[i], want[i])
				}
			}
		}
	}
}

func (s suite) training(t *testing.T) {
	var updates, visited int
	for seed := range s.cases / 2 {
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
		form := OneOf(random, simlearn.Diagonal, simlearn.Symmetric, simlearn.Full)
		stretch := simlearn.Stretch{
			A: randomMatrix(random, features, form == simlearn.Diagonal), Form: form, Rate: OneOf(random, 1, 0.1),
			Rows: slices.Concat(random.Perm(count), random.Perm(count)),
		}
		for _, list := range find(t, search.Reference(), corpus, simlearn.Query{K: OneOf(random, 1, 3, 5, 40), Scope: simlearn.SameClass}) {
			stretch.Targets = append(stretch.Targets, rowsOf(list))
		}
		if random.IntN(4) == 0 {
			for _, list := range find(t, search.Reference(), corpus, simlearn.Query{K: OneOf(random, 1, 4, 50), Scope: simlearn.OtherClasses}) {
				stretch.Candidates = append(stretch.Candidates, rowsOf(list))
			}
		}
		want := train(t, search.Reference(), corpus, stretch)
		updates, visited = updates+len(want.Updates), visited+want.Visited
		for name, backend := range s.backends {
			if got := train(t, backend, corpus, stretch); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %s, %s:\n got %v\nwant %v", seed, name, corpus.Measure, got, want)
			}
		}
	}
	if s.cases >= 40 && (updates < visited/10 || updates > visited*9/10) {
		t.Errorf("%d updates in %d rows leave one outcome barely tested", updates, visited)
	}
}

func (s suite) matrices(t *testing.T) {
	for seed := range s.cases / 2 {
		random := rand.New(rand.NewPCG(seed, 3))
		features := OneOf(random, 1, 2, 7, 33)
		rows := awkwardRows(random, features)
		x, y := rows(OneOf(random, 1, 3, 4, 21)), rows(OneOf(random, 1, 15, 16, 17, 300))
		k := search.Kernel{
			Measure:  OneOf(random, simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean, simlearn.Bilinear, simlearn.Mahalanobis, simlearn.Gaussian),
			Variance: OneOf(random, 1e-3, 1, 30),
		}
		if k.Measure != simlearn.Euclidean && random.IntN(3) > 0 {
			k.A = randomMatrix(random, features, random.IntN(2) == 0)
		}
		want := Must(search.Similarities(t.Context(), k, x, y))
		for name, backend := range s.backends {
			got, err := k.Similarities(search.WithBackend(t.Context(), backend), x, y)
			if err != nil || !mat.Equal(got, want) {
				t.Fatalf("seed %d, %s, %s under %T: the matrix differs, or failed with %v", seed, name, k.Measure, k.A, err)
			}
		}
		if slices.Contains([]simlearn.Measure{simlearn.Bilinear, simlearn.Mahalanobis, simlearn.Gaussian}, k.Measure) {
			checkByFormula(t, k, x, y, want)
			continue
		}
		for i, list := range find(t, search.Reference(), simlearn.Corpus{Rows: y, Measure: k.Measure}, simlearn.Query{Rows: x, A: k.A, K: 300}) {
			if slices.ContainsFunc(list, func(n simlearn.Neighbor) bool { return n.Score != want.At(i, n.Row) }) {
				t.Fatalf("seed %d, %s: row %d of the matrix differs from the scores of a search", seed, k.Measure, i)
			}
		}
	}
}

// checkByFormula is for the measures that no search has. It allows for the rounding of each term.
func checkByFormula(t *testing.T, k search.Kernel, x, y, got *mat.Dense) {
	a := cmp.Or(k.A, mat.Matrix(mat.NewDiagDense(x.RawMatrix().Cols, slices.Repeat([]float64{1}, x.RawMatrix().Cols))))
	got.Apply(func(i, j int, value float64) float64 {
		u, v := mat.VecDenseCopyOf(x.RowView(i)), mat.VecDenseCopyOf(y.RowView(j))
		slack := 1e-12 * mat.Norm(a, 2) * math.Pow(u.Norm(2)+v.Norm(2), 2)
		low, high := mat.Inner(u, a, v)-slack, mat.Inner(u, a, v)+slack
		u.SubVec(u, v)
		switch square := mat.Inner(u, a, u); k.Measure {
		case simlearn.Mahalanobis:
			low, high = 1-square-slack-1e-15, 1-square+slack+1e-15
		case simlearn.Gaussian:
			low, high = math.Exp(min(700, -(square+slack)/2/k.Variance))*(1-1e-12)-1e-300, math.Exp(-(square-slack)/2/k.Variance)*(1+1e-12)+1e-300
		}
		if !(low <= value && value <= high) {
			t.Fatalf("%s of rows %d and %d is %v; by its formula it is from %v to %v", k.Measure, i, j, value, low, high)
		}
		return value
	}, got)
}

func (s suite) badInput(t *testing.T) {
	rows := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	good := simlearn.Corpus{Rows: rows, Measure: simlearn.Cosine}
	with := func(value float64) *mat.Dense { return mat.NewDense(2, 2, []float64{1, 2, 0, value}) }
	for _, backend := range s.backends {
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
		if err := index.Close(); err != nil {
			t.Error(err)
		}
	}
}
