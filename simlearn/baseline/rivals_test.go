package baseline

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// rivalCase is one of testdata/rivals.json, which testdata/rivals.py describes.
type rivalCase struct {
	Method          string
	Settings        json.RawMessage
	Weights, Rounds int
	Labels          int // how many keep theirs; 0 for all
	Values          [][]float64

	data *dataset.Data
}

func (c rivalCase) String() string {
	return fmt.Sprintf("%s %s on %d classes weighed %v", c.Method, c.Settings, len(c.data.Classes), c.data.ClassWeight)
}

func rivalCases(t *testing.T, method string, count int) (cases []rivalCase) {
	var sets []struct {
		X     [][]float64
		Y     []int
		Cases []rivalCase
	}
	Must(0, json.Unmarshal(Must(os.ReadFile("testdata/rivals.json")), &sets))
	weights := []dataset.ClassWeight{{}, {Balanced: true}, {ByClass: map[string]float64{"0": 5}}}
	for _, set := range sets {
		labels := make([]string, len(set.X))
		for i, class := range set.Y {
			labels[i] = strconv.Itoa(class)
		}
		for _, c := range set.Cases {
			c.data = Must(Must(dataset.New(Dense(set.X), labels)).WithClassWeight(weights[c.Weights]))
			for row := c.Labels; row > 0 && row < len(set.Y); row++ {
				c.data.Y[row] = dataset.Unlabeled
			}
			if c.Method == method {
				cases = append(cases, c)
			}
		}
	}
	if len(cases) != count {
		t.Fatalf("read %d of %d cases", len(cases), count)
	}
	return cases
}

func TestPoissonAgreesWithNumPy(t *testing.T) {
	for _, c := range rivalCases(t, "poisson", 6) {
		run := Must(with(Poisson(), string(c.Settings)).(PoissonSettings).Start(&dataset.Split{Train: c.data}))
		end := Must(run.At(t.Context(), simlearn.End))
		if off := gap(end.Model.(*poissonModel).u, Dense(c.Values)); !(off < 1e-9) || end.Step != c.Rounds || end.Stop != simlearn.Mixed {
			t.Errorf("%v: off by %v after %d rounds, where NumPy took %d", c, off, end.Step, c.Rounds)
		}
	}
}

func TestTheGaussianSVMAgreesWithLIBSVM(t *testing.T) {
	for _, c := range rivalCases(t, "rbf-svm", 12) {
		model := Must(with(RBFSVM(), string(c.Settings)).Fit(t.Context(), c.data)).(*rbfModel)
		scores, labels := Must(model.ClassScores(t.Context(), lastRows(c.data, 10))), Must(model.Predict(t.Context(), lastRows(c.data, 10)))
		for i, decisions := range c.Values {
			worst, wins := slices.Repeat([]float64{math.Inf(1)}, len(c.data.Classes)), make([]float64, len(c.data.Classes))
			for first := range worst {
				for second := first + 1; second < len(worst); second++ {
					worst[first], worst[second] = min(worst[first], decisions[0]), min(worst[second], -decisions[0])
					wins[map[bool]int{true: first, false: second}[decisions[0] > 0]]++
					decisions = decisions[1:]
				}
			}
			isUnbeaten := floats.Max(worst) > 0
			floats.Scale(frame.HingeSharpness, worst)
			if labels[i] != strconv.Itoa(floats.MaxIdx(wins)) || isUnbeaten && !floats.EqualApprox(scores.RawRowView(i), worst, 1e-4) {
				t.Errorf("%v: row %d is %s with %v, want %v", c, i, labels[i], scores.RawRowView(i), worst)
			}
		}
	}
}

func TestClassWeightsAreScikitLearns(t *testing.T) {
	for _, c := range rivalCases(t, "logistic", 6) {
		model := Must(Logistic().Fit(t.Context(), c.data)).(simlearn.ScoringModel)
		probabilities := Must(model.ClassScores(t.Context(), lastRows(c.data, 10)))
		for i := range 10 {
			row := probabilities.RawRowView(i)
			solving.Exponentiate(row, floats.LogSumExp(row))
		}
		if off := gap(probabilities, Dense(c.Values)); !(off < 1e-3) {
			t.Errorf("%v: off by %v", c, off)
		}
	}
	for _, c := range rivalCases(t, "svm", 3) {
		scores := Must(Must(SVM().Fit(t.Context(), c.data)).(scorer).Scores(lastRows(c.data, 10)))
		if off := gap(scores, Dense(c.Values)); !(off < 1e-4) {
			t.Errorf("%v: off by %v\n%v", c, off, mat.Formatted(scores))
		}
	}
}
