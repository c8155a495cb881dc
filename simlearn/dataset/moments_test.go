package dataset

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/column"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// storedMoments is the order of operations that stored runs were scaled by. It overwrites column.
func storedMoments(column []float64) (m column.Moment) {
	_, exponent := math.Frexp(floats.Norm(column, math.Inf(1)))
	unit, rows := math.Ldexp(1, exponent-1), float64(len(column))
	origin := column[0] / unit
	var sum, squares float64
	for i, value := range column {
		column[i] = value/unit - origin
		sum += column[i]
	}
	mean := sum / rows
	for _, offset := range column {
		squares += (offset - mean) * (offset - mean)
	}
	m.Mean = (origin + mean) * unit
	if floats.Norm(column, math.Inf(1)) > 0x1p-50 {
		m.Deviation = math.Sqrt(squares/rows) * unit
	}
	return m
}

func TestScalingKeepsItsBitsOnWideRows(t *testing.T) {
	const rows, columns = 1500, 400 // enough to be shared among cores
	random := rand.New(rand.NewPCG(1, 2))
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(_, j int, _ float64) float64 {
		offset, spread := []float64{0, 1e9, -0.3}[j%3], []float64{1, 0, 1e-17, 1e300, 1e-320}[j%5]
		return offset + spread*random.NormFloat64()
	}, x)
	for j, got := range column.Moments(x) {
		if want := storedMoments(mat.Col(nil, j, x)); got != want {
			t.Fatalf("column %d has %v, want %v", j, got, want)
		}
	}
	d := Must(New[int](x, nil))
	standard, radius := Must(FitScaler(ScaleStandard, d)), 0.0
	scaled := Must(standard.Apply(d))
	for i := range rows {
		radius = max(radius, floats.Norm(scaled.RawRowView(i), 2))
	}
	if got := Must(FitScaler(ScaleBall, d)).Spread[0]; got != radius*standard.Spread[0] {
		t.Errorf("the ball's spread is %v, want %v", got, radius*standard.Spread[0])
	}
}
