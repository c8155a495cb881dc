package baseline

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func distancesUnder(t *testing.T, model simlearn.Model, data *dataset.Data) *mat.Dense {
	distances := Must(model.(simlearn.Similarity).Similarities(t.Context(), data, data))
	distances.Scale(-1, distances)
	return distances
}

// With this many rows, LMNN works on lists of impostors, which must have missed none.
func TestLMNNReportsTheObjectiveOverAllTriplets(t *testing.T) {
	data := clouds(1, 300, 8, 3, 0.4)
	before := distancesUnder(t, Must(KNN(3).Fit(t.Context(), data)), data)
	for _, s := range []LMNNSettings{LMNN(), LMNNDiagonal(), with(LMNN(), `{"rank": 3}`).(LMNNSettings)} {
		model := fitOn(t, s, data)
		after, want := distancesUnder(t, model, data), 0.0
		for i, class := range data.Y {
			order := make([]int, len(data.Y))
			floats.Argsort(mat.Row(nil, i, before), order)
			for _, j := range slices.DeleteFunc(order, func(j int) bool { return j == i || data.Y[j] != class })[:s.K] {
				want += (1 - s.Mu) * after.At(i, j)
				for l, other := range data.Y {
					if other != class {
						want += s.Mu * max(0, 1+after.At(i, j)-after.At(i, l))
					}
				}
			}
		}
		if got := model.Objective(); math.Abs(got-want) > 1e-9*want || model.Stop() != simlearn.Converged {
			t.Errorf("%s: the objective is %v, want %v; %v", s.Name(), got, want, model.Stop())
		}
	}
}

// With this many rows, NCA works in several blocks and leaves far pairs out.
func TestNCAReportsTheExpectedErrorsOverAllPairs(t *testing.T) {
	data := clouds(2, 400, 4, 3, 1)
	model := fitOn(t, with(NCA(), `{"max_rounds": 4}`), data)
	distances, want := distancesUnder(t, model, data), 0.0
	for i, class := range data.Y {
		var wrong, total float64
		for j, other := range data.Y {
			if chance := math.Exp(-distances.At(i, j)); j != i {
				if total += chance; other != class {
					wrong += chance
				}
			}
		}
		want += wrong / total
	}
	if got := model.Objective(); !(math.Abs(got-want) <= 1e-6*want) {
		t.Errorf("the objective is %v, want %v", got, want)
	}
}

// The JSL paper's grid asks for a C of up to 10²⁰, which must still give the optimum.
func TestSLLCSolvesTheHardestCellsOfItsGrid(t *testing.T) {
	for name, data := range oracleData() {
		mild, hard := fitOn(t, with(SLLC(), `{"gamma": 1e-2, "beta": 1e-5}`), data), fitOn(t, with(SLLC(), `{"gamma": 1e-7, "beta": 1e-7}`), data)
		if hard.Stop() != simlearn.Converged || hard.Objective() > mild.Objective() || hard.Objective() < mild.Objective()-1e-4 {
			t.Errorf("%s: the objective goes from %v to %v; %v", name, mild.Objective(), hard.Objective(), hard.Stop())
		}
	}
}

func TestSLLCSaysWhenItHasNothingToGoBy(t *testing.T) {
	xor := Must(dataset.New(Dense([][]float64{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}}), []string{"b", "b", "a", "a"}))
	for _, model := range []fitted{fitOn(t, SLLC(), xor), fitOn(t, with(SLLC(), `{"lambda": 1e6}`), clouds(1, 20, 2, 2, 3))} {
		if notes := strings.Join(model.Info().Notes, ""); !strings.Contains(notes, "α is zero") || mat.Norm(Must(model.(scorer).Scores(xor.X)), 1) != 0 {
			t.Errorf("the notes are %q, or a score is not 0", notes)
		}
	}
}

func TestLRMLRefusesAProblemWithNoMinimum(t *testing.T) {
	summed := clouds(1, 30, 3, 2, 1)
	summed.X.Apply(func(i, j int, v float64) float64 { return []float64{v, v, summed.At(i, 0) + summed.At(i, 1)}[j] }, summed.X)
	WantErrors(t, map[string]error{
		"lower gamma_d": ErrorOf(with(LRML(), `{"gamma_d": 100}`).Fit(t.Context(), clouds(1, 30, 3, 2, 1))),
		"raise gamma_i": ErrorOf(with(LRML(), `{"gamma_d": 0, "gamma_i": 0}`).Fit(t.Context(), summed)),
	})
}

func TestTheLogisticGradientAgreesWithFiniteDifferences(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		_, data, err := solving.Prepare(t.Context(), SVM(), clouds(seed, OneOf(random, 7, 40, 300), 3, 2+random.IntN(2), 1), dataset.ScaleStandard)
		loss := newSoftmaxLoss(Must(data, err), 3, &latest{})
		x := Gaussian(random, data.Problems(), 4).RawMatrix().Data
		got := make([]float64, len(x))
		want := fd.Gradient(nil, func(x []float64) float64 { return Must(loss.at(t.Context(), x, got)) }, x, &fd.Settings{Formula: fd.Central})
		Must(loss.at(t.Context(), x, got))
		if !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("seed %d: the gradient is %v, want %v", seed, got, want)
		}
	}
}
