package fit_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/fit/fittest"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/sweep"
)

var margin = Margin{Gamma: 0.05, Rate: 0.02, Epochs: 20}

func wine() *dataset.Split { return Must(Must(dataset.Load("wine")).Split(dataset.FewLabels(10))) }

func TestTheExampleConforms(t *testing.T) {
	fittest.Check(t, margin)
	fittest.CheckRun(t, margin)
}

func TestTheExampleIsShort(t *testing.T) {
	if lines := strings.Count(string(Must(os.ReadFile("example_test.go"))), "\n"); lines >= 90 {
		t.Errorf("it has %d lines", lines)
	}
}

func TestTheLastStepIsTheFit(t *testing.T) {
	for _, learner := range []simlearn.Stepper[*fit.Run]{
		margin, baseline.LMNN(), baseline.LMNNDiagonal(), baseline.NCA(), baseline.ITML(), sila.ESiLA(), sila.GCosLA(), sila.OASIS(),
	} {
		split := Must(Must(dataset.Load("iris")).Split(dataset.Holdout(0.2)))
		run := Must(learner.Start(split))
		var matrices []mat.Matrix
		var last fit.Snapshot
		for step := 0; last.Stop == ""; step++ { // a model at each step must not disturb the next
			last = Must(run.At(t.Context(), step))
			matrices = append(matrices, last.Matrices[0])
		}
		whole := Must(learner.Fit(t.Context(), split.Train)).(simlearn.MatrixModel)
		if !mat.Equal(last.Model.(simlearn.MatrixModel).A(), whole.A()) || len(matrices) < 3 || mat.Equal(matrices[0], matrices[1]) {
			t.Errorf("%s: its %d steps do not lead to its fit", learner.Name(), last.Step)
		}
	}
}

func TestARunGoesOnUnderAnotherLimit(t *testing.T) {
	ctx, short := t.Context(), margin
	short.Epochs = 5
	first, second, whole := Must(short.Start(wine())), Must(margin.Start(wine())), Must(margin.Start(wine()))
	if end := Must(first.At(ctx, simlearn.End)); end.Step != 5 || end.Stop != simlearn.AllEpochs {
		t.Errorf("it ends at %d with %q", end.Step, end.Stop)
	}
	Must(0, second.UnmarshalBinary(Must(first.MarshalBinary())))
	if second.Steps() != 5 || Must(second.At(ctx, 5)).Stop != "" || first.Lineage() != second.Lineage() || first.Fingerprint() == second.Fingerprint() {
		t.Errorf("the longer run has %d steps, or is not told from the shorter", second.Steps())
	}
	if !mat.Equal(Must(second.At(ctx, 20)).Matrices[0], Must(whole.At(ctx, 20)).Matrices[0]) {
		t.Error("going on differs from beginning with that limit")
	}
	Must(0, first.UnmarshalBinary(Must(second.MarshalBinary())))
	if got := Must(first.At(ctx, simlearn.End)); got.Step != 5 || !mat.Equal(got.Matrices[0], Must(whole.At(ctx, 5)).Matrices[0]) {
		t.Errorf("under the lower limit it ends at %d", got.Step)
	}
	other := margin
	other.Rate = 1
	WantErrors(t, map[string]error{
		"Rate was 0.02 and is now 1": Must(other.Start(wine())).UnmarshalBinary(Must(whole.MarshalBinary())),
		"is of margin, not nca":      Must(baseline.NCA().Start(wine())).UnmarshalBinary(Must(whole.MarshalBinary())),
	})
}

// scripted is a method whose algorithm is given.
type scripted struct {
	Epochs int                  `limit:"round"`
	Make   func() fit.Algorithm `json:"-"`
}

func (scripted) Name() string { return "scripted" }

func (s scripted) Begin(context.Context, *dataset.Data) (fit.Algorithm, error) { return s.Make(), nil }

type counter struct {
	Sum   int
	steps *int // counts the work
}

func (c *counter) Step(_ context.Context, step int) (simlearn.Stop, error) {
	c.Sum += step
	*c.steps++
	return "", nil
}

func (c *counter) Model(context.Context, simlearn.Stop) (simlearn.Model, error) {
	return baseline.KNN(1).Fit(context.Background(), wine().Train)
}

// laterCounter has another layout.
type laterCounter struct {
	Extra []float64
	counter
}

