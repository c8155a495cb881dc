package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	checks "github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Neighbors says which rows are nearest.
type Neighbors struct {
	K       int
	Measure simlearn.Measure // cosine, which is the default, euclidean, dice or jaccard
	// A, unless it is nil, goes between the rows as in SiLA: xᵀAy stands for their dot product. It does not suit euclidean.
	A *mat.Dense
	// L, unless it is nil, maps each row x to Lx first. Give A or L, and not both.
	L *mat.Dense
}

// Nearest returns the labeled rows that are nearest to each labeled row, best first, with itself left out.
// Under [simlearn.SameClass] they are its targets, and under [simlearn.OtherClasses] its impostors. A list may be short.
func (t *Training) Nearest(ctx context.Context, by Neighbors, scope simlearn.Scope) (found [][]simlearn.Neighbor, err error) {
	m, err := t.neighborModel(ctx, by)
	if err != nil {
		return nil, err
	}
	c := m.classifier
	err = nearest.UseOnce(ctx, search.BackendOf(ctx), c.Rows.Corpus, func(index simlearn.Index) error {
		found, err = index.Search(simlearn.WithProgress(ctx, nil), simlearn.Query{A: c.A.Gonum(), K: c.K, Scope: scope})
		return err
	})
	return found, err
}

// KNN returns the classifier in which the nearest labeled rows vote. A tie goes to the class with
// the nearest row. It is also a [simlearn.Similarity] and a [simlearn.MatrixModel], and has copies of A and L.
func (t *Training) KNN(ctx context.Context, by Neighbors) (simlearn.Model, error) {
	m, err := t.neighborModel(ctx, by)
	if err != nil {
		return nil, err
	}
	return m, nil
}

type neighborModel struct {
	meta       neighborMeta
	l          *mat.Dense         // or nil
	classifier nearest.Classifier // its rows are mapped
}

type neighborMeta struct {
	frame.Frame
	K       int              `json:"k"`
	Measure simlearn.Measure `json:"metric"`
	HasA    bool             `json:"has_a"`
	Rank    int              `json:"rank"` // the rows of L, or 0 if there is none
}

func (m neighborMeta) check() error {
	switch {
	case m.HasA && m.Rank != 0:
		return errors.New("both A and L are given; give one")
	case m.HasA && m.Measure == simlearn.Euclidean:
		return errors.New("a distance takes no A; give L, where A = LᵀL")
	}
	return cmp.Or(
		checks.Between("k", m.K, 1, math.MaxInt32),
		checks.OneOf("measure", m.Measure, simlearn.Cosine, simlearn.Euclidean, simlearn.Dice, simlearn.Jaccard),
	)
}

func (t *Training) neighborModel(ctx context.Context, by Neighbors) (m *neighborModel, err error) {
	if t.inner == nil {
		return nil, errNotPrepared
	}
	features := len(t.inner.Features)
	m = &neighborModel{meta: neighborMeta{Frame: t.frame(ctx), K: by.K, Measure: cmp.Or(by.Measure, simlearn.Cosine)}}
	m.classifier = nearest.Classifier{Frame: m.meta.Frame, K: by.K}
	if by.A != nil {
		if err := checkMatrix("A", by.A, features, features); err != nil {
			return nil, err
		}
		m.meta.HasA, m.classifier.A = true, exact.MatrixOf(by.A)
	}
	if by.L != nil {
		if err := checkMatrix("L", by.L, max(1, by.L.RawMatrix().Rows), features); err != nil {
			return nil, err
		}
		m.meta.Rank, m.l = by.L.RawMatrix().Rows, mat.DenseCopyOf(by.L)
	}
	if err := m.meta.check(); err != nil {
		return nil, err
	}
	rows := t.inner.Labeled
	if m.l != nil {
		m.classifier.Map = nearest.Linear{Map: linalg.Dense{Dense: m.l}}
		rows, err = m.classifier.Map.Place(ctx, rows)
	}
	m.classifier.Rows = &nearest.Resident{Corpus: simlearn.Corpus{Rows: rows, Classes: t.inner.Y, Measure: m.meta.Measure}}
	return m, err
}

func checkMatrix(name string, m mat.Matrix, rows, columns int) error {
	if r, c := m.Dims(); r != rows || c != columns {
		return fmt.Errorf("%s is %d × %d; it must be %d × %d", name, r, c, rows, columns)
	}
	if !(mat.Norm(m, math.Inf(1)) <= exact.Largest) || math.IsNaN(mat.Sum(m)) {
		return fmt.Errorf("%s has an entry that is NaN or too large to compute with; take smaller steps, or scale the rows", name)
	}
	return nil
}

func (m *neighborModel) Info() simlearn.Info { return m.meta.Describe() }

func (m *neighborModel) A() simlearn.NamedMatrix {
	a := exact.ScaledIdentity(1, len(m.meta.Features), simlearn.Diagonal).Gonum()
	if m.meta.HasA {
		a = m.classifier.A.Clone().Gonum()
	} else if m.l != nil {
		a, _ = linalg.Dense{Dense: m.l}.Square(context.Background()) // fails only when its context ends
	}
	return named(a, "the model's A", m.meta.Features)
}

func (m *neighborModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	return m.classifier.Predict(ctx, rows)
}

// ClassScores makes the model a [simlearn.ScoringModel]. They go by the neighbours' votes.
func (m *neighborModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	return m.classifier.ClassScores(ctx, rows)
}

// SetCalibration changes that of the probabilities.
func (m *neighborModel) SetCalibration(c simlearn.Calibration) {
	m.meta.Calibration, m.classifier.Calibration = c, c
}

// Support returns the neighbours that decide for a raw row.
func (m *neighborModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (simlearn.Support, error) {
	return m.classifier.Support(ctx, row, train)
}

func (m *neighborModel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	return m.classifier.Similarities(ctx, x, y)
}

// Space makes the model a [simlearn.SearchModel].
func (m *neighborModel) Space() simlearn.Space { return m.classifier.Space() }

const neighborKind = "kit knn model"

func init() { registry.AddModel[neighborModel](neighborKind) }

func (m *neighborModel) MarshalBinary() ([]byte, error) {
	var w archive.Writer
	m.classifier.WriteRows(&w)
	if m.meta.HasA {
		w.Floats("a", m.classifier.A.Values, len(m.meta.Features))
	}
	if m.l != nil {
		w.Matrix("l", m.l)
	}
	return w.Finish(neighborKind, m.meta)
}

func (m *neighborModel) UnmarshalBinary(content []byte) error {
	file := archive.Open(content)
	file.Meta(neighborKind, &m.meta)
	file.Fail(m.meta.check())
	file.Require(m.meta.Rank >= 0, "its rank is negative")
	features := len(m.meta.Features)
	m.classifier = nearest.Classifier{Frame: m.meta.Frame, K: m.meta.K}
	m.classifier.ReadMappedRows(file, m.meta.Measure, cmp.Or(m.meta.Rank, features))
	if m.meta.HasA {
		m.classifier.A = exact.Matrix{Values: file.Floats("a", features, features), Size: features}
	}
	if m.meta.Rank > 0 {
		m.l = file.Matrix("l", m.meta.Rank, features)
		m.classifier.Map = nearest.Linear{Map: linalg.Dense{Dense: m.l}}
	}
	return file.Err()
}
