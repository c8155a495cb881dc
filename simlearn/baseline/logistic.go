package baseline

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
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
	MaxRounds int           `json:"max_rounds"`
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
	return cmp.Or(check.Positive("c", s.C), checkIterative(s.Scale, s.MaxRounds, s.Tolerance))
}

// Fit returns a [*LinearModel].
func (s LogisticSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fitWith(ctx, s, train, s.Scale, s.fit)
}

func (s LogisticSettings) fit(ctx context.Context, t *training) (simlearn.Model, error) {
	report := t.reporter(ctx, thousandths)
	loss := newSoftmaxLoss(t, s.C)
	directions, err := shared(t, "logistic directions", func() (*directions, error) { return t.mainDirections(ctx, loss.x) })
	if err != nil {
		return nil, err
	}
	guess := newCurvature(loss, directions)
	solution := mat.NewDense(t.Problems(), len(t.Features)+1, nil)
	result, err := lbfgs.Problem{
		Func: func(x, gradient []float64) (float64, error) { return loss.at(ctx, x, gradient) },
		Search: func(here, next *lbfgs.Point, direction []float64, slope float64) (bool, error) {
			return loss.search(ctx, here, next, direction, slope)
		},
		Precondition: func(v []float64) error { return guess.solve(ctx, loss.shaped(v)) },
		Tolerance:    s.Tolerance, Iterations: s.MaxRounds,
		Report: func(done int, share float64) { report(shareDone(done, s.MaxRounds, share)) },
	}.Minimize(ctx, solution.RawMatrix().Data)
	if err != nil {
		return nil, err
	}
	t.finish(result.Converged)
	return t.linearModel(s, result.Value, solution)
}
