package sila

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Model is the labeled training rows and the matrix to compare them by. SiLA and OASIS fit one.
type Model struct {
	settings   bilinearSettings
	updates    int
	classifier nearest.Classifier
}

// bilinearSettings are those of a method that fits a [Model].
type bilinearSettings interface {
	Check() error
	// predictor returns the settings that prediction depends on.
	predictor() (k int, rule Rule, metric simlearn.Measure, form simlearn.Form)
	// matrixTitle says what the model's matrix is, after so many updates.
	matrixTitle(updates int) string
}

func (s Settings) predictor() (int, Rule, simlearn.Measure, simlearn.Form) {
	return s.K, s.Rule, s.Metric, s.Form
}

func (s Settings) matrixTitle(updates int) string {
	if s.Last > 0 && s.Last <= updates {
		return fmt.Sprintf("weighted sum of the last %d", s.Last)
	}
	return "weighted sum of the matrices"
}

// model returns that after a step, given the journal's position there.
func (r *Run) model(ctx context.Context, step int, p position) (*Model, error) {
	if r.journal.sparse != nil {
		return r.sparseModel(step, p.t), nil
	}
	a, err := r.journal.sum(ctx, step, p)
	if step == 0 {
		a = r.journal.origin().a // it has no weight yet, but it is all there is
	}
	return &Model{
		settings: r.settings, updates: p.t,
		classifier: nearest.Classifier{Frame: r.train.Frame, Rows: r.resident, A: a, K: r.settings.K, BySum: r.settings.Rule == SkNN},
	}, err
}

// Info describes the model.
func (m *Model) Info() simlearn.Info { return m.classifier.Describe() }

// Updates returns the number of times that training changed A.
func (m *Model) Updates() int { return m.updates }

// A returns SiLA's weighted sum Σ w_t A_t, not divided by the weights, or OASIS's last matrix.
// The query is on its left. On sparse rows it is never formed, and each entry is costly: see [simlearn.StrongestPairs].
func (m *Model) A() simlearn.NamedMatrix {
	if m.classifier.Rows == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	title := m.settings.matrixTitle(m.updates)
	switch a := m.classifier.Kernel.A.(type) {
	case *sparse.Outer:
		return namedAny(a.Clone(), title, m.classifier.Features)
	case *mat.DiagDense:
		return named(exact.MatrixOf(a), title, m.classifier.Features)
	}
	return named(m.classifier.A.Clone(), title, m.classifier.Features)
}

// Predict returns a class name for each raw row.
func (m *Model) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.classifier.Predict(ctx, rows)
}

// ClassScores makes the model a [simlearn.ScoringModel]. They go by the neighbours' votes.
func (m *Model) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.ClassScores(ctx, rows)
}

// SetCalibration changes that of the probabilities.
func (m *Model) SetCalibration(c simlearn.Calibration) { m.classifier.Calibration = c }

// Support returns the neighbours that decide for a raw row.
func (m *Model) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (simlearn.Support, error) {
	return m.classifier.Support(ctx, row, train)
}

// Similarities returns xᵀAy / N(x, y) for each raw row x and y, with the A that [Model.A] returns.
func (m *Model) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
}

// Space makes the model a [simlearn.SearchModel].
func (m *Model) Space() simlearn.Space { return m.classifier.Space() }
