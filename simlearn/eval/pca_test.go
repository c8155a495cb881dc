package eval

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

func sonarSplit() *dataset.Split {
	return Must(Must(dataset.Load("sonar")).Split(dataset.Holdout(0.3)))
}

// byGonum projects rows on the components that gonum finds in train, with the signs of the given axes.
func byGonum(train, rows *dataset.Data, axes mat.Matrix) *dataset.Data {
	var pc stat.PC
	var vectors mat.Dense
	pc.PrincipalComponents(train.X, nil)
	pc.VectorsTo(&vectors)
	count, _ := axes.Dims()
	x, means, labels := mat.NewDense(len(rows.Y), count, nil), train.Means(), make([]string, len(rows.Y))
	x.Apply(func(i, k int, _ float64) (sum float64) {
		labels[i] = rows.Classes[rows.Y[i]]
		for j, mean := range means {
			sum += (rows.At(i, j) - mean) * vectors.At(j, k)
		}
		return sum * math.Copysign(1, axes.At(k, 20)*vectors.At(20, k))
	}, x)
	return Must(dataset.New(x, labels))
}

func TestEveryMethodAfterAPCAIsThatMethodOnTheTrainingRowsComponents(t *testing.T) {
	split, path := sonarSplit(), filepath.Join(t.TempDir(), "model")
	projected := Must(split.PCA(t.Context(), 5))
	for _, learner := range tablePresets() {
		model := Must(PCA(5, learner).Fit(t.Context(), split.Train)).(*PCAModel)
		if want := byGonum(split.Train, split.Test, model.Components()); !mat.EqualApprox(projected.Test, want, 1e-9) {
			t.Fatal("the test rows are not on the components that gonum finds in the training rows")
		}
		want := Must(Must(learner.Fit(t.Context(), projected.Train)).Predict(t.Context(), projected.Test))
		if err := simlearn.Save(path, model); err != nil {
			t.Fatal(err)
		}
		for _, m := range []simlearn.Model{model, Must(LoadModel(path))} {
			info := m.(*PCAModel).Info()
			if !slices.Equal(Must(m.Predict(t.Context(), split.Test)), want) || len(info.Features) != 60 || info.Method != learner.Name() {
				t.Errorf("%s predicts otherwise behind a PCA, or is described as %+v", learner.Name(), info)
			}
		}
	}
}

func TestAPCAKeepsItsLearnersSettingsGridAndBlend(t *testing.T) {
	split := sonarSplit()
	changed := Must(Set(Must(Set(PCA(5, baseline.KNN(3)), "k", 7)), "pca", "9"))
	if changed != PCA(9, baseline.KNN(7)) || !strings.HasSuffix(settingsText(Settings(changed)), " pca=9") {
		t.Errorf("the settings are %v", Settings(changed))
	}
	if spec, isPlain := specOf(Tuned(PCA(4, baseline.SVM()))); !isPlain || componentsOf(Must(spec.learner())) != 4 {
		t.Errorf("the PCA is lost in %+v", spec)
	}
	blended := Must(Set(jsl.Default(), "blend", 1))
	model := Must(PCA(4, Tuned(blended, Over("gamma", 0.1, 0.01))).Fit(t.Context(), split.Train)).(*PCAModel)
	if members := model.Inner().(*jsl.Model).Members(); len(members) != 2 {
		t.Errorf("the blend has %d members", len(members))
	}
	protocol := Labels(10)
	protocol.Repeats = 2
	mixed := Must(Curve(t.Context(), split.Train, protocol, baseline.KNN(3), PCA(4, baseline.KNN(3))))
	alone := Must(Curve(t.Context(), split.Train, protocol, PCA(4, baseline.KNN(3))))
	if mixed.Scores[1].Method != "3NN after PCA 4" || mixed.Scores[1].Accuracy != alone.Scores[0].Accuracy || !strings.Contains(alone.Notes[0], "PCA to 4") {
		t.Errorf("the methods are %s and %s, with the notes %v", mixed.Scores[0].Method, mixed.Scores[1].Method, alone.Notes)
	}
}

func TestAPCAOfHardInputs(t *testing.T) {
	fit := func(components int, rows [][]float64) (*PCAModel, error) {
		model, err := PCA(components, baseline.KNN(1)).Fit(t.Context(), Must(dataset.New(Dense(rows), []int{0, 0, 1, 1})))
		reduced, _ := model.(*PCAModel)
		return reduced, err
	}
	for _, scale := range []float64{1, 1e-150, 1e150} {
		// The third column is the sum of the others, and the last is constant.
		rows := [][]float64{{0, 1, 1, 0.1}, {1, 1, 2, 0.1}, {5, 7, 12, 0.1}, {6, 9, 15, 0.1}}
		for _, row := range rows {
			for j := range row {
				row[j] *= scale
			}
		}
		model := Must(fit(9, rows))
		count, _ := model.Components().Dims()
		if got := Must(model.Predict(t.Context(), Dense(rows))); count != 2 || !slices.Equal(got, []string{"0", "0", "1", "1"}) ||
			!strings.Contains(strings.Join(model.Info().Notes, ";"), "have only 2") {
			t.Errorf("at %v: %d components, the predictions %v and the notes %v", scale, count, got, model.Info().Notes)
		}
	}
	units := Must(fit(1, [][]float64{{0, 1}, {1e3, 2}, {2e3, 0}, {3e3, 1}}))
	if notes := strings.Join(units.Info().Notes, ";"); !strings.Contains(notes, `column "x1" has 100.0% of the variance`) {
		t.Errorf("the notes are %q", notes)
	}
	WantErrors(t, map[string]error{
		"pca is 0":         ErrorOf(fit(0, [][]float64{{1}, {2}, {3}, {4}})),
		"all the same":     ErrorOf(fit(1, [][]float64{{1}, {1}, {1}, {1}})),
		"model is empty":   ErrorOf(new(PCAModel).Predict(t.Context(), Dense([][]float64{{1}}))),
		"but 2 are needed": ErrorOf(units.Predict(t.Context(), Dense([][]float64{{1}}))),
		"learns no map":    ErrorOf(units.Transform(Dense([][]float64{{1, 2}}))),
	})
}

// adviser is a learner that has advice to give.
type adviser struct{ baseline.KNNSettings }

func (a adviser) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	simlearn.Report(ctx, simlearn.Progress{Task: "inner", Total: 9, Advice: "set rank"})
	return a.KNNSettings.Fit(ctx, train)
}

func TestAComparisonPassesOnItsLearnersAdvice(t *testing.T) {
	var advised []simlearn.Progress
	ctx := simlearn.WithProgress(t.Context(), func(p simlearn.Progress) {
		if p.Advice != "" || p.Task != "trials" {
			advised = append(advised, p)
		}
	})
	protocol := Labels(10)
	protocol.Repeats = 1
	Must(Curve(ctx, sonarSplit().Train, protocol, adviser{baseline.KNN(3)}))
	if want := (simlearn.Progress{Task: "trials", Total: 1, Advice: "set rank"}); !slices.Equal(advised, []simlearn.Progress{want}) {
		t.Errorf("got %v", advised)
	}
}
