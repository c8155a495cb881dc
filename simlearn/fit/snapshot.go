package fit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	checks "github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// Snapshot is a copy of a run's state after some number of steps.
type Snapshot struct {
	Method string
	Step   int
	Unit   string        // what a step is called
	Stop   simlearn.Stop // why the run ends here, if it does

	// Numbers and Matrices are the algorithm's exported fields of those kinds, under their own names.
	// After them come the model's objective and updates, if it tells those, its AUC on the held-out parts if
	// it was learned from pairs alone, and on up to 4096 dense features its matrix, unless that equals one of them.
	Numbers  []Number
	Matrices []simlearn.NamedMatrix
	Model    simlearn.Model

	held frame.HeldOut
}

// Number is a value with its name.
type Number struct {
	Name  string
	Value float64
}

// At returns the state after the given number of steps, advancing if need be. A step beyond the last one gives the last.
func (r *Run) At(ctx context.Context, step int) (s Snapshot, err error) {
	err = r.work(ctx, step, func(ctx context.Context) error {
		s, err = r.snapshot(ctx, step)
		return err
	})
	if err != nil {
		return Snapshot{}, err
	}
	const widest = 4096 // a model of low rank forms its A anew, which would then take over 100 MB
	if len(r.train.Features) <= widest || r.train.X == nil {
		s.addModelMatrix()
	}
	return s, nil
}

func (r *Run) snapshot(ctx context.Context, step int) (s Snapshot, err error) {
	if err := r.moveTo(ctx, step); err != nil {
		return s, err
	}
	s = Snapshot{Method: r.method.Name(), Step: r.at, Unit: r.limit.unit, held: r.base.Held}
	if s.Step == r.done.Reached {
		s.Stop = r.done.Stop
	}
	s.Stop = r.limit.stopAt(s.Step, s.Stop)
	for field, value := range stateOf(r.algorithm).Fields() {
		if field.IsExported() {
			s.add(field.Name, value.Interface(), r.train.Features)
		}
	}
	s.Model, err = r.algorithm.Model(ctx, s.Stop)
	if s.Model == nil && err == nil {
		err = errors.New(s.Method + " returned no model")
	}
	if model, tells := s.Model.(simlearn.ObjectiveModel); tells && err == nil {
		s.add("objective", model.Objective(), nil)
	}
	if model, tells := s.Model.(simlearn.OnlineModel); tells && err == nil {
		s.add("updates", model.Updates(), nil)
	}
	if s.held.AreLinked && err == nil && frame.HasNoClasses(s.Model) {
		err = s.addAUCs(ctx)
	}
	return s, err
}

// addAUCs stands in for the accuracies of a model that has no classes. It leaves out a part that gives no pairs.
func (s *Snapshot) addAUCs(ctx context.Context) error {
	for i, part := range []*dataset.Data{s.held.Validation, s.held.Test} {
		matches, err := retrieval.Match(ctx, s.Model, part)
		if err == nil && matches.ROC() != nil {
			s.add([]string{"validation AUC", "test AUC"}[i], matches.AUC(), nil)
		}
	}
	return ctx.Err()
}

func (s *Snapshot) add(name string, value any, features []string) {
	switch v := value.(type) {
	case int:
		s.Numbers = append(s.Numbers, Number{name, float64(v)})
	case float64:
		s.Numbers = append(s.Numbers, Number{name, v})
	case *mat.Dense:
		if v != nil && !v.IsEmpty() {
			s.Matrices = append(s.Matrices, named(mat.DenseCopyOf(v), name, features))
		}
	}
}

func (s *Snapshot) addModelMatrix() {
	model, hasMatrix := s.Model.(simlearn.MatrixModel)
	if !hasMatrix {
		return
	}
	a := model.A()
	if checks.IsEmpty(a.Matrix) {
		return
	}
	if !slices.ContainsFunc(s.Matrices, func(m simlearn.NamedMatrix) bool { return mat.Equal(m.Matrix, a.Matrix) }) {
		s.Matrices = append(s.Matrices, a)
	}
}

// named takes the columns to be the features if they are as many, and the rows too if the matrix is square.
func named(m mat.Matrix, title string, features []string) simlearn.NamedMatrix {
	result := simlearn.NamedMatrix{Matrix: m, Title: title}
	rows, columns := m.Dims()
	if columns == len(features) {
		result.ColumnNames = slices.Clone(features)
	}
	if rows == columns {
		result.RowNames = slices.Clone(result.ColumnNames)
	}
	return result
}

// Accuracy scores the model on the split's held-out parts, and gives NaN for a part that it lacks.
func (s Snapshot) Accuracy(ctx context.Context) (validation, test float64, err error) {
	if s.Model == nil {
		return 0, 0, errors.New("the snapshot is empty; get one from a run")
	}
	return s.held.Accuracy(ctx, s.Model)
}

// History returns the snapshots' numbers and held-out accuracies, at the start and at up to 20 evenly spaced steps.
func (r *Run) History(ctx context.Context, step int) (h simlearn.History, err error) {
	if err := r.Advance(ctx, step); err != nil {
		return h, err
	}
	err = r.work(ctx, step, func(ctx context.Context) error {
		first, err := r.snapshot(simlearn.WithProgress(ctx, nil), 0)
		if err != nil {
			return err
		}
		h, err = frame.Trace(ctx, first.emptyHistory(r.done.Backend), frame.Evenly(min(step, r.Steps())), r.measure)
		return err
	})
	return h, err
}

func (s Snapshot) emptyHistory(backend string) simlearn.History {
	h := simlearn.History{Method: s.Method, Unit: s.Unit, Backend: backend}
	if model, isDescribed := s.Model.(simlearn.DescribedModel); isDescribed {
		h.Backend, h.Warnings = cmp.Or(backend, model.Info().Backend), model.Info().Warnings
	}
	for _, number := range s.Numbers {
		h.Series = append(h.Series, simlearn.Series{Quantity: number.Name, Name: number.Name})
	}
	return h
}

func (r *Run) measure(ctx context.Context, step int) (x float64, values []float64, err error) {
	s, err := r.snapshot(ctx, step)
	if err != nil {
		return 0, nil, err
	}
	for _, number := range s.Numbers {
		values = append(values, number.Value)
	}
	validation, test, err := s.Accuracy(ctx)
	return float64(step), append(values, validation, test), err
}
