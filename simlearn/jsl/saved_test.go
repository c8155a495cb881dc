package jsl_test

import (
	"math"
	"os"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// The files in testdata/saved were made on irisSplit. Later versions must open them, so they are never rewritten.

func TestARunFromTheFirstDefaultGoesOnAsItBegan(t *testing.T) {
	saved, run := Must(os.ReadFile("testdata/saved/first-default.run")), Must(changed("lambda=0.05").Start(irisSplit()))
	Must(0, run.UnmarshalBinary(saved))
	again := Must(changed("lambda=0.05").Start(irisSplit()))
	Must(0, again.UnmarshalBinary(Must(run.MarshalBinary())))
	if last := Must(again.At(t.Context(), simlearn.End)); run.Steps() != 2 || last.Step != 20 || math.Abs(last.Objective-1.081861942) > 1e-6 {
		t.Errorf("it went from step %d to %d, and the objective %v", run.Steps(), last.Step, last.Objective)
	}
	chosen := Must(changed("similarity=mahalanobis").Start(irisSplit()))
	for _, content := range [][]byte{saved, Must(chosen.MarshalBinary())} {
		WantErrors(t, map[string]error{"other settings": Must(jsl.Default().Start(irisSplit())).UnmarshalBinary(content)})
	}
}

func TestSavedModelsScoreAsTheyDid(t *testing.T) {
	for name, want := range map[string]float64{"gaussian": 0.961665229, "full": 1.673093223, "shaped": 0.312643011, "blend": 3.252874187} {
		model := Must(eval.LoadModel("testdata/saved/" + name + ".model")).(*jsl.Model)
		if got := Must(model.Scores(irisSplit().Test)).At(20, 2); !(math.Abs(got-want) < 1e-8) {
			t.Errorf("%s scores %v, want %v", name, got, want)
		}
	}
}

func TestSavedRunsOpenAndContinue(t *testing.T) {
	petalLength := simlearn.SimilarityFunc(func(x, u []float64) float64 { return -math.Abs(x[2] - u[2]) })
	for name, c := range map[string]struct {
		learner   simlearn.Stepper[*jsl.Run]
		steps     int
		objective float64 // after half-step 3, or the last
	}{
		"gaussian": {changed("gamma=0.1"), 2, 14.948632124},
		"full":     {changed("gamma=0.1 form=full"), 2, 7.307291691},
		"shaped":   {changed("gamma=0.1 shape=rank+whiten+principal+smooth+isolation tilt=0.4"), 2, 11.105046183},
		"custom":   {jsl.BBSWith(petalLength), 1, 5},
	} {
		run := Must(c.learner.Start(irisSplit()))
		Must(0, simlearn.Load("testdata/saved/"+name+".run", run))
		if steps, got := run.Steps(), Must(run.At(t.Context(), 3)).Objective; steps != c.steps || !(math.Abs(got-c.objective) < 1e-5) {
			t.Errorf("%s went from step %d to the objective %v, want %v", name, steps, got, c.objective)
		}
	}
}

// The wide files were made on these rows, when every width was solved by the same walk and loops.
func TestWideFilesPredictAndContinueAsTheyDid(t *testing.T) {
	split := Must(Must(dataset.NoisyFeatures(40, 70, 1, 1)).Split(dataset.Holdout(0.25)))
	scores := Must(Must(eval.LoadModel("testdata/saved/wide.model")).(*jsl.Model).Scores(split.Test))
	for row, want := range []float64{-0.015262214801140317, 0.43255049306575, 0.8500748709141481, -0.014259884475738893} {
		if got := scores.At(row, 0); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("row %d scores %v, want %v", row, got, want)
		}
	}
	run := Must(jsl.Paper15().Start(split))
	Must(0, simlearn.Load("testdata/saved/wide.run", run))
	if steps, got := run.Steps(), Must(run.At(t.Context(), 2)).Objective; steps != 1 || !(math.Abs(got-5.341065773) < 1e-6) {
		t.Errorf("the run went from step %d to the objective %v", steps, got)
	}
}