func TestCheckpointsAreFewAndSpareMostOfTheWork(t *testing.T) {
	steps := 0
	method := scripted{1000, func() fit.Algorithm { return &counter{steps: &steps} }}
	run := Must(fit.Start(method, wine()))
	Must(0, run.Advance(t.Context(), simlearn.End))
	file := Must(run.MarshalBinary())
	for _, step := range []int{999, 0, 517, 1000, 3} {
		steps = 0
		if got := Must(run.At(t.Context(), step)).Numbers[0]; got != (fit.Number{Name: "Sum", Value: float64(step * (step + 1) / 2)}) || steps > 128 {
			t.Errorf("step %d has %v, after %d steps of work", step, got, steps)
		}
	}
	if count := strings.Count(string(file), ".gob") / 2; count > 9 {
		t.Errorf("the file has %d states", count)
	}

	var later *laterCounter
	method.Make = func() fit.Algorithm { later = &laterCounter{counter: counter{steps: &steps}}; return later }
	run, steps = Must(fit.Start(method, wine())), 0
	Must(0, run.UnmarshalBinary(file))
	if Must(run.At(t.Context(), run.Steps())).Step != 1000 || steps != 1000 || later.Sum != 500500 {
		t.Errorf("states of another layout were not computed again: %d steps gave %d", steps, later.Sum)
	}
}

type exportsRows struct {
	counter
	Rows *fit.Training
}

type noLimit struct{ scripted int }

func (noLimit) Name() string { return "no limit" }

func (noLimit) Begin(context.Context, *dataset.Data) (fit.Algorithm, error) {
	return nil, errors.ErrUnsupported
}

func TestAMistakeIsNamed(t *testing.T) {
	ctx, train := t.Context(), wine().Train
	of := func(a fit.Algorithm) error {
		return Must(fit.Start(scripted{3, func() fit.Algorithm { return a }}, wine())).Advance(ctx, 1)
	}
	rows := Must(fit.Prepare("mine", train, dataset.ScaleStandard))
	knn := func(by fit.Neighbors) error { return ErrorOf(rows.KNN(ctx, by)) }
	identity, spoilt := Must(rows.Identity()), Must(rows.Identity())
	spoilt.Set(3, 4, math.NaN())
	rule := fit.Rule{Kernel: search.Kernel{Measure: simlearn.Bilinear}, Landmarks: rows.X}
	WantErrors(t, map[string]error{
		`limit:"epoch"`:              ErrorOf(fit.Model(ctx, noLimit{1}, train)),
		"epochs is 0":                ErrorOf(Margin{}.Fit(ctx, train)),
		"the method is nil":          ErrorOf(fit.Start(nil, wine())),
		"no split":                   ErrorOf(margin.Start(nil)),
		"cannot be saved with":       ErrorOf(Margin{Rate: math.NaN(), Epochs: 1}.Start(wine())),
		"get one from Start":         new(fit.Run).Advance(ctx, 1),
		"scripted panicked":          of(&counter{}),
		"a pointer to a struct":      of(nil),
		"the field Rows":             of(&exportsRows{}),
		"get them from Prepare":      ErrorOf(new(fit.Training).Identity()),
		"scale is":                   ErrorOf(fit.Prepare("mine", train, "")),
		"k is 0":                     knn(fit.Neighbors{}),
		"give one":                   knn(fit.Neighbors{K: 1, A: identity, L: identity}),
		"a distance takes no A":      knn(fit.Neighbors{K: 1, A: identity, Measure: simlearn.Euclidean}),
		"A is 2 × 2":                 knn(fit.Neighbors{K: 1, A: mat.NewDense(2, 2, nil)}),
		"L is 0 × 0":                 knn(fit.Neighbors{K: 1, L: &mat.Dense{}}),
		"A has an entry that is NaN": knn(fit.Neighbors{K: 1, A: spoilt}),
		"3 classes need 3":           ErrorOf(rows.OneVsRest(ctx, []fit.Rule{rule})),
		"one for each landmark":      ErrorOf(rows.OneVsRest(ctx, []fit.Rule{rule, rule, rule})),
	})
}

func TestTheClassifiersAgreeWithTheBaselines(t *testing.T) {
	ctx, split := t.Context(), wine()
	rows := Must(fit.Prepare("mine", split.Train, dataset.ScaleStandard))
	svm := Must(baseline.SVM().Fit(ctx, split.Train)).(*baseline.LinearModel)
	var rules []fit.Rule
	for problem := range rows.Problems() {
		weights := mat.NewDense(1, 13, mat.Row(nil, problem, svm.A()))
		rules = append(rules, fit.Rule{
			Kernel: search.Kernel{Measure: simlearn.Bilinear}, Landmarks: weights, Alpha: []float64{1}, Bias: svm.Biases()[problem],
		})
	}
	for want, got := range map[simlearn.Model]simlearn.Model{
		svm: Must(rows.OneVsRest(ctx, rules)),
		Must(baseline.KNN(3).Fit(ctx, split.Train)): Must(rows.KNN(ctx, fit.Neighbors{K: 3, Measure: simlearn.Euclidean, L: Must(rows.Identity())})),
	} {
		path := filepath.Join(t.TempDir(), "model")
		Must(0, simlearn.Save(path, got))
		if !slices.Equal(Must(Must(eval.LoadModel(path)).Predict(ctx, split.Train)), Must(want.Predict(ctx, split.Train))) {
			t.Errorf("it differs from the %T", want)
		}
	}
}

