// Package retrieval puts a model's similarity to use beyond classifying.
//
// [Index] makes a [Gallery] of some rows, which finds each query's nearest and ranks its class.
// [Match] scores pairs, and says whether each is the same or different. [Embed] maps rows to the learned space.
//
// All take raw rows, run on the context's backend, and hold no matrix of rows by rows.
// Their scores are those of [Similarity], on a scale that does not grow with training.
package retrieval

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Similarity returns the one by which this package ranks and matches under a model. It orders each row's partners
// as the model's own does. Where a model has one for each class, it is their mean: see its method Space.
func Similarity(model simlearn.Model) (simlearn.Similarity, error) {
	s, err := scorerOf(model)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// scorer is a model's similarity. If the model has no space, rows stay raw and it is asked for every score.
type scorer struct {
	simlearn.Space
	own  simlearn.Similarity
	info simlearn.Info
}

func scorerOf(model simlearn.Model) (s scorer, err error) {
	if v := reflect.ValueOf(model); model == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return s, errors.New("there is no model")
	}
	s.info.Method = "the model"
	if described, isDescribed := model.(simlearn.DescribedModel); isDescribed {
		s.info = described.Info()
	}
	if searchable, hasSpace := model.(simlearn.SearchModel); hasSpace {
		s.Space = searchable.Space()
	}
	if s.Scale != nil || s.Take != nil {
		return s, nil
	}
	s.own, _ = model.(simlearn.Similarity)
	if s.own == nil {
		return s, fmt.Errorf("%s only classifies, and learns no one similarity of two rows; use a method that does, such as rca, sila or jsl", s.info.Method)
	}
	s.Take = func(rows mat.Matrix) (mat.Matrix, error) {
		kind, features := s.info.Kind, s.info.Features
		if len(features) == 0 {
			kind, features = dataOf(rows).Kind(), dataOf(rows).Features
		}
		if kind == dataset.KindDense {
			return dataset.Align(rows, features)
		}
		return dataset.AlignAs(rows, kind, features)
	}
	return s, nil
}

// place returns raw rows where they are compared.
func (s scorer) place(ctx context.Context, rows mat.Matrix) (mat.Matrix, error) {
	if s.Take != nil {
		return s.Take(rows)
	}
	scaled, err := s.Scale(ctx, rows)
	if err != nil || s.Map == nil {
		return scaled, err
	}
	return s.Map(ctx, scaled)
}

// values compares placed rows. They are in the order of the scores.
func (s scorer) values(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if s.Between != nil {
		return s.Between.Similarities(ctx, x, y)
	}
	if s.own == nil {
		return search.Kernel{Measure: s.Measure, A: s.A}.Similarities(ctx, x, y)
	}
	values, err := s.own.Similarities(ctx, x, y)
	if err != nil {
		return nil, err
	}
	if values == nil || values.RawMatrix().Rows != compare.Count(x) || values.RawMatrix().Cols != compare.Count(y) {
		return nil, fmt.Errorf("the similarity of %s gave a matrix of another size than its rows", s.info.Method)
	}
	values = mat.DenseCopyOf(values)
	if column.FirstNotFinite(values.RawMatrix().Data) >= 0 {
		return nil, fmt.Errorf("the similarity of %s gave a score that is not finite", s.info.Method)
	}
	return values, nil
}

func (s scorer) score(value float64) float64 {
	if s.Score == nil {
		return value
	}
	return s.Score(value)
}

// Similarities makes it a [simlearn.Similarity].
func (s scorer) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	left, err := s.place(ctx, x)
	if err != nil {
		return nil, err
	}
	right, err := s.place(ctx, y)
	if err != nil {
		return nil, err
	}
	scores, err := s.values(ctx, left, right)
	if err != nil {
		return nil, err
	}
	scores.Apply(func(_, _ int, value float64) float64 { return s.score(value) }, scores)
	return scores, nil
}

// isIndexed reports whether a backend's index can search by the measure.
func (s scorer) isIndexed() bool {
	return s.Take == nil && s.Measure != simlearn.Bilinear && s.Measure != simlearn.Mahalanobis
}

// plain is the measure with nothing learned: the distance of scaled rows if the model goes by one, and else their cosine.
func (s scorer) plain() scorer {
	measure := simlearn.Cosine
	if s.Measure == simlearn.Euclidean || s.Measure == simlearn.Mahalanobis || s.Measure == simlearn.Gaussian {
		measure = simlearn.Euclidean
	}
	plain := scorer{Space: simlearn.Space{Scale: s.Scale, Take: s.Take, Measure: measure}}
	switch kernel, isKernel := s.Between.(compare.Kernel); {
	case objects.Are(s.info.Kind):
		plain.Measure = compare.MeasureOf(s.info.Kind)
		plain.Between = search.Kernel{Measure: plain.Measure, Band: kernel.Band}
	case isKernel:
		plain.Between = compare.Kernel{Measure: measure}
	case s.Take != nil:
		plain.Between = search.Kernel{Measure: measure}
	}
	plain.info.Method = "plain " + string(plain.Measure)
	return plain
}

// dataOf gives a bare matrix numbers for ids, and no labels. One that is not usable gives empty data.
func dataOf(rows mat.Matrix) *dataset.Data {
	d, isData := rows.(*dataset.Data)
	if !isData {
		d, _ = dataset.New[string](rows, nil)
	}
	if d == nil {
		return &dataset.Data{}
	}
	return d
}

// labelOf is "" for a row with none.
func labelOf(d *dataset.Data, row int) string {
	if row >= len(d.Y) || d.Y[row] < 0 || d.Y[row] >= len(d.Classes) {
		return ""
	}
	return d.Classes[d.Y[row]]
}

func someRows(x *mat.Dense, from, to int) *mat.Dense {
	return x.Slice(from, to, 0, x.RawMatrix().Cols).(*mat.Dense)
}
