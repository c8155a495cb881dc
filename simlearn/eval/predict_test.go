package eval

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// overlap has two classes that differ only in the feature numbered 1. One row in every few is of class 1.
func overlap(rows, every int, seed uint64) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(seed, 1)), rows, 3), make([]int, rows)
	for i := 0; i < rows; i += every {
		labels[i] = 1
		x.Set(i, 1, x.At(i, 1)+2)
	}
	return Must(dataset.New(x, labels))
}

func wantProbabilities(t *testing.T, name string, model simlearn.Model, rows *dataset.Data) *Predictions {
	t.Helper()
	p := Must(Predict(t.Context(), model, rows))
	if _, gives := model.(simlearn.ScoringModel); !gives || !slices.Equal(p.Labels, Must(model.Predict(t.Context(), rows))) {
		t.Errorf("%s gives no scores, or other labels with them", name)
	}
	for i, label := range p.Labels {
		row := p.Probabilities.RawRowView(i)
		if !(math.Abs(floats.Sum(row)-1) < 1e-12) || floats.Min(row) < 0 || row[slices.Index(p.Classes, label)] != floats.Max(row) || p.Confidences[i] != floats.Max(row) {
			t.Fatalf("%s: %s has %v", name, label, row)
		}
	}
	return p
}

func TestEveryModelIsCalibratedSavedAndExplained(t *testing.T) {
	split := Must(Must(dataset.Load("iris")).Split(dataset.Plan{Test: 0.3, Labels: 7, Seed: 3}))
	for _, learner := range everySavedForm() {
		name, ctx := learner.Name(), t.Context()
		model := Must(learner.Fit(ctx, split.Train))
		before := wantProbabilities(t, name, model, split.Test)
		Must(0, Calibrate(ctx, model, learner, split.Train))
		after := wantProbabilities(t, name, model, split.Test)
		loaded := Must(loadContent(t, saved(model)))
		if !slices.Equal(before.Labels, after.Labels) || before.Calibration.Rows != 0 || after.Calibration.Rows != 21 {
			t.Errorf("%s: the labels changed, or it says %q and then %q", name, before.Calibration, after.Calibration)
		}
		if !mat.Equal(Must(Predict(ctx, loaded, split.Test)).Probabilities, after.Probabilities) {
			t.Errorf("%s loads with other probabilities", name)
		}
		e := Must(Explain(ctx, loaded, split.Train, split.Test, 20))
		if e.Label != after.Labels[20] || e.Rival == e.Label || math.Abs(e.Confidence-after.Confidences[20]) > 1e-9 || len(e.Features) != 4 || floats.HasNaN(e.Features) {
			t.Errorf("%s explains %s as %+v", name, after.Labels[20], e)
		}
	}
}

func TestEveryVersion1ModelGivesProbabilities(t *testing.T) {
	const labelless = "../retrieval/testdata/v1/pairs.model" // it has no classes, and says so
	WantErrors(t, map[string]error{"no classes to predict": ErrorOf(Predict(t.Context(), Must(LoadModel(labelless)), Must(dataset.Load("wine"))))})
	paths := slices.DeleteFunc(Must(filepath.Glob("../*/testdata/v1/*.model")), func(path string) bool { return path == labelless })
	if len(paths) < 17 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		model := Must(LoadModel(path))
		rows := Must(dataset.New(Gaussian(rand.New(rand.NewPCG(1, 1)), 40, len(infoOf(model).Features)), make([]string, 40)))
		rows.Features = infoOf(model).Features
		wantProbabilities(t, path, model, rows)
	}
}

