package jsl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Shape names how the training rows, labeled or not, deform the space before the
// similarity sees it. Several apply in turn, as in Rank + "+" + Whiten. It is not from the paper.
type Shape string

// The shapes. Each keeps the rows' total variance.
const (
	Unshaped  Shape = "none"      // as is the empty shape
	Rank      Shape = "rank"      // each feature becomes its quantile, which tames skew and outliers
	Whiten    Shape = "whiten"    // evens out the directions, so that correlated features count once
	Principal Shape = "principal" // stretches the directions in which rows vary most
	Smooth    Shape = "smooth"    // each row becomes the mean of its neighbours, which tightens clusters
	Isolation Shape = "isolation" // adds a feature: how far a row is from its neighbours
)

// Saved models refit their shapes from their anchors, so these numbers are part of the format.
const (
	mostAnchors = 300
	neighbours  = 8
)

func (s Shape) parse() (stages []Shape, err error) {
	if s == "" || s == Unshaped {
		return nil, nil
	}
	for name := range strings.SplitSeq(string(s), "+") {
		stage := Shape(name)
		if !slices.Contains([]Shape{Rank, Whiten, Principal, Smooth, Isolation}, stage) || slices.Contains(stages, stage) {
			return nil, fmt.Errorf("shape is %q; it must be one of none, rank, whiten, principal, smooth, isolation, or different ones in turn, as in rank+whiten", s)
		}
		stages = append(stages, stage)
	}
	return stages, nil
}

// columns names the features that come out of the shape.
func (s Shape) columns(features []string) []string {
	if stages, _ := s.parse(); slices.Contains(stages, Isolation) {
		return append(slices.Clone(features), "("+string(Isolation)+")")
	}
	return slices.Clone(features)
}

// salt gives each shape a draw of landmarks of its own, so that a blend averages over draws too.
func (s Shape) salt() (salt uint64) {
	for i := 0; s != Unshaped && i < len(s); i++ {
		salt = 31*salt + uint64(s[i])
	}
	return salt
}

// anchorsOf returns the rows that stand for all of x: a sample that no seed changes.
func anchorsOf(x mat.Matrix) mat.Matrix {
	rows := rand.New(rand.NewPCG(0, 0x616e63)).Perm(compare.Count(x))
	rows = rows[:min(len(rows), mostAnchors)]
	slices.Sort(rows)
	return compare.Pick(x, rows)
}

// deformation returns a new matrix, each row of which depends on that row of x alone.
type deformation func(ctx context.Context, x *mat.Dense) (*mat.Dense, error)

// shaper is a shape fitted on anchors. With no stages it changes nothing.
type shaper []deformation

// fit also returns the anchors in their new shape.
func (s Shape) fit(ctx context.Context, anchors *mat.Dense) (fitted shaper, shaped *mat.Dense, err error) {
	stages, err := s.parse()
	for _, stage := range stages {
		var deform deformation
		switch stage {
		case Rank:
			deform = quantiles(anchors)
		case Whiten:
			deform, err = stretch{-0.5, 0.3}.fit(ctx, anchors)
		case Principal:
			deform, err = stretch{0.25, 0.1}.fit(ctx, anchors)
		case Smooth:
			deform = smoothing(anchors)
		default:
			deform, err = isolation(ctx, anchors)
		}
		if err == nil {
			deform, anchors, err = keepVariance(ctx, deform, anchors)
		}
		if err != nil {
			return nil, nil, err
		}
		fitted = append(fitted, deform)
	}
	return fitted, anchors, err
}

func (s shaper) apply(ctx context.Context, x mat.Matrix) (_ mat.Matrix, err error) {
	for _, deform := range s {
		x, err = deform(ctx, x.(*mat.Dense))
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// keepVariance scales a deformation so that it leaves the anchors' total variance as it is, and returns them deformed.
func keepVariance(ctx context.Context, deform deformation, anchors *mat.Dense) (deformation, *mat.Dense, error) {
	deformed, err := deform(ctx, anchors)
	if err != nil {
		return nil, nil, err
	}
	factor := 1.0
	if before, after := totalVariance(anchors), totalVariance(deformed); after > 1e-300 && before > 0 {
		factor = math.Sqrt(before) / math.Sqrt(after)
	}
	deformed.Scale(factor, deformed)
	return func(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
		y, err := deform(ctx, x)
		if err == nil {
			y.Scale(factor, y)
		}
		return y, err
	}, deformed, nil
}

// meanRow is exact in a column that is constant.
func meanRow(x *mat.Dense) []float64 {
	rows, d := x.Dims()
	mean, gap := slices.Clone(x.RawRowView(0)), make([]float64, d)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(i+1), floats.SubTo(gap, x.RawRowView(i), mean))
	}
	return mean
}

