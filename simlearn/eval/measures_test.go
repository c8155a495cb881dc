package eval

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// people are twelve classes of eight rows, which all vary most along a direction that says nothing of the class.
func people() *dataset.Data {
	random := rand.New(rand.NewPCG(1, 1))
	centres, x, labels := Gaussian(random, 12, 5), Gaussian(random, 96, 5), make([]int, 96)
	for row := range labels {
		labels[row] = row % 12
		light := 3 * random.NormFloat64()
		for j := range 5 {
			x.Set(row, j, centres.At(row%12, j)+0.3*x.At(row, j)+light)
		}
	}
	return Must(dataset.New(x, labels))
}

func TestUnseenClassesAreInOnePartOnly(t *testing.T) {
	data, p := people(), Unseen(0.25)
	p.Validation = 0.25
	for number := range p.Splits() {
		s, parts := Must(p.Split(data, number)), map[int]int{}
		for part, rows := range [][]int{s.TrainRows, s.ValidationRows, s.TestRows} {
			for _, row := range rows {
				if known, isKnown := parts[data.Y[row]]; isKnown && known != part {
					t.Fatalf("split %d has class %d in two parts", number, data.Y[row])
				}
				parts[data.Y[row]] = part
			}
		}
		if len(s.TrainRows) != 48 || len(s.TestRows) != 24 {
			t.Fatalf("split %d trains on %d rows and tests on %d", number, len(s.TrainRows), len(s.TestRows))
		}
	}
}

func TestATrialScoresEachMeasureOnItsTestRows(t *testing.T) {
	ctx, data, p := t.Context(), people(), Unseen(0.5)
	rows := CustomMeasure("rows", func(_ context.Context, _ simlearn.Model, rows *dataset.Data) (float64, error) {
		return float64(len(rows.Y)), nil
	})
	p.Repeats, p.Measures = 2, []Measure{MAP(), MAPAtR(), RecallAt(2), PrecisionAt(3), AUC(), EER(), rows}
	results, s := Must(Curve(ctx, data, p, metric.RCA())), Must(p.Split(data, 1))
	model := Must(metric.RCA().Fit(ctx, s.Train))
	r, m := Must(Must(retrieval.Index(ctx, model, s.Test)).Rank(ctx, nil)), Must(retrieval.Match(ctx, model, s.Test))
	want := []float64{r.MAP, r.MAPAtR, r.RecallAt(2), r.PrecisionAt(3), m.AUC(), m.EER(), 48}
	if got := results.Scores[0].Trials[1]; !slices.Equal(got.Measures, want) || !math.IsNaN(got.Accuracy) {
		t.Errorf("got %v, want %v", got, want)
	}
	var loaded Results
	Must(0, loaded.UnmarshalBinary(Must(results.MarshalBinary())))
	if !reflect.DeepEqual(loaded.Scores[0].Measures, results.Scores[0].Measures) || !loaded.Protocol.Measures[5].LowerIsBetter {
		t.Errorf("it loads as %v", loaded.Scores[0].Measures)
	}
}

func TestTuningSearchesAndTestsGoByTheFirstMeasure(t *testing.T) {
	ctx, data, ridges := t.Context(), people(), Over("ridge", 1000, 0.01)
	for _, first := range []Measure{MAP(), EER()} {
		p := Unseen(0.4)
		p.Repeats, p.Measures = 3, []Measure{first}
		scores := Must(Curve(ctx, data, p, Must(Method("knn")), Tuned(metric.RCA(), ridges))).Scores
		if chosen := scores[1].Trials[0].Chosen; chosen != "ridge=0.01" || scores[1].Behind.Difference != 0 || scores[0].Behind.Difference == 0 {
			t.Errorf("by %s, tuning chose %s, and kNN is behind by %v", first.Name, chosen, scores[0].Behind.Difference)
		}
		search := Must(GridSearch(ctx, data, p, metric.RCA(), ridges))
		if got := search.Results.Scores[0].Measures[0].Mean; got != scores[1].Measures[0].Mean {
			t.Errorf("by %s, the search has %v and tuning %v", first.Name, got, scores[1].Measures[0].Mean)
		}
	}
}

func TestMorePairsTeachMore(t *testing.T) {
	data, p := people(), Pairs(4, 60)
	p.Repeats = 3
	for _, d := range []*dataset.Data{data, Must(data.DrawPairs(600, 1))} {
		scores := Must(Curve(t.Context(), d, p, metric.RCA())).Scores
		few, many := scores[0].Measures, scores[1].Measures
		if scores[1].Pairs != 60 || many[0].Name != "pair-accuracy" || !(many[0].Mean > 0.7 && many[1].Mean > max(0.9, few[1].Mean)) {
			t.Errorf("4 pairs give %v, and 60 give %v", few, many)
		}
	}
}

// With more features than pairs, a fit draws its own same pairs far closer than any new ones.
func TestAHeldOutThresholdBeatsThatOfTheTrainingPairs(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(2, 2))
	centres, x, labels := Gaussian(random, 4, 60), Gaussian(random, 400, 60), make([]int, 400)
	for row := range labels {
		labels[row] = row % 4
	}
	x.Apply(func(row, j int, noise float64) float64 { return centres.At(row%4, j) + noise }, x)
	split := Must(Must(dataset.New(x, labels)).Split(dataset.Plan{Test: 0.5, Seed: 1}))
	train := Must(split.Train.DrawPairs(120, 1))
	accuracy := func(learner simlearn.Learner) float64 {
		return Must(PairAccuracy().Of(ctx, Must(learner.Fit(ctx, train)), split.Test))
	}
	if seen, held := accuracy(metric.RCA()), accuracy(Calibrated(metric.RCA())); !(held > seen+0.1) {
		t.Errorf("the held-out threshold gets %v right, and the other %v", held, seen)
	}
}

func TestBadMeasuresAndProtocolsAreNamed(t *testing.T) {
	data := people()
	curve := func(p Protocol, name string, measures ...Measure) error {
		p.Repeats, p.Measures = 1, measures
		return ErrorOf(Curve(t.Context(), data, p, Must(Method(name))))
	}
	broken := func(context.Context, simlearn.Model, *dataset.Data) (float64, error) { return math.NaN(), nil }
	WantErrors(t, map[string]error{
		`no measure "recall@0"`:   curve(Strict(), "knn", RecallAt(0)),
		`no measure "f1"`:         ErrorOf(MeasureNamed("f1")),
		"given twice":             curve(Strict(), "knn", MAP(), MAP()),
		"give yours another name": curve(Strict(), "knn", CustomMeasure("map", broken)),
		"broken: it gave NaN":     curve(Strict(), "knn", CustomMeasure("broken", broken)),
		"have no accuracy":        curve(Unseen(0.5), "knn", Accuracy()),
		"too few to hold out":     curve(Unseen(0.95), "knn"),
		"svm only classifies":     curve(Unseen(0.5), "svm"),
		"pairs were asked for":    curve(Pairs(100_000), "rca"),
	})
}
