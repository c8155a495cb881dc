package metric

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
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// LMNNSettings is the large-margin nearest-neighbour method. A row's targets j are its k nearest
// of its own class, before learning. With d the squared distance under A ⪰ 0, it minimises
//
//	(1 − μ) Σ_ij d_ij + μ Σ_ij Σ_{l of another class} max(0, 1 + d_ij − d_il).
//
// If the data has triplets or pairs, the sums are over those, and each hinge's corner is rounded over 0.01.
type LMNNSettings struct {
	Label     string        `json:"label"` // for tables and legends; "lmnn" or "lmnn-diag" if empty
	Mu        float64       `json:"mu"`    // the weight of the push
	K         int           `json:"k"`     // the targets, and the neighbours that vote
	Form      simlearn.Form `json:"form"`  // full or diagonal
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this share of the objective.
	Tolerance float64 `json:"tolerance"`
	// Rank, unless it is 0, is how many rows L has. It then starts from the principal components.
	Rank int `json:"rank,omitempty"`
}

// LMNN returns LMNN with a full matrix on z-scores, μ = 0.5 and k = 3.
func LMNN() LMNNSettings {
	return LMNNSettings{Mu: 0.5, K: 3, Form: simlearn.Full, Scale: dataset.ScaleStandard, MaxRounds: 2000, Tolerance: 1e-5}
}

// LMNNDiagonal returns [LMNN] with a weight for each feature.
func LMNNDiagonal() LMNNSettings {
	s := LMNN()
	s.Form = simlearn.Diagonal
	return s
}

// Name returns the label.
func (s LMNNSettings) Name() string {
	if s.Form == simlearn.Diagonal {
		return cmp.Or(s.Label, "lmnn-diag")
	}
	return cmp.Or(s.Label, "lmnn")
}

// Grid returns the default tuning grid, with the usual μ first.
func (s LMNNSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("mu", 0.5, 0.1, 0.9)}
}

