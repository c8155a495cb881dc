package dataset

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Scale names a way to put features on a common scale.
type Scale string

// The scalings. Under all but ScaleNone, a feature that is constant on the training rows becomes 0.
const (
	ScaleNone     Scale = "none"
	ScaleStandard Scale = "standard" // z-scores
	ScaleBall     Scale = "ball"     // z-scores over the largest norm of a training row
	ScaleRow      Scale = "row"      // centred, then each row over its own norm
)

// Scaler is a scaling fitted on training rows. Feature j becomes
// (x − Center[j]) / Spread[j], or 0 where Spread[j] is 0.
type Scaler struct {
	Scale  Scale     `json:"scale"`
	Center []float64 `json:"center"`
	Spread []float64 `json:"spread"`
}

// FitScaler fits a scaling on every row of train, labeled or not.
func FitScaler(scale Scale, train *Data) (*Scaler, error) {
	if err := train.Check(); err != nil {
		return nil, err
	}
	_, columns := train.Dims()
	s := &Scaler{Scale: scale, Center: make([]float64, columns), Spread: make([]float64, columns)}
	switch scale {
	case ScaleNone:
		floats.AddConst(1, s.Spread)
		return s, nil
	case ScaleStandard, ScaleBall, ScaleRow:
	default:
		return nil, fmt.Errorf("scale is %q; it must be one of none, standard, ball, row", scale)
	}
	for j, column := range column.Moments(train.X) {
		s.Center[j], s.Spread[j] = column.Mean, column.Deviation
		if scale == ScaleRow && column.Deviation > 0 {
			s.Spread[j] = 1
		}
	}
	if scale == ScaleBall {
		floats.Scale(s.largestNorm(train.X), s.Spread)
	}
	for j, spread := range s.Spread {
		if !column.IsFinite(spread) {
			return nil, fmt.Errorf("%s column %q is too large to scale; divide it by a constant", train.Name, train.Features[j])
		}
	}
	return s, nil
}

// largestNorm returns that of the scaled rows. gonum's norm is slow, so it is left out for a row whose plain
// sum of squares is clearly smaller. Squares of z-scores cannot overflow, and their sum is off by under 1e-6.
func (s *Scaler) largestNorm(x *mat.Dense) (largest float64) {
	rows, columns := x.Dims()
	z := make([]float64, columns)
	for i := range rows {
		s.scaleRow(z, x.RawRowView(i))
		if !(floats.Dot(z, z) < 0.999*largest*largest) {
			largest = max(largest, floats.Norm(z, 2))
		}
	}
	return largest
}

// Apply returns a scaled copy of rows.
func (s *Scaler) Apply(rows mat.Matrix) (*mat.Dense, error) {
	if check.IsEmpty(rows) {
		return nil, errors.New("the data has no rows")
	}
	count, columns := rows.Dims()
	if columns != len(s.Center) || columns != len(s.Spread) {
		return nil, fmt.Errorf("the rows have %d features, but the scaling was fitted on %d", columns, len(s.Center))
	}
	if s.Scale == ScaleNone {
		return mat.DenseCopyOf(rows), nil
	}
	raw, scaled := denseOf(rows), mat.NewDense(count, columns, nil)
	parallel.Lines(count, columns, func(from, to int) {
		for i := from; i < to; i++ {
			s.scaleRow(scaled.RawRowView(i), raw.RawRowView(i))
		}
	})
	return scaled, nil
}

// denseOf copies rows only if they are not dense already.
func denseOf(rows mat.Matrix) *mat.Dense {
	switch rows := rows.(type) {
	case *mat.Dense:
		return rows
	case *Data:
		return rows.X
	}
	return mat.DenseCopyOf(rows)
}

func (s *Scaler) scaleRow(dst, row []float64) {
	center, spread := s.Center[:len(row)], s.Spread[:len(row)]
	dst = dst[:len(row)]
	for j, value := range row {
		if spread[j] != 0 {
			dst[j] = (value - center[j]) / spread[j]
		} else {
			dst[j] = 0
		}
	}
	if s.Scale != ScaleRow {
		return
	}
	if norm := floats.Norm(dst, 2); norm > 0 {
		for j := range dst {
			dst[j] /= norm
		}
	}
}
