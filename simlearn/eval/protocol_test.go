package eval

import (
	"context"
	"encoding"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// sortedClasses has classes of the given sizes one after another, then three unlabeled rows. Row i is at i.
func sortedClasses(sizes ...int) *dataset.Data {
	var labels []string
	for class, size := range sizes {
		labels = append(labels, slices.Repeat([]string{fmt.Sprint(class)}, size)...)
	}
	x := mat.NewDense(len(labels)+3, 1, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
	return Must(dataset.New(x, append(labels, "", "", "")))
}

func TestFoldsTestEveryRowOnceAndKeepEveryClass(t *testing.T) {
	for seed := range Cases(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes := []int{8 + random.IntN(30), 2 + random.IntN(9), 1}
		data, p := sortedClasses(sizes...), Folds(2+random.IntN(8))
		p.Seed, p.Validation, p.Labels = seed, OneOf(random, 0, 0.2), OneOf(random, nil, []int{1})
		var tested []int
		for fold := range p.Splits() {
			s := Must(p.Split(data, fold))
			all := slices.Sorted(slices.Values(slices.Concat(s.TrainRows, s.ValidationRows, s.TestRows)))
			trained, _ := s.Train.Counts()
			inTest, _ := s.Test.Counts()
			if len(all) != len(data.Y) || len(slices.Compact(all)) != len(data.Y) || slices.Min(trained) == 0 || p.Labels != nil && slices.Max(trained) != 1 ||
				math.Abs(float64(inTest[0])-float64(sizes[0])/float64(p.Folds)) >= 1 || s.Train.At(1, 0) != float64(s.TrainRows[1]) {
				t.Fatalf("seed %d, fold %d: %+v", seed, fold, s)
			}
			tested = append(tested, s.TestRows...)
		}
		if slices.Sort(tested); len(tested) != sizes[0]+sizes[1] || len(slices.Compact(tested)) != tested[len(tested)-1]+1 {
			t.Fatalf("seed %d tested %v", seed, tested)
		}
	}
}

func TestSharesAreNestedAndKeepEveryClass(t *testing.T) {
	data := sortedClasses(100, 10)
	var previous *dataset.Split
	for i, share := range []float64{0.01, 0.5, 1} {
		s := Must(Shares(share).Split(data, 3))
		if counts, _ := s.Train.Counts(); !slices.Equal(counts, [][]int{{1, 1}, {35, 3}, {70, 6}}[i]) {
			t.Errorf("a share of %v keeps %v", share, counts)
		}
		for row := 0; previous != nil && row < len(s.Train.Y); row++ {
			if previous.Train.Y[row] != dataset.Unlabeled && s.Train.Y[row] == dataset.Unlabeled || !slices.Equal(s.TestRows, previous.TestRows) {
				t.Fatalf("a share of %v drops a label, or tests other rows", share)
			}
		}
		previous = s
	}
}

// witness is JSL, and notes every model that it fits, with its scaling and landmarks.
type witness struct {
	Gamma float64
	saw   *sync.Map
}

func (witness) Name() string { return "witness" }

func (w witness) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	settings := jsl.Paper15()
	settings.Gamma = w.Gamma
	model, err := settings.Fit(ctx, train)
	w.saw.Store(train.Fingerprint()+string(Must(model.(encoding.BinaryMarshaler).MarshalBinary())), true)
	return model, err
}

// If test rows reached scaling, landmarks or tuning, then spoiling them would change a saved model or a choice.
func TestTestRowsTouchNeitherScalingNorLandmarksNorTuning(t *testing.T) {
	insideLabels, foldsWithValidation := Labels(6), Folds(3)
	insideLabels.Validation, foldsWithValidation.Validation = 0, 0.2
	gammas := Over("gamma", 1, 0.01)
	for _, p := range []Protocol{Labels(6), insideLabels, Shares(0.2), Folds(3), foldsWithValidation} {
		for _, search := range []bool{false, true} {
			p.Repeats = 1
			run := func(data *dataset.Data) (fitted map[any]bool, trial Trial) {
				w, first := witness{saw: &sync.Map{}}, task{Split: p.recipe(p.budgets()[0], 0), Search: search}
				w.Gamma, fitted = 0.1, map[any]bool{}
				_, done, err := first.fitAndTest(t.Context(), map[bool]simlearn.Learner{false: Tuned(w, gammas), true: w}[search], Must(p.Split(data, 0)))
				trial = Must(done, err)
				for key := range w.saw.Range {
					fitted[key] = true
				}
				return fitted, trial
			}
			spoiled := func(rows []int) *dataset.Data {
				data := Must(dataset.Load("iris"))
				for _, row := range rows {
					data.X.SetRow(row, []float64{1e3, -1e3, 1e3, float64(row)})
				}
				return data
			}
			split := Must(p.Split(spoiled(nil), 0))
			models, honest := run(spoiled(nil))
			sameModels, trial := run(spoiled(split.TestRows))
			if !reflect.DeepEqual(models, sameModels) || trial.Chosen != honest.Chosen || trial.Validation != honest.Validation || trial.Accuracy >= honest.Accuracy {
				t.Errorf("%+v: got %+v, and %+v with the test rows spoiled", p, honest, trial)
			}
			if otherModels, _ := run(spoiled(split.TrainRows[:1])); reflect.DeepEqual(models, otherModels) {
				t.Errorf("%+v: the check is blind, since one spoiled training row changes nothing", p)
			}
		}
	}
}

func TestBadProtocolsAreErrors(t *testing.T) {
	iris := Must(dataset.Load("iris"))
	try := func(p Protocol) error { return ErrorOf(Curve(t.Context(), iris, p, threshold{})) }
	WantErrors(t, map[string]error{
		"folds is 1":                        try(Folds(1)),
		"too few for 200 folds":             try(Folds(200)),
		"a share of labels is 0":            try(Shares(0)),
		"a share of labels is NaN":          try(Shares(math.NaN())),
		"both numbers and shares":           try(Protocol{Repeats: 1, Test: 0.1, Labels: []int{1}, Shares: []float64{1}}),
		"validation share is 0.5":           try(Protocol{Repeats: 1, Folds: 2, Validation: 0.5}),
		"has 50 rows, and a fold leaves 40": try(Protocol{Repeats: 1, Folds: 5, Labels: []int{41}}),
		"must not be negative":              try(Protocol{Repeats: 1, Folds: 5, Labels: []int{-1}}),
		"use fewer splits":                  try(Protocol{Repeats: 1e6, Folds: 100}),
		"number is 10":                      ErrorOf(Labels().Split(iris, 10)),
		"no rows":                           ErrorOf(Folds(2).Split(nil, 0)),
	})
}

func TestAScoreKnowsHowManyLabelsItHad(t *testing.T) {
	iris, wine, knn := Must(dataset.Load("iris")), Must(dataset.Load("wine")), Must(Method("knn"))
	counts, shares := Labels(2, 0), Shares(0.5)
	counts.Repeats, counts.Test, counts.Validation = 1, 0.2, 0.2
	shares.Repeats, shares.Test, shares.Validation = 1, 0.2, 0.2
	both := reloaded(t, Must(Compare(t.Context(), []*dataset.Data{iris, wine}, counts, knn)))
	ofWine := float64(len(Must(wine.Split(counts.Plan(0, 0))).TrainRows)) / 3
	search := Must(GridSearch(t.Context(), iris, shares, knn, Over("k", 1, 3)))
	for name, pair := range map[string][2]float64{
		"a count":  {both.Sets[0].Scores[0].LabelsPerClass, 2},
		"all":      {both.Sets[0].Scores[1].LabelsPerClass, 30},
		"uneven":   {both.Sets[1].Scores[1].LabelsPerClass, ofWine},
		"the mean": {both.Mean.Scores[1].LabelsPerClass, (30 + ofWine) / 2},
		"a share":  {search.Results.Scores[0].LabelsPerClass, 15},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}
