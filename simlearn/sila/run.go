package sila

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Run is SiLA one row at a time: step s has visited s labeled rows. It keeps a log
// of the updates and a few checkpoints, and rebuilds any A_t from them.
type Run struct {
	settings Settings
	data     string // the split's fingerprint
	train    *frame.Training
	held     frame.HeldOut
	resident *nearest.Resident

	// Both fill up, a chunk of rows at a time, before the first step.
	targets, candidates [][]int

	steps   int
	journal *journal

	orderEpoch int
	order      []int
}

var _ simlearn.Run[Snapshot] = (*Run)(nil)

// Start returns a run at step 0.
func (s Settings) Start(split *dataset.Split) (*Run, error) {
	held, err := frame.CopyHeldOut(split)
	if err != nil {
		return nil, err
	}
	r, err := s.newRun(split.Train)
	if err != nil {
		return nil, err
	}
	r.held, r.data = held, split.Fingerprint()
	return r, nil
}

// mostDenseFeatures keeps one dense matrix within 512 MiB. A run holds several.
const mostDenseFeatures = 8192

func (s Settings) newRun(train *dataset.Data) (*Run, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if _, features := train.Dims(); features > mostDenseFeatures && s.Form != simlearn.Diagonal {
		return nil, fmt.Errorf("a %s matrix on %d features is too large (the limit is %d); set form=diagonal", s.Form, features, mostDenseFeatures)
	}
	t, err := frame.Prepare(s.Name(), train, s.Scale)
	if err == nil {
		err = t.CheckAngles()
	}
	if err != nil {
		return nil, err
	}
	if note := smallClassNote(t, s.K); note != "" {
		t.Notes = append(t.Notes, note)
	}
	if unlabeled := len(train.Y) - len(t.Y); unlabeled > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("SiLA does not learn from the %d unlabeled rows", unlabeled))
	}
	r := &Run{settings: s, train: t, resident: &nearest.Resident{Corpus: simlearn.Corpus{Rows: t.Labeled, Classes: t.Y, Measure: s.Metric}}}
	r.journal = newJournal(s, exact.NewRows(t.Labeled, s.Metric))
	return r, nil
}

func smallClassNote(t *frame.Training, k int) string {
	small := slices.DeleteFunc(slices.Clone(t.Sizes), func(size int) bool { return size > k })
	if len(small) == 0 {
		return ""
	}
	class, others := slices.Index(t.Sizes, slices.Min(small)), ""
	if len(small) > 1 {
		others = fmt.Sprintf("; likewise in %d more classes", len(small)-1)
	}
	return fmt.Sprintf("class %q has only %d labeled rows, so each has %d targets in place of k = %d%s", t.Classes[class], t.Sizes[class], t.Sizes[class]-1, k, others)
}

// Steps is the number of rows visited so far.
func (r *Run) Steps() int { return r.steps }

// StepsPerEpoch is the number of labeled training rows.
func (r *Run) StepsPerEpoch() int { return len(r.train.Y) }

// Fingerprint differs between runs whose settings or data differ.
func (r *Run) Fingerprint() string { return archive.Fingerprint(runKind, r.settings, r.data) }

func (r *Run) lastStep() int { return r.settings.Epochs * r.StepsPerEpoch() }

// rowsFrom returns the rows that remain of an epoch after the given number of steps.
func (r *Run) rowsFrom(steps int) []int {
	count := r.StepsPerEpoch()
	if epoch := steps / count; r.order == nil || r.settings.Shuffle && epoch != r.orderEpoch {
		r.orderEpoch, r.order = epoch, rand.New(rand.NewPCG(r.settings.Seed, 0x73696c61<<32+uint64(epoch))).Perm(count)
		if !r.settings.Shuffle {
			slices.Sort(r.order)
		}
	}
	return r.order[steps%count:]
}

// Advance visits rows up to the given step, or to the end of the last epoch.
func (r *Run) Advance(ctx context.Context, step int) error {
	if err := check.Step(step); err != nil {
		return err
	}
	if r.train.Backend == "" {
		r.train.Backend = search.BackendOf(ctx).Name()
	}
	if step = min(step, r.lastStep()); step <= r.steps {
		return nil
	}
	return r.resident.Use(ctx, search.BackendOf(ctx), func(index simlearn.Index) error {
		r.train.Backend = index.Backend()
		err := r.findInAdvance(ctx, index, "finding targets", &r.targets, r.settings.K, simlearn.SameClass)
		if err == nil && r.settings.Cached > 0 {
			err = r.findInAdvance(ctx, index, "caching impostors", &r.candidates, r.settings.Cached, simlearn.OtherClasses)
		}
		for err == nil && r.steps < step {
			err = r.stretch(ctx, index, step)
			simlearn.Report(ctx, simlearn.Progress{Task: r.train.Method + " rows", Done: r.steps, Total: step})
		}
		return err
	})
}

// findInAdvance completes a list of each row's k nearest under the plain measure.
func (r *Run) findInAdvance(ctx context.Context, index simlearn.Index, task string, lists *[][]int, k int, scope simlearn.Scope) error {
	count, features := r.train.Labeled.Dims()
	// A chunk is at most a few seconds of work, which is all that an interrupt can lose.
	chunk := max(1024, min(1<<36/(count*features), 1<<22/min(k, count)))
	for from := len(*lists); from < count; from = len(*lists) {
		simlearn.Report(ctx, simlearn.Progress{Task: task, Done: from, Total: count})
		to := min(count, from+chunk)
		query := simlearn.Query{K: k, Scope: scope}
		if to-from < count {
			query.Rows, query.Classes, query.K = r.train.Labeled.Slice(from, to, 0, features).(*mat.Dense), r.train.Y[from:to], k+1
		}
		found, err := index.Search(simlearn.WithProgress(ctx, nil), query)
		if err != nil {
			return err
		}
		for i, list := range found {
			rows := make([]int, 0, len(list))
			for _, n := range list {
				if n.Row != from+i && len(rows) < k {
					rows = append(rows, n.Row)
				}
			}
			*lists = append(*lists, rows)
		}
	}
	return nil
}

// stretch hands the backend the next rows, and logs whatever it finishes.
func (r *Run) stretch(ctx context.Context, index simlearn.Index, until int) error {
	const rowsBetweenReports = 4096
	rows := r.rowsFrom(r.steps)
	rows = rows[:min(len(rows), until-r.steps, rowsBetweenReports)]
	log, err := index.Train(ctx, simlearn.Stretch{
		A: r.journal.head.a.Gonum(), Form: r.settings.Form, Rate: r.settings.Rate,
		Rows: rows, Targets: r.targets, Candidates: r.candidates,
	})
	for _, u := range log.Updates {
		row := rows[u.Position]
		r.journal.record(entry{step: r.steps + u.Position, row: row, targets: r.targets[row][:len(u.Impostors)], impostors: u.Impostors})
	}
	r.steps += log.Visited
	return err
}
