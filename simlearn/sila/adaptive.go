package sila

import (
	"cmp"
	"context"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

// AdaptiveSettings is goodsim's own variant of SiLA, and comes from no paper. Start from [Adaptive].
//
// It learns the cosine under a positive definite matrix, s(x, y) = xᵀAy / √(xᵀAx · yᵀAy), a batch of
// rows at a time. Targets as well as impostors are found under the current A, and A moves in
// proportion to itself. Prediction uses the mean of the matrices.
type AdaptiveSettings struct {
	Label     string `json:"label"` // for tables and legends
	K         int    `json:"k"`
	Rule      Rule   `json:"rule"`
	Batches   int    `json:"batches"`
	BatchSize int    `json:"batch_size"` // the most rows in a batch
	// Margin is how much farther than its targets a row's impostors must be, as a share of the
	// targets' distance. The distance of two rows is 1 less their similarity.
	Margin float64 `json:"margin"`
	Rate   float64 `json:"rate"`
	// MaxStep, if not 0, shortens a step until it changes no xᵀAx by more than this share.
	MaxStep float64 `json:"max_step"`
	// Constant, if not 0, appends a feature of this many times the scaled rows' root mean square norm.
	// The larger it is, the more the angle between rows follows their distance.
	Constant float64       `json:"constant"`
	Scale    dataset.Scale `json:"scale"`
	Seed     uint64        `json:"seed"`
	// Rank, if not 0, learns a map L to this many dimensions in place of a full matrix, and A is LᵀL.
	Rank int `json:"rank,omitempty"`
}

// Adaptive returns "sila-adaptive".
func Adaptive() AdaptiveSettings {
	return AdaptiveSettings{
		Label: "sila-adaptive", K: 3, Rule: SkNN, Batches: 32, BatchSize: 512,
		Margin: 0.5, Rate: 40, MaxStep: 0.75, Constant: 3, Scale: dataset.ScaleStandard, Seed: 1,
	}
}

// Name returns the label.
func (s AdaptiveSettings) Name() string { return cmp.Or(s.Label, "sila-adaptive") }

// Grid returns the default tuning grid.
func (s AdaptiveSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{{Setting: "rate", Values: []any{2.5, 10.0, 40.0, 160.0}}}
}

// Check reports the first invalid setting.
func (s AdaptiveSettings) Check() error {
	return cmp.Or(
		checkRule(s.K, s.Rule),
		check.Between("batches", s.Batches, 1, 1e6),
		check.Between("batch_size", s.BatchSize, 1, math.MaxInt32),
		check.Between("margin", s.Margin, 0, 100),
		check.Positive("rate", s.Rate),
		check.Between("rate", s.Rate, 0, 1000),
		check.Between("max_step", s.MaxStep, 0, 1000),
		check.Between("constant", s.Constant, 0, 1000),
		frame.CheckScale(s.Scale),
		check.Between("rank", s.Rank, 0, math.MaxInt),
	)
}

// Fit runs every batch and returns a [*PSDModel].
func (s AdaptiveSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	r, err := s.newRun(train)
	if err != nil {
		return nil, err
	}
	ctx, stop := r.watch(ctx)
	defer stop()
	if err := r.advance(ctx, simlearn.End); err != nil {
		return nil, err
	}
	return asModel(r.model(ctx, r.head))
}
