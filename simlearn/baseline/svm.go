package baseline

import (
	"cmp"
	"context"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/internal/svm"
)

// SVMSettings is the linear support vector machine. For each class against the rest it minimises
//
//	½(‖w‖² + b²) + C Σ_i max(0, 1 − y_i (w·(x_i − x̄) + b)),
//
// where x̄ is the mean of all training rows.
type SVMSettings struct {
	Label string        `json:"label"` // for tables and legends; "svm" if empty
	C     float64       `json:"c"`     // the price of the loss; smaller is more regularised
	Scale dataset.Scale `json:"scale"`
}

// SVM returns the linear SVM on z-scores, with C = 1.
func SVM() SVMSettings { return SVMSettings{C: 1, Scale: dataset.ScaleStandard} }

// Name returns the label.
func (s SVMSettings) Name() string { return cmp.Or(s.Label, "svm") }

// Grid returns the default tuning grid, most regularised first.
func (s SVMSettings) Grid() []simlearn.Axis { return gridOfC() }

func gridOfC() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("c", 1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2)}
}

// Check reports the first invalid setting.
func (s SVMSettings) Check() error {
	return cmp.Or(check.Positive("c", s.C), frame.CheckScale(s.Scale))
}

// Fit returns a [*LinearModel].
func (s SVMSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, solving.SparseSettings{Settings: s}, train, s.Scale, s.fit)
}

func (s SVMSettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if t.Sparse != nil {
		return s.fitSparse(ctx, t, t.Sparse)
	}
	if rows := t.MostlyZero(); rows != nil {
		return s.fitSparse(ctx, t, rows)
	}
	x, weights := withOnes(t), t.RowWeights()
	rows, _ := solving.Shared(t, "svm rows", func() (*svm.Rows, error) { return svm.New(x, weights), nil })
	solution, objectives := mat.NewDense(t.Problems(), len(t.Features)+1, nil), make([]float64, t.Problems())
	err := eachProblem(ctx, t, func(p int, y []float64, report func(float64)) (bool, error) {
		w, converged, err := rows.Solve(ctx, y, s.C, report)
		if err == nil {
			solution.SetRow(p, w)
			var loss float64
			for i, margin := range margins(x, y, w) {
				loss += weights[i] * max(0, 1-margin)
			}
			objectives[p] = floats.Dot(w, w)/2 + s.C*loss
		}
		return converged, err
	})
	if err != nil {
		return nil, err
	}
	return linearModel(ctx, t, s, solving.Sum(objectives), solution)
}

func (s SVMSettings) fitSparse(ctx context.Context, t *solving.Training, centred *sparse.Rows) (simlearn.Model, error) {
	x, weights := centred.WithOnes(), t.RowWeights()
	solution, objectives := mat.NewDense(t.Problems(), x.Columns, nil), make([]float64, t.Problems())
	err := eachProblem(ctx, t, func(p int, y []float64, report func(float64)) (bool, error) {
		w, objective, converged, err := svm.SolveSparse(ctx, x, y, weights, s.C, report)
		copy(solution.RawRowView(p), w)
		objectives[p] = objective
		return converged, err
	})
	if err != nil {
		return nil, err
	}
	return linearModel(ctx, t, s, solving.Sum(objectives), solution)
}

// problemSolver solves for the labels y = ±1, and reports what share of that it has done.
type problemSolver func(problem int, y []float64, report func(share float64)) (converged bool, err error)

// eachProblem solves for every class against the rest, and notes how many did not converge.
func eachProblem(ctx context.Context, t *solving.Training, solve problemSolver) error {
	const stepsEach = 10
	var mu sync.Mutex
	count, done, unfinished := t.Problems(), 0, 0
	report := t.Reporter(ctx, count*stepsEach+1)
	report(0)
	err := parallel.For(ctx, count, func(p int) error {
		reached := 0
		reach := func(steps int) {
			if steps > reached {
				mu.Lock()
				defer mu.Unlock()
				done, reached = done+steps-reached, steps
				report(done)
			}
		}
		converged, err := solve(p, t.Signs(p), func(share float64) { reach(int(share * (stepsEach - 1))) })
		if err != nil {
			return err
		}
		reach(stepsEach)
		mu.Lock()
		defer mu.Unlock()
		if !converged {
			unfinished++
		}
		return nil
	})
	noteUnfinished(t, unfinished, count)
	return err
}

func noteUnfinished(t *solving.Training, unfinished, count int) {
	if unfinished > 0 {
		t.Stop = simlearn.Stalled
		t.Notes = append(t.Notes, doubt.ProblemsUnfinished.Note(unfinished, count))
	}
}

// margins returns y_i w·x_i.
func margins(x *mat.Dense, y, w []float64) []float64 {
	scores := make([]float64, len(y))
	for i, sign := range y {
		scores[i] = sign * floats.Dot(x.RawRowView(i), w)
	}
	return scores
}
