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
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// training is the training rows as the similarity sees them: scaled, and then shaped.
type training struct {
	frame.Training
	shaped
	anchors mat.Matrix
}

// shaped is what a shape makes of the scaled rows. Their labels play no part.
type shaped struct {
	columns                   []string // the features, and any that the shape adds
	totalVariance             float64
	shaper                    shaper
	shapedRows, shapedAnchors mat.Matrix
}

func scaledTraining(train *dataset.Data, scale dataset.Scale) (training, error) {
	t, err := frame.PrepareAs("", train, scale, frame.Takes{Sparse: true, Objects: true, Narrow: mostNarrow})
	if err == nil {
		err = t.CheckScores(3, len(t.Y))
	}
	if err != nil {
		return training{}, err
	}
	return training{Training: *t, anchors: anchorsOf(t.Any)}, nil
}

func (t *training) inShape(ctx context.Context, shape Shape) (s shaped, err error) {
	s.shapedRows, s.shapedAnchors = t.Any, t.anchors
	if t.All != nil {
		s.shaper, s.shapedAnchors, err = shape.fit(ctx, t.anchors.(*mat.Dense))
	}
	if err == nil {
		s.shapedRows, err = s.shaper.apply(ctx, t.Any)
	}
	if err != nil {
		return s, err
	}
	s.columns = shape.columns(t.Features)
	switch rows := s.shapedRows.(type) {
	case *mat.Dense:
		s.totalVariance = totalVariance(rows)
	case *sparse.Rows:
		s.totalVariance = floats.Sum(sparseMoments(rows).squares) / float64(rows.Len())
	}
	return s, nil
}

// variance returns the gaussian's σ².
func (t *training) variance(bandwidth float64) (float64, error) {
	variance := cmp.Or(bandwidth, max(0.125, 8/math.Sqrt(float64(len(t.Y))))) * cmp.Or(t.totalVariance, 1)
	if err := check.Positive("σ², the bandwidth times the total variance,", variance); err != nil {
		variances := momentsOf(t.Any).squares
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
	var err error
	check := func(k int, value, first float64) {
		if similarity == Mahalanobis {
			value -= first
		}
		if math.Abs(value) > largest && err == nil {
			err = fmt.Errorf("column %q reaches %.3g, too large for JSL to solve exactly; set scale=ball", t.columns[k], math.Abs(value))
		}
	}
	switch rows := t.Any.(type) {
	case *mat.Dense:
		first := rows.RawRowView(0)
		for i := range rows.RawMatrix().Rows {
			for k, value := range rows.RawRowView(i) {
				check(k, value, first[k])
			}
		}
	case *sparse.Rows:
		for i := range rows.Len() {
			sparse.Merge(rows, i, rows, 0, check)
		}
	}
	return err
}
