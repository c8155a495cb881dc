package baseline

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

type poissonModel struct {
	meta poissonMeta
	rows graph.Rows // every training row, scaled
	u    *mat.Dense
}

type poissonMeta struct {
	frame.Frame
	TieOrder []int `json:"tie_order"`
	K        int   `json:"k"`
}

func (m *poissonModel) Info() simlearn.Info { return m.meta.Describe() }

func (m *poissonModel) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

func (m *poissonModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	scores, err := m.ClassScores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return m.meta.Names(frame.Winners(scores, m.meta.TieOrder)), nil
}

func (m *poissonModel) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.Input(rows)
	if err != nil {
		return nil, err
	}
	scores, err := m.rows.Extend(ctx, x, m.u)
	if err != nil {
		return nil, err
	}
	return frame.ClassScores(scores, m.meta.TieOrder, 1), nil
}

// Support gives the row's neighbours, which need no label.
func (m *poissonModel) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	x, err := m.meta.Input(row)
	if err != nil {
		return s, err
	}
	all, err := m.meta.Input(train)
	if err != nil || !mat.Equal(all, m.rows.Rows) {
		return s, cmp.Or(err, nearest.ErrOtherRows)
	}
	mixes, err := m.rows.Mixes(ctx, x)
	if err != nil {
		return s, err
	}
	s = simlearn.Support{AreNeighbors: true, Rows: mixes[0].Rows, Votes: frame.Select(m.u, mixes[0].Rows)}
	for at, weight := range mixes[0].Weights {
		floats.Scale(weight, s.Votes.RawRowView(at))
	}
	return s, nil
}

const poissonKind = "poisson model"

func init() { registry.AddModel[poissonModel](poissonKind) }

func (m *poissonModel) MarshalBinary() ([]byte, error) {
	var w archive.Writer
	w.Matrix("rows", m.rows.Rows)
	w.Matrix("u", m.u)
	return w.Finish(poissonKind, m.meta)
}

func (m *poissonModel) UnmarshalBinary(content []byte) error {
	r := archive.Open(content)
	r.Meta(poissonKind, &m.meta)
	r.Require(m.meta.IsSound() && m.meta.IsTieOrder(m.meta.TieOrder), "its features, classes and scaling disagree")
	rows := r.Matrix("rows", archive.Any, len(m.meta.Features))
	if r.Require(rows != nil && 0 < m.meta.K && m.meta.K < rows.RawMatrix().Rows, "its k does not fit its rows") {
		m.rows, m.u = graph.Of(rows, m.meta.K), r.Matrix("u", rows.RawMatrix().Rows, len(m.meta.Classes))
	}
	return r.Err()
}