// Check reports the first invalid setting.
func (s LMNNSettings) Check() error {
	return cmp.Or(
		checkForm(s.Form, s.Rank), check.Positive("mu", s.Mu), check.Between("mu", s.Mu, 0, 1), solving.CheckK(s.K),
		solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s LMNNSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s LMNNSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// lmnn descends on hinges whose corners are ever less rounded. It does so in bursts,
// and between them looks for impostors that the descent has let in.
type lmnn struct {
	State struct {
		Descent   lbfgs.State // of the latest burst
		Impostors impostors
		Stage     int  // in roundings
		Burst     int  // its most iterations
		InBurst   bool // else the next step begins one
		Inflates  bool // and first inflates L
	}

	settings LMNNSettings
	train    *solving.Training
	rows     span.Span
	units    linalg.Diagonal
	loss     *triplets
}

var roundings = [...]float64{1, 0.1, 0.01, 0.001}

// Begin makes the settings a [fit.Method].
func (s LMNNSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	_, t, err := solving.Prepare(ctx, solving.LinkedSettings{Settings: s}, train, s.Scale)
	if err == nil && s.Form != simlearn.Diagonal && s.Rank == 0 {
		err = t.CheckSquare(3.5, "set rank=64 or form=diagonal")
	}
	if err != nil {
		return nil, err
	}
	if t.Linked != nil {
		return s.beginLinked(ctx, t)
	}
	t.NoteSmallClasses(s.K, fmt.Sprintf("its rows have fewer than k = %d targets", s.K))
	targets, err := ownNeighbours(ctx, t.Labeled, t.Y, s.K, simlearn.SameClass)
	if err != nil {
		return nil, err
	}
	units := startingUnits(t, targets)
	rows, l, err := s.start(ctx, t, units, targets)
	if err != nil {
		return nil, err
	}
	a := &lmnn{settings: s, train: t, rows: rows, units: units, loss: newTriplets(rows.Coordinates, l, t.Y, targets, s.Mu)}
	err = a.loss.findImpostors(ctx, solving.Entries(l))
	a.State.Descent.X, a.State.Impostors = solving.Entries(l), *a.loss.impostors
	a.State.Burst = 4 // L moves fast at first, and what it does to unlisted rows goes unseen
	return a, err
}

func (a *lmnn) Step(ctx context.Context, _ int) (_ simlearn.Stop, err error) {
	s, loss := &a.State, a.loss
	loss.impostors, loss.rounding = &s.Impostors, roundings[s.Stage]
	problem := lbfgs.Problem{
		Func:      func(x, gradient []float64) (float64, error) { return loss.at(ctx, x, gradient) },
		Tolerance: a.settings.Tolerance * max(1, 100*loss.rounding), Floor: 1,
	}
	if s.Inflates {
		err = inflate(ctx, solving.WithEntries(loss.shape, s.Descent.X), loss.rounding/2)
	}
	if err == nil && !s.InBurst {
		s.Descent, err = problem.Begin(s.Descent.X)
	}
	if err == nil {
		err = problem.Step(ctx, &s.Descent)
	}
	solving.ReportShare(ctx, (float64(s.Stage)+s.Descent.Share)/float64(len(roundings)))
	s.Inflates = false
	s.InBurst = !s.Descent.Converged && (loss.IsComplete || s.Descent.Iterations < s.Burst)
	if err != nil || s.InBurst {
		return "", err
	}
	return a.endBurst(ctx, problem.Tolerance)
}

// endBurst ends the stage too, if the burst has converged and has let in no impostor that matters.
func (a *lmnn) endBurst(ctx context.Context, tolerance float64) (simlearn.Stop, error) {
	s := &a.State
	s.Burst = min(2*s.Burst, 64)
	if err := a.loss.findImpostors(ctx, s.Descent.X); err != nil {
		return "", err
	}
	value, err := a.loss.at(ctx, s.Descent.X, make([]float64, len(s.Descent.X)))
	hasConverged := s.Descent.Converged && !s.Impostors.WillDeepen && value-s.Descent.Value <= tolerance*max(1, value)
	switch {
	case err != nil || !hasConverged:
		return "", err
	case s.Stage == len(roundings)-1:
		return simlearn.Converged, nil
	}
	s.Stage++
	s.Inflates = roundings[s.Stage] >= 0.01 && value > roundings[s.Stage]
	return "", nil
}

// Model has the true objective, with sharp hinges and every impostor.
func (a *lmnn) Model(ctx context.Context, stop simlearn.Stop) (_ simlearn.Model, err error) {
	loss, values := a.loss, slices.Clone(a.State.Descent.X)
	loss.impostors, loss.rounding = &a.State.Impostors, 0
	if a.State.InBurst {
		loss.impostors = a.State.Impostors.clone() // to look for more must not change the run
		err = loss.findImpostors(ctx, values)
	}
	if err != nil {
		return nil, err
	}
	objective, err := loss.at(ctx, values, make([]float64, len(values)))
	if err != nil {
		return nil, err
	}
	t := a.train.StoppedAt(ctx, stop)
	if loss.Crowded > 0 && stop != "" {
		t.Notes = append(t.Notes, doubt.CrowdedRows.Note(loss.Crowded, loss.DepthLimit))
	}
	l, err := a.settings.onFeatures(ctx, t, solving.WithEntries(loss.shape, values), a.rows, a.units)
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, t, a.settings, a.settings.K, objective, l)
}

// inflate adds a share of A's mean eigenvalue to all of them, or under a low rank to those that L has. The slope
// in L vanishes along a direction that L has dropped, so the descent could not bring one back that is needed after all.
func inflate(ctx context.Context, l linalg.Map, share float64) error {
	values := solving.Entries(l)
	outputs, _ := l.Dims()
	extra := share * floats.Dot(values, values) / float64(outputs)
	dense, ok := l.(linalg.Dense)
	if !ok {
		for j, value := range values {
			values[j] = math.Sqrt(value*value + extra)
		}
		return nil
	}
	rows, err := span.Of(ctx, dense.Dense)
	if err != nil || rows.Coordinates.RawMatrix().Cols != outputs { // L has lost a direction for good
		return err
	}
	a, err := linalg.Gram(ctx, rows.Coordinates)
	if err != nil {
		return err
	}
	for j := range outputs {
		a.Set(j, j, a.At(j, j)+extra)
	}
	root, ok, err := linalg.Cholesky(ctx, a)
	if !ok {
		return err
	}
	root, err = rows.Rows(ctx, root)
	dense.Copy(root)
	return err
}
