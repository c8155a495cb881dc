package retrieval

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// oracle is testdata/measures.json, whose values are from pytorch-metric-learning and scikit-learn.
type oracle struct {
	X, Queries  [][]float64
	Y           []int
	QueryY      []int `json:"query_y"`
	Self, Apart map[string]float64
	SklearnMAP  float64 `json:"sklearn_map"`

	Scores, False, True []float64
	Same                []bool
	AUC, EER            float64
}

func raw(_ context.Context, rows mat.Matrix) (*mat.Dense, error) { return mat.DenseCopyOf(rows), nil }

func readOracle() (o oracle) {
	Must(0, json.Unmarshal(Must(os.ReadFile("testdata/measures.json")), &o))
	return o
}

func TestRankingsAreThoseOfOtherLibraries(t *testing.T) {
	o := readOracle()
	data := Must(dataset.New(Dense(o.X), o.Y))
	gallery := Must(scorer{Space: simlearn.Space{Scale: raw, Measure: simlearn.Euclidean}}.index(t.Context(), data))
	self, apart := Must(gallery.Rank(t.Context(), nil)), Must(gallery.Rank(t.Context(), Must(dataset.New(Dense(o.Queries), o.QueryY))))
	for r, values := range map[*Ranking]map[string]float64{self: o.Self, apart: o.Apart} {
		got := []float64{r.RecallAt(1), r.PrecisionAt(1), r.MAP, r.MAPAtR}
		want := []float64{values["precision_at_1"], values["precision_at_1"], values["mean_average_precision"], values["mean_average_precision_at_r"]}
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if math.Abs(self.MAP-o.SklearnMAP) > 1e-12 || self.LeftOut != 1 || self.Depth() != 69 || self.RecallAt(1000) != 1 {
		t.Errorf("mAP is %v, with %d left out and a depth of %d", self.MAP, self.LeftOut, self.Depth())
	}
}

func TestRatesAreScikitLearns(t *testing.T) {
	o := readOracle()
	m := &Matches{Scores: o.Scores}
	for _, same := range o.Same {
		m.Pairs = append(m.Pairs, dataset.Pair{Same: same})
	}
	var wrong, right []float64
	for _, r := range m.ROC() {
		wrong, right = append(wrong, r.False), append(right, r.True)
	}
	got, want := slices.Concat(wrong, right, []float64{m.AUC(), m.EER()}), slices.Concat(o.False, o.True, []float64{o.AUC, o.EER})
	if !floats.EqualApprox(got, want, 1e-11) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestNoThresholdBeatsTheBest(t *testing.T) {
	for seed := range Cases(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		m := &Matches{Scores: []float64{2, 2}, Pairs: []dataset.Pair{{Same: true}, {}}}
		for range random.IntN(8) {
			m.Scores, m.Pairs = append(m.Scores, float64(random.IntN(5))), append(m.Pairs, dataset.Pair{Same: random.IntN(2) == 0})
		}
		accuracyAt := func(threshold float64) float64 {
			m.Calibration = simlearn.Calibration{Threshold: threshold, Pairs: 1}
			return m.Accuracy()
		}
		for threshold := range 6 {
			if accuracyAt(float64(threshold)) > accuracyAt(m.BestThreshold()) {
				t.Fatalf("seed %d: %d beats %v", seed, threshold, m.BestThreshold())
			}
		}
	}
}

func TestTheLadderRanksAsASortDoes(t *testing.T) {
	var l ladder
	for seed := range Cases(1000) {
		random := rand.New(rand.NewPCG(seed, 2))
		size, step := OneOf(random, 1, 1e-320, 1e307), OneOf(random, 1e-9, 0.5, 100)
		values, self := make([]float64, 1+random.IntN(400)), random.IntN(20)-1
		var all []simlearn.Neighbor
		var relevant, want []int
		for row := range values {
			values[row] = math.Round(random.NormFloat64()/step) * step * size * 3
			if row != self {
				all = append(all, simlearn.Neighbor{Row: row, Score: values[row]})
			}
			if row != self && random.IntN(5) == 0 {
				relevant = append(relevant, row)
			}
		}
		slices.SortFunc(all, bestFirst)
		for rank, n := range all {
			if slices.Contains(relevant, n.Row) {
				want = append(want, rank)
			}
		}
		if got, _ := l.ranks(values, relevant, self, 0); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

// Tenths tie in exact arithmetic, and only rounding orders them. A far offset makes the sketch round otherwise.
func TestASketchChangesNoRank(t *testing.T) {
	for seed := range Cases(100) {
		random := rand.New(rand.NewPCG(seed, 3))
		x, labels := Gaussian(random, 30+random.IntN(90), 1+random.IntN(6)), []int{}
		step, offset, size := OneOf(random, 0.1, 0.01, 1e-12), OneOf(random, 0, 3, 1e6), OneOf(random, 1, 1e-80, 1e30)
		x.Apply(func(_, _ int, value float64) float64 { return (math.Round(value/step)*step + offset) * size }, x)
		for range x.RawMatrix().Rows {
			labels = append(labels, random.IntN(12))
		}
		rank := func(s scorer) *Ranking {
			return Must(Must(s.index(t.Context(), Must(dataset.New(x, labels)))).Rank(t.Context(), nil))
		}
		sketched := scorer{Space: simlearn.Space{Scale: raw, Measure: OneOf(random, simlearn.Cosine, simlearn.Euclidean)}}
		if got, want := rank(sketched), rank(scorer{Space: sketched.Space, own: sketched}); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: mAP is %v, want %v", seed, got.MAP, want.MAP)
		}
	}
}
