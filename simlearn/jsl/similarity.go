package jsl

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

var _ simlearn.Similarity = (*Model)(nil)

// Similarities returns the learned K_A(x_i, y_j) for raw rows. With more than two
// classes each has an A of its own, unless A was held fixed: see [Model.ForClass], and [Model.Space] for one that serves all.
func (m *Model) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if !m.hasOneSimilarity() {
		return nil, fmt.Errorf("%s learned a similarity for each of its %d classes; choose one with ForClass", m.meta.Method, len(m.meta.Classes))
	}
	return learned{m, 0}.Similarities(ctx, x, y)
}

func (m *Model) hasOneSimilarity() bool {
	for _, a := range m.a {
		if !slices.Equal(a, m.a[0]) {
			return false
		}
	}
	return len(m.a) <= 1 || m.meta.Settings.FixedA
}

// ForClass returns the similarity on raw rows that was learned to set a class against
// the rest. Two classes share one.
func (m *Model) ForClass(class string) (simlearn.Similarity, error) {
	if len(m.a) == 0 {
		return nil, frame.ErrNotFitted
	}
	index := (&dataset.Data{Classes: m.meta.Classes}).ClassIndex(class)
	if index < 0 {
		return nil, fmt.Errorf("the model has no class %q; its classes are %s", class, strings.Join(m.meta.Classes, ", "))
	}
	return learned{m, min(index, len(m.a)-1)}, nil
}

// Space makes the model a [simlearn.SearchModel]. With more than two classes, it is K_A under the mean of
// their matrices A. That is the mean of their similarities, or for the gaussian their geometric mean.
func (m *Model) Space() simlearn.Space {
	s := simlearn.Space{Measure: simlearn.Bilinear}
	s.Scale = func(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
		shaped, err := learned{model: m}.shaped(ctx, rows)
		dense, _ := shaped.(*mat.Dense)
		return dense, err
	}
	if len(m.a) == 0 { // Scale then says that the model is empty
		return s
	}
	if own, isOfObjects := m.kernel.objectKernel(); isOfObjects {
		return simlearn.Space{Measure: own.Measure, Take: m.meta.Take, Between: own}
	}
	if m.kernel.own != nil {
		return simlearn.Space{}
	}
	a := make([]float64, len(m.a[0]))
	for _, own := range m.a {
		floats.AddScaled(a, 1/float64(len(m.a)), own)
	}
	if m.kernel.isSparse() {
		return simlearn.Space{Measure: simlearn.Measure(m.kernel.similarity), Take: m.meta.Take, Between: m.kernel.sparseForm(a)}
	}
	s.A = m.kernel.closedForm(a).A
	if m.kernel.similarity == Bilinear {
		return s
	}
	s.Measure = simlearn.Mahalanobis
	offset := 1.0                             // the measure, less minus the squared distance
	if !m.kernel.full && slices.Min(a) >= 0 { // an index searches only by plain distances
		for j := range a {
			a[j] = math.Sqrt(a[j])
		}
		s.Map, s.Measure, s.A, offset = nearest.Linear{Map: linalg.Diagonal(a)}.Place, simlearn.Euclidean, nil, 0
	}
	s.Score = func(value float64) float64 {
		if m.kernel.similarity == Gaussian {
			return exact.Exp((value - offset) / 2 / m.kernel.variance)
		}
		return value + (1 - offset)
	}
	return s
}

// learned is the similarity of one problem.
type learned struct {
	model   *Model
	problem int
}

func (l learned) shaped(ctx context.Context, rows mat.Matrix) (mat.Matrix, error) {
	x, err := l.model.meta.TakeAs(rows, mostNarrow)
	if err != nil {
		return nil, err
	}
	return l.model.shaper.apply(ctx, x)
}

func (l learned) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	left, err := l.shaped(ctx, x)
	if err != nil {
		return nil, err
	}
	right, err := l.shaped(ctx, y)
	if err != nil {
		return nil, err
	}
	return l.model.kernel.between(ctx, l.model.a[l.problem], left, right)
}
