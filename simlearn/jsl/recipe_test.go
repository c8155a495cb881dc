package jsl_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/search"
)

func irisSplit() *dataset.Split {
	plan := dataset.FewLabels(10)
	plan.Seed = 1
	return Must(Must(dataset.Load("iris")).Split(plan))
}

// changed returns Default with settings given as name=value.
func changed(assignments string) jsl.Settings {
	var learner simlearn.Learner = jsl.Default()
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		learner = Must(eval.Set(learner, name, value))
	}
	return learner.(jsl.Settings)
}

func TestABlendIsTheWeightedMeanOfItsFits(t *testing.T) {
	split := irisSplit()
	var models []simlearn.Model
	for _, assignments := range []string{"shape=isolation", "tilt=1", "tilt=-0.5", "similarity=bilinear shape=rank", "gamma=1"} {
		models = append(models, Must(changed("blend=0.1 "+assignments).Fit(t.Context(), split.Train)))
	}
	accuracies := []float64{0.9, 0.85, 0.85, 0.7, 0.5} // the last is too light to count
	want, total := mat.NewDense(len(split.Test.Y), 3, nil), 0.0
	for i, model := range models[:4] {
		var term mat.Dense
		term.Scale(math.Exp(accuracies[i]/0.1), Must(model.(*jsl.Model).Scores(split.Test)))
		want.Add(want, &term)
		total += math.Exp(accuracies[i] / 0.1)
	}
	want.Scale(1/total, want)

	blend, loaded := Must(jsl.Default().Combine(models, accuracies)).(*jsl.Model), new(jsl.Model)
	Must(0, loaded.UnmarshalBinary(Must(blend.MarshalBinary())))
	got := Must(blend.Scores(split.Test))
	if !mat.EqualApprox(got, want, 1e-12) || !mat.Equal(got, Must(loaded.Scores(split.Test))) {
		t.Error("the blend's scores are not the weighted mean, or change when it is saved")
	}
	if members := loaded.Members(); len(members) != 3 || members[0].Settings != changed("blend=0.1") || members[1].Settings.Shape != jsl.Isolation {
		t.Errorf("two tilts of one fit must be one member, and the heaviest: %+v", members)
	}
}

func TestOnlyTheRecipesOwnGridBlends(t *testing.T) {
	train := irisSplit().Train
	for _, learner := range []simlearn.Learner{
		eval.Tuned(jsl.Default(), eval.Over("gamma", 0.1, 0.01)), eval.Tuned(changed("similarity=bilinear")), eval.Tuned(jsl.BBS()),
	} {
		if members := Must(learner.Fit(t.Context(), train)).(*jsl.Model).Members(); members != nil {
			t.Errorf("%+v gave %d members", learner, len(members))
		}
	}
	// A learner that embeds the settings inherits Combine, whatever its models are.
	if model, err := changed("blend=1").Combine([]simlearn.Model{Must(baseline.KNN(1).Fit(t.Context(), train))}, []float64{1}); model != nil || err != nil {
		t.Errorf("another kind of model gave %v, %v", model, err)
	}
	members := Must(eval.Tuned(changed("prior=0,0,1,1")).Fit(t.Context(), train)).(*jsl.Model).Members()
	if len(members) < 2 || slices.ContainsFunc(members, func(m jsl.Member) bool { return m.Settings.Prior != "0,0,1,1" || m.Settings.Shape != "" }) {
		t.Errorf("tuning must keep a given prior and its features: %+v", members)
	}
}

