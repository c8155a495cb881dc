package sila

import (
	"context"
	"slices"
	"sort"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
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
	sparse   *sparse.Rows // in place of rows; the journal then has only its entries
	entries  []entry
	head     position
	previous exact.Matrix // A before the latest update, if known: a snapshot of that step scores under it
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

// firstScale is the multiple of the identity that A starts from.
func (j *journal) firstScale() float64 {
	switch {
	case j.settings.Initial != Identity:
		return 0
	case j.settings.Metric == simlearn.Dice:
		return 2
	}
	return 1
}

func (j *journal) origin() position {
	_, size := j.rows.Dims()
	return position{a: exact.ScaledIdentity(j.firstScale(), size, j.settings.Form), earlier: exact.ScaledIdentity(0, size, j.settings.Form)}
}

// emptied returns a journal of the same rows with no entries.
func (j *journal) emptied() *journal {
	if j.sparse != nil {
		return &journal{settings: j.settings, sparse: j.sparse, spacing: j.spacing}
	}
	return newJournal(j.settings, j.rows)
}

// record adds updates and moves the head past them, and returns how many. That is all of them,
// unless ctx ends while many are left for a large matrix.
func (j *journal) record(ctx context.Context, entries []entry) (recorded int) {
	for some := range slices.Chunk(entries, j.head.a.PairsAtOnce()) {
		j.entries, j.previous = append(j.entries, some...), exact.Matrix{}
		recorded += len(some)
		if recorded == len(entries) && ctx.Err() == nil {
			j.moveHead(len(j.entries) - 1)
			j.previous = j.head.a.Clone()
		}
		j.moveHead(len(j.entries))
		if ctx.Err() != nil {
			break
		}
	}
	return recorded
}

func (j *journal) moveHead(t int) {
	for j.head.t < t {
		j.advance(&j.head, min(t, (j.head.t/j.spacing+1)*j.spacing))
		if j.head.t%j.spacing == 0 {
			j.checkpoint()
		}
	}
}

func (j *journal) checkpoint() {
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

// updatesAtOnce is how many updates' vectors are held at a time.
const updatesAtOnce = 128

func (j *journal) advance(p *position, t int) {
	for some := range slices.Chunk(j.entries[p.t:t], updatesAtOnce) {
		pairs := make([]linalg.Pair, len(some))
		for i, e := range some {
			pairs[i] = j.rows.Pair(j.settings.Rate, e.row, e.targets, e.impostors)
			pairs[i].Weight = float64(e.step - j.born(p.t+i))
		}
		p.a.AddPairs(j.settings.Form, pairs, p.earlier)
		p.t += len(some)
	}
}

// replay is advance for a long way, which the user may follow and interrupt.
func (j *journal) replay(ctx context.Context, p *position, t int) error {
	from, atOnce := p.t, p.a.PairsAtOnce()
	for t-from > atOnce && p.t < t {
		if err := ctx.Err(); err != nil {
			return err
		}
		j.advance(p, min(t, p.t+atOnce))
		simlearn.Report(ctx, simlearn.Progress{Task: "rebuilding A", Done: p.t - from, Total: t - from})
	}
	j.advance(p, t)
	return nil
}

// at rebuilds the position after update t from the nearest before it: one that is kept, or known.
// It may change known, and the zero position stands for none.
func (j *journal) at(ctx context.Context, t int, known position) (position, error) {
	if j.sparse != nil {
		return position{t: t}, nil
	}
	p := known
	switch kept := min(t/j.spacing, len(j.checkpoints)); {
	case t == j.head.t:
		p = j.head.clone()
	case known.a.Values != nil && kept*j.spacing <= known.t && known.t <= t:
	case kept > 0:
		p = j.checkpoints[kept-1].clone()
	default:
		p = j.origin()
	}
	err := j.replay(ctx, &p, t)
	return p, err
}

// around returns A before update t, and the position after it.
func (j *journal) around(ctx context.Context, t int) (before exact.Matrix, after position, err error) {
	if t == j.head.t && j.previous.Values != nil {
		return j.previous.Clone(), j.head.clone(), nil
	}
	after, err = j.at(ctx, max(0, t-1), position{})
	if err != nil {
		return before, after, err
	}
	before = after.a.Clone()
	j.advance(&after, t)
	return before, after, nil
}

// sum returns Σ w_t A_t after the given number of steps, over the last matrices only if so set.
// P is the position after those steps.
func (j *journal) sum(ctx context.Context, steps int, p position) (_ exact.Matrix, err error) {
	t := p.t
	if last := j.settings.Last; last > 0 && last <= t {
		p, err = j.at(ctx, t-last+1, position{})
		if err == nil {
			clear(p.earlier.Values)
			err = j.replay(ctx, &p, t)
		}
	}
	sum := p.earlier.Clone()
	exact.AddScaled(sum.Values, float64(j.weight(t, steps)), p.a.Values)
	return sum, err
}