func TestTheExampleIsTunedAndSweptAndItsResultsOpenAnywhere(t *testing.T) {
	ctx, data, folder := t.Context(), Must(dataset.Load("iris")), t.TempDir()
	rates := eval.Over("rate", 0.001, 0.1)
	search := func(ctx context.Context) (*eval.Search, error) {
		return eval.GridSearch(ctx, data, eval.Labels(5), margin, rates)
	}
	code := "first"
	defer func(usual func(reflect.Type) string) { registry.CodeOf = usual }(registry.CodeOf)
	registry.CodeOf = func(reflect.Type) string { return code }

	Must(search(sweep.Later(ctx, folder)))
	swept := Must(sweep.Run(ctx, folder))
	if direct := Must(search(ctx)); swept.Best.Test.Accuracy != direct.Best.Test.Accuracy || swept.Best.Learner != direct.Best.Learner {
		t.Errorf("the sweep found %+v", swept.Best)
	}
	var loaded eval.Search
	Must(0, loaded.UnmarshalBinary(Must(swept.MarshalBinary())))
	if loaded.Best.Learner != nil {
		t.Error("the saved search needs the user's code")
	}
	if score := Must(eval.Compare(ctx, data, eval.Labels(5), eval.Tuned(margin, rates))).Sets[0].Scores[0]; score.Accuracy < 0.7 {
		t.Errorf("tuned, it scores %v", score.Accuracy)
	}

	run := Must(margin.Start(wine()))
	code = "edited"
	Must(sweep.Open(ctx, folder))
	WantErrors(t, map[string]error{
		"code has changed":     ErrorOf(sweep.Run(ctx, folder)),
		"holds another search": ErrorOf(search(sweep.Here(ctx, folder))),
		"an edit to the code":  Must(margin.Start(wine())).UnmarshalBinary(Must(run.MarshalBinary())),
	})
}

// The samples were saved by the first release that had these kinds. Never rewrite them.
func TestStoredFilesOpen(t *testing.T) {
	ctx, split := t.Context(), wine()
	for name, learner := range map[string]simlearn.Stepper[*fit.Run]{
		"lmnn": baseline.LMNN(), "nca": baseline.NCA(), "itml": baseline.ITML(),
		"esila": sila.ESiLA(), "gcosla": sila.GCosLA(), "oasis": sila.OASIS(), "margin": margin,
	} {
		run := Must(learner.Start(split))
		Must(0, simlearn.Load("testdata/v1/"+name+".run", run))
		loaded := run.Steps()
		got, want := Must(run.At(ctx, 3)).Matrices[0], Must(Must(learner.Start(split)).At(ctx, 3)).Matrices[0]
		if loaded != 2 || !mat.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s has %d steps, or goes on otherwise", name, loaded)
		}
	}
	for _, name := range []string{"knn", "one-vs-rest"} {
		if accuracy := Must(simlearn.Accuracy(ctx, Must(eval.LoadModel("testdata/v1/"+name+".model")), split.Test)); accuracy < 0.85 {
			t.Errorf("%s scores %v", name, accuracy)
		}
	}
}

func TestARuleMayHaveMoreLandmarksThanTheirOwnMatrixWouldAllow(t *testing.T) {
	const landmarks = 1 << 17
	ctx, train := t.Context(), Must(dataset.New(mat.NewDense(2, 1, []float64{-1, 1}), []string{"left", "right"}))
	ones := slices.Repeat([]float64{1}, landmarks)
	rule := fit.Rule{Kernel: search.Kernel{Measure: simlearn.Bilinear}, Landmarks: mat.NewDense(landmarks, 1, ones), Alpha: ones}
	model := Must(Must(fit.Prepare("mine", train, dataset.ScaleStandard)).OneVsRest(ctx, []fit.Rule{rule}))
	path := filepath.Join(t.TempDir(), "model")
	Must(0, simlearn.Save(path, model))
	if got := Must(Must(eval.LoadModel(path)).Predict(ctx, train)); !slices.Equal(got, []string{"left", "right"}) {
		t.Errorf("it predicts %v", got)
	}
}