func totalVariance(x *mat.Dense) (total float64) {
	rows, mean := x.RawMatrix().Rows, meanRow(x)
	for i := range rows {
		total += exact.SquaredDistance(x.RawRowView(i), mean)
	}
	return total / float64(rows)
}

// byRow makes a deformation of a function that writes a row of the same length.
func byRow(write func(dst, x []float64)) deformation {
	return func(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
		rows, d := x.Dims()
		y := mat.NewDense(rows, d, nil)
		return y, parallel.Ranges(ctx, rows, max(1, 1<<16/d), func(from, to int) error {
			for i := from; i < to; i++ {
				write(y.RawRowView(i), x.RawRowView(i))
			}
			return nil
		})
	}
}

// quantiles gives the share of anchors below a value, less the share above it.
func quantiles(anchors *mat.Dense) deformation {
	count, d := anchors.Dims()
	sorted := make([][]float64, d)
	for k := range sorted {
		sorted[k] = mat.Col(nil, k, anchors)
		slices.Sort(sorted[k])
	}
	return byRow(func(dst, x []float64) {
		for k, value := range x {
			below := sort.SearchFloat64s(sorted[k], value)
			above := count - below
			if above > 0 && sorted[k][below] == value {
				above -= sort.SearchFloat64s(sorted[k][below:], math.Nextafter(value, math.Inf(1)))
			}
			dst[k] = float64(below-above) / float64(count)
		}
	})
}

// neighbourCount is fewer among few anchors, where eight would span the classes.
func neighbourCount(anchors *mat.Dense) int {
	return max(1, min(neighbours, anchors.RawMatrix().Rows/8))
}

func smoothing(anchors *mat.Dense) deformation {
	return func(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
		lists, err := nearestRows(ctx, anchors, x, neighbourCount(anchors))
		if err != nil {
			return nil, err
		}
		y := mat.NewDense(len(lists), x.RawMatrix().Cols, nil)
		for i, list := range lists {
			for _, n := range list {
				floats.AddScaled(y.RawRowView(i), 1/float64(len(list)), anchors.RawRowView(n.Row))
			}
		}
		return y, nil
	}
}

// isolation appends the log of a row's mean distance to its neighbours, scaled to a
// quarter of the other features' total variance. The nearest is left out, since for an anchor that is itself.
func isolation(ctx context.Context, anchors *mat.Dense) (deformation, error) {
	spread := math.Sqrt(totalVariance(anchors))
	logDistances := func(ctx context.Context, x *mat.Dense) ([]float64, error) {
		lists, err := nearestRows(ctx, anchors, x, 1+neighbourCount(anchors))
		logs := make([]float64, len(lists))
		for i, list := range lists {
			var mean float64
			for _, n := range list[1:] {
				mean += math.Sqrt(-n.Score) / float64(len(list)-1)
			}
			logs[i] = math.Log(mean + max(1e-300, spread/1000))
		}
		return logs, err
	}
	logs, err := logDistances(ctx, anchors)
	if err != nil {
		return nil, err
	}
	usual := momentsOf(mat.NewDense(len(logs), 1, logs)).of(0)
	var factor float64
	if usual.variance > 1e-12 {
		factor = spread / 2 / math.Sqrt(usual.variance)
	}
	return func(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
		logs, err := logDistances(ctx, x)
		if err != nil {
			return nil, err
		}
		floats.AddConst(-usual.mean, logs)
		floats.Scale(factor, logs)
		var y mat.Dense
		y.Augment(x, mat.NewDense(len(logs), 1, logs))
		return &y, nil
	}, nil
}
