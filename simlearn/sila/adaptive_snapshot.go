package sila

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
)

// AdaptiveSnapshot is a copy of an [AdaptiveRun]'s state after some number of batches.
type AdaptiveSnapshot struct {
	Step   int
	Epochs float64       // Step, in epochs
	Stop   simlearn.Stop // why the run ends here, if it does

	A      simlearn.NamedMatrix // after this batch
	Change simlearn.NamedMatrix // what this batch added to A; zero at step 0
	Mean   simlearn.NamedMatrix // of A over the batches, which the model predicts with
	// Batch is the rows just visited, under the matrix that stood before them. A row is Updated if it
	// violated the margin, and so had a part in the change.
	Batch []Visit
	Model *PSDModel

	held           frame.HeldOut
	form           adaptiveForm
	first, current *mat.Dense // as the form holds them
}

// At returns the state after the given number of batches, advancing if need be.
// A step beyond the last one gives the last.
func (r *AdaptiveRun) At(ctx context.Context, step int) (s AdaptiveSnapshot, err error) {
	if r.train == nil {
		return AdaptiveSnapshot{}, frame.ErrNotStarted
	}
	ctx, stop := r.watch(ctx)
	defer stop()
	if err := r.advance(ctx, min(step, 0)); err != nil {
		return s, err
	}
	step = min(step, r.settings.Batches)
	before, err := r.stateAt(ctx, step-1, r.origin)
	after, trials := before, []trial(nil)
	if err == nil && step > 0 {
		after, trials, err = r.take(ctx, before)
	}
	if err == nil {
		s.Model, err = r.model(ctx, after)
	}
	if err != nil {
		return AdaptiveSnapshot{}, err
	}
	s.Step, s.Epochs, s.Mean, s.held = step, float64(step)/float64(r.StepsPerEpoch()), s.Model.A(), r.base.Held
	s.form, s.first, s.current = r.form, r.origin.current, after.current
	s.A = named(exact.Matrix{}, fmt.Sprintf("A after batch %d", step), r.features())
	s.Change = named(exact.Matrix{}, fmt.Sprintf("change at batch %d", step), r.features())
	s.A.Matrix, s.Change.Matrix = r.form.matrix(after.current), r.form.change(before.current, after.current)
	if step == 0 {
		s.A.Title = matrixTitle(0)
	}
	if step == r.settings.Batches {
		s.Stop = simlearn.AllBatches
	}
	for _, t := range trials {
		s.Batch = append(s.Batch, r.visit(step, t))
	}
	return s, nil
}

func (r *AdaptiveRun) visit(step int, t trial) Visit {
	similarity := func(other int) float64 { return exact.Dot(r.embedded.RawRowView(t.row), r.embedded.RawRowView(other)) }
	v := newVisit(r.train, step, t.row, t.targets, t.impostors, similarity)
	v.Margin, v.Needed, v.Updated = t.toImpostors-t.toTargets, r.settings.Margin*t.toTargets, t.violates
	return v
}

// Accuracy scores the model on the split's held-out parts, and gives NaN for a part that it lacks.
func (s AdaptiveSnapshot) Accuracy(ctx context.Context) (validation, test float64, err error) {
	if s.Model == nil {
		return 0, 0, errNoRun
	}
	return s.held.Accuracy(ctx, s.Model)
}

// History returns the share of rows that violated the margin, and the held-out
// accuracies, at up to 20 evenly spaced steps after the start.
func (r *AdaptiveRun) History(ctx context.Context, step int) (simlearn.History, error) {
	if err := r.Advance(ctx, step); err != nil {
		return simlearn.History{}, err
	}
	state, previous := r.origin, 0
	h := r.train.History("batch", simlearn.Series{Quantity: "share of violators", Name: "rows that violate the margin"})
	return frame.Trace(ctx, h, frame.Evenly(min(step, r.Steps())), func(quiet context.Context, at int) (_ float64, _ []float64, err error) {
		var violators, rows int
		for ; previous < at; previous++ {
			violators, rows = violators+r.violators[previous], rows+len(r.batch(previous))
		}
		var model simlearn.Model
		if r.base.Held != (frame.HeldOut{}) {
			state, err = r.stateAt(quiet, at, state)
			if err == nil {
				model, err = r.model(quiet, state)
			}
		}
		if err != nil {
			return 0, nil, err
		}
		validation, test, err := r.base.Held.Accuracy(quiet, model)
		return float64(at), []float64{float64(violators) / float64(rows), validation, test}, err
	})
}
