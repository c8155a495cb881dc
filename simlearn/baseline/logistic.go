package baseline

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// LogisticSettings is multinomial logistic regression. It minimises
//
//	½‖W‖² − C Σ_i log softmax(W x_i + b)[y_i].
//
// With two classes, the first one's score is held at 0.
type LogisticSettings struct {
	Label     string        `json:"label"` // for tables and legends; "logistic" if empty
	C         float64       `json:"c"`     // the price of the loss; smaller is more regularised
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this share of the objective.
	Tolerance float64 `json:"tolerance"`
}

// Logistic returns logistic regression on z-scores, with C = 1.
func Logistic() LogisticSettings {
	return LogisticSettings{C: 1, Scale: dataset.ScaleStandard, MaxRounds: 2000, Tolerance: 1e-6}
}

// Name returns the label.
func (s LogisticSettings) Name() string { return cmp.Or(s.Label, "logistic") }

// Grid returns the default tuning grid, most regularised first.
func (s LogisticSettings) Grid() []simlearn.Axis { return gridOfC() }

// Check reports the first invalid setting.
func (s LogisticSettings) Check() error {
	return cmp.Or(check.Positive("c", s.C), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance))
}

// Fit returns a [*LinearModel].
func (s LogisticSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s LogisticSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

type logistic struct {
	Descent lbfgs.State
	Latest  latest
	Guess   guess

	settings LogisticSettings
	train    *solving.Training
	loss     *softmaxLoss
	// precondition multiplies each score's row by a guess at the inverse Hessian.
	precondition func(context.Context, *mat.Dense) error
}

// Begin makes the settings a [fit.Method].
func (s LogisticSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	_, t, err := solving.Prepare(ctx, solving.SparseSettings{Settings: s}, train, s.Scale)
	if err == nil {
		err = t.CheckScores(3.5, len(t.Y))
	}
	if err != nil {
		return nil, err
	}
	a := &logistic{settings: s, train: t}
	a.loss = newSoftmaxLoss(t, s.C, &a.Latest)
	if t.Sparse != nil {
		a.precondition = a.loss.solveDiagonal
	} else {
		directions, err := solving.Shared(t, "logistic directions", func() (*directions, error) { return mainDirections(ctx, t, a.loss.x.(*mat.Dense)) })
		if err != nil {
			return nil, err
		}
		a.precondition = newCurvature(a.loss, directions, &a.Guess).solve
	}
	a.Descent, err = a.problem(ctx).Begin(make([]float64, t.Problems()*(len(t.Features)+1)))
	return a, err
}

func (a *logistic) problem(ctx context.Context) lbfgs.Problem {
	return lbfgs.Problem{
		Func: func(x, gradient []float64) (float64, error) { return a.loss.at(ctx, x, gradient) },
		Search: func(here, next *lbfgs.Point, direction []float64, slope float64) (bool, error) {
			return a.loss.search(ctx, here, next, direction, slope)
		},
		Precondition: func(v []float64) error { return a.precondition(ctx, a.loss.shaped(v)) },
		Tolerance:    a.settings.Tolerance,
	}
}

func (a *logistic) Step(ctx context.Context, _ int) (simlearn.Stop, error) {
	return solving.Descend(ctx, a.problem(ctx), &a.Descent)
}

func (a *logistic) Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error) {
	return linearModel(ctx, a.train.StoppedAt(ctx, stop), a.settings, a.Descent.Value, a.loss.shaped(a.Descent.X))
}
