// Package metric learns a Mahalanobis distance for kNN: [ITML], [LMNN], [LMNNDiagonal], [LRML] and [NCA].
// Each constructor returns plain settings that fit a [Model], which also transforms rows.
// With a Rank, LMNN and NCA map them to fewer dimensions.
package metric

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// Model is kNN under a learned distance, (x − y)ᵀA(x − y) = |Lx − Ly|² on
// scaled rows. Ties fall as under baseline.KNN.
type Model struct {
	meta       metricMeta
	l          linalg.Map
	classifier nearest.Classifier // its rows are transformed
}

type metricMeta struct {
	solving.Meta
	K        int  `json:"k"`
	Diagonal bool `json:"diagonal"`
	Rank     int  `json:"rank,omitempty"` // the rows of L, if it has fewer than the features
}

func metricModel(ctx context.Context, t *solving.Training, s solving.Settings, k int, objective float64, l linalg.Map) (*Model, error) {
	if err := t.CheckFinite(objective, solving.Entries(l)); err != nil {
		return nil, err
	}
	t.NoteFewVoters(k)
	m := &Model{meta: metricMeta{Meta: t.MetaOf(s, objective), K: k}, l: l}
	_, m.meta.Diagonal = l.(linalg.Diagonal)
	if outputs, inputs := l.Dims(); outputs < inputs {
		m.meta.Rank = outputs
	}
	rows, err := solving.Mapped(ctx, t.Labeled, l)
	m.classifier = nearest.Classifier{Frame: t.Frame, Rows: euclidean(rows, t.Y), K: k, Map: nearest.Linear{Map: l}}
	return m, err
}

// Info describes the model.
func (m *Model) Info() simlearn.Info { return m.meta.Describe() }

// Objective returns the method's objective on the training rows. Lower is better.
func (m *Model) Objective() float64 { return m.meta.Objective }

// Stop says why the fit ended.
func (m *Model) Stop() simlearn.Stop { return m.meta.Stop }

// A returns the learned matrix LᵀL, for scaled rows. That of [LMNNDiagonal] is a [mat.Diagonal].
func (m *Model) A() simlearn.NamedMatrix {
	if m.l == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	a, _ := m.l.Square(context.Background()) // fails only when its context ends
	names := m.meta.Features
	return simlearn.NamedMatrix{Matrix: a, Title: "A", RowNames: slices.Clone(names), ColumnNames: slices.Clone(names)}
}

// Transform returns raw rows in the space where the learned distance is the Euclidean one.
// A model with a rank gives that many columns, the one with the largest variance first.
func (m *Model) Transform(rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Queries(context.Background(), rows)
}

// Similarities returns minus the learned squared distance, from each raw row of x to each of y.
func (m *Model) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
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
func (m *Model) SetCalibration(c simlearn.Calibration) {
	m.meta.Calibration, m.classifier.Calibration = c, c
}

// Support returns the neighbours that decide for a raw row.
func (m *Model) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (simlearn.Support, error) {
	return m.classifier.Support(ctx, row, train)
}

const metricKind = "metric model"

func init() { registry.AddModel[Model](metricKind) }

// MarshalBinary returns the saved form.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.l == nil {
		return nil, frame.ErrNotFitted
	}
	var w archive.Writer
	m.classifier.WriteRows(&w)
	w.Floats("l", solving.Entries(m.l), len(m.meta.Features))
	return w.Finish(metricKind, m.meta)
}

// UnmarshalBinary reads the saved form.
func (m *Model) UnmarshalBinary(content []byte) error {
	var read Model
	r := archive.Open(content)
	r.Meta(metricKind, &read.meta)
	r.Fail(solving.CheckK(read.meta.K))
	d := len(read.meta.Features)
	outputs := cmp.Or(read.meta.Rank, d)
	r.Require(0 <= read.meta.Rank && read.meta.Rank <= d, "its rank does not fit its features")
	r.Require(read.meta.Rank == 0 || !read.meta.Diagonal, "it has a rank, but is diagonal")
	read.classifier = nearest.Classifier{Frame: read.meta.Frame, K: read.meta.K}
	read.classifier.ReadMappedRows(r, simlearn.Euclidean, outputs)
	height := outputs
	if read.meta.Diagonal {
		height = 1
	}
	l := r.Matrix("l", height, d)
	if r.Err() != nil {
		return r.Err()
	}
	read.l = read.meta.Multiplier(l)
	if read.meta.Diagonal {
		read.l = linalg.Diagonal(l.RawRowView(0))
	}
	read.classifier.Map = nearest.Linear{Map: read.l}
	*m = read
	return nil
}
