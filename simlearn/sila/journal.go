package sila

import (
	"sort"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
)

// entry is one update. Entry t − 1 turns A_{t−1} into A_t.
type entry struct {
	step, row          int // the step counts from 0
	targets, impostors []int
}

// position is the state just after update t.
type position struct {
	t       int
	a       exact.Matrix
	earlier exact.Matrix // Σ w_s A_s over s < t
}

func (p position) clone() position { return position{p.t, p.a.Clone(), p.earlier.Clone()} }

// journal is the log of updates. Entries are only ever added.
type journal struct {
	settings Settings
	rows     exact.Rows
	entries  []entry
	head     position
	// checkpoints[i] is the position at t = (i+1)·spacing. When they grow too
	// many, every other one goes and the spacing doubles.
	checkpoints []position
	spacing     int
}

func newJournal(s Settings, rows exact.Rows) *journal {
	j := &journal{settings: s, rows: rows, spacing: 256}
	j.head = j.origin()
	return j
}

func (j *journal) origin() position {
	_, size := j.rows.Dims()
	scale := 0.0
	if j.settings.Initial == Identity {
		if scale = 1; j.settings.Metric == simlearn.Dice {
			scale = 2
		}
	}
	return position{a: exact.ScaledIdentity(scale, size, j.settings.Form), earlier: exact.ScaledIdentity(0, size, j.settings.Form)}
}

func (j *journal) record(e entry) {
	j.entries = append(j.entries, e)
	j.advance(&j.head, len(j.entries))
	if j.head.t%j.spacing != 0 {
		return
	}
	const mostCheckpoints, mostValues = 32, 1 << 20
	j.checkpoints = append(j.checkpoints, j.head.clone())
	if count := len(j.checkpoints); count > min(mostCheckpoints, mostValues/len(j.head.a.Values)) {
		var kept []position
		for i := 1; i < count; i += 2 {
			kept = append(kept, j.checkpoints[i])
		}
		j.checkpoints, j.spacing = kept, 2*j.spacing
	}
}

// born returns the number of steps before A_t's first.
func (j *journal) born(t int) int {
	if t == 0 {
		return 0
	}
	return j.entries[t-1].step
}

// weight returns w_t after the given number of steps.
func (j *journal) weight(t, steps int) int {
	if t < len(j.entries) {
		steps = min(steps, j.born(t+1))
	}
	return steps - j.born(t)
}

// updatesBy returns the number of updates in the given number of steps.
func (j *journal) updatesBy(steps int) int {
	return sort.Search(len(j.entries), func(i int) bool { return j.entries[i].step >= steps })
}

func (j *journal) advance(p *position, t int) {
	for ; p.t < t; p.t++ {
		e := j.entries[p.t]
		exact.AddScaled(p.earlier.Values, float64(e.step-j.born(p.t)), p.a.Values)
		j.rows.Update(p.a, j.settings.Form, j.settings.Rate, e.row, e.targets, e.impostors)
	}
}

// at rebuilds the position after update t from the nearest one that is kept.
func (j *journal) at(t int) position {
	var p position
	switch kept := min(t/j.spacing, len(j.checkpoints)); {
	case t == j.head.t:
		p = j.head.clone()
	case kept > 0:
		p = j.checkpoints[kept-1].clone()
	default:
		p = j.origin()
	}
	j.advance(&p, t)
	return p
}

// sum returns Σ w_t A_t after the given number of steps, over the last matrices only if so set.
func (j *journal) sum(steps int) exact.Matrix {
	t := j.updatesBy(steps)
	var p position
	if last := j.settings.Last; last > 0 && last <= t {
		p = j.at(t - last + 1)
		clear(p.earlier.Values)
		j.advance(&p, t)
	} else {
		p = j.at(t)
	}
	exact.AddScaled(p.earlier.Values, float64(j.weight(t, steps)), p.a.Values)
	return p.earlier
}
