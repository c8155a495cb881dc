package search

import (
	"cmp"
	"context"
	"errors"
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
	ahead   *lookahead // nil unless A is large; then a is up to date only once this has settled
	log     simlearn.Log

	team, retry *team
	found       []simlearn.Neighbor
	updateRate  float64 // a moving average
}

func (x *index) Train(ctx context.Context, s simlearn.Stretch) (simlearn.Log, error) {
	if s.Candidates != nil {
		// Short lists of scattered rows gain nothing from the filter.
		return referenceIndex{x.corpus}.Train(ctx, s)
	}
	a, err := x.checkStretch(s)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return simlearn.Log{}, err
	}
	t := &trainer{index: x, stretch: &s, a: a, team: x.newTeam(), retry: x.newTeam()}
	if !a.Diagonal && len(s.Rows) > 1 && (x.features >= fewestLookaheadFeatures || x.alwaysLookAhead) {
		t.ahead = newLookahead(a, s.Form, len(s.Rows))
	}
	for err == nil && t.log.Visited < len(s.Rows) {
		err = t.advance(ctx)
	}
	return t.log, err
}

// errOpen says that a row's outcome hangs on the rounding of its scores.
var errOpen = errors.New("only the reference's own scores can decide")

// advance takes at least one row.
func (t *trainer) advance(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	rest := t.stretch.Rows[t.log.Visited:]
	if t.ahead == nil {
		return t.visit(ctx, t.window(rest), nil)
	}
	if t.log.Visited == t.ahead.block.to {
		if err := t.ahead.begin(ctx, t.corpus, t.stretch.Rows, t.log.Visited); err != nil {
			return err
		}
	}
	err := t.visit(ctx, t.window(rest[:t.ahead.block.to-t.log.Visited]), t.ahead)
	if !errors.Is(err, errOpen) {
		return err
	}
	if err := t.ahead.settle(ctx); err != nil {
		return err
	}
	return t.visit(ctx, t.stretch.Rows[t.log.Visited:][:1], nil)
}

// window returns the next rows to search under the current A. Those after an
// update are searched in vain, which pays while updates are rare and the rows
// would each pass over the whole corpus anyway.
func (t *trainer) window(rest []int) []int {
	size := 1
	if t.balls == nil && t.updateRate < 0.3 {
		size = wideLanes
	}
	return rest[:min(size, len(rest))]
}

// test is what decides one row: whether its k best impostors' scores sum to its k targets'.
type test struct {
	k         int
	targetSum float64
	floor     float64 // the lane holds the impostors that reach it
	doubt     float64 // of each score; 0 if they are the reference's
}

// wanted is how many impostors to find. In doubt, one more shows how safe the last one's place is.
func (c test) wanted() int {
	if c.doubt > 0 && c.k > 0 {
		return c.k + 1
	}
	return c.k
}

// tolerance bounds the error of the difference between the two sums.
func (c test) tolerance() float64 { return 2 * float64(c.k) * c.doubt }

// visit takes the rows up to and including the first that causes an update. It scores them by
// the lookahead if it is given one, and then stops at a row that is open.
func (t *trainer) visit(ctx context.Context, rows []int, ahead *lookahead) error {
	if len(rows) == 1 {
		t.team.reset(1, simlearn.OtherClasses, t.classOf[rows[0]])
	} else {
		t.team.reset(len(rows), simlearn.AllRows, 0)
	}
	var tests [wideLanes]test
	for i, row := range rows {
		l, targets := &t.team.lanes[i], t.comparedTargets(t.stretch, row)
		c := test{k: len(targets), floor: math.MaxFloat64}
		if ahead == nil {
			l.query.Set(t.RawRowView(row), t.a)
		} else {
			ahead.set(&l.query, t.log.Visited+i)
			c.doubt = ahead.doubt(c.k)
		}
		l.self, l.shunned = none, t.classOf[row]
		c.targetSum = t.ScoreSum(&l.query, targets)
		if c.k > 0 {
			c.floor = justBelow(c.targetSum/float64(c.k)-3*c.doubt, c.targetSum)
		}
		t.team.aim(i, c.wanted(), c.floor)
		tests[i] = c
	}
	if err := t.team.sweepAll(ctx); err != nil {
		return err
	}
	for i, row := range rows {
		impostors, err := t.offendingImpostors(ctx, i, tests[i])
		if err != nil {
			return err
		}
		t.log.Visited++
		t.updateRate *= 0.98
		if impostors != nil {
			t.updateRate += 0.02
			t.update(row, impostors)
			break
		}
	}
	return nil
}

// update logs and applies that of the row just visited.
func (t *trainer) update(row int, impostors []int) {
	place, targets := t.log.Visited-1, t.comparedTargets(t.stretch, row)
	t.log.Updates = append(t.log.Updates, simlearn.Update{Position: place, Impostors: impostors})
	if t.ahead == nil {
		t.Update(t.a, t.stretch.Form, t.stretch.Rate, row, targets, impostors)
	} else {
		t.ahead.update(t.Pair(t.stretch.Rate, row, targets, impostors), place)
	}
}

// justBelow steps under value by more than the rounding of sums of the given size.
func justBelow(value, size float64) float64 { return value - 1e-12*(math.Abs(value)+math.Abs(size)) }

// offendingImpostors returns the best impostors of lane i if their scores sum to at least the targets', and otherwise nil.
func (t *trainer) offendingImpostors(ctx context.Context, i int, c test) ([]int, error) {
	l, needed := &t.team.lanes[i], c.targetSum-c.tolerance()
	t.found = t.team.ranked(i, t.found)
	for attempt := 0; c.k > 0; attempt++ {
		// Rounded addition is monotone, so floor in place of each missing score bounds the true sum.
		var bound float64
		for rank := range c.k {
			bound += c.scoreAt(t.found, rank)
		}
		if bound < needed {
			break
		}
		if len(t.found) >= c.k {
			return c.confirm(t.found, bound)
		}
		// The last impostor can fall short of the floor by no more than the bound's excess.
		c.floor = justBelow(c.floor-(bound-needed), bound)
		if attempt > 0 {
			c.floor = math.Inf(-1)
		}
		again := &t.retry.lanes[0]
		t.retry.reset(1, simlearn.OtherClasses, l.shunned)
		again.query, again.self, again.shunned = l.query, none, l.shunned
		t.retry.aim(0, c.wanted(), c.floor)
		if err := t.retry.sweepAll(ctx); err != nil {
			return nil, err
		}
		t.found = t.retry.ranked(0, t.found)
	}
	return nil, nil
}

// scoreAt returns the score of the impostor with a rank, or the floor as a bound on one that was not found.
func (c test) scoreAt(found []simlearn.Neighbor, rank int) float64 {
	if rank < len(found) {
		return found[rank].Score
	}
	return c.floor
}

// confirm returns the k best impostors, unless rounding could change the verdict, who they are or their order.
func (c test) confirm(found []simlearn.Neighbor, sum float64) ([]int, error) {
	isSure := sum >= c.targetSum+c.tolerance()
	for rank := range c.k {
		isSure = isSure && found[rank].Score-c.scoreAt(found, rank+1) > 2*c.doubt
	}
	if c.doubt != 0 && !isSure {
		return nil, errOpen
	}
	return rowsOf(found[:c.k]), nil
}
