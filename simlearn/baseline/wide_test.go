package baseline

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/internal/testkit/waves"
)

func TestLinearModelsOnWideRowsAgreeWithScikitLearn(t *testing.T) {
	for learner, count := range map[simlearn.Learner]int{Logistic(): 3, SVM(): 2} {
		for _, c := range waves.Cases(t, learner.Name(), count) {
			model := fitOn(t, learner, c.Data())
			if got := model.Objective(); !(math.Abs(got-c.Objective) <= 2e-6*c.Objective) || model.Stop() != simlearn.Converged {
				t.Errorf("%s on %v: the objective is %v, want %v; %v", c.Method, c.Shape, got, c.Objective, model.Stop())
			}
		}
	}
}

// The optimum under wild units is checked by its gradient, in units that make the columns alike.
func TestLogisticRegressionOnWideRowsDoesNotMindTheirUnits(t *testing.T) {
	data := waves.Data(900, 80, 3)
	unit := func(j int) float64 { return math.Pow(10, float64(j%7-3)) * float64(min(j, 1)) } // the first is constant
	data.X.Apply(func(_, j int, value float64) float64 { return 5 + value*unit(j) }, data.X)
	model := fitOn(t, with(Logistic(), `{"scale": "none", "max_rounds": 60, "tolerance": 1e-10}`), data).(*LinearModel)
	residuals := mat.DenseCopyOf(Must(model.Scores(data)))
	for i, class := range data.Y {
		row := residuals.RawRowView(i)
		total := floats.LogSumExp(row)
		for k, score := range row {
			row[k] = math.Exp(score - total)
		}
		row[class]--
	}
	var gradient mat.Dense
	gradient.Mul(residuals.T(), solving.Subtract(data.X, data.Means()))
	gradient.Add(&gradient, model.A())
	gradient.Apply(func(_, j int, slope float64) float64 { return slope / max(1, unit(j)) }, &gradient)
	if size := mat.Norm(&gradient, 2); !(size < 1e-3) || model.Stop() != simlearn.Converged || model.A().At(0, 0) != 0 {
		t.Errorf("the gradient is %v long, the constant has the weight %v, and %v", size, model.A().At(0, 0), model.Stop())
	}
}

// The classes differ along a direction of little variance, which the principal components leave out.
func TestALowRankIsLearnedOverAllFeaturesAndComesBestFirst(t *testing.T) {
	const rank = 2
	random := rand.New(rand.NewPCG(1, 1))
	data := clouds(1, 400, 12, 2, 0)
	for i, class := range data.Y {
		row := data.X.RawRowView(i)
		floats.AddConst(2*random.NormFloat64(), row[:6])
		floats.AddConst(2*random.NormFloat64(), row[6:])
		row[0] += 3 * float64(class)
		row[1] -= 3 * float64(class)
	}
	split := Must(data.Split(dataset.Holdout(0.5)))
	accuracy := func(model simlearn.Model) float64 { return Must(simlearn.Accuracy(t.Context(), model, split.Test)) }
	unlearned := accuracy(fitOn(t, lowRank(with(NCA(), `{"lambda": 1e12}`), rank), split.Train))
	for _, learner := range []simlearn.Learner{LMNN(), NCA()} {
		model := fitOn(t, lowRank(learner, rank), split.Train).(*MetricModel)
		if got := accuracy(model); got < 0.9 || unlearned > 0.7 {
			t.Errorf("%s: the accuracy is %v, and that of the principal components %v", learner.Name(), got, unlearned)
		}
		scatter := Must(linalg.Gram(t.Context(), Must(model.Transform(split.Train))))
		if size, _ := scatter.Dims(); size != rank || scatter.At(0, 0) < scatter.At(1, 1) || math.Abs(scatter.At(0, 1)) > 1e-9*scatter.At(0, 0) {
			t.Errorf("%s: the outputs have the scatter %v", learner.Name(), mat.Formatted(scatter))
		}
	}
}

func TestLMNNOfFullRankReachesTheOptimumOfTheSquareMap(t *testing.T) {
	data := oracleData()["three"]
	got, want := fitOn(t, lowRank(LMNN(), len(data.Features)), data).Objective(), fitOn(t, LMNN(), data).Objective()
	if math.Abs(got-want) > 1e-3*want {
		t.Errorf("the objective is %v, want %v", got, want)
	}
}

func TestARankIsCutToWhatTheDataHas(t *testing.T) {
	for note, data := range map[string]*dataset.Data{"only 5 features": clouds(1, 20, 5, 2, 1), "only 5 labeled rows": clouds(1, 5, 20, 2, 1)} {
		for _, learner := range []simlearn.Learner{LMNN(), NCA()} {
			model := fitOn(t, lowRank(learner, math.MaxInt), data).(*MetricModel)
			_, columns := Must(model.Transform(data)).Dims()
			if notes := strings.Join(model.Info().Notes, ""); columns != 5 || !strings.Contains(notes, note) {
				t.Errorf("%s gives %d columns, with the notes %q", learner.Name(), columns, notes)
			}
		}
	}
	WantErrors(t, map[string]error{"set form=full, or rank=0": ErrorOf(lowRank(LMNNDiagonal(), 2).Fit(t.Context(), clouds(1, 9, 3, 2, 1)))})
}
