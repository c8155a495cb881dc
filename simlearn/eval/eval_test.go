package eval

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/search"
)

// threshold is a user's own learner: it calls a row "high" if its first feature is above Cut.
type threshold struct {
	Cut   float64
	watch func(train *dataset.Data)
}

func (threshold) Name() string { return "threshold" }

func (l threshold) Fit(_ context.Context, train *dataset.Data) (simlearn.Model, error) {
	if l.Cut < 0 {
		panic("a negative cut")
	}
	if l.watch != nil {
		l.watch(train)
	}
	return l, nil
}

func (l threshold) Predict(_ context.Context, rows mat.Matrix) (labels []string, err error) {
	for _, value := range mat.Col(nil, 0, rows) {
		labels = append(labels, map[bool]string{false: "low", true: "high"}[value > l.Cut])
	}
	return labels, nil
}

// numberLine has row i at i, and is high from 50 on.
func numberLine() *dataset.Data {
	x := mat.NewDense(100, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	return Must(dataset.New(x, Must(threshold{Cut: 49.5}.Predict(context.Background(), x))))
}

func TestIntervalAgreesWithSciPy(t *testing.T) {
	s := Score{Trials: []Trial{{Accuracy: 0.5}, {Accuracy: 0.75}, {Accuracy: 1}, {Accuracy: 0.25}, {Accuracy: 0.5}}}
	if s.summarise(); s.Accuracy != 0.6 || math.Abs(s.CI95-0.35392869424556805) > 1e-9 {
		t.Errorf("got %v ± %v", s.Accuracy, s.CI95)
	}
}

func TestLearnersShareSplitsAndNeverSeeHeldOutRows(t *testing.T) {
	data, protocol := numberLine(), Labels(2, 5)
	want := map[string]int{}
	for repeat := range protocol.Repeats {
		for _, labels := range protocol.Labels {
			want[Must(data.Split(protocol.Plan(labels, repeat))).Train.Fingerprint()] = 3
		}
	}
	var mu sync.Mutex
	got := map[string]int{}
	spy := threshold{Cut: 10, watch: func(train *dataset.Data) {
		mu.Lock()
		defer mu.Unlock()
		got[train.Fingerprint()]++
	}}
	results := Must(Curve(t.Context(), data, protocol, spy, Tuned(spy, simlearn.Axis{Setting: "cut", Values: []any{1, 2}})))
	if len(want) != 20 || !reflect.DeepEqual(got, want) || results.Scores[2].Method != "threshold (2)" {
		t.Errorf("the learners saw %v, want %v", got, want)
	}
}

func TestTuningIgnoresTestRows(t *testing.T) {
	data, protocol := Must(dataset.Load("sonar")), Labels(20)
	protocol.Repeats = 1
	learner := Tuned(baseline.KNN(1), simlearn.Axis{Setting: "k", Values: []any{1, 3, 5, 9, 15, 25}})
	honest := Must(Curve(t.Context(), data, protocol, learner)).Scores[0]
	for _, row := range Must(data.Split(protocol.Plan(20, 0))).TestRows {
		data.X.SetRow(row, slices.Repeat([]float64{1e6}, 60))
	}
	if spoiled := Must(Curve(t.Context(), data, protocol, learner)).Scores[0]; spoiled.Trials[0].Chosen != honest.Trials[0].Chosen || spoiled.Accuracy == honest.Accuracy || !math.IsNaN(honest.CI95) {
		t.Errorf("got %+v, and %+v with the test rows spoiled", honest, spoiled)
	}
}

func TestTuningKeepsTheBestAndNeverAFailure(t *testing.T) {
	learner := Tuned(threshold{}, simlearn.Axis{Setting: "cut", Values: []any{-1, 5, 49.5, 49.6, 95}})
	for _, trial := range Must(Curve(t.Context(), numberLine(), Labels(), learner)).Scores[0].Trials {
		if trial.Chosen != "cut=49.5" || trial.Accuracy != 1 || len(trial.Failures) != 1 || !strings.Contains(trial.Failures[0], "cut=-1: the learner panicked") {
			t.Fatalf("got %+v", trial)
		}
	}
	if model := Must(learner.Fit(t.Context(), numberLine())).(threshold); model.Cut != 49.5 {
		t.Errorf("cross-validation chose %v", model.Cut)
	}
}

func TestCurveIsTheSameOnAnyThreadsAndBackend(t *testing.T) {
	protocol := Labels(3, 10)
	protocol.Repeats = 2
	scores := func(threads int, backend simlearn.Backend) []Score {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return Must(Curve(search.WithBackend(t.Context(), backend), Must(dataset.Load("wine")), protocol, append(tablePresets(), Tuned(jsl.Paper15()))...)).Scores
	}
	if !reflect.DeepEqual(scores(1, search.Reference()), scores(8, search.CPU())) {
		t.Error("the scores differ")
	}
}

// countingBackend counts the indexes that are built, of which a kNN trial needs one.
type countingBackend struct {
	simlearn.Backend
	onIndex func()
}

func (b countingBackend) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	b.onIndex()
	return b.Backend.Index(ctx, corpus)
}

