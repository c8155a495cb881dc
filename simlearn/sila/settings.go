// Package sila is SiLA, the similarity learning algorithm for nearest-neighbour
// classification of Qamar, Gaussier, Chevallet and Lim, in the form given by
// Selimi-Rexha and Qamar in "Similarity Learning in Many Core Architecture".
//
// It learns the matrix of s_A(x, y) = xᵀAy / N(x, y) as a voted perceptron does.
// Each row has k targets, its nearest rows of the same class, fixed in advance.
// Its impostors are its k nearest rows of other classes under the current A.
// Unless the targets' similarities sum to more than the impostors', A is updated.
// Prediction uses Σ w_t A_t, where w_t counts the rows for which A_t stood.
//
// [Default] and [Paper] are SiLA itself. Its relatives from the literature are [ESiLA], [GCosLA]
// and [OASIS]. [Adaptive] is goodsim's own variant, from no paper, and usually the most accurate.
// SiLA and Adaptive also Start a run, which can be inspected after any step.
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

// Rule names how neighbours decide a class. A tie goes to the tied class with the best-ranked neighbour.
type Rule string

// The rules.
const (
	KNN  Rule = "knn"  // the commonest class among the k nearest rows
	SkNN Rule = "sknn" // the class whose own k nearest rows have the largest sum of similarities
)

// Initial names the first matrix.
type Initial string

// The first matrices.
const (
	Zero Initial = "zero"
	// Identity gives the plain measure: I, or 2I for Dice.
	Identity Initial = "identity"
)

// Settings is SiLA as a learner. Start from [Default] or [Paper].
type Settings struct {
	Label   string           `json:"label"` // for tables and legends
	K       int              `json:"k"`
	Epochs  int              `json:"epochs"`
	Form    simlearn.Form    `json:"form"`
	Metric  simlearn.Measure `json:"metric"` // cosine, dice or jaccard; it also picks the targets
	Rule    Rule             `json:"rule"`
	Initial Initial          `json:"initial"`
	Rate    float64          `json:"rate"`
	Scale   dataset.Scale    `json:"scale"`
	Shuffle bool             `json:"shuffle"` // visit the rows in a new order each epoch
	Seed    uint64           `json:"seed"`
	// Cached, if not 0, is the sequential original: a row's impostors come only
	// from this many rows of other classes, found in advance. The original took 100.
	Cached int `json:"cached"`
	// Last, if not 0, sums only this many of the latest matrices.
	Last int `json:"last"`
}

// Default returns the recommended settings, "sila": ten shuffled epochs of small steps from the plain
// cosine, with k = 3 and the SkNN rule. It does not scale the rows: if the features are in different
// units, set Scale to [dataset.ScaleStandard].
func Default() Settings {
	s := Paper()
	s.Label, s.K, s.Epochs, s.Rule, s.Initial, s.Rate, s.Shuffle = "sila", 3, 10, SkNN, Identity, 0.1, true
	return s
}

// Paper returns "sila-paper", the paper's pseudo-code to the letter: one epoch from
// A = 0 over the rows as given, with k = 1 and the kNN rule.
func Paper() Settings {
	return Settings{
		Label: "sila-paper", K: 1, Epochs: 1, Form: simlearn.Symmetric, Metric: simlearn.Cosine,
		Rule: KNN, Initial: Zero, Rate: 1, Scale: dataset.ScaleNone, Seed: 1,
	}
}

// Name returns the label.
func (s Settings) Name() string { return cmp.Or(s.Label, "sila") }

// Check reports the first invalid setting.
func (s Settings) Check() error {
	var cachedErr error
	if s.Cached != 0 {
		cachedErr = check.Between("cached", s.Cached, s.K, math.MaxInt32)
	}
	return cmp.Or(
		check.Between("k", s.K, 1, math.MaxInt32),
		check.Between("epochs", s.Epochs, 1, 1e6),
		check.OneOf("form", s.Form, simlearn.Diagonal, simlearn.Symmetric, simlearn.Full),
		check.OneOf("metric", s.Metric, simlearn.Cosine, simlearn.Dice, simlearn.Jaccard),
		check.OneOf("rule", s.Rule, KNN, SkNN),
		check.OneOf("initial", s.Initial, Zero, Identity),
		check.Positive("rate", s.Rate),
		frame.CheckScale(s.Scale),
		cachedErr,
		check.Between("last", s.Last, 0, math.MaxInt),
	)
}

// Fit runs every epoch and returns a [*Model].
func (s Settings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	r, err := s.newRun(train)
	if err == nil {
		err = r.Advance(ctx, simlearn.End)
	}
	if err != nil {
		return nil, err
	}
	last := r.journal.head
	last.t = len(r.journal.entries) // on sparse rows the head stays empty
	return asModel(r.model(ctx, r.steps, last))
}

// checkRule reports a k or a rule that no model can predict with.
func checkRule(k int, rule Rule) error {
	return cmp.Or(check.Between("k", k, 1, math.MaxInt32), check.OneOf("rule", rule, KNN, SkNN))
}
