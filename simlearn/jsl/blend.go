package jsl

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
)

// Member is one of the fits whose scores a tuned model averages.
type Member struct {
	Settings Settings
	Weight   float64 // those of all members sum to 1
	Model    *Model
}

// Members returns the fits that the model averages, the heaviest first, or nothing
// if it is a single fit. They come with no tilt: [Model.Offsets] has the mean of that.
func (m *Model) Members() []Member { return slices.Clone(m.members) }

// Combine is for eval.Tuned. It averages the scores of a grid's models, with weights in
// proportion to exp(accuracy/Blend), and leaves out those under a fiftieth of the heaviest.
// Blend is that of the best model, so a grid can set it. If it is 0, or the models are not
// all single fits of JSL, Combine returns nil and the best model is kept alone.
func (Settings) Combine(models []simlearn.Model, accuracies []float64) (simlearn.Model, error) {
	if len(models) == 0 || len(models) != len(accuracies) || !(floats.Norm(accuracies, 1) <= math.MaxFloat64) {
		return nil, fmt.Errorf("combining needs models with a finite accuracy each; got %d models and the accuracies %v", len(models), accuracies)
	}
	fits := make([]*Model, len(models))
	for i, model := range models {
		if fits[i], _ = model.(*Model); fits[i] == nil || len(fits[i].a) == 0 || fits[i].members != nil || fits[i].kernel.own != nil {
			return nil, nil
		}
	}
	if best := floats.MaxIdx(accuracies); fits[best].meta.Settings.Blend > 0 {
		return blend(fits, accuracies, best), nil
	}
	return nil, nil
}

func blend(fits []*Model, accuracies []float64, best int) *Model {
	var members []Member
	var total float64
	offsets := make([]float64, len(fits[best].a))
	for i, fit := range fits {
		weight := math.Exp((accuracies[i] - accuracies[best]) / fits[best].meta.Settings.Blend)
		if weight < 0.02 || !fit.seesRowsAs(fits[best]) {
			continue
		}
		if total += weight; fit.meta.Offsets != nil {
			floats.AddScaled(offsets, weight, fit.meta.Offsets)
		}
		level := *fit
		level.meta.Settings.Tilt, level.meta.Offsets = 0, nil
		if at := slices.IndexFunc(members, func(m Member) bool { return m.Settings == level.meta.Settings }); at >= 0 {
			members[at].Weight += weight
		} else {
			members = append(members, Member{level.meta.Settings, weight, &level})
		}
	}
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(b.Weight, a.Weight) })
	blended := *members[0].Model
	floats.Scale(1/total, offsets)
	blended.members, blended.meta.Offsets = members, offsets
	for i, member := range members {
		members[i].Weight /= total
		blended.meta.Backend = usage.Join(blended.meta.Backend, member.Model.meta.Backend)
	}
	return &blended
}

// seesRowsAs reports whether two fits have the same classes and scaled rows, as a blend's members must.
func (m *Model) seesRowsAs(other *Model) bool {
	a, b := m.meta, other.meta
	return slices.Equal(a.Classes, b.Classes) && slices.Equal(a.Features, b.Features) && a.Scaler.Scale == b.Scaler.Scale &&
		slices.Equal(a.Scaler.Center, b.Scaler.Center) && slices.Equal(a.Scaler.Spread, b.Scaler.Spread) &&
		(m.anchors == other.anchors || m.anchors != nil && other.anchors != nil && isEqual(m.anchors, other.anchors))
}

func isEqual(a, b mat.Matrix) bool {
	left, isSparse := a.(*sparse.Rows)
	right, isAlsoSparse := b.(*sparse.Rows)
	if isSparse && isAlsoSparse {
		return slices.Equal(left.Starts, right.Starts) && slices.Equal(left.Indices, right.Indices) && slices.Equal(left.Values, right.Values)
	}
	return isSparse == isAlsoSparse && mat.Equal(a, b)
}

// blendedScores is the weighted mean of the members' scores.
func (m *Model) blendedScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	x, err := m.meta.TakeAs(rows, mostNarrow)
	if err != nil {
		return nil, err
	}
	sum, shaped := mat.NewDense(compare.Count(x), len(m.a), nil), map[Shape]mat.Matrix{}
	for _, member := range m.members {
		var scores *mat.Dense
		shape := member.Settings.Shape
		if shaped[shape] == nil {
			shaped[shape], err = member.Model.shaper.apply(ctx, x)
		}
		if err == nil {
			scores, err = member.Model.shapedScores(ctx, shaped[shape])
		}
		if err != nil {
			return nil, err
		}
		floats.AddScaled(sum.RawMatrix().Data, member.Weight, scores.RawMatrix().Data)
	}
	return sum, nil
}