func TestAnInterruptedCurveContinues(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	data, cached, trials := Must(dataset.Load("wine")), WithCache(t.Context(), t.TempDir()), 0
	interruptible, cancel := context.WithCancel(cached)
	defer cancel()
	curve := func(ctx context.Context, k int) (*Results, error) {
		trials = 0
		return Curve(search.WithBackend(ctx, countingBackend{search.CPU(), func() {
			if trials++; trials == 5 {
				cancel()
			}
		}}), data, Labels(5), baseline.KNN(k))
	}
	if _, err := curve(interruptible, 3); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if continued := Must(curve(cached, 3)); trials != 6 || !reflect.DeepEqual(continued, Must(curve(t.Context(), 3))) {
		t.Errorf("after four finished trials, %d more gave %+v", trials, continued)
	}
	if Must(curve(cached, 1)); trials != 10 {
		t.Errorf("other settings ran %d trials", trials)
	}
	data.X.Set(0, 0, 1)
	if Must(curve(cached, 3)); trials != 10 {
		t.Errorf("other data ran %d trials", trials)
	}
}

func TestSetAndItsErrors(t *testing.T) {
	learner := Must(Method("BBS"))
	for setting, value := range map[string]any{"gamma": "1e-2", "norm": "L1", "landmarks": 7, "fixed_a": "false", "seed": 3, "label": "Mine"} {
		learner = Must(Set(learner, setting, value))
	}
	want := jsl.BBS()
	want.Gamma, want.Norm, want.Landmarks, want.FixedA, want.Seed, want.Label = 0.01, jsl.L1, jsl.KMeans(7), false, 3, "Mine"
	if learner != want {
		t.Errorf("got %+v", learner)
	}
	iris := Must(dataset.Load("iris"))
	WantErrors(t, map[string]error{
		"the methods are jsl, jsl-15":           ErrorOf(Method("jls")),
		"its settings are label, k, metric":     ErrorOf(Set(baseline.KNN(1), "gamma", 1)),
		`k is "2.5"; it must be a whole number`: ErrorOf(Set(baseline.KNN(1), "k", 2.5)),
		"no learner":                            ErrorOf(Curve(t.Context(), iris, Labels(5))),
		"a learner is nil":                      ErrorOf(Curve(t.Context(), iris, Labels(5), nil)),
		"repeats is 0":                          ErrorOf(Curve(t.Context(), iris, Protocol{}, learner)),
		`class "setosa" of iris has 50 rows`:    ErrorOf(Curve(t.Context(), iris, Labels(5, 40), learner)),
		"0NN, split 1: k is 0":                  ErrorOf(Curve(t.Context(), iris, Labels(5), baseline.KNN(0))),
	})
}
