package jsl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Run is JSL's alternation, one half-step at a time. Step 0 has α = 0 and A at the
// prior, moved within its constraints. Odd steps solve for α and even steps for A, in all
// one-vs-all problems together. The objective never rises.
type Run struct {
	settings Settings
	started  Settings // the same, unless the run was loaded from a file with earlier defaults
	base     frame.Base
	train    *training
	problems []problem
	shared   sharing
	isOwn    bool // the similarity is the caller's
	pairs    *objects.Memory

	landmarkRows []int
	kernel       *kernel
	states       [][]state // by step, then problem; empty until the landmarks are chosen
	longer       []byte    // the file that was loaded, if it goes beyond MaxRounds
}

var (
	_ simlearn.Run[Snapshot] = (*Run)(nil)
	_ simlearn.Resumable     = (*Run)(nil)
)

// Start returns a run at step 0.
func (s Settings) Start(split *dataset.Split) (*Run, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if split != nil {
		s = s.adaptedTo(split.Train)
	}
	return s.start(split, nil)
}

func (s Settings) start(split *dataset.Split, own simlearn.Similarity) (*Run, error) {
	r, base, err := frame.Start(split, func(train *dataset.Data) (*Run, error) {
		return s.newRun(context.Background(), train, sharing{}, own)
	})
	if err == nil {
		r.base = base
	}
	return r, err
}

func (s Settings) newRun(ctx context.Context, train *dataset.Data, shared sharing, own simlearn.Similarity) (_ *Run, err error) {
	if own == nil || s.isOnObjects() {
		train, err = s.rowsFor(train)
	}
	if err != nil {
		return nil, err
	}
	t, err := shared.prepare(ctx, s, train)
	if err != nil {
		return nil, err
	}
	if err := t.checkSpread(s.Similarity); err != nil {
		return nil, fmt.Errorf("%s %w", train.Name, err)
	}
	if s.Landmarks == UnlabeledRows && len(t.Rows) == len(train.Y) {
		return nil, errors.New("landmarks is \"unlabeled\", but every training row has a label; choose all, or a count")
	}
	r := &Run{started: s, train: t, shared: shared, isOwn: own != nil, pairs: &objects.Memory{}}
	if err := r.pose(ctx, s, own); err != nil {
		return nil, err
	}
	return r, nil
}

// pose sets up the problems on the run's training rows.
func (r *Run) pose(ctx context.Context, s Settings, own simlearn.Similarity) (err error) {
	t := r.train
	r.settings, r.kernel = s, newKernel(s, t.Features)
	r.kernel.own = own
	if r.kernel.full {
		if err := t.CheckSquare(3, "set form=diagonal"); err != nil {
			return err
		}
	}
	if s.Similarity == Gaussian {
		if r.kernel.variance, err = t.variance(s.Bandwidth); err != nil {
			return err
		}
	}
	weighed, err := t.Repeated()
	if err != nil {
		return err
	}
	pooled := momentsOf(weighed.AnyLabeled)
	for c := range t.Problems() {
		if err := ctx.Err(); err != nil {
			return err
		}
		p := problem{settings: &s, kernel: r.kernel, shared: r.shared, positive: c + len(t.Classes) - t.Problems()}
		p.x, p.y = weighed.AnyLabeled, weighed.Signs(c)
		sides := slices.Clone(p.y)
		if len(t.Classes) == 2 { // the first row's class is +1, so that the classes' names play no part
			floats.Scale(sides[0], sides)
		}
		if p.prior, err = s.Prior.diagonal(p.x, sides, pooled, len(t.Features)); err != nil {
			return err
		}
		r.problems = append(r.problems, p)
	}
	return nil
}

// finish returns a run that has come to its end.
func (s Settings) finish(ctx context.Context, train *dataset.Data, shared sharing, own simlearn.Similarity) (*Run, error) {
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	if train != nil {
		var stop func()
		ctx, stop = pace.Watch(ctx, s.Name(), len(train.Features), pace.PCA)
		defer stop()
	}
	stopReporting := pace.Every(func() { simlearn.Report(ctx, simlearn.Progress{Task: "preparing rows", Total: 1}) })
	r, err := s.newRun(ctx, train, shared, own)
	stopReporting()
	if err != nil {
		return nil, err
	}
	err = r.advance(ctx, simlearn.End)
	r.train.Backend = used()
	return r, err
}

