package jsl

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Landmarks returns the landmarks as rows, and α with a row for each problem and a column for each landmark.
// The rows are in the data's own units, unless a shape has deformed them. A loaded model has only those in use.
// Sparse rows stay so, and stay scaled. Objects come as a *dataset.Data.
func (m *Model) Landmarks() (rows, alpha simlearn.NamedMatrix) {
	if len(m.a) == 0 {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}, simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	points, count := m.kernel.landmarks, m.kernel.count()
	if dense, isDense := points.(*mat.Dense); isDense {
		points = mat.DenseCopyOf(dense)
	} else if data, isData := points.(*dataset.Data); isData {
		copied := *data
		points = &copied
	}
	if dense, isDense := points.(*mat.Dense); isDense && m.shaper == nil {
		m.meta.Unscale(dense)
	}
	weights := mat.NewDense(len(m.alpha), count, nil)
	for c, w := range m.alpha {
		weights.SetRow(c, w.dense(count))
	}
	return simlearn.NamedMatrix{Matrix: points, Title: "landmarks", ColumnNames: m.columns()},
		simlearn.NamedMatrix{Matrix: weights, Title: "α", RowNames: m.meta.ProblemNames()}
}

// SinceStart returns A less the A of step 0, in the shape of [Snapshot.A].
func (s Snapshot) SinceStart() simlearn.NamedMatrix {
	if s.start == nil || s.Model.kernel.own != nil {
		return simlearn.NamedMatrix{Matrix: &mat.Dense{}}
	}
	change := s.Model.A()
	rest := change.Matrix.(*mat.Dense).RawMatrix().Data
	for _, first := range s.start {
		floats.Sub(rest[:len(first.a)], first.a)
		rest = rest[len(first.a):]
	}
	change.Title = fmt.Sprintf("%s after half-step %d, less its start", change.Title, s.Step)
	return change
}
