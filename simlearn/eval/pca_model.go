package eval

import (
	"context"
	"encoding"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/search"
)

// PCAModel is a model behind a [PCA]. It takes raw rows.
type PCAModel struct {
	info  simlearn.Info // for an inner model that has none
	pca   *dataset.PCA
	inner simlearn.Model
}

func newPCAModel(method string, pca *dataset.PCA, train *dataset.Data, inner simlearn.Model) *PCAModel {
	info := simlearn.Info{Method: method, Backend: search.CPU().Name(), Warnings: train.Warnings()}
	counts, _ := train.Counts()
	for class, count := range counts {
		if count > 0 {
			info.Classes = append(info.Classes, train.Classes[class])
		}
	}
	return &PCAModel{info, pca, inner}
}

// Inner returns the model that was fitted on the components.
func (m *PCAModel) Inner() simlearn.Model { return m.inner }

// Info describes the model, with the raw features.
func (m *PCAModel) Info() simlearn.Info {
	if m.pca == nil {
		return simlearn.Info{}
	}
	info := m.info
	if described, hasInfo := m.inner.(simlearn.DescribedModel); hasInfo {
		info = described.Info()
	}
	kept := fmt.Sprintf("a PCA comes first, and its %d components keep %.1f%% of the variance", len(m.pca.Shares), 100*floats.Sum(m.pca.Shares))
	info.Features, info.Classes = slices.Clone(m.pca.Features), slices.Clone(info.Classes)
	info.Kind = m.pca.Kind
	info.Notes = slices.Concat([]string{kept}, m.pca.Notes, info.Notes)
	info.Warnings = doubt.Distinct(m.info.Warnings, doubt.Among(m.pca.Notes), info.Warnings)
	return info
}

// Components returns the principal axes, as rows.
func (m *PCAModel) Components() simlearn.NamedMatrix {
	if m.pca == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	axes := simlearn.NamedMatrix{Matrix: mat.DenseCopyOf(m.pca.Axes), Title: "principal components", ColumnNames: slices.Clone(m.pca.Features)}
	for k := range m.pca.Shares {
		axes.RowNames = append(axes.RowNames, "pc"+strconv.Itoa(k+1))
	}
	return axes
}

// Project returns raw rows on the components, as [PCAModel.Inner] takes them.
func (m *PCAModel) Project(ctx context.Context, rows mat.Matrix) (*dataset.Data, error) {
	if m.pca == nil {
		return nil, frame.ErrNotFitted
	}
	return m.pca.Apply(ctx, rows)
}

// Predict returns a class name for each raw row.
func (m *PCAModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	projected, err := m.Project(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.inner.Predict(ctx, projected)
}

// ClassScores makes the model a [simlearn.ScoringModel]. An inner model that is none is sure of each prediction.
func (m *PCAModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	projected, err := m.Project(ctx, rows)
	if err != nil {
		return nil, err
	}
	_, scores, err := classScores(ctx, m.inner, projected, m.info.Classes)
	return scores, err
}

// SetCalibration changes that of the probabilities.
func (m *PCAModel) SetCalibration(c simlearn.Calibration) {
	m.info.Calibration = c
	if inner, scores := m.inner.(simlearn.ScoringModel); scores {
		inner.SetCalibration(c)
	}
}

// Support returns that of the inner model, if it has any.
func (m *PCAModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	inner, isSupported := m.inner.(simlearn.SupportedModel)
	if !isSupported {
		return s, nil
	}
	query, err := m.Project(ctx, row)
	if err != nil {
		return s, err
	}
	projected, err := m.Project(ctx, train)
	if err != nil {
		return s, err
	}
	return inner.Support(ctx, query, projected)
}

// Similarities returns the inner model's similarity of each raw row of x to each of y, if it has one.
func (m *PCAModel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	left, err := m.Project(ctx, x)
	if err != nil {
		return nil, err
	}
	right, err := m.Project(ctx, y)
	if err != nil {
		return nil, err
	}
	similarity, hasOne := m.inner.(simlearn.Similarity)
	if !hasOne {
		return nil, fmt.Errorf("%s learns no similarity", m.info.Method)
	}
	return similarity.Similarities(ctx, left, right)
}

// Space makes the model a [simlearn.SearchModel], if the inner one is.
func (m *PCAModel) Space() simlearn.Space {
	inner, searches := m.inner.(simlearn.SearchModel)
	if !searches {
		return simlearn.Space{}
	}
	s := inner.Space()
	if scale := s.Scale; scale != nil {
		s.Scale = func(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
			projected, err := m.Project(ctx, rows)
			if err != nil {
				return nil, err
			}
			return scale(ctx, projected)
		}
	}
	return s
}

// Transform returns raw rows in the inner model's space, if it has one.
func (m *PCAModel) Transform(rows mat.Matrix) (*mat.Dense, error) {
	projected, err := m.Project(context.Background(), rows)
	if err != nil {
		return nil, err
	}
	transformer, transforms := m.inner.(simlearn.Transformer)
	if !transforms {
		return nil, fmt.Errorf("%s learns no map of the rows; Project gives their principal components", m.info.Method)
	}
	return transformer.Transform(projected)
}

const (
	pcaKind   = "pca model"
	innerName = "inner.model"
)

type pcaMeta struct {
	simlearn.Info           // with the notes of the PCA alone
	Center        []float64 `json:"center"`
	Shares        []float64 `json:"shares"`
}

// MarshalBinary returns the saved form, which holds the inner model's.
func (m *PCAModel) MarshalBinary() ([]byte, error) {
	if m.pca == nil {
		return nil, frame.ErrNotFitted
	}
	marshaler, saves := m.inner.(encoding.BinaryMarshaler)
	if !saves {
		return nil, fmt.Errorf("the model of %s cannot be saved: it has no MarshalBinary method", m.info.Method)
	}
	inner, err := marshaler.MarshalBinary()
	if err != nil {
		return nil, err
	}
	meta := pcaMeta{m.Info(), m.pca.Center, m.pca.Shares}
	meta.Notes = m.pca.Notes
	var w archive.Writer
	w.Floats("axes", m.pca.Axes.RawMatrix().Data, len(m.pca.Features))
	w.Bytes(innerName, inner)
	return w.Finish(pcaKind, meta)
}

// UnmarshalBinary reads the saved form.
func (m *PCAModel) UnmarshalBinary(content []byte) error {
	var meta pcaMeta
	file := archive.Open(content)
	file.Meta(pcaKind, &meta)
	count, features := len(meta.Shares), len(meta.Features)
	file.Require(count > 0 && len(meta.Center) == features, "its features, center and components disagree")
	axes, innerContent := file.Floats("axes", count, features), file.Bytes(innerName)
	if !file.Require(archive.Open(innerContent).Kind() != pcaKind, "it holds one PCA inside another") {
		return file.Err()
	}
	inner, err := readModel(innerContent)
	if err != nil {
		return fmt.Errorf("the model behind its PCA: %w", err)
	}
	described, hasInfo := inner.(simlearn.DescribedModel)
	if file.Require(hasInfo && len(described.Info().Features) == count, "its components and its inner model disagree") {
		pca := dataset.PCA{Features: meta.Features, Center: meta.Center, Axes: mat.NewDense(count, features, axes), Shares: meta.Shares, Notes: meta.Notes, Kind: meta.Kind}
		*m = PCAModel{meta.Info, &pca, inner}
	}
	return file.Err()
}

func init() { registry.AddModel[PCAModel](pcaKind) }
