package jsl

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// stretch multiplies centred rows by (C/c + floor·I)^power, where C is the anchors'
// covariance and c the mean of its diagonal. Each feature keeps its column, and no
// d × d matrix is formed unless there are that many anchors.
type stretch struct{ power, floor float64 }

func (s stretch) fit(ctx context.Context, anchors *mat.Dense) (deformation, error) {
	mean := meanRow(anchors)
	if len(mean) > mostNarrow {
		return s.byProducts(ctx, centred(anchors, mean), mean)
	}
	return s.byAxes(centred(anchors, mean), mean)
}

func centred(x *mat.Dense, mean []float64) *mat.Dense {
	rows, d := x.Dims()
	gaps := mat.NewDense(rows, d, nil)
	for i := range rows {
		floats.SubTo(gaps.RawRowView(i), x.RawRowView(i), mean)
	}
	return gaps
}

// byAxes is the stretch on few features. Rows on a grid are equally far from several anchors,
// and rounding decides which are nearest. So stored models depend on this very order of operations.
func (s stretch) byAxes(anchors *mat.Dense, mean []float64) (deformation, error) {
	var svd mat.SVD
	if !svd.Factorize(anchors, mat.SVDThinV) {
		return nil, errors.New("the rows' principal axes could not be found; set shape=none")
	}
	var v mat.Dense
	svd.VTo(&v)
	axes, gains, plain := mat.DenseCopyOf(v.T()), svd.Values(nil), math.Pow(s.floor, s.power)
	typical := max(1e-300, floats.Dot(gains, gains)/float64(len(mean)))
	for e, value := range gains {
		gains[e] = math.Pow(value*value/typical+s.floor, s.power) - plain
	}
	return byRow(func(dst, x []float64) {
		gap := floats.SubTo(make([]float64, len(mean)), x, mean)
		floats.ScaleTo(dst, plain, gap)
		for e, gain := range gains {
			floats.AddScaled(dst, gain*floats.Dot(axes.RawRowView(e), gap), axes.RawRowView(e))
		}
	}), nil
}

// byProducts finds the axes from the anchors' products with one another. Each axis
// keeps its singular value as its length, so that none is divided by a value near 0.
func (s stretch) byProducts(ctx context.Context, anchors *mat.Dense, mean []float64) (deformation, error) {
	products, err := linalg.Gram(ctx, anchors.T())
	if err != nil {
		return nil, err
	}
	squares, mixes, err := linalg.Eigen(ctx, products)
	if err != nil {
		return nil, err
	}
	axes, err := linalg.Product(ctx, mixes.Slice(0, min(len(squares), len(mean)), 0, len(squares)), anchors)
	if err != nil {
		return nil, err
	}
	plain, typical := math.Pow(s.floor, s.power), max(1e-300, floats.Sum(squares)/float64(len(mean)))
	gained := mat.DenseCopyOf(axes)
	for e := range axes.RawMatrix().Rows {
		ratio := max(1e-30, squares[e]/typical)
		gain := plain * math.Expm1(s.power*math.Log1p(ratio/s.floor))
		floats.Scale(gain/ratio/typical, gained.RawRowView(e))
	}
	return func(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
		y := centred(x, mean)
		along, err := linalg.Product(ctx, y, axes.T())
		if err != nil {
			return nil, err
		}
		floats.Scale(plain, y.RawMatrix().Data)
		return y, linalg.MulAdd(ctx, y, along, gained)
	}, nil
}
