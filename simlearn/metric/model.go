// Package metric learns a Mahalanobis distance, for kNN and for package retrieval.
//
// [LFDA] and [NCA] learn from labels. [ITML], [LMNN], [LRML], [LSML], [MMC], [RCA], [SCML], [SDML] and [SERAPH] learn from
// the data's pairs and triplets, and draw those from the labels if it has none.
// Each constructor returns plain settings that fit a [Model], which also transforms rows.
// With a Rank, a method maps them to fewer dimensions.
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
	"github.com/goodsim/goodsim/simlearn/internal/threshold"
)

// Model is kNN under a learned distance, (x − y)ᵀA(x − y) = |Lx − Ly|² on
// scaled rows. Ties fall as under baseline.KNN. One that had no labels predicts nothing.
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
	// Center, if there is one, makes the similarity the cosine of L(x − center) and L(y − center).
	Center []float64 `json:"cosine_center,omitempty"`
}

func metricModel(ctx context.Context, t *solving.Training, s solving.Settings, k int, objective float64, l linalg.Map) (simlearn.Model, error) {
	return modelAround(ctx, nil, t, s, k, objective, l)
}

// modelAround compares by angles around a center, unless that is nil.
func modelAround(ctx context.Context, center []float64, t *solving.Training, s solving.Settings, k int, objective float64, l linalg.Map,
) (_ simlearn.Model, err error) {
	if err := t.CheckFinite(objective, solving.Entries(l)); err != nil {
		return nil, err
	}
	t.NoteFewVoters(k)
	m := &Model{meta: metricMeta{Meta: t.MetaOf(s, objective), K: k, Center: center}, l: l}
	_, m.meta.Diagonal = l.(linalg.Diagonal)
	if outputs, inputs := l.Dims(); outputs < inputs {
		m.meta.Rank = outputs
	}
	placer, measure := m.placer()
	rows := &nearest.Resident{Corpus: simlearn.Corpus{Classes: t.Y, Measure: measure}}
	m.classifier = nearest.Classifier{Frame: t.Frame, Rows: rows, K: k, Map: placer}
	if t.Labeled != nil {
		rows.Rows, err = placer.Place(ctx, t.Labeled)
	}
	if err == nil {
		err = threshold.Set(ctx, m, t.Linked)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) placer() (nearest.Placer, simlearn.Measure) {
	if m.meta.Center != nil {
		return nearest.Angular{Map: m.l, Center: m.meta.Center}, simlearn.Cosine
	}
	return nearest.Linear{Map: m.l}, simlearn.Euclidean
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
// Under RCA's cosine the rows have length 1.
func (m *Model) Transform(rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Queries(context.Background(), rows)
}

// Similarities returns minus the learned squared distance, or RCA's cosine, from each raw row of x to each of y.
func (m *Model) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
}

// Space makes the model a [simlearn.SearchModel].
func (m *Model) Space() simlearn.Space { return m.classifier.Space() }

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
	r.Require(read.meta.Center == nil || len(read.meta.Center) == d, "its center does not fit its features")
	_, measure := read.placer()
	read.classifier = nearest.Classifier{Frame: read.meta.Frame, K: read.meta.K}
	read.classifier.ReadMappedRows(r, measure, outputs)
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
	read.classifier.Map, _ = read.placer()
	*m = read
	return nil
}
