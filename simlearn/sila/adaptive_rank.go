package sila

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// lowRank learns a map L with so many rows.
type lowRank struct {
	rank     int
	train    *frame.Training
	constant float64
	maxStep  float64
}

// origin is the identity, seen through the principal components. The constant has the last output to itself.
func (f lowRank) origin(ctx context.Context) (*mat.Dense, error) {
	rows, features := f.train.All.Dims()
	if f.constant == 0 {
		return linalg.Components(ctx, f.train.All, nil, f.rank)
	}
	mean := make([]float64, features)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), f.train.All.RawRowView(i))
	}
	axes, err := linalg.Components(ctx, f.train.All, mean, max(1, f.rank-1))
	if err != nil {
		return nil, err
	}
	l := mat.NewDense(f.rank, features+1, nil)
	l.Copy(axes)
	if f.rank > 1 {
		l.Set(f.rank-1, features, 1)
	}
	return l, nil
}

func (lowRank) factor(_ context.Context, l *mat.Dense) (*mat.Dense, error) { return l, nil }

// stepped returns L + size·(HL + K)/2, at the norm that L began with. HL is the full form's step, and keeps
// to the span of L's rows. K is the part of the gradient across that span, by which L turns to other features.
func (f lowRank) stepped(ctx context.Context, l *mat.Dense, s batchStep) (*mat.Dense, error) {
	across, err := f.across(ctx, s)
	if err != nil {
		return nil, err
	}
	step, err := linalg.Product(ctx, s.h, l)
	if err != nil {
		return nil, err
	}
	turn := s.size / 2
	if f.maxStep > 0 {
		turn = min(turn, f.maxStep/mat.Norm(across, 2))
	}
	values := step.RawMatrix().Data
	floats.AddScaledTo(values, l.RawMatrix().Data, s.size/2, values)
	floats.AddScaled(values, turn, across.RawMatrix().Data)
	floats.Scale(math.Sqrt(float64(f.rank))/floats.Norm(values, 2), values)
	return step, nil
}

// across returns the part of Σ ±(u − u′)(z − z′)ᵀ that is orthogonal to L's rows.
func (f lowRank) across(ctx context.Context, s batchStep) (*mat.Dense, error) {
	_, size := s.l.Dims()
	gradient, scratch := mat.NewDense(f.rank, size, nil), mat.NewDense(min(len(s.pairs), pairsAtOnce), size, nil)
	for pairs := range slices.Chunk(s.pairs, pairsAtOnce) {
		for i, p := range pairs {
			gap, first, second := scratch.RawRowView(i), p.sign*s.shrinks[p.row], -p.sign*s.shrinks[p.other]
			features := floats.ScaleTo(gap[:len(f.train.Features)], first, f.train.Labeled.RawRowView(p.row))
			floats.AddScaled(features, second, f.train.Labeled.RawRowView(p.other))
			if f.constant != 0 {
				gap[size-1] = (first + second) * f.constant
			}
		}
		if err := linalg.MulAdd(ctx, gradient, s.gaps(pairs).T(), scratch.Slice(0, len(pairs), 0, size)); err != nil {
			return nil, err
		}
	}
	basis := mat.DenseCopyOf(s.l)
	if err := linalg.Orthonormalize(ctx, basis); err != nil {
		return nil, err
	}
	within, err := linalg.Product(ctx, gradient, basis.T())
	if err != nil {
		return nil, err
	}
	floats.Scale(-1, within.RawMatrix().Data)
	return gradient, linalg.MulAdd(ctx, gradient, within, basis)
}

func (lowRank) model(ctx context.Context, meta psdMeta, t *frame.Training, mean *mat.Dense) (*PSDModel, error) {
	meta.Title = "A of the mean of the maps"
	return newLowRankModel(ctx, meta, t, mean)
}

func (lowRank) matrix(l *mat.Dense) mat.Matrix { return transposeTimes(l, l) }

func (lowRank) change(before, after *mat.Dense) mat.Matrix {
	// With S = L′ + L and D = L′ − L, the change is (SᵀD + DᵀS)/2, which is exactly 0 if L has not moved.
	var sum, half, left, right mat.Dense
	sum.Add(after, before)
	half.Sub(after, before)
	half.Scale(0.5, &half)
	left.Stack(&sum, &half)
	right.Stack(&half, &sum)
	return transposeTimes(&left, &right)
}
