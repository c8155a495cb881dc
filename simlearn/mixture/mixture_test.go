package mixture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// made returns rows of two classes in turn, of which a third are for testing.
func made(rows, features, labels int, fill func(random *rand.Rand, row []float64, class int)) *dataset.Split {
	random := rand.New(rand.NewPCG(3, 4))
	x, classes := Gaussian(random, rows, features), make([]int, rows)
	for i := range classes {
		classes[i] = i % 2
		fill(random, x.RawRowView(i), i%2)
	}
	return Must(Must(dataset.New(x, classes)).Split(dataset.Plan{Test: 1.0 / 3, Labels: labels, Seed: 1}))
}

func rings(random *rand.Rand, row []float64, class int) {
	floats.Scale((float64(1+class)+0.08*random.NormFloat64())/floats.Norm(row, 2), row)
}

func blobs(_ *rand.Rand, row []float64, class int) {
	floats.AddConst(1.2*float64(class), row[:len(row)/4+1])
}

func words(random *rand.Rand, row []float64, class int) {
	clear(row)
	for range 12 {
		row[random.IntN(len(row))]++
	}
	for range 4 {
		row[20*class+random.IntN(20)]++
	}
}

func fitOn(t *testing.T, s Settings, split *dataset.Split) (model *Model, accuracy float64) {
	model = Must(s.Fit(t.Context(), split.Train)).(*Model)
	return model, Must(simlearn.Accuracy(t.Context(), model, split.Test))
}

func TestItFindsTheSimilarityThatSuitsTheData(t *testing.T) {
	for name, c := range map[string]struct {
		split *dataset.Split
		view  string
		least float64
	}{
		"rings": {made(600, 2, 5, rings), "quantiles", 0.99},
		"wide":  {made(300, 260, 5, blobs), "components", 0.99},
		"words": {made(450, 400, 10, words), "tf-idf", 0.9},
	} {
		model, accuracy := fitOn(t, Default(), c.split)
		var total, straight float64
		for _, candidate := range model.Candidates() {
			total += candidate.Weight
			if candidate.Similarity == linear {
				straight += candidate.Weight
			}
			if !(0 <= candidate.Wrong && candidate.Wrong <= candidate.Epsilon+1e-12 && 0 < candidate.Gamma && candidate.Gamma <= 1) {
				t.Errorf("%s: %#v", name, candidate)
			}
		}
		hasView := slices.ContainsFunc(model.Candidates(), func(other Candidate) bool { return other.View == c.view })
		if accuracy < c.least || math.Abs(total-1) > 1e-12 || !hasView || name == "rings" && straight > 0.04 {
			t.Errorf("%s: the accuracy is %v, and the linear candidates weigh %.3f", name, accuracy, straight)
		}
	}
}

func TestLearningAFindsTheOneFeatureThatTells(t *testing.T) {
	split := made(600, 12, 8, func(_ *rand.Rand, row []float64, class int) { row[7] += 5 * float64(class) })
	plain := Default()
	plain.Rounds = 0
	_, before := fitOn(t, plain, split)
	model, after := fitOn(t, Default(), split)
	if a := model.A(); a.At(7, 7) < mat.Trace(a.Matrix)/2 || after < before+0.02 {
		t.Errorf("it has %v of 12 in A, and the accuracy goes from %v to %v", a.At(7, 7), before, after)
	}
}

func TestManyLabels(t *testing.T) {
	s := Default()
	s.MaxCandidates = 4
	for _, labels := range []int{mostJudges + 60, mostLandmarks + 100} {
		split := made(labels*3/2, 2, 0, rings)
		model, accuracy := fitOn(t, s, split)
		var loaded Model
		Must(0, loaded.UnmarshalBinary(Must(model.MarshalBinary())))
		if accuracy < 0.99 || !mat.Equal(Must(loaded.ClassScores(t.Context(), split.Test)), Must(model.ClassScores(t.Context(), split.Test))) {
			t.Errorf("with %d labels the accuracy is %v, or it loads as another model", labels, accuracy)
		}
		if support := Must(loaded.Support(t.Context(), Must(split.Test.Rows([]int{0})), split.Train)); len(support.Rows) != labels {
			t.Errorf("%d of %d labels have a say", len(support.Rows), labels)
		}
	}
}

func TestTheVotesAddUpToTheScores(t *testing.T) {
	split := made(150, 5, 6, blobs)
	model, _ := fitOn(t, Default(), split)
	var rests []float64
	for i := range 10 {
		row := Must(split.Test.Rows([]int{i}))
		scores, votes := Must(model.ClassScores(t.Context(), row)), Must(model.Support(t.Context(), row, split.Train)).Votes
		lead := mat.Sum(votes.ColView(0)) - mat.Sum(votes.ColView(1))
		rests = append(rests, scores.At(0, 0)-scores.At(0, 1)-lead)
	}
	if slices.Max(rests)-slices.Min(rests) > 1e-8 {
		t.Errorf("what is left should be the same offset for each row: %v", rests)
	}
	WantErrors(t, map[string]error{"rows": ErrorOf(model.Support(t.Context(), Must(split.Test.Rows([]int{0})), split.Test))})
}

func TestVersion1RunsGoOn(t *testing.T) {
	split := made(60, 3, 4, blobs)
	loaded := Must(Default().Start(split))
	Must(0, simlearn.Load("testdata/v1/mixture.run", loaded))
	steps := loaded.Steps()
	got := Must(loaded.At(t.Context(), simlearn.End)).Model.(*Model)
	want, _ := fitOn(t, Default(), split)
	if steps != 13 || !mat.EqualApprox(Must(got.ClassScores(t.Context(), split.Test)), Must(want.ClassScores(t.Context(), split.Test)), 1e-9) {
		t.Errorf("it had %d steps, or ends elsewhere", steps)
	}
}
