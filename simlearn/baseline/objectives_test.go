package baseline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func prepared(t *testing.T, data *dataset.Data) *training {
	_, training, err := prepare(t.Context(), SVM(), data, dataset.ScaleStandard)
	return Must(training, err)
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		d := 2 + random.IntN(4)
		data := prepared(t, clouds(seed, OneOf(random, 7, 40, 300), d, 2+random.IntN(2), 1))
		targets := Must(ownNeighbours(t.Context(), data.centred, data.Y, 3, simlearn.SameClass))
		margins := func(l linalg.Map) *triplets {
			loss := newTriplets(data.centred, l, data.Y, targets, 0.4)
			loss.rounding = 0.5
			Must(0, loss.findImpostors(t.Context(), entries(l)))
			return loss
		}
		square, low := linalg.Dense{Dense: linalg.Identity(d)}, linalg.Dense{Dense: Gaussian(random, 1+random.IntN(d-1), d)}
		near := func(l linalg.Map) []float64 {
			moved := slices.Clone(entries(l))
			floats.AddScaled(moved, 0.1, Gaussian(random, 1, len(moved)).RawMatrix().Data)
			return moved
		}
		upper := func(values []float64) []float64 {
			for j := range d {
				clear(values[j*d:][:j])
			}
			return values
		}
		softmax, start := newSoftmaxLoss(data, 3), mat.NewDense(d, d, upper(near(square)))
		for _, c := range []struct {
			name string
			at   func(ctx context.Context, x, gradient []float64) (float64, error)
			x    []float64
		}{
			{"logistic", softmax.at, Gaussian(random, data.Problems(), d+1).RawMatrix().Data},
			{"nca", newSoftErrors(data.centred, square, data.Y, 0.3).at, near(square)},
			{"nca with a rank", newSoftErrors(data.centred, low, data.Y, 0.3).at, near(low)},
			{"lmnn", margins(square).at, near(square)},
			{"lmnn with a rank", margins(low).at, near(low)},
			{"lmnn-diag", margins(ones(d)).at, near(ones(d))},
			{"itml", Must(newLogDet(t.Context(), data.centred, start, Must(data.constraints(t.Context(), 50, seed)), 2)).at, upper(near(square))},
		} {
			gradient, scratch := make([]float64, len(c.x)), make([]float64, len(c.x))
			Must(c.at(t.Context(), c.x, gradient))
			direction := Gaussian(random, 1, len(c.x)).RawMatrix().Data
			if c.name == "itml" {
				upper(direction)
			}
			along := func(step float64) float64 {
				return Must(c.at(t.Context(), floats.AddScaledTo(slices.Clone(c.x), c.x, step, direction), scratch))
			}
			const step = 1e-4
			got, want := floats.Dot(gradient, direction), (along(step)-along(-step))/(2*step)
			if !(math.Abs(got-want) <= 1e-3*max(1, floats.Norm(gradient, 2))) {
				t.Errorf("seed %d, %s: the slope is %v, want %v", seed, c.name, got, want)
			}
		}
	}
}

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

func TestImpostorListsStayShortWhereEveryRowIsOne(t *testing.T) {
	const rows, most = 160, 70
	x, y := mat.NewDense(rows, 2, nil), slices.Repeat([]int{0, 1}, rows/2)
	loss := newTriplets(x, ones(2), y, Must(ownNeighbours(t.Context(), x, y, 1, simlearn.SameClass)), 0.5)
	loss.MostDepth = most
	for range freshLooks + 2 {
		Must(0, loss.findImpostors(t.Context(), ones(2)))
	}
	if len(loss.Lists[0]) != most || loss.Crowded != rows || loss.WillDeepen {
		t.Errorf("a list has %d rows, %d rows are crowded, and willDeepen is %v", len(loss.Lists[0]), loss.Crowded, loss.WillDeepen)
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

func TestDrawnPairsAreDistinctAndOfTheirKind(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		y := append(rapid.SliceOfN(rapid.IntRange(0, 3), 0, 20).Draw(r, "y"), 0, 1)
		data := prepared(t, Must(dataset.New(mat.NewDense(len(y), 1, nil), y)))
		count, random := rapid.IntRange(1, 200).Draw(r, "count"), rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		for _, same := range []bool{true, false} {
			left := map[[2]int]bool{}
			for i := range y {
				for j := range i {
					if (y[i] == y[j]) == same {
						left[[2]int{i, j}] = true
					}
				}
			}
			pairs := data.drawPairs(random, map[bool]pairKind{true: similarPairs, false: dissimilarPairs}[same], count)
			if len(pairs) != min(count, len(left)) {
				r.Fatalf("drew %d of %d pairs", len(pairs), len(left))
			}
			for _, pair := range pairs {
				if pair = [2]int{max(pair[0], pair[1]), min(pair[0], pair[1])}; !left[pair] {
					r.Fatalf("%v is of the other kind, or came twice", pair)
				}
				delete(left, pair)
			}
		}
	})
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
