// Package sweep runs a grid or random search as a folder of trials, on this machine's cores or as
// Slurm job arrays.
//
// [Here], [OnSlurm] and [Later] say where a search runs, by a change of its first argument:
//
//	eval.GridSearch(sweep.OnSlurm(ctx, "gammas", sweep.Slurm{Partition: "short"}), data, protocol, learner, axes...)
//
// That returns at once. The other calls take the folder, also in another process: [StatusOf] gives the
// progress, [Open] the results so far, and [Wait] all of them. A trial depends only on its settings,
// split and data, so a finished sweep equals the search run in one go.
package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
)

// action does something about a sweep's trials.
type action func(ctx context.Context, f *folder, search grid.Search) error

func nothing(context.Context, *folder, grid.Search) error { return nil }

func runMissing(ctx context.Context, f *folder, search grid.Search) error {
	missing, err := f.undone()
	if err != nil {
		return err
	}
	return f.run(ctx, search, missing)
}

// Here returns a context whose search runs on this machine and keeps each finished trial in
// the folder. The same search then runs only what is missing, and a wider one only what is new.
func Here(ctx context.Context, folder string) context.Context { return plan(ctx, folder, runMissing) }

// OnSlurm is like [Here], but the search submits the trials that are neither done nor
// queued, and returns the results so far. The cluster's nodes must see the folder.
func OnSlurm(ctx context.Context, folder string, options Slurm) context.Context {
	return plan(ctx, folder, options.submit)
}

// Later returns a context whose search only writes its plan to the folder, for [Run] or [Submit].
func Later(ctx context.Context, folder string) context.Context { return plan(ctx, folder, nothing) }

// Open returns a sweep's results so far, and starts nothing.
func Open(ctx context.Context, folder string) (*eval.Search, error) {
	return resultsAfter(ctx, folder, nothing)
}

// Run runs a sweep's missing trials on this machine.
func Run(ctx context.Context, folder string) (*eval.Search, error) {
	return resultsAfter(ctx, folder, withSameCode(runMissing))
}

// Submit gives Slurm a sweep's trials that are neither done nor queued.
func Submit(ctx context.Context, folder string, options Slurm) (Status, error) {
	if _, _, err := actOn(ctx, folder, withSameCode(options.submit)); err != nil {
		return Status{}, err
	}
	return StatusOf(ctx, folder)
}

// withSameCode refuses to add trials to those that a notebook's own learner made before an edit.
func withSameCode(act action) action {
	codeOf := func(plan []byte) string {
		var p struct{ Learner struct{ Code string } }
		_ = json.Unmarshal(plan, &p) // it has been read before
		return p.Learner.Code
	}
	return func(ctx context.Context, f *folder, search grid.Search) error {
		then, now := codeOf(f.Plan), codeOf(search.Text())
		if then != now && then != "" && now != "" {
			return fmt.Errorf("the learner's code has changed since %s was planned; plan the search again in another folder", f.path)
		}
		return act(ctx, f, search)
	}
}

func plan(ctx context.Context, path string, act action) context.Context {
	return grid.WithRunner(ctx, func(ctx context.Context, search grid.Search, data *dataset.Data) ([][]byte, error) {
		f, err := prepare(ctx, path, search, data)
		if err != nil {
			return nil, err
		}
		actErr := f.act(ctx, search, act)
		if actErr != nil && ctx.Err() == nil {
			return nil, actErr
		}
		outcomes, err := f.readOutcomes() // after an interrupt they are for show
		return outcomes, cmp.Or(actErr, err)
	})
}

// actOn reads a folder's plan, and does something about its trials.
func actOn(ctx context.Context, path string, act action) (*folder, *eval.Plan, error) {
	f, err := openFolder(path)
	if err != nil {
		return nil, nil, err
	}
	data, err := f.readData()
	if err != nil {
		return nil, nil, err
	}
	p, err := eval.ReadPlan(ctx, data, f.Plan)
	if err != nil {
		return nil, nil, err
	}
	return f, p, f.act(ctx, p, act)
}

// resultsAfter is actOn, and then merges the outcomes.
func resultsAfter(ctx context.Context, path string, act action) (*eval.Search, error) {
	f, p, err := actOn(ctx, path, act)
	if err != nil {
		return nil, err
	}
	outcomes, err := f.readOutcomes()
	if err != nil {
		return nil, err
	}
	return p.Merge(outcomes)
}

func (f *folder) act(ctx context.Context, search grid.Search, act action) error {
	if count := len(search.IDs()); count != len(f.Trials) {
		return fmt.Errorf("%s is damaged: it lists %d trials, but its plan has %d", f.file(manifestName), len(f.Trials), count)
	}
	return act(ctx, f, search)
}

// run keeps the trials that it finishes, even if it is interrupted.
func (f *folder) run(ctx context.Context, search grid.Search, trials []int) error {
	w := &resultWriter{folder: f}
	return cmp.Or(search.Run(ctx, trials, w.add), w.flush())
}
