package baseline

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

type fitted interface {
	simlearn.Model
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Info() simlearn.Info
	Objective() float64
	Stop() simlearn.Stop
	A() simlearn.NamedMatrix
}

type scorer interface {
	Scores(mat.Matrix) (simlearn.NamedMatrix, error)
}

func learners() []simlearn.Learner {
	return []simlearn.Learner{SVM(), Logistic(), SLLC(), ITML(), LMNN(), LMNNDiagonal(), LRML(), NCA(), lowRank(LMNN(), 2), lowRank(NCA(), 2)}
}

func lowRank(learner simlearn.Learner, rank int) simlearn.Learner {
	learner, _ = changed(learner, "label", learner.Name()+"-rank")
	learner, _ = changed(learner, "rank", rank)
	return learner
}

func forEachLearner(t *testing.T, test func(*testing.T, simlearn.Learner)) {
	for _, learner := range learners() {
		t.Run(learner.Name(), func(t *testing.T) { test(t, learner) })
	}
}

// changed returns a copy of the settings with a field set, and whether they have that field.
func changed(learner simlearn.Learner, field string, value any) (simlearn.Learner, bool) {
	s := reflect.New(reflect.TypeOf(learner)).Elem()
	s.Set(reflect.ValueOf(learner))
	target := s.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, strings.ReplaceAll(field, "_", "")) })
	if target.IsValid() {
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
	return s.Interface().(simlearn.Learner), target.IsValid()
}

func fitOn(t *testing.T, learner simlearn.Learner, data *dataset.Data) fitted {
	return Must(learner.Fit(t.Context(), data)).(fitted)
}

// clouds are Gaussian classes, each moved along an axis.
func clouds(seed uint64, rows, features, classes int, shift float64) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(seed, 2)), rows, features), make([]int, rows)
	for i := range labels {
		labels[i] = i % classes
		x.Set(i, labels[i]%features, x.At(i, labels[i]%features)+shift)
	}
	return Must(dataset.New(x, labels))
}

func TestThreadsAndBackendsChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		rows := map[string]int{"logistic": 2000, "itml": 2100}[learner.Name()]
		features := map[string]int{"logistic": 70, "svm": 101}[learner.Name()]
		data := clouds(1, max(520, rows), max(3, features), 3, 3) // enough for several parts, and for the ways of wide rows
		learner, _ = changed(learner, "max_rounds", 5)
		runtime.GOMAXPROCS(1)
		want := Must(learner.Fit(search.WithBackend(t.Context(), search.Reference()), data)).(fitted)
		runtime.GOMAXPROCS(8)
		got := fitOn(t, learner, data)
		if !mat.Equal(got.A(), want.A()) || got.Objective() != want.Objective() {
			t.Errorf("A differs by %v", gap(got.A(), want.A()))
		}
		if got.Info().Backend != search.CPU().Name() || want.Info().Backend != search.Reference().Name() {
			t.Errorf("the backends are named %q and %q", got.Info().Backend, want.Info().Backend)
		}
	})
}

func TestFitsThatShareAGridEqualThoseThatDoNot(t *testing.T) {
	ctx, sets := grid.With(t.Context(), nil), oracleData()
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		for _, axis := range learner.(interface{ Grid() []simlearn.Axis }).Grid() {
			for _, value := range []any{axis.Values[0], axis.Values[1]} {
				cell, found := changed(learner, axis.Setting, value)
				for _, data := range []*dataset.Data{sets["two"], sets["three"]} {
					if !found || !bytes.Equal(Must(Must(cell.Fit(ctx, data)).(fitted).MarshalBinary()), Must(fitOn(t, cell, data).MarshalBinary())) {
						t.Errorf("%s = %v is no setting, or gives another model", axis.Setting, value)
					}
				}
			}
		}
	})
}

func TestAFitReportsProgressAndCanBeCancelled(t *testing.T) {
	data := clouds(1, 90, 3, 3, 1)
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		var done []int
		var last simlearn.Progress
		Must(learner.Fit(simlearn.WithProgress(t.Context(), func(p simlearn.Progress) { done, last = append(done, p.Done), p }), data))
		if len(done) < 2 || !slices.IsSorted(done) || slices.Index(done, last.Total) != len(done)-1 || last.Done != last.Total || last.Task != "fitting "+learner.Name() {
			t.Errorf("the progress was %v, ending in %+v", done, last)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if model, err := learner.Fit(simlearn.WithProgress(ctx, func(simlearn.Progress) { cancel() }), data); model != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled fit gave a %T and %v", model, err)
		}
	})
}

