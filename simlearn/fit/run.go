package fit

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	checks "github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Run is a method's fit, a step at a time. It keeps a few checkpoints, and gets to
// any other step by taking the steps since the last of them again.
type Run struct {
	method Method
	limit  limit
	train  *dataset.Data
	base   frame.Base
	pairs  *objects.Memory
	code   string // a hash of the method's source, in a notebook

	algorithm Algorithm // nil until a step is asked for
	at        int       // the step that algorithm is at, or lost
	origin    []byte    // its state at step 0

	done        record
	checkpoints []checkpoint // by step, and the last is the latest state
}

// record is how far a run has come.
type record struct {
	Reached int           `json:"steps"` // beyond the limit, if a longer run was loaded
	Stop    simlearn.Stop `json:"stop"`  // the algorithm's own, at that step
	Backend string        `json:"backend"`
	Layout  string        `json:"layout"` // of the checkpoints' states
}

type checkpoint struct {
	step  int
	state []byte
}

const lost = -1

var (
	_ simlearn.Run[Snapshot] = (*Run)(nil)
	_ simlearn.Resumable     = (*Run)(nil)

	errNotStarted = frame.ErrNotStarted
)

// Start returns a run of a method at step 0. It does none of the method's work yet.
func Start(method Method, split *dataset.Split) (*Run, error) {
	train, base, err := frame.Start(split, frame.Copy) // so that no later change to the split reaches the run
	if err != nil {
		return nil, err
	}
	limit, err := check(method, train)
	if err != nil {
		return nil, err
	}
	if _, err := json.Marshal(method); err != nil {
		return nil, fmt.Errorf("the settings of %s cannot be saved with its run: %w", method.Name(), err)
	}
	own, _ := limit.field.With(method, limit.steps) // a copy too
	code := registry.CodeOf(reflect.TypeOf(method))
	return &Run{method: own.(Method), limit: limit, train: train, base: base, pairs: &objects.Memory{}, code: code}, nil
}

// Steps is the number of steps computed so far.
func (r *Run) Steps() int { return min(r.done.Reached, r.limit.steps) }

// StepsPerEpoch is 1: each step is an epoch or a round.
func (r *Run) StepsPerEpoch() int { return 1 }

// Unit is what a step is called, such as "epoch".
func (r *Run) Unit() string { return r.limit.unit }

// Fingerprint differs between runs whose settings or data differ, and in a notebook after an edit to the method's code.
func (r *Run) Fingerprint() string { return r.fingerprint(r.limit.steps) }

// Lineage is the same for runs that differ only in their limit.
func (r *Run) Lineage() string { return r.fingerprint(0) }

// releasedNames keeps the fingerprints of the methods that package baseline forwards.
var releasedNames = strings.NewReplacer("metric.ITML", "baseline.ITML", "metric.LMNN", "baseline.LMNN", "metric.NCA", "baseline.NCA")

func (r *Run) fingerprint(steps int) string {
	if r.method == nil {
		return ""
	}
	method, _ := r.limit.field.With(r.method, steps)
	typeName := releasedNames.Replace(fmt.Sprintf("%T", method))
	return archive.Fingerprint(runKind+" "+typeName+" "+r.code, method, r.base.Source.Data)
}

// OnPause has the run call pause after each new step.
func (r *Run) OnPause(pause func() error) { r.base.OnPause = pause }

// Advance takes steps up to the given one, or until the run stops.
func (r *Run) Advance(ctx context.Context, step int) error {
	return r.work(ctx, step, func(ctx context.Context) error {
		if min(step, r.last()) <= r.done.Reached {
			return nil
		}
		return r.moveTo(ctx, step)
	})
}

// work does something with the algorithm.
func (r *Run) work(ctx context.Context, step int, do func(context.Context) error) (err error) {
	if r.method == nil {
		return errNotStarted
	}
	if err := checks.Step(step); err != nil {
		return err
	}
	defer catchPanic(r.method, &err)
	ctx, done := watch(objects.Remember(ctx, r.pairs), r.method, r.train)
	defer done()
	for _, name := range usage.Split(r.done.Backend) {
		usage.Note(ctx, name)
	}
	if r.algorithm == nil {
		algorithm, err := begin(ctx, r.method, r.train)
		if err != nil {
			return err
		}
		if r.origin, err = capture(algorithm); err != nil {
			return err
		}
		r.algorithm, r.at = algorithm, 0
	}
	// States of another layout, as from another release, are computed again.
	if layout := layoutOf(r.algorithm); r.done.Layout != layout {
		r.done.Layout, r.checkpoints = layout, nil
	}
	return do(ctx)
}

// last is the furthest step that there may be.
func (r *Run) last() int {
	if r.done.Stop != "" {
		return r.Steps()
	}
	return r.limit.steps
}

// moveTo brings the algorithm to a step, or to the last.
func (r *Run) moveTo(ctx context.Context, step int) error {
	if err := r.rewind(min(step, r.last())); err != nil {
		return err
	}
	if r.at == min(step, r.last()) {
		return nil
	}
	bar := newProgress(ctx, r.method, r.at, min(step, r.last()))
	for r.at < min(step, r.last()) {
		next := r.at + 1
		r.at = lost // if the step fails halfway
		stop, err := bar.take(r.algorithm, next)
		if err != nil {
			return err
		}
		r.at = next
		if err := r.keep(ctx, stop); err != nil {
			return err
		}
	}
	bar.finish()
	return nil
}

// rewind puts the algorithm at the latest known state that is not past a step.
func (r *Run) rewind(step int) error {
	best := checkpoint{0, r.origin}
	for _, c := range r.checkpoints {
		if c.step <= step {
			best = c
		}
	}
	if best.step <= r.at && r.at <= step {
		return nil
	}
	r.at = lost
	if err := restore(r.algorithm, best.state); err != nil {
		return fmt.Errorf("the state of step %d cannot be read: %w", best.step, err)
	}
	r.at = best.step
	return nil
}

// keep records the step just taken, unless there is a later checkpoint.
func (r *Run) keep(ctx context.Context, stop simlearn.Stop) error {
	if len(r.checkpoints) > 0 && r.at <= r.checkpoints[len(r.checkpoints)-1].step {
		return nil
	}
	state, err := capture(r.algorithm)
	if err != nil {
		return err
	}
	r.checkpoints = thinned(append(r.checkpoints, checkpoint{r.at, state}))
	if r.at >= r.done.Reached || stop != "" {
		r.done.Reached, r.done.Stop, r.done.Backend = r.at, stop, usage.Name(ctx, search.BackendOf(ctx))
	}
	return r.base.Pause()
}

// thinned keeps the latest checkpoint, and those at multiples of the least power of 2 that leaves them few and small.
func thinned(all []checkpoint) []checkpoint {
	const mostCheckpoints, mostBytes = 8, 8 << 20
	latest := all[len(all)-1]
	room := min(mostCheckpoints, mostBytes/len(latest.state))
	spacing := 1
	for latest.step/spacing > room {
		spacing *= 2
	}
	return slices.DeleteFunc(all, func(c checkpoint) bool { return c.step%spacing != 0 && c.step != latest.step })
}
