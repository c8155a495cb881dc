package search

import (
	"context"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// fewestSharedValues is 4 MB of float32s. One thread reads fewer in about the time that it takes to wake another.
const fewestSharedValues = 1 << 20

// sharesOneQuery reports whether a single team has work enough to repay waking other threads.
func (x *index) sharesOneQuery() bool {
	return x.alwaysShare || len(x.points) >= fewestSharedValues && parallel.Workers() > 1
}

// prunesToLittle reports whether the team's searches so far have read too little of the corpus to share.
func (t *team) prunesToLittle() bool {
	x := t.index
	return !x.alwaysShare && x.balls != nil && t.leavesSwept*blockRows*x.pointFeatures() < t.searches*fewestSharedValues
}

// sweepAll finishes the team's search, on all cores if it has much to read.
func (t *team) sweepAll(ctx context.Context) error {
	x := t.index
	isAlone := !x.sharesOneQuery() || t.prunesToLittle()
	if t.searches++; isAlone {
		t.sweepShare(0, 1)
		return nil
	}
	parts := max(2, min(parallel.Workers(), len(x.points)>>19))
	for len(t.helpers) < parts {
		t.helpers = append(t.helpers, x.newTeam())
	}
	err := parallel.For(ctx, parts, func(part int) error {
		helper := t.helpers[part]
		helper.follow(t)
		helper.sweepShare(part, parts)
		for i := range helper.lanes {
			helper.scoreWaiting(i)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, helper := range t.helpers[:parts] {
		t.leavesSwept, helper.leavesSwept = t.leavesSwept+helper.leavesSwept, 0
		for i := range helper.lanes {
			for _, n := range helper.lanes[i].best.heap {
				t.offer(i, n)
			}
		}
	}
	return nil
}

// sweepShare sweeps one in every so many spans.
func (t *team) sweepShare(first, every int) {
	t.near = append(t.near[:0], make([]nearGroups, t.index.regions())...)
	for span, spans := first, t.index.spans(); span < spans; span += every {
		if len(t.near) > 2 {
			t.sweepNear(span, t.near)
		} else { // so few groups rule out less than they cost
			t.sweep(span)
		}
	}
}

// follow gives t the leader's queries and thresholds, but none of its finds.
func (t *team) follow(leader *team) {
	t.kernel, t.cuts, t.wanted, t.skipped, t.homes = leader.kernel, leader.cuts, leader.wanted, leader.skipped, leader.homes
	copy(t.weights, leader.weights)
	t.lanes = t.lanes[:len(leader.lanes)]
	for i, l := range leader.lanes {
		own := &t.lanes[i]
		l.best.heap, l.sure.heap, l.waiting = own.best.heap[:0], own.sure.heap[:0], own.waiting[:0]
		t.lanes[i] = l
	}
}
