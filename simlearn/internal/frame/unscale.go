package frame

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Unscale turns scaled rows back into the data's own units, to rounding, so that they can be shown.
// The scales row and tfidf forget each row's length, so their rows stay as they are.
func (f *Frame) Unscale(rows *mat.Dense) {
	if f.Scaler.Scale == dataset.ScaleRow || f.Scaler.Scale == dataset.ScaleTFIDF {
		return
	}
	for i := range rows.RawMatrix().Rows {
		floats.Mul(rows.RawRowView(i), f.Scaler.Spread)
		floats.Add(rows.RawRowView(i), f.Scaler.Center)
	}
}
