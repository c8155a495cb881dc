// Package gesl is GESL, from Bellet, Habrard and Sebban, "Good Edit Similarity Learning by Loss Minimization".
//
// It learns what each edit of a string costs, so that K = 2·exp(−e) − 1 is a good similarity, where e is the cost of
// the edits in the two strings' Levenshtein script. With C ≥ 0 for the costs, it minimises over pairs of labeled strings
//
//	mean of [e − B₂]₊ for those of one class and [B₁ − e]₊ for others, plus β‖C‖²,
//
// with B₁ − B₂ = η and B₂ ≤ ln 2 ≤ B₁, since K changes sign at ln 2. BBS then classifies by K.
package gesl

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// Pairing names how each labeled string finds its partners.
type Pairing string

// The pairings.
const (
	Random      Pairing = "random"
	Levenshtein Pairing = "levenshtein" // the nearest of its class, and the farthest of the others
)

// Settings is GESL as a learner. Start from [Default].
type Settings struct {
	Label    string  `json:"label"`    // for tables and legends
	Partners int     `json:"partners"` // of each string in its class, and as many outside it
	Pairing  Pairing `json:"pairing"`
	Beta     float64 `json:"beta"`   // how firmly the costs are held to 0
	Margin   float64 `json:"margin"` // η

	// Plain is not from the paper, which has 0. Every edit then costs the same amount more, such that the mean pair costs this much more.
	// Few labels leave most costs near 0, and so make strings alike that share no letter.
	Plain float64 `json:"plain"`

	// Gamma and Landmarks are those of BBS.
	Gamma     float64       `json:"gamma"`
	Landmarks jsl.Landmarks `json:"landmarks"`

	MaxRounds int `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once the objective is proved to be within this share of its least.
	Tolerance float64 `json:"tolerance"`
	Seed      uint64  `json:"seed"`
}

// Default returns "gesl".
func Default() Settings {
	return Settings{
		Label: "gesl", Partners: 50, Pairing: Random, Beta: 0.002, Margin: 0.3, Plain: 1.5,
		Gamma: 0.02, Landmarks: jsl.KMeans(300), MaxRounds: 200, Tolerance: 1e-4, Seed: 1,
	}
}

// Name returns the label.
func (s Settings) Name() string { return cmp.Or(s.Label, "gesl") }

// Grid returns the default tuning grid, most regularised first.
func (s Settings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("beta", 0.01, 0.002), solving.Axis("plain", 1.5, 0.5), solving.Axis("gamma", 0.05, 0.02, 0.005)}
}

// Check reports the first invalid setting.
func (s Settings) Check() error {
	return cmp.Or(
		check.Between("partners", s.Partners, 1, math.MaxInt32),
		check.OneOf("pairing", s.Pairing, Random, Levenshtein),
		check.Positive("beta", s.Beta),
		check.Between("margin", s.Margin, 0, 100),
		check.Between("plain", s.Plain, 0, 100),
		check.Between("max_rounds", s.MaxRounds, 1, 1e9),
		check.Between("tolerance", s.Tolerance, 0, 1),
		s.bbs(nil).Check(),
	)
}

func (s Settings) bbs(costs *objects.Costs) jsl.CustomBBS {
	bbs := jsl.BBSWith(compare.Kernel{Measure: simlearn.Edit, Width: 1, Costs: costs})
	bbs.Label, bbs.Gamma, bbs.Landmarks, bbs.Seed = s.Name(), s.Gamma, s.Landmarks, s.Seed
	return bbs
}

// Fit takes strings, and returns a [*jsl.Model] whose A is the matrix of costs.
func (s Settings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0, where all edits cost alike. A step is ten passes over the pairs.
func (s Settings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type gesl struct {
	PairObjective float64
	Boundary      float64 // B₂
	Dual          dual

	settings Settings
	train    *dataset.Data
	*problem
}

// Begin makes the settings a [fit.Method].
func (s Settings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	if err := cmp.Or(s.Check(), train.Check()); err != nil {
		return nil, err
	}
	switch kind := train.Kind(); {
	case kind == dataset.KindDense:
		return nil, fmt.Errorf(`%s holds rows of numbers, and this method needs strings; read a column of them with dataset.Options{Objects: "strings"}`, train.Name)
	case kind != dataset.KindStrings:
		return nil, fmt.Errorf("%s holds %s, and this method needs strings; %s", train.Name, objects.Describe(kind), objects.Takers(kind))
	}
	t, err := frame.PrepareAs(s.Name(), train, dataset.ScaleNone, frame.Takes{Objects: true})
	if err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, s, t)
	if err != nil {
		return nil, err
	}
	g := &gesl{settings: s, train: train, problem: p, Boundary: math.Ln2}
	g.PairObjective = p.objective(p.firstCosts(), g.Boundary)
	return g, nil
}

func (g *gesl) Step(ctx context.Context, step int) (simlearn.Stop, error) {
	if err := g.ascend(ctx, &g.Dual, g.settings.Seed, step); err != nil {
		return "", err
	}
	costs := g.costsAt(&g.Dual)
	g.Boundary = g.bestBoundary(costs)
	g.PairObjective = g.objective(costs, g.Boundary)
	if g.PairObjective-g.lowerBound(&g.Dual) <= g.settings.Tolerance*g.PairObjective {
		return simlearn.Converged, nil
	}
	return "", nil
}

func (g *gesl) Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error) {
	costs := &objects.Costs{Letters: g.letters, Unknown: g.settings.Plain / g.meanEdits()}
	costs.Values = g.evenCosts(costs.Unknown)
	if g.Dual.Prices != nil {
		floats.Add(costs.Values, g.costsAt(&g.Dual))
	} else {
		floats.Add(costs.Values, g.firstCosts())
	}
	train := *g.train
	if stop == simlearn.MaxRounds { // the model takes its warnings from the data
		train.Notes = append(slices.Clip(train.Notes), doubt.FitUnfinished.Note(stop))
	}
	return g.settings.bbs(costs).Fit(simlearn.WithProgress(ctx, nil), &train)
}
