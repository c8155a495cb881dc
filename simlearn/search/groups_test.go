package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// The rows fill several regions. They vary in three columns, and the others only set the length of a span.
func TestSkippingGroupsLosesNoNeighbor(t *testing.T) {
	for i, c := range []struct{ features, rows, classes int }{{3, 34000, 7}, {3, 20000, 1}, {70, 14000, 2}, {130, 5000, 3}}[:1+Cases(3)] {
		random := rand.New(rand.NewPCG(uint64(i), 9))
		const queries = 36
		x, classes := Gaussian(random, c.rows+queries, c.features), make([]int, c.rows+queries)
		for row := range classes {
			clear(x.RawRowView(row)[3:])
			classes[row] = random.IntN(c.classes)
		}
		for _, measure := range []simlearn.Measure{simlearn.Cosine, simlearn.Euclidean} {
			corpus := simlearn.Corpus{Rows: rowsBetween(x, 0, c.rows), Classes: classes[:c.rows], Measure: measure}
			fast, reference := Must(CPU().Index(t.Context(), corpus)).(*index), Must(Reference().Index(t.Context(), corpus))
			if fast.groups == nil || fast.regions() < 2 {
				t.Fatalf("%+v has %d regions, and %d values for groups", c, fast.regions(), len(fast.groups))
			}
			for scope := range simlearn.EachClass + 1 {
				for _, end := range []int{c.rows + 1, c.rows + queries} {
					query := simlearn.Query{Rows: rowsBetween(x, c.rows, end), Classes: classes[c.rows:end], K: OneOf(random, 3, 40), Scope: scope}
					if !reflect.DeepEqual(Must(fast.Search(t.Context(), query)), Must(reference.Search(t.Context(), query))) {
						t.Errorf("%+v, %s, scope %d: the neighbours of %d queries differ", c, measure, scope, end-c.rows)
					}
				}
			}
		}
	}
}

func TestMostGroupsAreNeverOpened(t *testing.T) {
	backend, blocks := CPU().(tuned), 0
	counted, mark := *backend.kernels, backend.kernels.wide.mark
	var mu sync.Mutex
	counted.wide.mark = func(f *filter, balls []float32, features, count int) uint64 {
		mu.Lock()
		defer mu.Unlock()
		blocks += count
		return mark(f, balls, features, count)
	}
	backend.kernels = &counted
	x := Must(backend.Index(t.Context(), simlearn.Corpus{Rows: Gaussian(rand.New(rand.NewPCG(1, 9)), 12000, 3), Measure: simlearn.Cosine})).(*index)
	Must(x.Search(t.Context(), simlearn.Query{K: 3}))
	if all := x.count / wideLanes * x.groupCount(); blocks == 0 || blocks > all/4 {
		t.Errorf("%d blocks of balls were tested, of %d", blocks, all)
	}
}

func rowsBetween(x *mat.Dense, from, to int) *mat.Dense {
	return x.Slice(from, to, 0, x.RawMatrix().Cols).(*mat.Dense)
}

func TestALoneQueryIsSharedOnlyWhileItReadsMuch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for varying, wantAlone := range map[int]bool{2: true, 140: false} {
		rows := Gaussian(rand.New(rand.NewPCG(2, 9)), 9000, 140)
		for row := range 9000 {
			clear(rows.RawRowView(row)[varying:])
		}
		corpus := simlearn.Corpus{Rows: rows, Measure: simlearn.Euclidean}
		x := Must(tuned{kernels: bestKernels(), alwaysPrune: true}.Index(t.Context(), corpus)).(*index)
		want := Must(Must(Reference().Index(t.Context(), corpus)).Search(t.Context(), simlearn.Query{Rows: rowsBetween(rows, 0, 5), K: 3}))
		lone := x.newTeam()
		for row := range want {
			lone.reset(1, simlearn.AllRows, 0)
			l := &lone.lanes[0]
			l.query.Set(rows.RawRowView(row), exact.Matrix{})
			l.self, l.shunned = none, none
			lone.aim(0, 3, math.Inf(-1))
			if err := lone.sweepAll(t.Context()); err != nil || !reflect.DeepEqual(l.best.ranked(nil), want[row]) {
				t.Errorf("%d columns vary: row %d has other neighbours, or the error %v", varying, row, err)
			}
		}
		if len(lone.helpers) == 0 || lone.prunesToLittle() != wantAlone {
			t.Errorf("%d columns vary: %d helpers swept %d leaves in %d searches", varying, len(lone.helpers), lone.leavesSwept, lone.searches)
		}
	}
}