func TestARecipesFitInTheGridEqualsTheSameFitAlone(t *testing.T) {
	split, learners := irisSplit(), Must(eval.Variants(jsl.Default(), jsl.Default().Grid()...))
	for i := range learners {
		learners[i] = Must(eval.Set(learners[i], "label", "jsl"))
	}
	inGrid := grid.With(t.Context(), learners)
	for i := range learners {
		if i%7 > 1 { // neighbours differ in their tilt alone, and share scores
			continue
		}
		shared, alone := Must(learners[i].Fit(inGrid, split.Train)).(*jsl.Model), Must(learners[i].Fit(t.Context(), split.Train)).(*jsl.Model)
		if !mat.EqualApprox(Must(shared.Scores(split.Test)), Must(alone.Scores(split.Test)), 1e-6) {
			t.Errorf("%+v: the scores differ", learners[i])
		}
		for _, rows := range []*dataset.Data{split.Validation, split.Test} {
			if !slices.Equal(Must(shared.Predict(inGrid, rows)), Must(shared.Predict(t.Context(), rows))) {
				t.Errorf("%+v: the predictions differ", learners[i])
			}
		}
	}
}

func TestTheRecipeBeatsLogisticRegressionOnIonosphere(t *testing.T) {
	protocol := eval.Labels(5)
	protocol.Repeats = 4
	scores := Must(eval.Curve(t.Context(), Must(dataset.Load("ionosphere")), protocol, eval.Tuned(jsl.Default()), eval.Tuned(baseline.Logistic()))).Scores
	var lead float64
	for i, trial := range scores[0].Trials {
		if lead += (trial.Accuracy - scores[1].Trials[i].Accuracy) / 4; trial.Failures != nil {
			t.Error(trial.Failures)
		}
	}
	if lead < 0.05 {
		t.Errorf("it leads by %v", lead)
	}
}

func TestTheRecipeTunesOnAwkwardData(t *testing.T) {
	for name, rows := range map[string][][]float64{
		"equal rows":        {{1, 1}, {1, 1}, {1, 1}, {1, 1}},
		"a constant column": {{0, 0.1}, {9, 0.1}, {1, 0.1}, {8, 0.1}},
		"more features":     {{0, 0, 1, 0, 0}, {9, 9, 9, 8, 9}, {1, 0, 0, 1, 0}, {8, 9, 9, 9, 8}},
		"an offset":         {{1e9}, {1e9 + 9}, {1e9 + 1}, {1e9 + 8}},
		"huge features":     {{0}, {9e150}, {1e150}, {8e150}},
	} {
		data := Must(dataset.New(Dense(rows), []string{"a", "b", "a", "b"}))
		model, err := eval.Tuned(jsl.Default()).Fit(t.Context(), data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if accuracy := Must(simlearn.Accuracy(t.Context(), model, data)); accuracy != 1 && (name != "equal rows" || accuracy != 0.5) {
			t.Errorf("%s: accuracy %v", name, accuracy)
		}
	}
}

// device stands in for a GPU that fails from some matrix on.
type device struct {
	simlearn.Backend
	left *atomic.Int64
}

var errDevice = errors.New("the device failed")

func (d device) Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	if d.left.Add(-1) == 0 {
		return nil, errDevice
	}
	usage.Note(ctx, "device")
	return search.Similarities(ctx, k, x, y)
}

func TestEveryMatrixComesFromTheBackendAndNoFailureIsLost(t *testing.T) {
	train := irisSplit().Train
	for _, assignments := range []string{"tilt=1", "form=full", "solver=subgradient"} {
		s, d := changed("gamma=0.3 max_rounds=1 iterations=2 landmarks=random:9 "+assignments), device{search.BackendOf(t.Context()), new(atomic.Int64)}
		ctx := search.WithBackend(t.Context(), d)
		model := Must(s.Fit(ctx, train)).(*jsl.Model)
		if want := Must(s.Fit(t.Context(), train)).(*jsl.Model).Objective(); model.Objective() != want || !strings.Contains(model.Info().Backend, "device") {
			t.Errorf("%s: the objective is %v on %q, want %v", assignments, model.Objective(), model.Info().Backend, want)
		}
		for call, calls := int64(1), -d.left.Load(); call <= calls; call += 1 + calls/20 {
			d.left.Store(call)
			if _, err := s.Fit(ctx, train); !errors.Is(err, errDevice) {
				t.Errorf("%s: matrix %d of %d failed, and the fit gave %v", assignments, call, calls, err)
			}
		}
	}
}
