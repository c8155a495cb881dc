package baseline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/svm"
)

// RBFSVMSettings is the support vector machine on the kernel exp(−γ|x − y|²), as LIBSVM and scikit-learn's
// SVC solve it: with a free bias, for each pair of classes. The class that wins the most pairs is predicted.
type RBFSVMSettings struct {
	Label string  `json:"label"` // for tables and legends; "rbf-svm" if empty
	C     float64 `json:"c"`     // the price of the loss; smaller is more regularised
	// Gamma is γ times the number of features and the variance of the labeled rows' entries. At 1 it is SVC's "scale".
	Gamma     float64       `json:"gamma"`
	Scale     dataset.Scale `json:"scale"`
	Tolerance float64       `json:"tolerance"` // how far off the margins may be at the end
}

// RBFSVM returns the Gaussian SVM on z-scores, with SVC's defaults.
func RBFSVM() RBFSVMSettings {
	return RBFSVMSettings{C: 1, Gamma: 1, Scale: dataset.ScaleStandard, Tolerance: 1e-3}
}

// Name returns the label.
func (s RBFSVMSettings) Name() string { return cmp.Or(s.Label, "rbf-svm") }

// Grid returns the default tuning grid, with the defaults first.
func (s RBFSVMSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("c", 1, 10, 100, 0.1), solving.Axis("gamma", 1, 0.25, 0.05, 4)}
}

// Check reports the first invalid setting.
func (s RBFSVMSettings) Check() error {
	return cmp.Or(
		check.Positive("c", s.C), check.Positive("gamma", s.Gamma),
		frame.CheckScale(s.Scale), check.Between("tolerance", s.Tolerance, 1e-12, 1),
	)
}

// Fit returns a [simlearn.SupportedModel], whose objective is the sum over the pairs of classes.
func (s RBFSVMSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, s, train, s.Scale, s.fit)
}

func (s RBFSVMSettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if err := t.CheckScores(5, len(t.Y)); err != nil {
		return nil, err
	}
	m := &rbfModel{center: t.Mean}
	m.meta.TieOrder = t.TieOrder()
	m.meta.Gamma = s.Gamma / float64(len(t.Features)) / cmp.Or(variance(t.Labeled.RawMatrix().Data), 1)
	kernel := newPairKernel(ctx, t, m.meta.Gamma)
	pairs := m.pairs()
	// A row has a multiplier against each other class.
	signed, solutions := mat.NewDense(len(t.Y), len(t.Classes), nil), make([]svm.Solution, len(pairs))
	report, done := t.Reporter(ctx, len(pairs)+1), 0
	var mu sync.Mutex
	err := parallel.For(ctx, len(pairs), func(p int) (err error) {
		first, second := pairs[p][0], pairs[p][1]
		rows := slices.Concat(kernel.rows[first], kernel.rows[second])
		solutions[p], err = s.solve(ctx, t, rows, kernel.of(ctx, first, second))
		for at, value := range solutions[p].Signed {
			signed.Set(rows[at], first+second-t.Y[rows[at]], math.Abs(value))
		}
		solutions[p].Signed = nil
		mu.Lock()
		defer mu.Unlock()
		done++
		report(done)
		return err
	})
	if err != nil {
		return nil, err
	}
	objective, unfinished := 0.0, 0
	for _, solution := range solutions {
		m.biases, objective = append(m.biases, solution.Bias), objective+solution.Objective
		if !solution.Converged {
			unfinished++
		}
	}
	noteUnfinished(t, unfinished, len(pairs))
	m.keepSupport(t, signed)
	m.meta.Meta = t.MetaOf(s, objective)
	notes, err := t.DoubtAnswers(func(x mat.Matrix) (*mat.Dense, error) {
		return m.scoresOfCentred(ctx, solving.Subtract(x.(*mat.Dense), m.center))
	})
	if err != nil {
		return nil, err
	}
	m.meta.Notes = append(m.meta.Notes, notes...)
	return m, nil
}

func variance(values []float64) (squares float64) {
	mean := solving.Sum(values) / float64(len(values))
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	return squares / float64(len(values))
}

// solve takes the rows of two classes, of which the first is +1.
func (s RBFSVMSettings) solve(ctx context.Context, t *solving.Training, rows []int, kernel kernelRows) (svm.Solution, error) {
	d := svm.Dual{Kernel: kernel}
	for _, i := range rows {
		y := -1.0
		if t.Y[i] == t.Y[rows[0]] {
			y = 1
		}
		d.Y, d.Bounds = append(d.Y, y), append(d.Bounds, s.C*t.Weight(t.Y[i]))
	}
	return d.Solve(ctx, s.Tolerance)
}
