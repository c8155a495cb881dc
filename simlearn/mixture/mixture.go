// Package mixture learns from a few labels and many unlabeled rows, with nothing to tune. It is goodsim's own, and comes from no paper.
//
// It builds candidate similarities from all rows, weighs each by how well it accounts for the labels, and classifies by
// their weighted sum. It then learns a matrix A from its own confident predictions, and adds the similarities under that.
// docs/mixture.md has the recipe.
package mixture

import (
	"cmp"
	"context"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
)

// Settings is the mixture. Start from [Default].
type Settings struct {
	Label  string `json:"label"`  // for tables and legends
	K      int    `json:"k"`      // a graph joins each row to this many nearest
	Rounds int    `json:"rounds"` // of learning A; 0 leaves that out
	// MaxCandidates ends the fit early. The data decides how many candidates there are, and a round adds two.
	MaxCandidates int    `json:"max_candidates" limit:"candidate"`
	Seed          uint64 `json:"seed"`           // for the samples that it takes of large data
	Band          int    `json:"band,omitempty"` // on series, how far dtw may shift a point; 0 is any distance
}

// Default returns "mixture".
func Default() Settings {
	return Settings{Label: "mixture", K: 10, Rounds: 2, MaxCandidates: 100, Seed: 1}
}

// Name returns the label.
func (s Settings) Name() string { return cmp.Or(s.Label, "mixture") }

// Check reports the first invalid setting.
func (s Settings) Check() error {
	return cmp.Or(
		check.Between("k", s.K, 1, 1000),
		compare.CheckBand(s.Band),
		check.Between("rounds", s.Rounds, 0, 40),
		check.Between("max_candidates", s.MaxCandidates, 1, math.MaxInt),
	)
}

// Fit returns a [*Model].
func (s Settings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step weighs one more candidate.
func (s Settings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// Candidate is one similarity, and what the labels say of it.
type Candidate struct {
	View       string  `json:"view"`       // how it sees the rows, such as "quantiles"
	Similarity string  `json:"similarity"` // linear, gaussian, manhattan or diffusion
	Weight     float64 `json:"weight"`     // its share of the scores
	// Learned says that its view was learned with the labels, which then flatter its goodness.
	Learned bool `json:"learned"`
	// Its goodness on the labeled rows, as package theory measures it, and the share of them that its vote gets wrong.
	Epsilon float64 `json:"epsilon"`
	Gamma   float64 `json:"gamma"`
	Tau     float64 `json:"tau"`
	Wrong   float64 `json:"wrong"`
}

// String gives the similarity and its view.
func (c Candidate) String() string { return c.Similarity + " on " + c.View }

const linear, gaussian, manhattan, diffusion = "linear", "gaussian", "manhattan", "diffusion"
