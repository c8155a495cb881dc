package mixture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// confident returns, for each class, the places in the panel of its labeled rows and of those that it is surest of.
func (m *mixture) confident() [][]int {
	const share = 0.8
	_, scores := m.weighed()
	leads, members := make([]float64, len(m.panel)), make([][]int, len(m.Classes))
	labeled := make([]int, len(m.Classes))
	for at, class := range frame.Winners(scores, m.TieOrder()) {
		row := scores.RawRowView(at)
		best := row[class]
		row[class] = math.Inf(-1)
		leads[at] = best - floats.Max(row)
		if own := m.classes[m.panel[at]]; own != dataset.Unlabeled {
			class, leads[at] = own, math.Inf(1)
			labeled[own]++
		}
		members[class] = append(members[class], at)
	}
	for class, places := range members {
		slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(leads[b], leads[a]) })
		members[class] = places[:max(labeled[class], int(share*float64(len(places))))]
	}
	return members
}

// learnA whitens the scatter within the confident classes, as discriminant analysis does.
// It then stretches each direction by how far all rows spread along it, and keeps the longest.
func (m *mixture) learnA(ctx context.Context, round int) (v view, err error) {
	x, err := m.catalogue.in(ctx, m.catalogue.base)
	if err != nil {
		return v, err
	}
	v = view{Name: fmt.Sprint("learned A, round ", round), From: m.catalogue.base, Center: meanOf(x)}
	whiten, err := m.whitenWithin(ctx, x)
	if err != nil {
		return v, err
	}
	whitened, err := linalg.Product(ctx, x, whiten.T())
	if err != nil {
		return v, err
	}
	axes, variances, err := principal(ctx, whitened, fewComponents)
	if err != nil {
		return v, err
	}
	for k, variance := range variances {
		variances[k] = math.Sqrt(variance)
	}
	v.Map, err = linalg.Product(ctx, weighedRows(axes.Map, variances), whiten)
	return v, err
}

func (m *mixture) whitenWithin(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	const ridge = 0.1 // of the mean variance
	columns, members := x.RawMatrix().Cols, m.confident()
	var offsets []float64
	for _, class := range m.TieOrder() {
		if len(members[class]) > 0 {
			rows := frame.Select(x, members[class])
			offsets = append(offsets, solving.Subtract(rows, meanOf(rows)).RawMatrix().Data...)
		}
	}
	count := len(offsets) / columns
	within, err := linalg.Gram(ctx, mat.NewDense(count, columns, offsets))
	if err != nil {
		return nil, err
	}
	within.Scale(1/float64(count), within)
	floor := ridge*within.Trace()/float64(columns) + 1e-8 // the base's rows are about 1 long
	for j := range columns {
		within.Set(j, j, within.At(j, j)+floor)
	}
	factor, ok, err := linalg.Cholesky(ctx, within)
	if !ok || err != nil {
		return nil, cmp.Or(err, errPrecision)
	}
	return linalg.InverseRoot(ctx, factor)
}
