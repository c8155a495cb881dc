// Package jsl is joint similarity learning, from Nicolae, Gaussier, Habrard and
// Sebban, "Joint Semi-Supervised Similarity Learning for Linear Classification".
//
// It learns a diagonal matrix A and a weight α_j for each landmark u_j, and scores a
// row by f(x) = Σ_j α_j K_A(x, u_j). It alternates between α and A to minimise
//
//	Σ_i max(0, 1 − y_i f(x_i)) + λ‖A − R‖   subject to ‖α‖₁ ≤ 1/γ and |A_kk| ≤ 1.
//
// Landmarks need no labels. Two classes are one problem, in which the second is +1;
// with more, each class is set against the rest and the largest score wins.
//
// Take a preset and change its [Settings]. [Settings.Fit] gives a [Model], and [Settings.Start] a [Run]
// with a [Snapshot] of every half-step. [BBSWith] learns α on a similarity of your own.
//
// The gaussian similarity, the full form of A, shapes, tilts and blends are not from the paper.
// [Default] and its grid use some of them; [Paper15], [PaperAll] and [BBS] use none.
package jsl

import (
	"cmp"
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

// Similarity names the form of K_A.
type Similarity string

// The similarities.
const (
	Bilinear    Similarity = "bilinear"    // xᵀAu
	Mahalanobis Similarity = "mahalanobis" // 1 − (x−u)ᵀA(x−u), not clipped
	Gaussian    Similarity = "gaussian"    // exp(−(x−u)ᵀA(x−u) / 2σ²), with A never negative

	// These are for objects, and have no A. A distance d scores 2·exp(−d/w) − 1, where w is half its mean on the training rows.
	Edit        = Similarity(simlearn.Edit)
	DTW         = Similarity(simlearn.DTW)
	Precomputed = Similarity(simlearn.Precomputed)
	Function    = Similarity(simlearn.Function)
)

// Norm names the norm of A − R. It is not squared.
type Norm string

// The norms.
const (
	L1 Norm = "l1"
	L2 Norm = "l2"
)

// Solver names how each half-step is taken.
type Solver string

// The solvers.
const (
	// Exact solves each half-step to optimality, and takes the smallest ‖α‖₁ among optima.
	Exact Solver = "exact"
	// Subgradient is the paper's projected subgradient descent, keeping its best iterate.
	Subgradient Solver = "subgradient"
)

// Settings is JSL as a learner. Start from [Default] or another preset.
type Settings struct {
	Label      string        `json:"label"` // for tables and legends
	Similarity Similarity    `json:"similarity"`
	Gamma      float64       `json:"gamma"`  // the margin γ
	Lambda     float64       `json:"lambda"` // how firmly A is held to the prior
	Norm       Norm          `json:"norm"`
	Prior      Prior         `json:"prior"`
	Landmarks  Landmarks     `json:"landmarks"`
	Scale      dataset.Scale `json:"scale"`
	FixedA     bool          `json:"fixed_a"` // hold A at the prior, and learn α alone

	Solver     Solver `json:"solver"`
	Iterations int    `json:"iterations"` // of the subgradient solver, in each half-step
	MaxRounds  int    `json:"max_rounds"`
	// Tolerance ends a run once a round lowers the objective f by no more than Tolerance·max(1, f).
	Tolerance float64 `json:"tolerance"`
	Seed      uint64  `json:"seed"` // for the choice of landmarks

	// Form is diagonal, with |A_kk| ≤ 1, or full, with a Frobenius norm of at most √d. Empty is diagonal.
	Form simlearn.Form `json:"form,omitempty"`
	// Bandwidth is the gaussian's σ² over the total variance of the scaled training rows. Left at 0,
	// it narrows as labels are added: 8 over the square root of their number, and at least ⅛.
	Bandwidth float64 `json:"bandwidth,omitempty"`
	// Shape lets the training rows, labeled or not, deform the space. Empty is none.
	Shape Shape `json:"shape,omitempty"`
	// Tilt moves the scores, after the fit, toward the classes that it predicts most often on the
	// training rows, or away from them if negative. Its unit is the scores' standard deviation.
	Tilt float64 `json:"tilt,omitempty"`
	// Blend matters only in tuning: a fit that is this much less accurate than the best has 1/e of its
	// weight. At 0 the best is kept alone. See [Settings.Combine].
	Blend float64 `json:"blend,omitempty"`
	// Band, unless it is 0, is how far dtw may shift a point.
	Band int `json:"band,omitempty"`
	// Adapted is the kind of rows that [Settings.For] has chosen defaults for, and will not again.
	Adapted dataset.Kind `json:"adapted,omitempty" goodsim:"hidden"`
}

// Default returns the recommended settings, "jsl": the gaussian similarity to 100 landmarks.
// It is at its best under eval.Tuned, which blends the fits of its [Settings.Grid].
// The recommendation may improve between releases; the other presets stay as they are.
func Default() Settings {
	s := firstDefault()
	s.Similarity, s.Gamma, s.Tolerance = Gaussian, 0.01, 0.02
	return s
}

// firstDefault is what Default was in the first release.
func firstDefault() Settings {
	s := Paper15()
	s.Label, s.Gamma, s.Landmarks = "jsl", 0.03, KMeans(100)
	return s
}

// Paper15 returns the paper's JSL-15: mahalanobis, L2, the KL prior and 15 landmarks.
func Paper15() Settings {
	return Settings{
		Label: "jsl-15", Similarity: Mahalanobis, Gamma: 0.1, Lambda: 0.1, Norm: L2, Prior: KL,
		Landmarks: KMeans(15), Scale: dataset.ScaleBall,
		Solver: Exact, Iterations: 300, MaxRounds: 50, Tolerance: 1e-5, Seed: 1,
	}
}

// PaperAll returns the paper's JSL-all: mahalanobis, L2, the identity prior and every row a landmark.
func PaperAll() Settings {
	s := Paper15()
	s.Label, s.Prior, s.Landmarks = "jsl-all", Identity, AllRows
	return s
}

// BBS returns the method of Balcan, Blum and Srebro: the α step alone, at A = I, with 15 landmarks.
// On objects it has other defaults: see [Settings.For].
func BBS() Settings {
	s := Paper15()
	s.Label, s.Prior, s.FixedA, s.Lambda = "bbs", Identity, true, 0
	return s
}

// Name returns the label.
func (s Settings) Name() string { return cmp.Or(s.Label, "jsl") }

// Grid returns the tuning grid, most regularised first: the paper's, unless the similarity is gaussian.
func (s Settings) Grid() []simlearn.Axis {
	if s.Similarity == Gaussian {
		return s.gaussianGrid()
	}
	grid := []simlearn.Axis{{Setting: "gamma", Values: []any{1e-1, 1e-2, 1e-3, 1e-4}}}
	if !s.FixedA {
		grid = append(grid, simlearn.Axis{Setting: "lambda", Values: []any{1e-1, 1e-2, 1e-3, 1e-4}})
	}
	return grid
}

// gaussianGrid is few fits that err in different ways, to be blended. Tilts cost no further fit.
func (s Settings) gaussianGrid() (grid []simlearn.Axis) {
	// A given prior says which features count, and a shape would mix them.
	if given, _ := s.Prior.given(); given == nil {
		if s.Adapted == dataset.KindDense {
			shapes := []any{Unshaped, Principal + "+" + Smooth, Rank + "+" + Principal, Rank + "+" + Whiten, Whiten + "+" + Isolation}
			grid = append(grid, simlearn.Axis{Setting: "shape", Values: shapes})
		}
		grid = append(grid, simlearn.Axis{Setting: "prior", Values: []any{KL, Identity}})
	}
	return append(grid,
		simlearn.Axis{Setting: "bandwidth", Values: []any{16.0, 0.25}},
		simlearn.Axis{Setting: "gamma", Values: []any{0.04, 0.005}},
		simlearn.Axis{Setting: "tilt", Values: []any{0.0, 0.4, -0.4, 0.8}},
		simlearn.Axis{Setting: "blend", Values: []any{cmp.Or(s.Blend, 0.03)}},
	)
}

// Check reports the first invalid setting.
func (s Settings) Check() error {
	_, priorErr := s.Prior.given()
	_, _, landmarksErr := s.Landmarks.parse()
	_, shapeErr := s.Shape.parse()
	return cmp.Or(
		check.OneOf("similarity", s.Similarity, Bilinear, Mahalanobis, Gaussian, Edit, DTW, Precomputed, Function),
		compare.CheckBand(s.Band),
		check.OneOf("form", cmp.Or(s.Form, simlearn.Diagonal), simlearn.Diagonal, simlearn.Full),
		check.Positive("bandwidth", cmp.Or(s.Bandwidth, 1)),
		check.Positive("gamma", s.Gamma),
		check.Between("lambda", s.Lambda, 0, 1e30),
		check.OneOf("norm", s.Norm, L1, L2),
		priorErr, landmarksErr, shapeErr, frame.CheckScale(s.Scale),
		check.OneOf("solver", s.Solver, Exact, Subgradient),
		check.Between("iterations", s.Iterations, 1, 1e9),
		check.Between("max_rounds", s.MaxRounds, 1, 1e9),
		check.Between("tolerance", s.Tolerance, 0, 1),
		check.Between("tilt", s.Tilt, -0.9, 10),
		check.Between("blend", s.Blend, 0, 100),
	)
}

// Fit runs to the end and returns a [*Model].
func (s Settings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return sharingOf(ctx, train).fit(ctx, s.adaptedTo(train), train)
}