func TestAFitThatRunsOutOfRoundsSaysSo(t *testing.T) {
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		if hurried, iterates := changed(learner, "max_rounds", 1); iterates {
			model := fitOn(t, hurried, clouds(1, 60, 3, 3, 1))
			if model.Stop() != simlearn.MaxRounds || !strings.Contains(strings.Join(model.Info().Notes, ""), "max_rounds") {
				t.Errorf("stopped because %v, with the notes %q", model.Stop(), model.Info().Notes)
			}
		}
	})
}

func TestInvalidSettingsAreNamed(t *testing.T) {
	data, nan := clouds(1, 10, 2, 2, 1), math.NaN()
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		for setting, values := range map[string][]any{
			"c": {0, nan}, "gamma": {0, -1, math.Inf(1)}, "beta": {0}, "lambda": {-1, nan}, "mu": {0, 1.5, nan},
			"gamma_s": {-1}, "gamma_d": {nan}, "gamma_i": {-1}, "graph_k": {0}, "k": {0}, "pairs": {-1}, "rank": {-1},
			"form": {"round"}, "scale": {""}, "max_rounds": {0}, "tolerance": {-1, nan},
		} {
			for _, value := range values {
				if invalid, found := changed(learner, setting, value); found {
					WantErrors(t, map[string]error{setting + " is ": ErrorOf(invalid.Fit(t.Context(), data))})
				}
			}
		}
	})
}

func TestAFullMatrixKeepsToTheLimit(t *testing.T) {
	data := clouds(1, 10, 11, 2, 1)
	data.Limits.MatrixCells = 120
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		_, err := learner.Fit(t.Context(), data)
		if isFull := !slices.Contains([]string{"svm", "logistic", "lmnn-diag", "lmnn-rank", "nca-rank"}, learner.Name()); isFull {
			WantErrors(t, map[string]error{"matrix_cells=120": err})
		} else if err != nil {
			t.Error(err)
		}
	})
}

// The tests of package eval give every method the awkward columns. These are the awkward rows and extreme settings.
func TestDegenerateProblemsGiveFiniteModels(t *testing.T) {
	sets := map[string]*dataset.Data{
		"equal rows":       Must(dataset.New(mat.NewDense(80, 2, nil), slices.Repeat([]int{0, 1}, 40))),
		"two equal rows":   Must(dataset.New(mat.NewDense(2, 3, nil), []int{0, 1})),
		"a row a class":    clouds(1, 3, 5, 3, 1),
		"a class of one":   Must(dataset.New(Dense([][]float64{{0, 1}, {1, 0}, {1, 1}, {9, 9}}), []string{"a", "a", "a", "b"})),
		"one feature":      clouds(1, 70, 1, 2, 1),
		"clashing copies":  Must(dataset.New(Dense([][]float64{{0, 1}, {0, 1}, {1, 0}, {1, 0}, {1, 0}}), []string{"a", "b", "a", "b", "b"})),
		"one varying cell": Must(dataset.New(Dense([][]float64{{0, 1}, {0, 1}, {0, 1}, {5, 1}}), []string{"a", "b", "a", ""})),
		"separable":        clouds(1, 12, 4, 2, 30),
	}
	forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
		variants := []simlearn.Learner{learner}
		for setting, values := range map[string][]any{"c": {1e-30, 1e30}, "gamma": {1e-30, 1e30}, "lambda": {0, 1e30}, "mu": {1e-30, 1}, "k": {1, 1000}, "scale": {"none", "row"}} {
			for _, value := range values {
				if variant, found := changed(learner, setting, value); found {
					variants = append(variants, variant)
				}
			}
		}
		for name, data := range sets {
			for _, variant := range variants {
				model, err := variant.Fit(t.Context(), data)
				if err == nil {
					_, err = model.Predict(t.Context(), data)
				}
				if err != nil || !(mat.Norm(model.(fitted).A(), 1) < math.Inf(1)) {
					t.Errorf("%s, %+v: %v, or A is not finite", name, variant, err)
				}
			}
		}
	})
	for _, learner := range []simlearn.Learner{LMNN(), NCA()} {
		if notes := fitOn(t, learner, sets["a class of one"]).Info().Notes; !strings.Contains(strings.Join(notes, ""), "has only") {
			t.Errorf("%s has the notes %q", learner.Name(), notes)
		}
	}
}

func TestRenamingTheClassesChangesNoPrediction(t *testing.T) {
	for _, x := range []*mat.Dense{clouds(1, 60, 3, 3, 1).X, mat.NewDense(60, 3, nil)} { // in the second, all scores tie
		forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
			predictions := func(names ...string) (classes []int) {
				for _, name := range Must(fitOn(t, learner, Must(dataset.New(x, slices.Repeat(names, 20)))).Predict(t.Context(), x)) {
					classes = append(classes, slices.Index(names, name))
				}
				return classes
			}
			if a, b := predictions("a", "b", "c"), predictions("z", "x", "y"); !slices.Equal(a, b) {
				t.Errorf("predicted %v, and then %v", a, b)
			}
		})
	}
}
