package viz

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/mixture"
)

func TestReliabilityLeavesOutRowsWithNoTruth(t *testing.T) {
	p := &eval.Predictions{
		IDs: make([]string, 6), Lines: make([]int, 6), Classes: []string{"a", "b"}, Probabilities: mat.NewDense(6, 2, nil),
		Labels: []string{"a", "a", "b", "b", "a", ""}, Truth: []string{"a", "b", "b", "b", "", "a"},
		Confidences: []float64{0.52, 0.58, 0.9, 1, 0.7, math.NaN()},
	}
	if bins, _ := binsOf(p); bins[5].rows != 2 || bins[5].right != 1 || bins[9] != (confidenceBin{2, 1.9, 2}) || bins[7].rows != 0 {
		t.Errorf("the bins are %v", bins)
	}
	wantAll(t, textOf(t, Reliability(p)), "mean confidence 0.750, accuracy 0.750")
	// As SciPy's binomtest gives it.
	if low, high := wilson(8, 10); math.Abs(low-0.4902) > 1e-4 || math.Abs(high-0.9433) > 1e-4 {
		t.Errorf("Wilson's interval is %v to %v", low, high)
	}
}

func TestAMixtureAndItsAnswersAreShown(t *testing.T) {
	split := must(must(dataset.Load("wine")).Split(dataset.Plan{Test: 0.3, Labels: 5, Seed: 1}))
	step := must(must(mixture.Default().Start(split)).At(t.Context(), 3))
	wantAll(t, textOf(t, shown(t, step)), "linear on ranges", "manhattan on ranges", "goodness")
	e := must(eval.Explain(t.Context(), step.Model, split.Train, split.Test, 0))
	wantAll(t, textOf(t, shown(t, e)), "why row "+split.Test.ID(0)+" is "+e.Label, "of 15 landmarks", "row "+e.Witnesses.ID(0))

	images := pictures(3)
	e = must(eval.Explain(t.Context(), must(must(eval.Method("knn")).Fit(t.Context(), images)), images, images, 0))
	if drawn := rastersOf(Explanation(e)); len(drawn) != len(e.Pulls)+2 {
		t.Errorf("%d images show the row, its %d neighbours and its pixels", len(drawn), len(e.Pulls))
	}
	for name, f := range map[string]*Figure{"candidates": Candidates(nil), "explanation": Explanation(nil), "reliability": Reliability(nil), "curve": CurveByTotal(nil)} {
		if f.err == nil {
			t.Errorf("%s draws nothing without an error", name)
		}
	}
}

func TestCurvesCountTheValidationLabels(t *testing.T) {
	logistic := must(eval.Method("logistic"))
	results := must(eval.Curve(t.Context(), must(dataset.Load("iris")), eval.Labels(2, 5), eval.Tuned(logistic), must(eval.Method("svm"))))
	wantAll(t, textOf(t, Curve(results)), "with 24 validation labels: 30, 39 in all")
	wantAll(t, must(Tables(t.Context(), results))[0].String(), "6 + 24 = 30", "15 + 24 = 39")
	wantAll(t, textOf(t, CurveByTotal(results)), "labels in all", "|35|40|")
	sets := []*dataset.Data{must(dataset.Load("iris")), must(dataset.Load("wine"))}
	both := must(eval.Compare(t.Context(), sets, eval.Labels(5), eval.Tuned(logistic)))
	wantAll(t, Summary(both.Mean).String(), "labels of all sets, with validation  30 + 51 = 81")
}