func TestVersion1ModelsKeepTheirCalibration(t *testing.T) {
	for name, want := range map[string]string{"mixture": "24 0.96014", "poisson": "24 0.94606", "rbf-svm": "24 0.92370"} {
		p := Must(Predict(t.Context(), Must(LoadModel("testdata/v1/"+name+".model")), sampleSplit().Test))
		if got := fmt.Sprintf("%d %.5f", p.Calibration.Rows, mean(p.Confidences)); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

func TestConfidenceMeetsAccuracyOnNewRows(t *testing.T) {
	train, test := overlap(1000, 2, 1), overlap(3000, 2, 2)
	for _, method := range []string{"knn", "svm", "poisson", "rbf-svm"} {
		model := Must(Calibrated(Must(Method(method))).Fit(t.Context(), train))
		confidence := mean(Must(Predict(t.Context(), model, test)).Confidences)
		if accuracy := Must(simlearn.Accuracy(t.Context(), model, test)); math.Abs(confidence-accuracy) > 0.05 {
			t.Errorf("%s is %.3f sure, and %.3f right", method, confidence, accuracy)
		}
	}
	few := Must(Calibrated(Must(Method("svm"))).Fit(t.Context(), overlap(10, 2, 1)))
	if said := infoOf(few).Calibration.String(); !strings.Contains(said, "takes 20 labels") {
		t.Errorf("with 10 labels it says %q", said)
	}
}

func TestSavedPredictionsJoinTheirFile(t *testing.T) {
	source, out := filepath.Join(t.TempDir(), "rows.csv"), filepath.Join(t.TempDir(), "out.csv")
	Must(0, os.WriteFile(source, []byte("key,u,class\nfirst,NA,\n007,1.5,a\n\n\"x,y\",9.5,b\ngap,NA,a\n=1+1,8.5,\nlast,NA,\n"), 0o644))
	data := Must(dataset.ReadFile(source, dataset.Options{ID: "key", Missing: dataset.MissingDrop}))
	p := Must(Predict(t.Context(), Must(Must(Method("logistic")).Fit(t.Context(), data)), data))
	Must(0, p.Save(out))
	records := Must(csv.NewReader(strings.NewReader(strings.TrimPrefix(string(Must(os.ReadFile(out))), "\ufeff"))).ReadAll())
	got := strings.Join(records[0], " ")
	for _, record := range records[1:] {
		got += "; " + strings.Join(record[:3], " ")
	}
	if want := "id line label confidence p_a p_b; first 2 ; 007 3 a; x,y 5 b; gap 6 ; '=1+1 7 b; last 8 "; got != want {
		t.Errorf("got %q", got)
	}
	WantErrors(t, map[string]error{"end in .csv": p.Save(out + ".txt"), "are empty": new(Predictions).Save(out), "no model": ErrorOf(Predict(t.Context(), nil, data))})
}

func TestAnExplanationNamesWhatCarriedIt(t *testing.T) {
	train, ctx := overlap(200, 2, 1), t.Context()
	row := Must(dataset.New(Dense([][]float64{{0.3, 2.8, -0.3}}), []string{""}))
	for _, method := range []string{"logistic", "knn", "jsl", "mixture", "poisson", "rbf-svm"} {
		e := Must(Explain(ctx, Must(having(Must(Method(method)), "metric", "euclidean").Fit(ctx, train)), train, row, 0))
		if e.Label != "1" || floats.MaxIdx(e.Features) != 1 || (e.Witnesses == nil) != (method == "logistic") {
			t.Errorf("%s: %+v", method, e)
		}
		for at := 0; method == "knn" && at < len(e.Pulls); at++ {
			distance, nearer := floats.Distance(e.Witnesses.X.RawRowView(at), row.X.RawRowView(0), 2), 0
			for i := range train.Y {
				if floats.Distance(train.X.RawRowView(i), row.X.RawRowView(0), 2) < distance {
					nearer++
				}
			}
			if nearer > 2*len(e.Pulls) || (e.Pulls[at] > 0) != (e.Witnesses.Y[at] == 1) { // it goes by z-scores, which are near these
				t.Errorf("witness %s has %d rows before it, and pulls by %v", e.Witnesses.ID(at), nearer, e.Pulls[at])
			}
		}
	}
	model := Must(Must(Method("knn")).Fit(ctx, train))
	WantErrors(t, map[string]error{"no row 1": ErrorOf(Explain(ctx, model, train, row, 1)), "fitted on": ErrorOf(Explain(ctx, model, overlap(200, 2, 2), row, 0))})
}

func TestClassWeightsFindTheRareClass(t *testing.T) {
	plain, even := overlap(400, 20, 1), overlap(1000, 2, 2)
	weighed := Must(plain.WithClassWeight(dataset.ClassWeight{Balanced: true}))
	for _, method := range []string{"jsl", "svm", "logistic", "rbf-svm", "mixture", "knn"} {
		accuracy := func(train *dataset.Data) float64 {
			return Must(simlearn.Accuracy(t.Context(), Must(brief(having(Must(Method(method)), "k", 9)).Fit(t.Context(), train)), even))
		}
		if before, after := accuracy(plain), accuracy(weighed); after < before+0.03 {
			t.Errorf("%s goes from %.3f to %.3f", method, before, after)
		}
	}
}
