package sila

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Run is SiLA one row at a time: step s has visited s labeled rows. It keeps a log
// of the updates and a few checkpoints, and rebuilds any A_t from them.
type Run struct {
	settings Settings
	base     frame.Base
	train    *frame.Training
	resident *nearest.Resident

	// Both fill up, a chunk of rows at a time, before the first step.
	targets, candidates [][]int

	steps   int // beyond the last step, if a longer run was loaded
	journal *journal

	orderEpoch int
	order      []int
}

var (
	_ simlearn.Run[Snapshot] = (*Run)(nil)
	_ simlearn.Resumable     = (*Run)(nil)
)

// Start returns a run at step 0.
func (s Settings) Start(split *dataset.Split) (*Run, error) {
	r, base, err := frame.Start(split, s.newRun)
	if err == nil {
		r.base = base
	}
	return r, err
}

func (s Settings) newRun(train *dataset.Data) (*Run, error) {
	return s.newRunOn(train, frame.Takes{Sparse: true})
}

func (s Settings) newRunOn(train *dataset.Data, takes frame.Takes) (*Run, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	t, err := prepare("SiLA", s.Name(), train, s.Scale, takes)
	if err == nil && t.All != nil && s.Form != simlearn.Diagonal {
		err = t.CheckSquare(5.5, "set form=diagonal")
	}
	if err != nil {
		return nil, err
	}
	noteSmallClasses(t, s.K)
	r := &Run{settings: s, train: t, resident: &nearest.Resident{Corpus: simlearn.Corpus{Rows: t.Labeled, Classes: t.Y, Measure: s.Metric}}}
	if rows, isSparse := t.AnyLabeled.(*sparse.Rows); isSparse {
		r.journal = &journal{settings: s, sparse: rows, spacing: 1}
	} else {
		r.journal = newJournal(s, exact.NewRows(t.Labeled, s.Metric))
	}
	return r, nil
}

// Steps is the number of rows visited so far.
func (r *Run) Steps() int { return min(r.steps, r.lastStep()) }

// StepsPerEpoch is the number of labeled training rows.
func (r *Run) StepsPerEpoch() int {
	if r.train == nil {
		return 0
	}
	return len(r.train.Y)
}

// Fingerprint differs between runs whose settings or data differ.
func (r *Run) Fingerprint() string {
	return archive.Fingerprint(runKind, r.settings, r.base.Source.Data)
}

// OnPause has the run call pause after each stretch of new rows, and while it finds their targets.
func (r *Run) OnPause(pause func() error) { r.base.OnPause = pause }

// Lineage is the same for runs that differ only in Epochs.
func (r *Run) Lineage() string {
	s := r.settings
	s.Epochs = 0
	return archive.Fingerprint(runKind, s, r.base.Source.Data)
}

func (r *Run) lastStep() int { return r.settings.Epochs * r.StepsPerEpoch() }

// rowsFrom returns the rows that remain of an epoch after the given number of steps.
func (r *Run) rowsFrom(steps int) []int {
	count := r.StepsPerEpoch()
	if epoch := steps / count; r.order == nil || r.settings.Shuffle && epoch != r.orderEpoch {
		r.orderEpoch, r.order = epoch, randomOf(r.settings.Seed, epoch).Perm(count)
		if !r.settings.Shuffle {
			slices.Sort(r.order)
		}
	}
	return r.order[steps%count:]
}

// Advance visits rows up to the given step, or to the end of the last epoch.
func (r *Run) Advance(ctx context.Context, step int) error {
	if r.train == nil {
		return frame.ErrNotStarted
	}
	if err := check.Step(step); err != nil {
		return err
	}
	step = min(step, r.lastStep())
	if step <= r.steps && r.train.Backend != "" {
		return nil
	}
	ctx, record := track(ctx, r.train, r.steps > 0)
	defer record()
	if step <= r.steps {
		return nil
	}
	pause := func() error {
		record()
		return cmp.Or(r.base.Pause(), r.checkRoomUntil(step))
	}
	ctx, stop := pace.Watch(ctx, r.train.Method, len(r.train.Features), pace.PCA)
	defer stop()
	if r.journal.sparse != nil {
		return r.advanceSparse(ctx, step, pause)
	}
	return r.resident.Use(ctx, search.BackendOf(ctx), func(index simlearn.Index) error {
		err := findInAdvance(ctx, index, r.train, "finding targets", &r.targets, r.settings.K, simlearn.SameClass, pause)
		if err == nil && r.settings.Cached > 0 {
			err = findInAdvance(ctx, index, r.train, "caching impostors", &r.candidates, r.settings.Cached, simlearn.OtherClasses, pause)
		}
		stride := pace.Stride{Least: r.rowsBetweenReports(), Most: longestStretch}
		for err == nil && r.steps < step {
			err = r.stretch(ctx, index, min(step, r.steps+stride.Next()))
			simlearn.Report(ctx, simlearn.Progress{Task: r.train.Method + " rows", Done: r.steps, Total: step})
			if err == nil {
				err = pause()
			}
		}
		return err
	})
}

const longestStretch = 4096

// checkRoomUntil stops a run whose log of updates is outgrowing the memory, which cannot be known beforehand.
// There must be room for the next stretch, and for the copy that a model or a saved run makes.
func (r *Run) checkRoomUntil(step int) error {
	if r.steps >= step {
		return nil
	}
	bytesForATarget := 8.0
	if r.journal.sparse != nil && r.settings.Form != simlearn.Diagonal {
		bytesForATarget = 96 // A has up to four terms for it and its impostor
	}
	updates := len(r.journal.entries) + min(longestStretch, step-r.steps)
	targets := min(r.settings.K, slices.Max(r.train.Sizes))
	what := fmt.Sprintf("a log of up to %d updates, with %d targets each,", updates, targets)
	return memory.Check(float64(updates)*float64(targets)*bytesForATarget, what, "set a smaller k, or fewer epochs")
}

// rowsBetweenReports is fewer for wide rows.
func (r *Run) rowsBetweenReports() int {
	count, features := r.train.Labeled.Dims()
	work := len(r.journal.head.a.Values) + count*features/8
	return max(120, min(longestStretch, 1<<30/work))
}

// stretch hands the backend the next rows, and logs whatever it finishes.
func (r *Run) stretch(ctx context.Context, index simlearn.Index, until int) error {
	rows := r.rowsFrom(r.steps)
	rows = rows[:min(len(rows), until-r.steps)]
	log, err := index.Train(ctx, simlearn.Stretch{
		A: r.journal.head.a.Gonum(), Form: r.settings.Form, Rate: r.settings.Rate,
		Rows: rows, Targets: r.targets, Candidates: r.candidates,
	})
	entries := make([]entry, len(log.Updates))
	for i, u := range log.Updates {
		row := rows[u.Position]
		entries[i] = entry{step: r.steps + u.Position, row: row, targets: r.targets[row][:len(u.Impostors)], impostors: u.Impostors}
	}
	if recorded := r.journal.record(ctx, entries); recorded < len(entries) {
		r.steps = entries[recorded].step
		return ctx.Err()
	}
	r.steps += log.Visited
	return err
}
