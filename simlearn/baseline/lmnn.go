package baseline

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// LMNNSettings is the large-margin nearest-neighbour method. A row's targets j are its k nearest
// of its own class, before learning. With d the squared distance under A ⪰ 0, it minimises
//
//	(1 − μ) Σ_ij d_ij + μ Σ_ij Σ_{l of another class} max(0, 1 + d_ij − d_il).
type LMNNSettings struct {
	Label     string        `json:"label"` // for tables and legends; "lmnn" or "lmnn-diag" if empty
	Mu        float64       `json:"mu"`    // the weight of the push
	K         int           `json:"k"`     // the targets, and the neighbours that vote
	Form      simlearn.Form `json:"form"`  // full or diagonal
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds"`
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
func (s LMNNSettings) Grid() []simlearn.Axis { return []simlearn.Axis{axis("mu", 0.5, 0.1, 0.9)} }

// Check reports the first invalid setting.
func (s LMNNSettings) Check() error {
	if s.Rank > 0 && s.Form == simlearn.Diagonal {
		return fmt.Errorf("rank is %d, but a diagonal map keeps every feature; set form=full, or rank=0", s.Rank)
	}
	return cmp.Or(
		check.Positive("mu", s.Mu), check.Between("mu", s.Mu, 0, 1), checkK(s.K), checkRank(s.Rank),
		// A distance's matrix is symmetric anyway, so that form is the full one.
		check.OneOf("form", s.Form, simlearn.Diagonal, simlearn.Symmetric, simlearn.Full),
		checkIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*MetricModel].
func (s LMNNSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fitWith(ctx, s, train, s.Scale, remedyFor(s.Rank, s.Form), s.fit)
}

func (s LMNNSettings) fit(ctx context.Context, t *training) (simlearn.Model, error) {
	if s.Form != simlearn.Diagonal && s.Rank == 0 {
		if err := t.CheckSquare("set rank=64 or form=diagonal"); err != nil {
			return nil, err
		}
	}
	report := t.reporter(ctx, thousandths)
	report(0)
	t.noteSmallClasses(s.K, fmt.Sprintf("its rows have fewer than k = %d targets", s.K))
	targets, err := ownNeighbours(ctx, t.Labeled, t.Y, s.K, simlearn.SameClass)
	if err != nil {
		return nil, err
	}
	units := t.startingUnits(targets)
	rows, l, err := s.start(ctx, t, units, targets)
	if err != nil {
		return nil, err
	}
	loss := newTriplets(rows.Coordinates, l, t.Y, targets, s.Mu)
	result, err := s.minimise(ctx, loss, l, report)
	if err != nil {
		return nil, err
	}
	t.finish(result.Converged)
	if loss.crowded > 0 {
		t.Notes = append(t.Notes, doubt.CrowdedRows.Note(loss.crowded, loss.depthLimit))
	}
	l, err = s.onFeatures(ctx, t, l, rows, units)
	if err != nil {
		return nil, err
	}
	return t.metricModel(ctx, s, s.K, result.Value, l)
}

// minimise descends on hinges whose corners are ever less rounded, and returns the true objective.
// In between, it looks for impostors that the descent has let in.
func (s LMNNSettings) minimise(ctx context.Context, loss *triplets, l linalg.Map, report func(int)) (total lbfgs.Result, err error) {
	variables, scratch := entries(l), make([]float64, len(entries(l)))
	roundings, stage, reached := []float64{1, 0.1, 0.01, 0.001}, 0, 0
	problem := lbfgs.Problem{
		Func:  func(x, gradient []float64) (float64, error) { return loss.at(ctx, x, gradient) },
		Floor: 1,
		Report: func(done int, share float64) {
			share = (float64(stage) + share) / float64(len(roundings))
			reached = max(reached, shareDone(total.Iterations+done, s.MaxRounds, share))
			report(reached)
		},
	}
	if err := loss.findImpostors(ctx, variables); err != nil {
		return total, err
	}
	burst := 4 // L moves fast at first, and what it does to unlisted rows goes unseen
	for stage, loss.rounding = range roundings {
		if total.Converged && loss.rounding >= 0.01 && total.Value > loss.rounding {
			if err := inflate(ctx, l, loss.rounding/2); err != nil {
				return total, err
			}
		}
		problem.Tolerance = s.Tolerance * max(1, 100*loss.rounding)
		for total.Converged = false; !total.Converged && total.Iterations < s.MaxRounds; burst = min(2*burst, 64) {
			problem.Iterations = s.MaxRounds - total.Iterations
			if !loss.isComplete {
				problem.Iterations = min(problem.Iterations, burst)
			}
			result, err := problem.Minimize(ctx, variables)
			if err == nil {
				err = loss.findImpostors(ctx, variables)
			}
			if err == nil {
				total.Value, err = problem.Func(variables, scratch)
			}
			if err != nil {
				return total, err
			}
			total.Iterations += result.Iterations
			total.Converged = result.Converged && !loss.willDeepen && total.Value-result.Value <= problem.Tolerance*max(1, total.Value)
		}
	}
	loss.rounding = 0
	total.Value, err = problem.Func(variables, scratch)
	return total, err
}

// inflate adds a share of A's mean eigenvalue to all of them, or under a low rank to those that L has. The slope
// in L vanishes along a direction that L has dropped, so the descent could not bring one back that is needed after all.
func inflate(ctx context.Context, l linalg.Map, share float64) error {
	values := entries(l)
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
