package jsl

import (
	"context"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Snapshot is a copy of a run's state after a half-step.
// Its matrices have a row for each one-vs-all problem, so two classes give one row.
type Snapshot struct {
	Step int           // odd after an α step, even after an A step
	Stop simlearn.Stop // why the run ends here, if it does

	Objective float64 // Loss plus λ‖A − R‖, summed over the problems
	Loss      float64 // Σ max(0, 1 − y f(x))

	A       simlearn.NamedMatrix // as [Model.A] gives it
	Prior   simlearn.NamedMatrix // the diagonal of R, with a column for each feature
	Alpha   simlearn.NamedMatrix // a column for each landmark
	Margins simlearn.NamedMatrix // y f(x) before any tilt, with a column for each labeled row

	Landmarks, Labeled []int // the training rows behind those columns

	// Accuracy on the labeled training rows and the held-out parts; NaN for a part that the split lacks.
	TrainAccuracy, ValidationAccuracy, TestAccuracy float64

	Model *Model

	start []state
}

// At returns the state after the given half-step, advancing if need be.
// A step beyond the last one gives the last.
func (r *Run) At(ctx context.Context, step int) (Snapshot, error) {
	if err := r.Advance(ctx, step); err != nil {
		return Snapshot{}, err
	}
	s, scores, err := r.measure(ctx, min(step, r.Steps()))
	if err != nil {
		return Snapshot{}, err
	}
	s.Landmarks, s.Labeled = slices.Clone(r.landmarkRows), slices.Clone(r.train.Rows)
	s.start = r.states[0]
	states, when := r.states[s.Step], " after half-step "+strconv.Itoa(s.Step)
	s.A = s.Model.A()
	s.A.Title += when
	s.Prior = s.Model.perProblem("diagonal of R", slices.Clone(r.train.columns), func(c int) []float64 { return r.problems[c].prior })
	s.Alpha = s.Model.perProblem("α"+when, rowNames(s.Landmarks), func(c int) []float64 { return states[c].alpha.dense(len(s.Landmarks)) })
	s.Margins = s.Model.perProblem("margins"+when, rowNames(s.Labeled), func(c int) []float64 {
		column := mat.Col(nil, c, scores)
		return floats.MulTo(column, column, r.train.Signs(c))
	})
	return s, nil
}

func rowNames(rows []int) []string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = strconv.Itoa(row)
	}
	return names
}

// measure fills in a snapshot's numbers and model. It also returns the labeled rows' scores before any tilt.
func (r *Run) measure(ctx context.Context, step int) (s Snapshot, scores *mat.Dense, err error) {
	ctx = objects.Remember(ctx, r.pairs)
	s = Snapshot{Step: step, Stop: r.stop(step), Model: r.model(step)}
	s.Objective = s.Model.Objective()
	for _, state := range r.states[step] {
		s.Loss += state.loss
	}
	if err := r.doubtOneClass(ctx, s.Model, step); err != nil {
		return s, nil, err
	}
	if r.settings.Tilt != 0 {
		unitOffsets, err := s.Model.unitOffsets(ctx, r.train.shapedAnchors)
		if err != nil {
			return s, nil, err
		}
		s.Model = s.Model.tilted(r.settings.Tilt, unitOffsets)
	}
	scores, err = s.Model.shapedScores(ctx, r.train.AnyLabeled)
	if err != nil {
		return s, nil, err
	}
	for i, class := range s.Model.winners(s.Model.addOffsets(mat.DenseCopyOf(scores))) {
		if class == r.train.Y[i] {
			s.TrainAccuracy++
		}
	}
	s.TrainAccuracy /= float64(len(r.train.Y))
	s.ValidationAccuracy, s.TestAccuracy, err = r.base.Held.Accuracy(ctx, s.Model)
	return s, scores, err
}

// History returns the objective, the loss and the accuracies from the first α step
// to the given half-step. Step 0 is left out unless it is the only one: with α = 0
// it classifies nothing.
func (r *Run) History(ctx context.Context, step int) (simlearn.History, error) {
	if err := r.Advance(ctx, step); err != nil {
		return simlearn.History{}, err
	}
	h := r.train.History("half-step",
		simlearn.Series{Quantity: "objective", Name: "objective"},
		simlearn.Series{Quantity: "objective", Name: "hinge loss"},
		simlearn.Series{Quantity: "accuracy", Name: "labeled rows"},
	)
	steps := []int{min(1, step, r.Steps())}
	for at := 2; at <= min(step, r.Steps()); at++ {
		steps = append(steps, at)
	}
	return frame.Trace(ctx, h, steps, func(quiet context.Context, at int) (float64, []float64, error) {
		s, _, err := r.measure(quiet, at)
		return float64(at), []float64{s.Objective, s.Loss, s.TrainAccuracy, s.ValidationAccuracy, s.TestAccuracy}, err
	})
}
