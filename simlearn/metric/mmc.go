package metric

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// MMCSettings is the Mahalanobis metric for clustering, of Xing, Ng, Jordan and Russell: the least summed squared distance of
// same pairs, at a fixed summed distance of different ones. Up to the scale of A, that is the minimum over A ⪰ 0 of
//
//	mean_same d² + ρ·tr A − log mean_different d,
//
// where ρ is ridge times the mean eigenvalue of the same pairs' scatter. Its A tends to have a very low rank.
type MMCSettings struct {
	Label string        `json:"label"` // for tables and legends; "mmc" if empty
	Form  simlearn.Form `json:"form"`  // full or diagonal
	Ridge float64       `json:"ridge"` // 0 is the paper's, and needs more same pairs than features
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

// MMC returns MMC with a full matrix on z-scores and a ridge of 0.1, followed by 3NN.
func MMC() MMCSettings {
	return MMCSettings{Form: simlearn.Full, Ridge: 0.1, Seed: 1, K: 3, Scale: dataset.ScaleStandard, MaxRounds: 1000, Tolerance: 1e-6}
}

// Name returns the label.
func (s MMCSettings) Name() string { return cmp.Or(s.Label, "mmc") }

// Grid returns the default tuning grid, most regularised first.
func (s MMCSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("ridge", 10, 1, 0.1, 0.001)}
}

// Check reports the first invalid setting.
func (s MMCSettings) Check() error {
	return cmp.Or(
		checkForm(s.Form, s.Rank), solving.CheckWeight("ridge", s.Ridge), checkPairs(s.Pairs),
		solving.CheckK(s.K), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s MMCSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s MMCSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// Begin makes the settings a [fit.Method]. It descends in coordinates where the first two terms are tr A.
func (s MMCSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	_, t, err := solving.Prepare(ctx, solving.LinkedSettings{Settings: s}, train, s.Scale)
	if err != nil {
		return nil, err
	}
	const bytesForAPair = 40
	same, different, err := pairsOf(t, s.Pairs, randomOf(s.Seed), bytesForAPair)
	if err != nil {
		return nil, err
	}
	if err := checkBothKinds(t, same, different); err != nil {
		return nil, err
	}
	o := pairLoss{pairs: different, loss: minusLogMean, prior: trace(1)}
	if s.Form == simlearn.Diagonal {
		err = s.inUnits(ctx, t, same, &o)
	} else {
		err = s.inWhitened(ctx, t, same, &o)
	}
	if err == nil {
		o.start, err = startingMap(ctx, t, o.x, s.Form, s.Rank)
	}
	if err != nil {
		return nil, err
	}
	// At the minimum, tr A is ½.
	floats.Scale(math.Sqrt(0.5)/floats.Norm(solving.Entries(o.start), 2), solving.Entries(o.start))
	return o.begin(ctx, t, s, s.K, s.Tolerance)
}

// minusLogMean is that of the distances themselves. The floor keeps it finite where all pairs are of equal rows.
func minusLogMean(distances, slopes []float64) float64 {
	const floor = 1e-100
	total := floor
	for at, square := range distances {
		slopes[at] = math.Sqrt(square)
		total += slopes[at]
	}
	for at, distance := range slopes {
		if distance > 0 {
			slopes[at] = -0.5 / total / distance
		}
	}
	return -math.Log(total / float64(len(distances)))
}

func (s MMCSettings) inWhitened(ctx context.Context, t *solving.Training, same [][2]int, o *pairLoss) error {
	rows, err := labeledSpan(ctx, t, "set form=diagonal")
	if err != nil {
		return err
	}
	scatter, err := meanScatter(ctx, rows.Coordinates, same)
	if err != nil {
		return err
	}
	w, err := whitener(ctx, t, scatter, ridgeOf(t, mat.Trace(scatter), s.Ridge))
	if err != nil {
		return err
	}
	o.onFeatures = func(ctx context.Context, t *solving.Training, l linalg.Map) (linalg.Map, error) {
		whole, err := linalg.Product(ctx, l.(linalg.Dense).Dense, w)
		if err != nil {
			return nil, err
		}
		return withinSpan(ctx, t, rows, whole, s.Rank)
	}
	o.x, err = solving.Mapped(ctx, rows.Coordinates, linalg.Dense{Dense: w})
	return err
}

// withinSpan returns the map that is l within the rows' span, and 0 across it.
func withinSpan(ctx context.Context, t *solving.Training, rows span.Span, l *mat.Dense, rank int) (linalg.Map, error) {
	whole, err := rows.Rows(ctx, l)
	if err != nil {
		return nil, err
	}
	return ranked(ctx, t, whole, rank)
}

func (s MMCSettings) inUnits(ctx context.Context, t *solving.Training, same [][2]int, o *pairLoss) (err error) {
	units, gap := make(linalg.Diagonal, len(t.Features)), make([]float64, len(t.Features))
	for _, p := range same {
		floats.SubTo(gap, t.Centred.RawRowView(p[0]), t.Centred.RawRowView(p[1]))
		floats.Mul(gap, gap)
		floats.AddScaled(units, 1/float64(len(same)), gap)
	}
	ridge := ridgeOf(t, solving.Sum(units), s.Ridge)
	for j, square := range units {
		if square+ridge == 0 {
			return fmt.Errorf("%s has no minimum, as no same pair differs in %q; raise ridge", t.Method, t.Features[j])
		}
		units[j] = 1 / math.Sqrt(square+ridge)
	}
	o.onFeatures = func(_ context.Context, _ *solving.Training, l linalg.Map) (linalg.Map, error) {
		floats.Mul(solving.Entries(l), units)
		return l, nil
	}
	o.x, err = solving.Mapped(ctx, t.Centred, units)
	return err
}
