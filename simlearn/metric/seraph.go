package metric

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// SERAPHSettings is semi-supervised metric learning with hyper-sparsity, of Niu, Dai, Yamada and Sugiyama. A pair is the
// same with the probability p = 1/(1 + exp(d² − η)). Unlabeled pairs should be sure one way or the other, so it minimises
//
//	−Σ_labeled log p(the pair's own kind) + μ·(labeled/unlabeled) Σ_unlabeled entropy(p) + λ·tr A.
//
// The unlabeled pairs are a sample of all pairs of rows, twice as large as the labeled ones and at least 2000.
type SERAPHSettings struct {
	Label  string  `json:"label"`  // for tables and legends; "seraph" if empty
	Mu     float64 `json:"mu"`     // the weight of the entropy
	Lambda float64 `json:"lambda"` // that of the trace, which lowers the rank
	Eta    float64 `json:"eta"`    // the squared distance at which a pair is as likely the same as not
	// Pairs is how many of each kind to draw from the labels. 0 stands for 20·classes², up to 100,000.
	Pairs     int           `json:"pairs"`
	Seed      uint64        `json:"seed"` // for the draw
	K         int           `json:"k"`    // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this share of the objective.
	Tolerance float64 `json:"tolerance"`
	Rank      int     `json:"rank"` // the rows of L, or 0 for all
}

// SERAPH returns SERAPH on z-scores with μ = λ = η = 1, followed by 3NN.
func SERAPH() SERAPHSettings {
	return SERAPHSettings{Mu: 1, Lambda: 1, Eta: 1, Seed: 1, K: 3, Scale: dataset.ScaleStandard, MaxRounds: 1000, Tolerance: 1e-6}
}

// Name returns the label.
func (s SERAPHSettings) Name() string { return cmp.Or(s.Label, "seraph") }

// Grid returns the default tuning grid, most regularised first.
func (s SERAPHSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("lambda", 100, 10, 1), solving.Axis("eta", 1, 4), solving.Axis("mu", 0, 1)}
}

// Check reports the first invalid setting.
func (s SERAPHSettings) Check() error {
	return cmp.Or(
		solving.CheckWeight("mu", s.Mu), check.Positive("lambda", s.Lambda), check.Positive("eta", s.Eta), checkPairs(s.Pairs), checkRank(s.Rank),
		solving.CheckK(s.K), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s SERAPHSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s SERAPHSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// Begin makes the settings a [fit.Method].
func (s SERAPHSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	t, err := prepareLinked(ctx, s, train, s.Scale)
	if err != nil {
		return nil, err
	}
	random := randomOf(s.Seed)
	const bytesForAPair = 200 // with its two unlabeled ones
	same, different, err := pairsOf(t, s.Pairs, random, bytesForAPair)
	if err != nil {
		return nil, err
	}
	if err := checkBothKinds(t, same, different); err != nil {
		return nil, err
	}
	labeled := slices.Concat(same, different)
	for at := 0; t.Linked == nil && at < len(labeled); at++ { // from places among the labeled rows to those among all
		labeled[at] = [2]int{t.Rows[labeled[at][0]], t.Rows[labeled[at][1]]}
	}
	rows, err := span.Of(ctx, solving.Subtract(t.All, t.Mean))
	if err != nil {
		return nil, err
	}
	o := pairLoss{x: rows.Coordinates, pairs: labeled, prior: trace(s.Lambda)}
	if s.Mu > 0 {
		o.pairs = append(o.pairs, links.Random(random, len(train.Y), max(2000, 2*len(labeled)))...)
	}
	o.loss = func(distances, slopes []float64) float64 { return s.loss(len(same), len(labeled), distances, slopes) }
	o.onFeatures = func(ctx context.Context, t *solving.Training, l linalg.Map) (linalg.Map, error) {
		return withinSpan(ctx, t, rows, l.(linalg.Dense).Dense, s.Rank)
	}
	o.start, err = startingMap(ctx, t, o.x, simlearn.Full, s.Rank)
	if err != nil {
		return nil, err
	}
	mean, err := meanDistance(ctx, o.x, o.start, labeled)
	if err != nil {
		return nil, err
	}
	floats.Scale(math.Sqrt(s.Eta/mean), solving.Entries(o.start)) // where the labeled pairs are least sure
	return o.begin(ctx, t, s, s.K, s.Tolerance)
}

// loss takes the same pairs first, then the rest of the labeled ones, and then the unlabeled.
func (s SERAPHSettings) loss(same, labeled int, distances, slopes []float64) (value float64) {
	weight := s.Mu * float64(labeled) / float64(max(1, len(distances)-labeled))
	for at, distance := range distances {
		excess := distance - s.Eta
		// The less likely kind has the probability rare, and the other's logarithm is minus surprise.
		odds := exact.Exp(-math.Abs(excess))
		rare, surprise := odds/(1+odds), math.Log1p(odds)
		different := rare
		if excess > 0 {
			different = 1 - rare
		}
		switch {
		case at < same:
			value += surprise + max(0, excess)
			slopes[at] = different
		case at < labeled:
			value += surprise + max(0, -excess)
			slopes[at] = different - 1
		default:
			value += weight * (surprise + rare*math.Abs(excess))
			slopes[at] = -weight * excess * rare * (1 - rare)
		}
	}
	return value
}
