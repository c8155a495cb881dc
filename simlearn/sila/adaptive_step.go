package sila

import (
	"context"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/hint"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// adaptiveState is a run's state after some number of batches. Its matrices are never changed.
type adaptiveState struct {
	step         int
	current, sum *mat.Dense // A_step, and A_1 + … + A_step; or with a rank the same of L
}

func startingFrom(first *mat.Dense) adaptiveState {
	rows, columns := first.Dims()
	return adaptiveState{current: first, sum: mat.NewDense(rows, columns, nil)}
}

// trial is the test of one row of a batch.
type trial struct {
	row                int
	targets, impostors []int
	// Each is the sum of 1 − s over the list, which is k − t for the targets and k − b for the impostors.
	toTargets, toImpostors float64
	violates               bool
}

// batch returns the rows of the batch that follows the given step. Each epoch
// is shuffled and cut into batches of nearly equal size.
func (r *AdaptiveRun) batch(step int) []int {
	count, batches := len(r.train.Y), r.StepsPerEpoch()
	if epoch := step / batches; r.order == nil || epoch != r.orderEpoch {
		r.orderEpoch, r.order = epoch, randomOf(r.settings.Seed, epoch).Perm(count)
	}
	return r.order[step%batches*count/batches : (step%batches+1)*count/batches]
}

// next takes one batch. It leaves r.embedded holding the rows that the batch was tested on.
//
// With A = LᵀL, the cosine under A is the dot product of the unit vectors u = Lx/|Lx|, and the step
// A·G·A is Lᵀ·H·L, where H is G with those vectors in place of z = x/|Lx|.
func (r *AdaptiveRun) next(ctx context.Context, before adaptiveState) (after adaptiveState, trials []trial, err error) {
	l, err := r.form.factor(ctx, before.current)
	if err == nil {
		err = r.embed(ctx, l)
	}
	if err == nil {
		trials, err = r.test(ctx, r.batch(before.step))
	}
	if err != nil {
		return after, nil, err
	}
	after = adaptiveState{step: before.step + 1, current: before.current, sum: new(mat.Dense)}
	s, err := r.aim(ctx, l, trials)
	if err == nil && s.size > 0 {
		after.current, err = r.form.stepped(ctx, before.current, s)
	}
	if err != nil {
		return after, nil, err
	}
	after.sum.Add(before.sum, after.current)
	return after, trials, nil
}

func (r *AdaptiveRun) embed(ctx context.Context, l *mat.Dense) error {
	if r.embedded == nil {
		r.embedded, r.shrinks = mat.NewDense(len(r.train.Y), r.outputs, nil), make([]float64, len(r.train.Y))
	}
	if len(r.train.Y)*r.outputs > 1<<21 {
		runtime.GC() // or the indexes of past batches would pile up to the size of the data
	}
	if err := embed(ctx, r.embedded, r.train.Labeled, linalg.Dense{Dense: l}, r.constant); err != nil {
		return err
	}
	for row := range r.shrinks {
		r.shrinks[row] = normalize(r.embedded.RawRowView(row))
	}
	return nil
}

// test finds each row's targets and impostors among the embedded rows.
func (r *AdaptiveRun) test(ctx context.Context, rows []int) ([]trial, error) {
	k := min(r.settings.K, len(r.train.Y))
	const bytesEach = 200 // for a target and an impostor, as they are found, kept and paired
	if err := check.RoomForNeighbours(len(rows), k, bytesEach); err != nil {
		return nil, err
	}
	query := simlearn.Query{Rows: frame.Select(r.embedded, rows)}
	for _, row := range rows {
		query.Classes = append(query.Classes, r.train.Y[row])
	}
	var same, others [][]simlearn.Neighbor
	quiet := simlearn.WithProgress(ctx, nil)
	err := withIndex(hint.WithQueries(quiet, len(rows)), r.embedded, r.train.Y, func(index simlearn.Index) (err error) {
		query.K, query.Scope = k+1, simlearn.SameClass // a row may find itself
		if same, err = index.Search(quiet, query); err == nil {
			query.K, query.Scope = k, simlearn.OtherClasses
			others, err = index.Search(quiet, query)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	trials := make([]trial, len(rows))
	for i, row := range rows {
		t := trial{row: row, targets: rowsWithout(row, same[i], len(others[i]))}
		t.impostors = rowsWithout(row, others[i], len(t.targets))
		t.toTargets, t.toImpostors = r.distance(row, t.targets), r.distance(row, t.impostors)
		t.violates = len(t.targets) > 0 && t.toImpostors-t.toTargets <= r.settings.Margin*t.toTargets
		trials[i] = t
	}
	return trials, nil
}

// distance returns Σ (1 − s) as Σ |u − u′|²/2, which loses no digits when s is near 1.
func (r *AdaptiveRun) distance(row int, others []int) (sum float64) {
	for _, other := range others {
		if r.isZero(row) || r.isZero(other) {
			sum++
		} else {
			sum += exact.SquaredDistance(r.embedded.RawRowView(row), r.embedded.RawRowView(other)) / 2
		}
	}
	return sum
}

// isZero reports whether a row is mapped to zero. Its similarities are then 0, and it has no part in a step.
func (r *AdaptiveRun) isZero(row int) bool { return r.shrinks[row] == 0 }

func violators(trials []trial) (count int) {
	for _, t := range trials {
		if t.violates {
			count++
		}
	}
	return count
}

// batchStep is where a batch would move A: by size·LᵀHL, with H = Σ sign·(u − u′)(u − u′)ᵀ over the pairs.
type batchStep struct {
	l, h  *mat.Dense
	size  float64
	pairs []pair // each violator with its impostors (+1) and its targets (−1)

	embedded *mat.Dense
	shrinks  []float64
}

// pairsAtOnce is how many pairs' differences are held at a time.
const pairsAtOnce = 256

// gaps returns u − u′ for each pair.
func (s batchStep) gaps(pairs []pair) *mat.Dense {
	gaps := mat.NewDense(len(pairs), s.embedded.RawMatrix().Cols, nil)
	for i, p := range pairs {
		floats.SubTo(gaps.RawRowView(i), s.embedded.RawRowView(p.row), s.embedded.RawRowView(p.other))
	}
	return gaps
}

// aim works out a batch's step. Its size is 0 if there is none to take.
func (r *AdaptiveRun) aim(ctx context.Context, l *mat.Dense, trials []trial) (s batchStep, err error) {
	s = batchStep{l: l, h: mat.NewDense(r.outputs, r.outputs, nil), embedded: r.embedded, shrinks: r.shrinks}
	toTargets, targets := 0.0, 0
	for _, t := range trials {
		toTargets += t.toTargets
		targets += len(t.targets)
	}
	s.pairs = make([]pair, 0, 2*targets)
	for _, t := range trials {
		for i := 0; t.violates && i < len(t.targets); i++ {
			s.pairs = append(s.pairs, pair{t.row, t.impostors[i], +1}, pair{t.row, t.targets[i], -1})
		}
	}
	s.pairs = slices.DeleteFunc(s.pairs, func(p pair) bool { return r.isZero(p.row) || r.isZero(p.other) })
	if len(s.pairs) == 0 || !(toTargets > 0) {
		return s, nil
	}
	for pairs := range slices.Chunk(s.pairs, pairsAtOnce) {
		gaps := s.gaps(pairs)
		signed := mat.DenseCopyOf(gaps)
		for i, p := range pairs {
			floats.Scale(p.sign, signed.RawRowView(i))
		}
		if err := linalg.MulAddUpper(ctx, s.h, gaps.T(), signed); err != nil {
			return s, err
		}
	}
	linalg.Mirror(s.h)
	size := r.settings.Rate / (float64(r.settings.BatchSize) * toTargets / float64(len(trials)))
	s.size, err = limited(ctx, size, s.h, r.settings.MaxStep)
	return s, err
}
