package jsl

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Offsets returns what the tilt adds to each problem's score, or nothing without one.
func (m *Model) Offsets() []float64 { return slices.Clone(m.meta.Offsets) }

// unitOffsets returns the offsets of a tilt of 1. With as many labels from each class, a fit takes
// the classes to be equally common. Its predictions on the anchors hint at which are commoner,
// but understate by how much. So they give only the direction, the centred log of each class's
// share, and its root mean square is that of the scores' standard deviations.
func (m *Model) unitOffsets(ctx context.Context, shapedAnchors mat.Matrix) ([]float64, error) {
	scores, err := m.shapedScores(ctx, shapedAnchors)
	if err != nil {
		return nil, err
	}
	rows, problems := scores.Dims()
	logShares := slices.Repeat([]float64{float64(rows) / 50}, len(m.meta.Classes)) // a class that is never predicted still has a log
	for _, class := range m.winners(scores) {
		logShares[class]++
	}
	for class, count := range logShares {
		logShares[class] = math.Log(count)
	}
	floats.AddConst(-floats.Sum(logShares)/float64(len(logShares)), logShares)
	unitOffsets := logShares[len(logShares)-problems:]
	length := floats.Norm(unitOffsets, 2)
	if length < 1e-9 { // equal shares
		return make([]float64, problems), nil
	}
	floats.Scale(math.Sqrt(totalVariance(scores))/length, unitOffsets)
	return unitOffsets, nil
}

// tilted returns the model with its scores moved by tilt times the unit offsets.
func (m *Model) tilted(tilt float64, unitOffsets []float64) *Model {
	moved := *m
	if moved.meta.Settings.Tilt = tilt; tilt != 0 {
		moved.meta.Offsets = floats.ScaleTo(make([]float64, len(unitOffsets)), tilt, unitOffsets)
	}
	return &moved
}

func (m *Model) addOffsets(scores *mat.Dense) *mat.Dense {
	for i := 0; m.meta.Offsets != nil && i < scores.RawMatrix().Rows; i++ {
		floats.Add(scores.RawRowView(i), m.meta.Offsets)
	}
	return scores
}
