package eval

import (
	"encoding"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

func forEachMethod(t *testing.T, test func(t *testing.T, learner simlearn.Learner)) {
	for _, learner := range presets() {
		t.Run(learner.Name(), func(t *testing.T) { test(t, learner) })
	}
}

// twoBlobs are easy to tell apart by their first two features.
func twoBlobs(rows, features int) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(1, 1)), rows, features), make([]int, rows)
	for i := range labels {
		labels[i] = i % 2
		x.Set(i, i%2, x.At(i, i%2)+20)
	}
	return Must(dataset.New(x, labels))
}

func edited(d *dataset.Data, edit func(i, j int, value float64) float64) *dataset.Data {
	d.X.Apply(edit, d.X)
	return d
}

func TestEveryMethodLearnsFromAwkwardData(t *testing.T) {
	summed, repeated := twoBlobs(40, 3), twoBlobs(40, 3)
	forEachMethod(t, func(t *testing.T, learner simlearn.Learner) {
		for name, data := range map[string]*dataset.Data{
			"a constant column":  edited(twoBlobs(40, 3), func(_, j int, v float64) float64 { return map[bool]float64{true: 0.1, false: v}[j == 2] }),
			"a zero row":         edited(twoBlobs(40, 3), func(i, _ int, v float64) float64 { return v * float64(min(i, 1)) }),
			"a sum of two":       edited(twoBlobs(40, 3), func(i, j int, v float64) float64 { return []float64{v, v, summed.At(i, 0) + summed.At(i, 1)}[j] }),
			"duplicates":         edited(twoBlobs(40, 3), func(i, j int, _ float64) float64 { return repeated.At(map[bool]int{true: 0, false: i % 4}[i == 39], j) }),
			"more features":      twoBlobs(12, 30),
			"an offset of 1e9":   edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v + 1e9 }),
			"features of 1e150":  edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v * 1e150 }),
			"features of 1e-150": edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v * 1e-150 }),
		} {
			for _, learner := range []simlearn.Learner{learner, Must(Set(learner, "scale", "none"))} {
				model, err := learner.Fit(t.Context(), data)
				if err != nil {
					if !strings.Contains(name, "1e") || !strings.Contains(err.Error(), `column "x`) {
						t.Errorf("%s: %v", name, err)
					}
				} else if accuracy := Must(simlearn.Accuracy(t.Context(), model, data)); accuracy < 0.8 {
					t.Errorf("%s, %+v: accuracy %v", name, learner, accuracy)
				}
			}
		}
	})
}

func TestEveryMethodRefusesWhatItCannotUse(t *testing.T) {
	x := mat.NewDense(2, 2, nil)
	forEachMethod(t, func(t *testing.T, learner simlearn.Learner) {
		model := Must(learner.Fit(t.Context(), twoBlobs(10, 2)))
		WantErrors(t, map[string]error{
			`only one class, "a"`:     ErrorOf(learner.Fit(t.Context(), Must(dataset.New(x, []string{"a", ""})))),
			"no labeled row":          ErrorOf(learner.Fit(t.Context(), Must(dataset.New[int](x, nil)))),
			"the data has no rows":    ErrorOf(learner.Fit(t.Context(), nil)),
			`row 0, column "x1": NaN`: ErrorOf(learner.Fit(t.Context(), edited(twoBlobs(10, 2), func(int, int, float64) float64 { return math.NaN() }))),
			"has no rows":             ErrorOf(model.Predict(t.Context(), nil)),
			"have 3 features, but 2":  ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 3, nil))),
			`column "x2": +Inf`:       ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 2, []float64{0, math.Inf(1)}))),
			"too extreme":             ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 2, []float64{0, 1e200}))),
		})
	})
}

func TestASavedModelPredictsTheSameOnReorderedColumns(t *testing.T) {
	split := Must(Must(dataset.Load("wine")).Split(dataset.Plan{Test: 0.5, Labels: 10}))
	reversed := edited(Must(Must(dataset.Load("wine")).Rows(split.TestRows)), func(i, j int, _ float64) float64 { return split.Test.At(i, 12-j) })
	slices.Reverse(reversed.Features)
	forEachMethod(t, func(t *testing.T, learner simlearn.Learner) {
		model, path := Must(learner.Fit(t.Context(), split.Train)), filepath.Join(t.TempDir(), "model")
		Must(0, simlearn.Save(path, model))
		loaded := Must(LoadModel(path))
		if !slices.Equal(Must(loaded.Predict(t.Context(), reversed)), Must(model.Predict(t.Context(), split.Test.X))) {
			t.Error("the predictions differ")
		}
		if !slices.Equal(Must(loaded.(encoding.BinaryMarshaler).MarshalBinary()), Must(os.ReadFile(path))) {
			t.Error("saving the loaded model gives another file")
		}
	})
}

func checkResume[R simlearn.Run[S], S any](t *testing.T, learner simlearn.Stepper[R], other simlearn.Stepper[R], unit int) {
	data := Must(dataset.Load("ionosphere"))
	split, path := Must(data.Split(dataset.FewLabels(20))), filepath.Join(t.TempDir(), "run")
	unbroken, first, second := Must(learner.Start(split)), Must(learner.Start(split)), Must(learner.Start(split))
	for _, err := range []error{
		simlearn.Save(path, first), simlearn.Load(path, second),
		unbroken.Advance(t.Context(), 6*unit), first.Advance(t.Context(), 3*unit),
		simlearn.Save(path, first), simlearn.Load(path, second),
	} {
		Must(0, err)
	}
	if second.Steps() != 3*unit || second.Advance(t.Context(), 6*unit) != nil || !slices.Equal(Must(second.MarshalBinary()), Must(unbroken.MarshalBinary())) {
		t.Error("three steps, a save, a load and three more differ from six")
	}
	WantErrors(t, map[string]error{
		"other settings":    simlearn.Load(path, Must(other.Start(split))),
		"other data":        simlearn.Load(path, Must(learner.Start(Must(data.Split(dataset.FewLabels(19)))))),
		"which is no model": ErrorOf(LoadModel(path)),
		"run, not a jsl":    simlearn.Load(path, &jsl.Model{}),
	})
}

func TestASavedRunContinuesIdentically(t *testing.T) {
	cached := sila.Default()
	cached.Cached, cached.Form = 5, simlearn.Diagonal
	checkResume(t, jsl.Default(), jsl.Paper15(), 1)
	checkResume(t, sila.Default(), sila.Paper(), 17)
	checkResume(t, cached, sila.Paper(), 17)
}