// Steps is the number of half-steps computed so far.
func (r *Run) Steps() int { return max(0, len(r.states)-1) }

// StepsPerEpoch is 2: a round is an α step and an A step.
func (r *Run) StepsPerEpoch() int { return 2 }

// Fingerprint differs between runs whose settings or data differ.
func (r *Run) Fingerprint() string {
	return archive.Fingerprint(runKind, r.settings, r.base.Source.Data)
}

// OnPause has the run call pause after each new half-step.
func (r *Run) OnPause(pause func() error) { r.base.OnPause = pause }

// Lineage is the same for runs that differ only in MaxRounds.
func (r *Run) Lineage() string {
	s := r.settings
	s.MaxRounds = 0
	return archive.Fingerprint(runKind, s, r.base.Source.Data)
}

// Advance computes up to the given half-step, or until the run stops.
func (r *Run) Advance(ctx context.Context, step int) error {
	if r.train == nil {
		return frame.ErrNotStarted
	}
	if err := check.Step(step); err != nil {
		return err
	}
	ctx, stop := pace.Watch(ctx, r.train.Method, len(r.train.Features), pace.PCA)
	defer stop()
	return r.advance(ctx, step)
}

func (r *Run) advance(ctx context.Context, step int) error {
	ctx, used := usage.Track(objects.Remember(ctx, r.pairs), search.BackendOf(ctx))
	before, earlier := len(r.states), r.train.Backend
	record := func() {
		if len(r.states) > before {
			r.train.Backend = usage.Join(earlier, used())
		}
	}
	defer record()
	if len(r.states) == 0 {
		if err := r.firstState(ctx); err != nil {
			return err
		}
	}
	progress := r.newMeter(ctx, step)
	for r.Steps() < step && r.stop(r.Steps()) == "" {
		if err := r.halfStep(ctx, progress); err != nil {
			return err
		}
		record()
		if err := r.base.Pause(); err != nil {
			return err
		}
	}
	progress.finish()
	return nil
}

func (r *Run) firstState(ctx context.Context) error {
	if err := r.fitWidth(ctx); err != nil {
		return err
	}
	chosen, err := r.shared.landmarks(ctx, r.settings, &r.train.Training, r.kernel)
	if err != nil {
		return err
	}
	r.setLandmarks(chosen)
	if err := r.kernel.checkPairs(len(r.train.Y), len(chosen.rows), len(r.problems)); err != nil {
		return err
	}
	first := make([]state, len(r.problems))
	for c := range first {
		first[c] = r.problems[c].start()
	}
	r.states = [][]state{first}
	return nil
}

func (r *Run) setLandmarks(l landmarkSet) {
	r.landmarkRows, r.kernel.landmarks = l.rows, l.points
}

func (r *Run) halfStep(ctx context.Context, progress *meter) error {
	step, next := len(r.states), make([]state, len(r.problems))
	solve := func(c int) (err error) {
		from, roundStart := r.states[step-1][c], r.states[max(0, step-2)][c]
		next[c], err = r.problems[c].halfStep(progress.watch(c, step), step, from, roundStart)
		if err == nil {
			progress.reach(c, step, next[c].stop != "")
		}
		return err
	}
	defer pace.Every(progress.repeat)()
	if err := parallel.For(ctx, len(next), solve); err != nil {
		return err
	}
	for c := range next {
		r.states[step-1][c].margins = nil
	}
	r.states = append(r.states, next)
	return nil
}

// stop returns the least conclusive of the problems' reasons, or nothing while one goes on.
func (r *Run) stop(step int) simlearn.Stop {
	reason := r.states[step][0].stop
	for _, s := range r.states[step] {
		switch {
		case s.stop == "":
			return ""
		case s.stop == simlearn.MaxRounds, s.stop == simlearn.Converged && reason != simlearn.MaxRounds:
			reason = s.stop
		}
	}
	return reason
}
