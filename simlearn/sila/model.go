package sila

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Model is the labeled training rows and the matrix to compare them by.
type Model struct {
	settings   Settings
	updates    int
	classifier nearest.Classifier
}

func (r *Run) model(step int) *Model {
	a := r.journal.sum(step)
	if step == 0 {
		a = r.journal.origin().a // it has no weight yet, but it is all there is
	}
	return &Model{
		settings: r.settings, updates: r.journal.updatesBy(step),
		classifier: nearest.Classifier{Frame: r.train.Frame, Rows: r.resident, A: a, K: r.settings.K, BySum: r.settings.Rule == SkNN},
	}
}

// Info describes the model.
func (m *Model) Info() simlearn.Info { return m.classifier.Describe() }

// Updates returns the number of times that training changed A.
func (m *Model) Updates() int { return m.updates }

// A returns the weighted sum Σ w_t A_t, not divided by the weights. The query is on its left.
func (m *Model) A() simlearn.NamedMatrix {
	if m.classifier.Rows == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	title := "weighted sum of the matrices"
	if last := m.settings.Last; last > 0 && last <= m.updates {
		title = fmt.Sprintf("weighted sum of the last %d", last)
	}
	return named(m.classifier.A.Clone(), title, m.classifier.Features)
}

// Predict returns a class name for each raw row.
func (m *Model) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.classifier.Predict(ctx, search.BackendOf(ctx), rows)
}
