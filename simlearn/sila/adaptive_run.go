package sila

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// AdaptiveRun is [Adaptive] one batch at a time. It keeps a few checkpoints, and
// rebuilds any other step by taking the batches since the last of them again.
type AdaptiveRun struct {
	settings AdaptiveSettings
	base     frame.Base
	train    *frame.Training
	constant float64 // the appended feature
	form     adaptiveForm
	outputs  int // of its factor

	origin      adaptiveState   // empty until a map of low rank has been found
	head        adaptiveState   // beyond the last step, if a longer run was loaded
	checkpoints []adaptiveState // at steps spacing, 2·spacing, …
	spacing     int
	violators   []int // in each batch so far

	embedded   *mat.Dense // u = Lx/|Lx| for each labeled row
	shrinks    []float64  // 1/|Lx|, or 0 where Lx is
	orderEpoch int
	order      []int
}

var (
	_ simlearn.Run[AdaptiveSnapshot] = (*AdaptiveRun)(nil)
	_ simlearn.Resumable             = (*AdaptiveRun)(nil)
)

// Start returns a run at step 0.
func (s AdaptiveSettings) Start(split *dataset.Split) (*AdaptiveRun, error) {
	r, base, err := frame.Start(split, s.newRun)
	if err == nil {
		r.base = base
	}
	return r, err
}

func (s AdaptiveSettings) newRun(train *dataset.Data) (*AdaptiveRun, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	t, err := prepareDense("SiLA", s.Name(), train, s.Scale, s.Rank)
	if err != nil {
		return nil, err
	}
	noteSmallClasses(t, s.K)
	all := t.All.RawMatrix()
	r := &AdaptiveRun{settings: s, train: t, constant: s.Constant * math.Sqrt(exact.Dot(all.Data, all.Data)/float64(all.Rows))}
	if s.Rank > 0 {
		r.outputs = possibleRank(t, s.Rank)
		r.form = lowRank{r.outputs, t, r.constant, s.MaxStep}
	} else {
		r.outputs, r.form = r.inputs(), fullMatrix{r.inputs()}
		r.origin = startingFrom(linalg.Identity(r.inputs()))
	}
	r.head = r.origin
	r.spacing = r.leastSpacing()
	return r, nil
}

// leastSpacing keeps the checkpoints of a whole run few and small.
func (r *AdaptiveRun) leastSpacing() int {
	const mostCheckpoints, mostValues = 8, 1 << 20
	return r.settings.Batches/(min(mostCheckpoints, mostValues/(r.outputs*r.inputs()))+1) + 1
}

func (r *AdaptiveRun) features() []string { return namesWithConstant(r.train.Features, r.constant) }

func (r *AdaptiveRun) inputs() int { return len(r.features()) }

func (r *AdaptiveRun) watch(ctx context.Context) (context.Context, func()) {
	return pace.Watch(ctx, r.train.Method, len(r.train.Features), pace.RemedyFor(r.settings))
}

// Steps is the number of batches taken so far.
func (r *AdaptiveRun) Steps() int { return min(r.head.step, r.settings.Batches) }

// StepsPerEpoch is the number of batches that visit every labeled training row once.
func (r *AdaptiveRun) StepsPerEpoch() int {
	if r.train == nil {
		return 0
	}
	return (len(r.train.Y)-1)/r.settings.BatchSize + 1
}

// Fingerprint differs between runs whose settings or data differ.
func (r *AdaptiveRun) Fingerprint() string {
	return archive.Fingerprint(adaptiveRunKind, r.settings, r.base.Source.Data)
}

// OnPause has the run call pause after each new batch.
func (r *AdaptiveRun) OnPause(pause func() error) { r.base.OnPause = pause }

// Lineage is the same for runs that differ only in Batches.
func (r *AdaptiveRun) Lineage() string {
	s := r.settings
	s.Batches = 0
	return archive.Fingerprint(adaptiveRunKind, s, r.base.Source.Data)
}

// Advance takes batches up to the given step, or to the last.
func (r *AdaptiveRun) Advance(ctx context.Context, step int) error {
	if r.train == nil {
		return frame.ErrNotStarted
	}
	ctx, stop := r.watch(ctx)
	defer stop()
	return r.advance(ctx, step)
}

func (r *AdaptiveRun) advance(ctx context.Context, step int) error {
	if err := check.Step(step); err != nil {
		return err
	}
	if r.train.Backend == "" {
		_, record := track(ctx, r.train, false)
		record()
	}
	if r.origin.current == nil {
		first, err := r.form.(lowRank).origin(ctx)
		if err != nil {
			return withWayOut(err)
		}
		r.origin = startingFrom(first)
		r.head = r.origin
	}
	_, err := r.walk(ctx, r.head, min(step, r.settings.Batches))
	return err
}

// take is next, and records a batch that is new.
func (r *AdaptiveRun) take(ctx context.Context, before adaptiveState) (adaptiveState, []trial, error) {
	ctx, record := track(ctx, r.train, r.head.step > 0)
	after, trials, err := r.next(ctx, before)
	if err == nil && after.step > r.head.step {
		record()
		r.head, r.violators = after, append(r.violators, violators(trials))
		if after.step%r.spacing == 0 {
			r.checkpoints = append(r.checkpoints, after)
		}
		err = r.base.Pause()
	}
	return after, trials, err
}

func (r *AdaptiveRun) walk(ctx context.Context, state adaptiveState, step int) (_ adaptiveState, err error) {
	for state.step < step {
		simlearn.Report(ctx, simlearn.Progress{Task: r.train.Method + " batches", Done: state.step, Total: step})
		state, _, err = r.take(ctx, state)
		if err != nil {
			return state, err
		}
		if state.step == step {
			simlearn.Report(ctx, simlearn.Progress{Task: r.train.Method + " batches", Done: step, Total: step})
		}
	}
	return state, nil
}

// stateAt walks to a step from the latest state before it: one that the run keeps, or known.
func (r *AdaptiveRun) stateAt(ctx context.Context, step int, known adaptiveState) (adaptiveState, error) {
	for _, kept := range append(slices.Clip(r.checkpoints), r.head) {
		if known.step < kept.step && kept.step <= step {
			known = kept
		}
	}
	return r.walk(ctx, known, step)
}

func (r *AdaptiveRun) model(ctx context.Context, state adaptiveState) (*PSDModel, error) {
	mean := state.current // at step 0 it is all there is
	if state.step > 0 {
		mean = mat.DenseCopyOf(state.sum)
		floats.Scale(1/float64(state.step), mean.RawMatrix().Data)
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "making the model", Total: 1})
	defer simlearn.Report(ctx, simlearn.Progress{Task: "making the model", Done: 1, Total: 1})
	meta := psdMeta{modelMeta: modelMeta[any]{Settings: r.settings}, K: r.settings.K, Rule: r.settings.Rule, Constant: r.constant, UnderA: true, Title: meanTitle}
	for _, count := range r.violators[:state.step] {
		meta.Updates += min(1, count)
	}
	return r.form.model(ctx, meta, r.train, mean)
}
