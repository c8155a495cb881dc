package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Kernel is a measure with its settings, as package search documents them. That of objects is saved as JSON.
type Kernel struct {
	Measure  simlearn.Measure `json:"measure"`
	A        mat.Matrix       `json:"-"` // nil, diagonal, dense or a *sparse.Outer
	Variance float64          `json:"-"`
	Band     int              `json:"band,omitempty"`
	Width    float64          `json:"width,omitempty"`
	Costs    *objects.Costs   `json:"costs,omitempty"` // of edits; nil for 1 each
}

// MeasureOf returns the one that compares objects of a kind, or "" for other rows.
func MeasureOf(kind dataset.Kind) simlearn.Measure {
	return map[dataset.Kind]simlearn.Measure{
		dataset.KindStrings: simlearn.Edit, dataset.KindSeries: simlearn.DTW,
		dataset.KindSimilarities: simlearn.Precomputed, dataset.KindValues: simlearn.Function,
	}[kind]
}

// KindOf undoes [MeasureOf]. Any other measure gives the dense kind.
func KindOf(measure simlearn.Measure) dataset.Kind {
	for _, kind := range []dataset.Kind{dataset.KindStrings, dataset.KindSeries, dataset.KindSimilarities, dataset.KindValues} {
		if MeasureOf(kind) == measure {
			return kind
		}
	}
	return dataset.KindDense
}

// RowsFor returns data as the objects that a measure compares. Under any other measure it refuses objects.
func RowsFor(measure simlearn.Measure, d *dataset.Data) (*dataset.Data, error) {
	switch wanted := KindOf(measure); {
	case check.IsEmpty(d):
		return nil, d.Check()
	case wanted == d.Kind(), wanted == dataset.KindDense && !objects.Are(d.Kind()):
		return d, nil
	case wanted == dataset.KindSeries && d.Kind() == dataset.KindDense:
		return dataset.AlignAs(d, wanted, []string{"series"})
	case objects.Are(d.Kind()):
		return nil, fmt.Errorf("%s holds %s, which %s does not compare; their measure is %s", d.Name, objects.Describe(d.Kind()), measure, MeasureOf(d.Kind()))
	case wanted == dataset.KindValues:
		return nil, fmt.Errorf("the measure %s is for data from dataset.NewValues, and %s holds %s", measure, d.Name, objects.Describe(d.Kind()))
	default:
		return nil, fmt.Errorf("%s compares %s, and %s holds %s; read it with dataset.Options{Objects: %q}",
			measure, objects.Describe(wanted), d.Name, objects.Describe(d.Kind()), wanted)
	}
}

// CheckObjects reports a kernel that cannot compare objects of a kind.
func (k Kernel) CheckObjects(kind dataset.Kind) error {
	if k.Measure != MeasureOf(kind) || k.Measure == "" {
		return fmt.Errorf("%s does not compare %s", k.Measure, objects.Describe(kind))
	}
	if k.A != nil || k.Costs != nil && (k.Measure != simlearn.Edit || !k.Costs.IsSound()) {
		return fmt.Errorf("%s takes no such matrix", k.Measure)
	}
	return cmp.Or(CheckBand(k.Band), check.Between("width", k.Width, 0, math.MaxFloat64))
}

// CheckBand checks that setting.
func CheckBand(band int) error { return check.Between("band", band, 0, math.MaxInt32) }

// IsDistance reports whether a measure of objects is minus a distance.
func (k Kernel) IsDistance() bool { return k.Measure == simlearn.Edit || k.Measure == simlearn.DTW }

// String names the similarity for a table.
func (k Kernel) String() string { return string(k.Measure) }

// Formula gives a kernel of objects in a few words.
func (k Kernel) Formula() string {
	switch {
	case k.Costs != nil:
		return "2·exp(−cost of the edits) − 1"
	case k.IsDistance() && k.Width == 0:
		return "minus the " + k.String() + " distance"
	case k.IsDistance():
		return fmt.Sprintf("2·exp(−%s distance/%.3g) − 1", k.Measure, k.Width)
	case k.Width == 0:
		return "your similarity"
	}
	return fmt.Sprintf("your similarity over %.3g", k.Width)
}

// Similarities makes the kernel a [simlearn.Similarity] of this package's rows.
func (k Kernel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if err := check.RoomForSimilarities(Count(x), Count(y)); err != nil {
		return nil, err
	}
	left, isSparse := x.(*sparse.Rows)
	if !isSparse {
		return k.ofObjects(ctx, x.(*dataset.Data).Objects, y.(*dataset.Data).Objects)
	}
	right := y.(*sparse.Rows)
	scores, first := mat.NewDense(left.Len(), right.Len(), nil), k.NewScorer(right)
	return scores, parallel.Ranges(ctx, left.Len(), rowsAtOnce, func(from, to int) error {
		s := first.Clone()
		for i := from; i < to && ctx.Err() == nil; i++ {
			s.exactScores(scores.RawRowView(i), left, i)
		}
		return ctx.Err()
	})
}

func (k Kernel) ofObjects(ctx context.Context, x, y *objects.Set) (scores *mat.Dense, err error) {
	if k.Costs != nil {
		scores, err = k.costsOf(ctx, x, y)
	} else {
		scores, err = objects.Compare(ctx, x, y, k.Band)
	}
	if err != nil {
		return nil, err
	}
	switch values := scores.RawMatrix().Data; {
	case k.IsDistance() && k.Width == 0:
		for at, distance := range values {
			values[at] = 0 - distance
		}
	case k.IsDistance():
		for at, distance := range values {
			values[at] = 2*exact.Exp(-distance/k.Width) - 1
		}
	case k.Width != 0:
		floats.Scale(1/k.Width, values)
	}
	return scores, nil
}

// costsOf goes a few rows at a time, since the edits of a pair take far more room than their cost.
func (k Kernel) costsOf(ctx context.Context, x, y *objects.Set) (*mat.Dense, error) {
	const pairsAtOnce = 1 << 14
	rows := make([]int, objects.Len(x))
	for i := range rows {
		rows[i] = i
	}
	costs := make([]float64, 0, objects.Len(x)*objects.Len(y))
	for some := range slices.Chunk(rows, 1+pairsAtOnce/max(1, objects.Len(y))) {
		scripts, err := objects.Scripts(ctx, objects.Pick(x, some), y)
		if err != nil {
			return nil, err
		}
		for _, edits := range scripts {
			costs = append(costs, k.Costs.Of(edits))
		}
	}
	return mat.NewDense(objects.Len(x), objects.Len(y), costs), nil
}

// Bounded returns the kernel with the width that brings it into [−1, 1] on a sample of some objects.
// For a distance that is a share of its mean. Similarities keep their values, unless those exceed 1 in size or are all tiny.
func (k Kernel) Bounded(ctx context.Context, rows *dataset.Data, share float64) (Kernel, error) {
	const most = 40
	var sample []int
	count := len(rows.Y)
	for i := range min(most, count) {
		sample = append(sample, i*count/min(most, count))
	}
	some := Pick(rows, sample)
	k.Width = 0
	scores, err := k.Similarities(ctx, some, some)
	if err != nil {
		return k, err
	}
	values := scores.RawMatrix().Data
	if k.IsDistance() {
		k.Width = cmp.Or(share*floats.Norm(values, 1)/float64(max(1, len(values)-len(sample))), 1)
	} else if size := floats.Norm(values, math.Inf(1)); size > 1+1e-9 || 1e-100 < size && size < 0.1 {
		k.Width = size
	}
	return k, nil
}
