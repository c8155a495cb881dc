package metric

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/groups"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// RCASettings is relevant component analysis, of Bar-Hillel, Hertz, Shental and Weinshall. Rows that same
// pairs join form a chunklet, as do those of a class. With C the covariance within chunklets,
//
//	A = (C + ridge·(the mean eigenvalue of C)·I)⁻¹.
//
// Different pairs play no part. With a rank, it keeps the directions in which the chunklets' rows then vary most.
type RCASettings struct {
	Label  string           `json:"label"`  // for tables and legends; "rca" if empty
	Ridge  float64          `json:"ridge"`  // 0 is the paper's, and needs more rows than features
	Metric simlearn.Measure `json:"metric"` // euclidean, or cosine for the angle of the mapped rows around the training rows' mean
	K      int              `json:"k"`      // the neighbours that vote
	Scale  dataset.Scale    `json:"scale"`
	Rank   int              `json:"rank"` // the rows of L, or 0 for all
}

// RCA returns RCA on z-scores with a ridge of 0.1, followed by 3NN. Tuned, it is the method to try first for retrieval.
func RCA() RCASettings {
	return RCASettings{Ridge: 0.1, Metric: simlearn.Euclidean, K: 3, Scale: dataset.ScaleStandard}
}

// Name returns the label.
func (s RCASettings) Name() string { return cmp.Or(s.Label, "rca") }

// Grid returns the default tuning grid, most regularised first.
func (s RCASettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{
		{Setting: "scale", Values: []any{dataset.ScaleStandard, dataset.ScaleNone}},
		{Setting: "metric", Values: []any{simlearn.Euclidean, simlearn.Cosine}},
		solving.Axis("ridge", 30, 10, 3, 1, 0.3, 0.1, 0.01),
	}
}

// Check reports the first invalid setting.
func (s RCASettings) Check() error {
	return cmp.Or(
		solving.CheckWeight("ridge", s.Ridge), check.OneOf("metric", s.Metric, simlearn.Euclidean, simlearn.Cosine),
		solving.CheckK(s.K), frame.CheckScale(s.Scale), checkRank(s.Rank),
	)
}

// Fit returns a [*Model].
func (s RCASettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return solving.Fit(ctx, solving.LinkedSettings{Settings: s}, train, s.Scale, s.fit)
}

func (s RCASettings) fit(ctx context.Context, t *solving.Training) (simlearn.Model, error) {
	if err := t.CheckSquare(4, ""); err != nil {
		return nil, err
	}
	report := t.Reporter(ctx, 2)
	report(0)
	chunklets, err := chunkletsOf(t)
	if err != nil {
		return nil, err
	}
	shared, err := solving.Shared(t, "within chunklets", func() (*mat.Dense, error) { return meanSquare(ctx, centredWithin(t.Centred, chunklets)) })
	if err != nil {
		return nil, err
	}
	report(1)
	within := mat.DenseCopyOf(shared)
	l, err := whitener(ctx, t, within, ridgeOf(t, mat.Trace(within), s.Ridge))
	if err == nil && s.Rank > 0 {
		l, err = widestAfter(ctx, l, centredWithin(t.Centred, [][]int{slices.Concat(chunklets...)}), possibleRank(t, s.Rank))
	}
	if err != nil {
		return nil, err
	}
	var center []float64
	if s.Metric == simlearn.Cosine {
		center = t.Mean
	}
	t.Stop = simlearn.ClosedForm
	// The objective is the mean squared distance to a chunklet's centre, which the paper minimises at a fixed det A.
	half, err := linalg.Product(ctx, l, shared)
	if err != nil {
		return nil, err
	}
	return modelAround(ctx, center, t, s, s.K, floats.Dot(half.RawMatrix().Data, l.RawMatrix().Data), linalg.Dense{Dense: l})
}

// widestAfter returns the map that follows l by the first principal axes of the mapped rows.
func widestAfter(ctx context.Context, l, x *mat.Dense, rank int) (*mat.Dense, error) {
	z, err := solving.Mapped(ctx, x, linalg.Dense{Dense: l})
	if err != nil {
		return nil, err
	}
	axes, err := linalg.Components(ctx, z, nil, min(rank, z.RawMatrix().Rows))
	if err != nil {
		return nil, err
	}
	return linalg.Product(ctx, axes, l)
}

// chunkletsOf returns the classes, or the sets of rows that same pairs join.
func chunkletsOf(t *solving.Training) (chunklets [][]int, err error) {
	if t.Linked == nil {
		t.NoteSmallClasses(1, "it shows no variation within a class")
		return rowsByClass(t), nil
	}
	same, _ := ownPairs(t.Linked)
	if len(same) == 0 {
		return nil, fmt.Errorf("%s learns from same pairs, and %s has none; itml can do with different pairs alone", t.Method, t.Linked.Name)
	}
	rows := len(t.Linked.Y)
	sets, isPaired := groups.NewSets(rows), make([]bool, rows)
	for _, p := range same {
		sets.Join(p[:], rows)
		isPaired[p[0]], isPaired[p[1]] = true, true
	}
	byRoot := make([][]int, rows)
	for row := range rows {
		if isPaired[row] {
			byRoot[sets.Root(row)] = append(byRoot[sets.Root(row)], row)
		}
	}
	return slices.DeleteFunc(byRoot, func(members []int) bool { return members == nil }), nil
}
