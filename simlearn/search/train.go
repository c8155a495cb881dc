package search

import (
	"context"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
)

// trainer takes SiLA through a stretch of rows.
//
// Most rows cause no update, and proving that needs no ranking of impostors:
// it is enough that none reaches the targets' mean score. So each search starts
// with that as its floor, and looks lower only when the answer is still open.
type trainer struct {
	*index
	stretch *simlearn.Stretch
	a       exact.Matrix
	log     simlearn.Log

	team, retry *team
	targetSums  [wideLanes]float64
	found       []simlearn.Neighbor
	updateRate  float64 // a moving average
}

func (x *index) Train(ctx context.Context, s simlearn.Stretch) (simlearn.Log, error) {
	if s.Candidates != nil {
		// Short lists of scattered rows gain nothing from the filter.
		return referenceIndex{x.corpus}.Train(ctx, s)
	}
	a, err := x.checkStretch(s)
	if err != nil {
		return simlearn.Log{}, err
	}
	t := &trainer{index: x, stretch: &s, a: a, team: x.newTeam(), retry: x.newTeam()}
	for err == nil && t.log.Visited < len(s.Rows) {
		if err = ctx.Err(); err == nil {
			err = t.visit(ctx, t.window())
		}
	}
	return t.log, err
}

// window returns the next rows to search under the current A. Those after an
// update are searched in vain, which pays while updates are rare and the rows
// would each pass over the whole corpus anyway.
func (t *trainer) window() []int {
	size := 1
	if t.balls == nil && t.updateRate < 0.3 {
		size = wideLanes
	}
	rest := t.stretch.Rows[t.log.Visited:]
	return rest[:min(size, len(rest))]
}

// visit takes the rows up to and including the first that causes an update.
func (t *trainer) visit(ctx context.Context, rows []int) error {
	if len(rows) == 1 {
		t.team.muster(1, simlearn.OtherClasses, t.classOf[rows[0]])
	} else {
		t.team.muster(len(rows), simlearn.AllRows, 0)
	}
	var floors [wideLanes]float64
	for i, row := range rows {
		l, targets := &t.team.lanes[i], t.comparedTargets(t.stretch, row)
		l.query.Set(t.RawRowView(row), t.a)
		l.self, l.shunned = none, t.classOf[row]
		t.targetSums[i], floors[i] = t.ScoreSum(&l.query, targets), math.MaxFloat64
		if len(targets) > 0 {
			floors[i] = justBelow(t.targetSums[i]/float64(len(targets)), t.targetSums[i])
		}
		t.team.aim(i, len(targets), floors[i])
	}
	if err := t.team.sweepAll(ctx); err != nil {
		return err
	}
	for i, row := range rows {
		targets := t.comparedTargets(t.stretch, row)
		impostors, err := t.offendingImpostors(ctx, &t.team.lanes[i], t.targetSums[i], floors[i])
		if err != nil {
			return err
		}
		t.log.Visited++
		t.updateRate *= 0.98
		if impostors != nil {
			t.updateRate += 0.02
			t.Update(t.a, t.stretch.Form, t.stretch.Rate, row, targets, impostors)
			t.log.Updates = append(t.log.Updates, simlearn.Update{Position: t.log.Visited - 1, Impostors: impostors})
			break
		}
	}
	return nil
}

// justBelow steps under value by more than the rounding of sums of the given size.
func justBelow(value, size float64) float64 { return value - 1e-12*(math.Abs(value)+math.Abs(size)) }

// offendingImpostors returns the best impostors if their scores sum to at least
// targetSum, and otherwise nil. The lane holds those that reach floor.
func (t *trainer) offendingImpostors(ctx context.Context, l *lane, targetSum, floor float64) ([]int, error) {
	for attempt := 0; l.best.k > 0; attempt++ {
		// Rounded addition is monotone, so floor in place of each missing score bounds the true sum.
		t.found = l.best.ranked(t.found)
		var bound float64
		for _, n := range t.found {
			bound += n.Score
		}
		for range l.best.k - len(t.found) {
			bound += floor
		}
		if bound < targetSum {
			break
		}
		if l.best.full() {
			return rowsOf(t.found), nil
		}
		// The last impostor can fall short of the floor by no more than the bound's excess.
		if floor = justBelow(floor-(bound-targetSum), bound); attempt > 0 {
			floor = math.Inf(-1)
		}
		again := &t.retry.lanes[0]
		t.retry.muster(1, simlearn.OtherClasses, l.shunned)
		again.query, again.self, again.shunned = l.query, none, l.shunned
		t.retry.aim(0, l.best.k, floor)
		if err := t.retry.sweepAll(ctx); err != nil {
			return nil, err
		}
		l = again
	}
	return nil, nil
}
