package sila

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

// PSDModel is a [Model] whose matrix is positive semidefinite, A = LᵀL, so that it also
// transforms rows. [Adaptive], [ESiLA] and [GCosLA] fit one, and so does [OASIS] with a rank.
type PSDModel struct {
	meta       psdMeta
	a          exact.Matrix // absent with a rank
	l          linalg.Map
	rows       *mat.Dense // the labeled ones, if any, scaled; with a rank they are transformed too, and so take less room
	classifier nearest.Classifier
}

// psdMeta is all of a PSDModel but its matrices.
type psdMeta struct {
	modelMeta[any]
	K    int  `json:"k"`
	Rule Rule `json:"rule"`
	// Constant, if not 0, is appended to every scaled row.
	Constant float64 `json:"constant"`
	// UnderA says that xᵀAy is divided by the rows' norms under A, and not by their plain norms.
	UnderA   bool   `json:"norms_under_a"`
	Diagonal bool   `json:"diagonal"`
	Title    string `json:"title"`          // of A
	Rank     int    `json:"rank,omitempty"` // the rows of L, if L was learned in place of A
}

func newPSDModel(ctx context.Context, meta psdMeta, t *frame.Training, a exact.Matrix) (*PSDModel, error) {
	l, err := factor(ctx, a)
	if err != nil {
		return nil, err
	}
	meta.Frame, meta.Diagonal = t.Frame, a.Diagonal
	m := &PSDModel{meta: meta, a: a, l: l, rows: t.Labeled}
	return m, m.index(ctx, t.Y)
}

// newLowRankModel makes a model of the cosine after a map, which it turns so that the best outputs come first.
func newLowRankModel(ctx context.Context, meta psdMeta, t *frame.Training, l *mat.Dense) (*PSDModel, error) {
	meta.Frame, meta.Rank, meta.UnderA = t.Frame, l.RawMatrix().Rows, true
	m := &PSDModel{meta: meta, l: linalg.Dense{Dense: l}}
	rows, err := m.transform(ctx, t.Taught())
	if err == nil {
		l, err = linalg.BestFirst(ctx, l, rows)
	}
	if err != nil {
		return nil, withWayOut(err)
	}
	m.l = linalg.Dense{Dense: l}
	if t.Labeled != nil {
		m.rows, err = m.transform(ctx, t.Labeled)
	}
	if err != nil {
		return nil, err
	}
	return m, m.index(ctx, t.Y)
}

// index sets up the classifier, which ranks by a cosine.
func (m *PSDModel) index(ctx context.Context, classes []int) (err error) {
	corpus := simlearn.Corpus{Rows: m.rows, Classes: classes, Measure: simlearn.Cosine}
	m.classifier = nearest.Classifier{Frame: m.meta.Frame, K: m.meta.K, BySum: m.meta.Rule == SkNN}
	if !m.meta.UnderA {
		m.classifier.A = m.a
	} else {
		m.classifier.Map = (*unitMap)(m)
	}
	if m.meta.UnderA && m.meta.Rank == 0 && m.rows != nil { // no backend divides by norms under A, but those are the plain norms of the transformed rows
		corpus.Rows, err = m.transform(ctx, m.rows)
	}
	m.classifier.Rows = &nearest.Resident{Corpus: corpus}
	return err
}

type unitMap PSDModel

func (m *unitMap) Place(ctx context.Context, scaled *mat.Dense) (*mat.Dense, error) {
	return (*PSDModel)(m).transform(ctx, scaled)
}

func (m *PSDModel) transform(ctx context.Context, scaled *mat.Dense) (_ *mat.Dense, err error) {
	count, _ := scaled.Dims()
	outputs, _ := m.l.Dims()
	transformed := mat.NewDense(count, outputs, nil)
	switch l, isDense := m.l.(linalg.Dense); {
	case m.meta.Rank > 0:
		err = embed(ctx, transformed, scaled, l, m.meta.Constant)
	case isDense: // stored models break their ties by this rounding
		err = linalg.MulUnfused(ctx, transformed, unitRows(withConstant(scaled, m.meta.Constant)), l.T())
	default:
		err = m.l.Apply(ctx, transformed, unitRows(withConstant(scaled, m.meta.Constant)))
	}
	for i := 0; m.meta.UnderA && i < count; i++ {
		normalize(transformed.RawRowView(i))
	}
	return transformed, err
}

// Info describes the model.
func (m *PSDModel) Info() simlearn.Info { return m.classifier.Describe() }

// Updates returns the number of times that training changed A.
func (m *PSDModel) Updates() int { return m.meta.Updates }

// A returns the matrix that the model predicts with, on scaled rows. Under
// [Adaptive] its last row and column are the constant feature's.
func (m *PSDModel) A() simlearn.NamedMatrix {
	if m.l == nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	a := named(m.a.Clone(), m.meta.Title, namesWithConstant(m.meta.Features, m.meta.Constant))
	if l, isDense := m.l.(linalg.Dense); isDense && m.meta.Rank > 0 {
		a.Matrix = transposeTimes(l.Dense, l.Dense)
	}
	return a
}

// Predict returns a class name for each raw row.
func (m *PSDModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.classifier.Predict(ctx, rows)
}

// ClassScores makes the model a [simlearn.ScoringModel]. They go by the neighbours' votes.
func (m *PSDModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.ClassScores(ctx, rows)
}

// SetCalibration changes that of the probabilities.
func (m *PSDModel) SetCalibration(c simlearn.Calibration) {
	m.meta.Calibration, m.classifier.Calibration = c, c
}

// Support returns the neighbours that decide for a raw row.
func (m *PSDModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (simlearn.Support, error) {
	return m.classifier.Support(ctx, row, train)
}

// Similarities returns the learned similarity of each raw row of x to each of y.
func (m *PSDModel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
}

// Space makes the model a [simlearn.SearchModel].
func (m *PSDModel) Space() simlearn.Space { return m.classifier.Space() }

// Transform returns raw rows in the space where the model's similarity is the dot product: Lx/|Lx|, or
// Lx/|x| under [ESiLA]. With a rank, there are that many columns, in order of their variance
// over the labeled training rows. Otherwise they follow A's eigenvalues, largest first, unless A is diagonal.
func (m *PSDModel) Transform(rows mat.Matrix) (*mat.Dense, error) {
	scaled, err := m.classifier.Input(rows)
	if err != nil {
		return nil, err
	}
	return m.transform(context.Background(), scaled)
}
