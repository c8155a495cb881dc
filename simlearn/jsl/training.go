package jsl

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

// training is the training rows as the similarity sees them: scaled, and then shaped.
type training struct {
	frame.Training
	shaped
	anchors *mat.Dense
}

// shaped is what a shape makes of the scaled rows. Their labels play no part.
type shaped struct {
	columns                   []string // the features, and any that the shape adds
	totalVariance             float64
	shaper                    shaper
	shapedRows, shapedAnchors *mat.Dense
}

func scaledTraining(train *dataset.Data, scale dataset.Scale) (training, error) {
	t, err := frame.Prepare("", train, scale)
	if err != nil {
		return training{}, err
	}
	return training{Training: *t, anchors: anchorsOf(t.All)}, nil
}

func (t *training) inShape(ctx context.Context, shape Shape) (s shaped, err error) {
	s.shaper, s.shapedAnchors, err = shape.fit(ctx, t.anchors)
	if err != nil {
		return s, err
	}
	s.shapedRows, err = s.shaper.apply(ctx, t.All)
	if err != nil {
		return s, err
	}
	s.columns, s.totalVariance = shape.columns(t.Features), totalVariance(s.shapedRows)
	return s, nil
}

// variance returns the gaussian's σ².
func (t *training) variance(bandwidth float64) (float64, error) {
	variance := cmp.Or(bandwidth, max(0.125, 8/math.Sqrt(float64(len(t.Y))))) * cmp.Or(t.totalVariance, 1)
	if err := check.Positive("σ², the bandwidth times the total variance,", variance); err != nil {
		rows, _ := t.All.Dims()
		variances := make([]float64, len(t.columns))
		for k := range variances {
			variances[k] = totalVariance(t.All.Slice(0, rows, k, k+1).(*mat.Dense))
		}
		return 0, fmt.Errorf("%w; most of that variance is in column %q, so set scale=ball or a bandwidth nearer to 1", err, t.columns[floats.MaxIdx(variances)])
	}
	return variance, nil
}

// checkSpread refuses features so large that a margin of 1 would drown in their squares' rounding error.
func (t *training) checkSpread(similarity Similarity) error {
	const largest = 1e5
	if !(kernel{similarity: similarity}).isLowRank() {
		return nil
	}
	for i := range t.All.RawMatrix().Rows {
		for k, value := range t.All.RawRowView(i) {
			if similarity == Mahalanobis {
				value -= t.All.At(0, k)
			}
			if math.Abs(value) > largest {
				return fmt.Errorf("column %q reaches %.3g, too large for JSL to solve exactly; set scale=ball", t.columns[k], math.Abs(value))
			}
		}
	}
	return nil
}
