package metric

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/lbfgs"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// weighedPairs is a pairSum over a fixed list of pairs.
type weighedPairs struct {
	*pairSum
	pairs   [][2]int
	byFirst [][]int // for each row, the places of the pairs that it is first in
}

func newWeighedPairs(x *mat.Dense, shape linalg.Map, pairs [][2]int) weighedPairs {
	w := weighedPairs{newPairSum(x, shape, 1024), pairs, make([][]int, x.RawMatrix().Rows)}
	for at, p := range pairs {
		w.byFirst[p[0]] = append(w.byFirst[p[0]], at)
	}
	return w
}

// weigh gathers the pairs, each with its weight.
func (w weighedPairs) weigh(ctx context.Context, weights []float64) error {
	_, err := w.gather(ctx, func(p *solving.Part) error {
		for row := p.From; row < p.To; row++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, at := range w.byFirst[row] {
				if weights[at] != 0 {
					w.add(p, row, w.pairs[at][1], weights[at])
				}
			}
		}
		return nil
	})
	return err
}

// squaredDistances writes that of each pair of rows.
func squaredDistances(ctx context.Context, distances []float64, z *mat.Dense, pairs [][2]int) error {
	columns := z.RawMatrix().Cols
	return parallel.Ranges(ctx, len(pairs), 1+1<<18/columns, func(from, to int) error {
		gap := make([]float64, columns)
		for at := from; at < to; at++ {
			floats.SubTo(gap, z.RawRowView(pairs[at][0]), z.RawRowView(pairs[at][1]))
			distances[at] = floats.Dot(gap, gap)
		}
		return nil
	})
}

// pairLoss is an objective of L: a loss of some pairs' squared distances under it, and a prior.
type pairLoss struct {
	x     *mat.Dense
	start linalg.Map
	pairs [][2]int
	// loss adds its slope in each distance to slopes, which are 0. prior likewise completes the gradient, unless it is nil.
	loss  func(distances, slopes []float64) float64
	prior func(l, gradient []float64) float64
	// onFeatures turns an L for x into one for the scaled features. It may change its argument.
	onFeatures func(ctx context.Context, t *solving.Training, l linalg.Map) (linalg.Map, error)
}

// descent minimises a pairLoss by L-BFGS.
type descent struct {
	State struct{ Descent lbfgs.State }

	objective         pairLoss
	sum               weighedPairs
	distances, slopes []float64

	train     *solving.Training
	settings  solving.Settings
	k         int
	tolerance float64
}

func (o pairLoss) begin(ctx context.Context, t *solving.Training, s solving.Settings, k int, tolerance float64) (_ fit.Algorithm, err error) {
	a := &descent{
		objective: o, sum: newWeighedPairs(o.x, o.start, o.pairs), distances: make([]float64, len(o.pairs)), slopes: make([]float64, len(o.pairs)),
		train: t, settings: s, k: k, tolerance: tolerance,
	}
	a.State.Descent, err = a.problem(ctx).Begin(solving.Entries(o.start))
	return a, err
}

func (a *descent) problem(ctx context.Context) lbfgs.Problem {
	return lbfgs.Problem{Func: func(l, gradient []float64) (float64, error) { return a.at(ctx, l, gradient) }, Tolerance: a.tolerance, Floor: 1}
}

func (a *descent) at(ctx context.Context, l, gradient []float64) (value float64, err error) {
	if err := a.sum.moveTo(ctx, l); err != nil {
		return 0, err
	}
	if err := squaredDistances(ctx, a.distances, a.sum.z, a.objective.pairs); err != nil {
		return 0, err
	}
	clear(a.slopes)
	value = a.objective.loss(a.distances, a.slopes)
	if err := a.sum.weigh(ctx, a.slopes); err != nil {
		return 0, err
	}
	err = a.sum.gradient(ctx, gradient, l)
	if a.objective.prior != nil {
		value += a.objective.prior(l, gradient)
	}
	return value, err
}

func (a *descent) Step(ctx context.Context, _ int) (simlearn.Stop, error) {
	return solving.Descend(ctx, a.problem(ctx), &a.State.Descent)
}

func (a *descent) Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error) {
	t := a.train.StoppedAt(ctx, stop)
	l, err := a.objective.onFeatures(ctx, t, solving.WithEntries(a.objective.start, slices.Clone(a.State.Descent.X)))
	if err != nil {
		return nil, err
	}
	return metricModel(ctx, t, a.settings, a.k, a.State.Descent.Value, l)
}

// trace is the prior weight·tr A.
func trace(weight float64) func(l, gradient []float64) float64 {
	return func(l, gradient []float64) float64 {
		floats.AddScaled(gradient, 2*weight, l)
		return weight * floats.Dot(l, l)
	}
}

// startingMap returns the identity, its diagonal, or under a rank the first principal axes of x.
func startingMap(ctx context.Context, t *solving.Training, x *mat.Dense, form simlearn.Form, rank int) (linalg.Map, error) {
	switch {
	case form == simlearn.Diagonal:
		return solving.Ones(x.RawMatrix().Cols), nil
	case rank == 0:
		return linalg.Dense{Dense: linalg.Identity(x.RawMatrix().Cols)}, nil
	}
	l, _, err := principalAxes(ctx, t, x, rank)
	return l, err
}

// meanDistance returns the mean squared distance of some pairs under l, or 1 if that is 0.
func meanDistance(ctx context.Context, x *mat.Dense, l linalg.Map, pairs [][2]int) (float64, error) {
	z, err := solving.Mapped(ctx, x, l)
	if err != nil {
		return 0, err
	}
	distances := make([]float64, len(pairs))
	err = squaredDistances(ctx, distances, z, pairs)
	if total := solving.Sum(distances); total > 1e-100 {
		return total / float64(len(pairs)), err
	}
	return 1, err
}

// ranked turns a map of low rank so that its best output comes first, and leaves any other as it is.
func ranked(ctx context.Context, t *solving.Training, l *mat.Dense, rank int) (linalg.Map, error) {
	if rank == 0 {
		return linalg.Dense{Dense: l}, nil
	}
	return bestFirst(ctx, t, l)
}
