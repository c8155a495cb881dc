package jsl

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

// ClassScores makes the model a [simlearn.ScoringModel].
func (m *Model) ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	scores, err := m.scores(ctx, rows)
	if err != nil {
		return nil, err
	}
	return frame.ClassScores(scores, m.meta.TieOrder, frame.HingeSharpness), nil
}

// SetCalibration changes that of the probabilities.
func (m *Model) SetCalibration(c simlearn.Calibration) { m.meta.Calibration = c }

// Support returns the landmarks in use, each with its α K(x, u) for a raw row x. A blend has those of all its members.
func (m *Model) Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (s simlearn.Support, err error) {
	members := m.members
	if members == nil {
		members = []Member{{Weight: 1, Model: m}}
	}
	var votes []float64
	for _, member := range members {
		rows, own, err := member.Model.votes(ctx, row, train)
		if err != nil {
			return s, err
		}
		floats.Scale(member.Weight, own)
		s.Rows, votes = append(s.Rows, rows...), append(votes, own...)
	}
	if s.Rows != nil {
		s.Votes = mat.NewDense(len(s.Rows), len(m.meta.Classes), votes)
	}
	return s, nil
}

// votes has a row for each landmark of each problem, and a column for each class.
func (m *Model) votes(ctx context.Context, row mat.Matrix, train *dataset.Data) (rows []int, votes []float64, err error) {
	x, err := learned{model: m}.shaped(ctx, row)
	if err != nil {
		return nil, nil, err
	}
	all, err := learned{model: m}.shaped(ctx, train)
	if err != nil {
		return nil, nil, err
	}
	places, err := nearest.Find(ctx, m.kernel.landmarks, all)
	if err != nil {
		return nil, nil, err
	}
	classes := len(m.meta.Classes)
	for c, alpha := range m.alpha {
		k, err := m.kernel.between(ctx, m.a[c], x, m.kernel.landmarks)
		if err != nil {
			return nil, nil, err
		}
		for at, j := range alpha.landmarks {
			vote := make([]float64, classes)
			vote[c+classes-len(m.alpha)] = alpha.values[at] * k.At(0, j)
			rows, votes = append(rows, places[j]), append(votes, vote...)
		}
	}
	return rows, votes, nil
}
