package dataset

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Scale names a way to put features on a common scale.
type Scale string

// The scalings. Under those that centre, a feature that is constant on the training rows becomes 0.
const (
	ScaleNone     Scale = "none"
	ScaleStandard Scale = "standard" // z-scores
	ScaleBall     Scale = "ball"     // z-scores over the largest norm of a training row
	ScaleRow      Scale = "row"      // centred, then each row over its own norm
	// ScaleTFIDF multiplies each count by 1 + ln((1 + n)/(1 + the training rows that have it)),
	// and then divides each row by its norm, as scikit-learn's TfidfTransformer does.
	ScaleTFIDF Scale = "tfidf"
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
	case ScaleStandard, ScaleBall, ScaleRow, ScaleTFIDF:
	default:
		return nil, fmt.Errorf("scale is %q; it must be one of none, standard, ball, row, tfidf", scale)
	}
	if train.hasObjects() {
		return nil, fmt.Errorf("%s holds %s, which have no features to scale", train.Name, objects.Describe(train.Kind()))
	}
	if scale == ScaleTFIDF {
		return s, s.fitFrequencies(train)
	}
	for j, column := range train.moments() {
		s.Center[j], s.Spread[j] = column.Mean, column.Deviation
		if scale == ScaleRow && column.Deviation > 0 {
			s.Spread[j] = 1
		}
	}
	if scale == ScaleBall {
		floats.Scale(s.largestNorm(train), s.Spread)
	}
	for j, spread := range s.Spread {
		if !column.IsFinite(spread) {
			return nil, fmt.Errorf("%s column %q is too large to scale; divide it by a constant", train.Name, train.Features[j])
		}
	}
	return s, nil
}

func (s *Scaler) fitFrequencies(train *Data) error {
	var counts *sparse.Rows
	if train.isSparse() {
		counts = train.sparseRows()
	} else {
		counts = sparse.FromDense(train.X)
	}
	for at, j := range counts.Indices {
		if counts.Values[at] < 0 {
			return fmt.Errorf("%s column %q has the value %v, but tfidf is for counts; choose another scale", train.Name, train.Features[j], counts.Values[at])
		}
		if counts.Values[at] > 0 {
			s.Spread[j]++
		}
	}
	for j, rows := range s.Spread {
		s.Spread[j] = 1 / (1 + math.Log(float64(1+counts.Len())/(1+rows)))
	}
	return nil
}

// largestNorm returns that of the scaled rows. gonum's norm is slow, so it is left out for a row whose plain
// sum of squares is clearly smaller. Squares of z-scores cannot overflow, and their sum is off by under 1e-6.
func (s *Scaler) largestNorm(train *Data) (largest float64) {
	if train.isSparse() && !column.CouldBeDense(train.sparseRows()) {
		scaled := train.sparseRows().Scaled(s.Center, s.Spread, func(int) float64 { return 1 })
		return math.Sqrt(floats.Max(scaled.Squares()))
	}
	rows, columns := train.Dims()
	z := make([]float64, columns)
	for i := range rows {
		if train.isSparse() {
			s.scaleRow(z, train.sparseRows().Expand(z, i))
		} else {
			s.scaleRow(z, train.X.RawRowView(i))
		}
		if !(floats.Dot(z, z) < 0.999*largest*largest) {
			largest = max(largest, floats.Norm(z, 2))
		}
	}
	return largest
}

// Apply returns a scaled copy of rows, which is dense.
func (s *Scaler) Apply(rows mat.Matrix) (*mat.Dense, error) {
	if check.IsEmpty(rows) {
		return nil, errors.New("the data has no rows")
	}
	count, columns := rows.Dims()
	if columns != len(s.Center) || columns != len(s.Spread) {
		return nil, fmt.Errorf("the rows have %d features, but the scaling was fitted on %d", columns, len(s.Center))
	}
	if d, isData := rows.(*Data); isData && d.X == nil {
		dense, err := Align(d, d.Features)
		if err != nil {
			return nil, err
		}
		rows = dense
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
	var norm float64
	switch s.Scale {
	case ScaleRow:
		norm = floats.Norm(dst, 2)
	case ScaleTFIDF:
		norm = sparse.Norm(dst)
	}
	if norm > 0 {
		for j := range dst {
			dst[j] /= norm
		}
	}
}
