package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
)

// batch is the trials of one call.
type batch struct {
	jobs []job
	// strict makes a failed trial the error of the whole batch.
	strict bool
	// partial is the warning for what an interrupted batch has finished, or empty if it has nothing to show.
	partial string
}

type job struct {
	task
	*entry
	number int // of the split
	data   *dataset.Data
	// fingerprint is the data's, which takes a pass over every row.
	fingerprint func() string
	results     *Results
}

// entry is a learner at one budget, with room for its trial on each split.
type entry struct {
	learner simlearn.Learner
	score   *Score
	spec    func() (learnerSpec, bool)
}

func newEntry(learner simlearn.Learner, score *Score) *entry {
	return &entry{learner, score, sync.OnceValues(func() (learnerSpec, bool) { return specOf(learner) })}
}

// add queues the entries on every split, a split at a time so that few are in memory.
func (b *batch) add(data *dataset.Data, results *Results, search bool, entries []*entry) {
	p, fingerprint := results.Protocol, sync.OnceValue(data.Fingerprint)
	var learners []simlearn.Learner
	for _, e := range entries {
		learners = append(learners, e.learner)
	}
	if components := sharedComponents(learners); components > 0 {
		results.Notes = append(results.Notes, data.Name+": "+pcaNote(components))
	}
	for number := range p.Splits() {
		for _, e := range entries {
			t := task{p.recipe(e.score.budget(), number), p.Balanced, search, p.Measures}
			b.jobs = append(b.jobs, job{t, e, number, data, fingerprint, results})
		}
	}
}

func (j job) describe(err error) error {
	return fmt.Errorf("%s, split %d: %w", j.score.Method, j.number+1, err)
}

// run fills in every trial. If all of them fail, that is an error.
func (b *batch) run(ctx context.Context) error {
	if grid.RunnerOf(ctx) != nil {
		return errors.New("only GridSearch and RandomSearch can run as a sweep; give this call a plain context")
	}
	outcomes := slices.Repeat([]outcome{{Trial: pendingTrial()}}, len(b.jobs))
	err := runJobs(ctx, b.jobs, func(i int, o outcome) error {
		if outcomes[i] = o; b.strict && o.err != nil {
			return b.jobs[i].describe(o.err)
		}
		return nil
	})
	return b.end(ctx, outcomes, err)
}

// record puts each job's outcome in its place.
func (b *batch) record(outcomes []outcome) error {
	backends := map[*Results][]string{}
	for i, j := range b.jobs {
		j.score.Trials[j.number] = outcomes[i].Trial
		for _, name := range outcomes[i].Backends {
			if !slices.Contains(backends[j.results], name) {
				backends[j.results] = append(backends[j.results], name)
			}
		}
	}
	for results, names := range backends {
		results.Backend = usage.Join(names...)
	}
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.err == nil }) {
		return nil
	}
	return b.jobs[0].describe(outcomes[0].err)
}

// place is one split. It is made when a trial first needs it, and let go after the last.
type place struct {
	split   func() (*dataset.Split, error)
	ctx     context.Context
	waiting atomic.Int64
}

func placesOf(quiet context.Context, jobs []job) []*place {
	type key struct {
		data  *dataset.Data
		split recipe
	}
	shared, places := map[key]*place{}, make([]*place, len(jobs))
	for i, j := range jobs {
		// A user's learner gets rows of its own, so that it cannot spoil another's by scaling them in place.
		base, _ := untuned(j.learner)
		if places[i] = shared[key{j.data, j.Split}]; places[i] == nil || !isOurs(base) {
			places[i] = &place{ctx: quiet, split: sync.OnceValues(func() (*dataset.Split, error) { return j.Split.split(j.data) })}
			if j.Search {
				// A grid that names no learners: fits reuse equal work, but none can start from another's answer.
				places[i].ctx = grid.With(quiet, nil)
			}
			if isOurs(base) {
				shared[key{j.data, j.Split}] = places[i]
			}
		}
		places[i].waiting.Add(1)
	}
	return places
}

// runJobs runs jobs on all cores, or finds them in the cache, and hands over each outcome.
func runJobs(ctx context.Context, jobs []job, keep func(i int, o outcome) error) error {
	defer parallel.Headroom()()
	ctx = objects.Remember(ctx, nil)
	widest := 0
	for _, j := range jobs {
		widest = max(widest, featuresSeen(j.learner, len(j.data.Features)))
	}
	tally := newTally(ctx, "the trials", "trials", len(jobs), widest)
	defer tally.stop()
	cache, places := cacheOf(ctx), placesOf(tally.quiet(), jobs)
	return parallel.For(ctx, len(jobs), func(i int) error {
		j, at := jobs[i], places[i]
		o := cache.remember(j, func() outcome {
			split, err := at.split()
			if err != nil {
				return failure(err)
			}
			return j.outcomeOn(at.ctx, j.learner, split)
		})
		if at.waiting.Add(-1) == 0 {
			at.split, at.ctx = nil, nil
		}
		if o.err != nil && ctx.Err() != nil { // an interruption is no failure of the trial
			return ctx.Err()
		}
		if err := keep(i, o); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		tally.add()
		return nil
	})
}
