package sila

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Snapshot is a copy of a run's state after some number of rows.
type Snapshot struct {
	Step   int
	Epochs float64       // Step, in epochs
	Stop   simlearn.Stop // why the run ends here, if it does

	Updates int                  // t, the number of updates so far
	A       simlearn.NamedMatrix // A_t
	Weight  int                  // w_t so far
	Sum     simlearn.NamedMatrix // Σ w_t A_t, which the model predicts with
	Visit   *Visit               // the row just visited; nil at step 0
	Model   *Model

	train   *frame.Training
	held    frame.HeldOut
	journal *journal
}

// Visit is the test of one row, under the matrix that stood before it.
type Visit struct {
	Step               int
	Row                int // in the training data
	Class              string
	Targets, Impostors []Neighbor // best first
	Margin             float64    // the targets' sum less the impostors'
	Needed             float64    // what Margin must exceed to leave A alone; 0 except under [Adaptive]
	Updated            bool
}

// Neighbor is a target or an impostor.
type Neighbor struct {
	Row        int // in the training data
	Class      string
	Similarity float64
}

// Update is the matrix A_t and how it came about.
type Update struct {
	T      int
	A      simlearn.NamedMatrix
	Weight int                  // w_t, as of the snapshot
	Change simlearn.NamedMatrix // A_t − A_{t−1}; zero for t = 0
	Visit  *Visit               // what caused it; nil for t = 0
	After  *Visit               // the same row and neighbours, scored under A_t
	Rows   simlearn.NamedMatrix // that row, its targets and its impostors, in the data's own units; zero for t = 0
}

// At returns the state after the given number of rows, advancing if need be.
// A step beyond the last one gives the last.
func (r *Run) At(ctx context.Context, step int) (Snapshot, error) {
	if err := r.Advance(ctx, step); err != nil {
		return Snapshot{}, err
	}
	step = min(step, r.Steps())
	t := r.journal.updatesBy(step)
	isUpdate := t > 0 && r.journal.born(t) == step-1
	s := Snapshot{
		Step: step, Epochs: float64(step) / float64(r.StepsPerEpoch()), Updates: t, Weight: r.journal.weight(t, step),
		train: r.train, held: r.base.Held, journal: r.journal,
	}
	if step == r.lastStep() {
		s.Stop = simlearn.AllEpochs
	}
	if r.journal.sparse != nil {
		r.fillSparse(&s, isUpdate)
		return s, nil
	}
	var before exact.Matrix
	var after position
	var err error
	if isUpdate {
		before, after, err = r.journal.around(ctx, t)
	} else {
		after, err = r.journal.at(ctx, t, position{})
	}
	if err != nil {
		return Snapshot{}, err
	}
	s.A = named(after.a, matrixTitle(t), r.train.Features)
	s.Model, err = r.model(ctx, step, after)
	if err != nil {
		return Snapshot{}, err
	}
	s.Sum = s.Model.A()
	if step == 0 {
		s.Sum.Matrix = after.earlier.Gonum()
		return s, nil
	}
	if isUpdate {
		s.Visit = s.visit(r.journal.entries[t-1], before, true)
		return s, nil
	}
	e, err := r.retrace(ctx, step-1, after.a)
	s.Visit = s.visit(e, after.a, false)
	return s, err
}

// retrace finds the impostors of a step that the log omits because it changed nothing.
func (r *Run) retrace(ctx context.Context, step int, a exact.Matrix) (entry, error) {
	e := entry{step: step, row: r.rowsFrom(step)[0]}
	targets := r.targets[e.row]
	if len(targets) == 0 {
		return e, nil
	}
	query := simlearn.Query{
		Rows: mat.NewDense(1, a.Size, r.train.Labeled.RawRowView(e.row)), Classes: r.train.Y[e.row:][:1],
		A: a.Gonum(), K: len(targets), Scope: simlearn.OtherClasses,
	}
	among, rowOf := r.resident, func(row int) int { return row }
	if r.candidates != nil {
		rows := slices.Sorted(slices.Values(r.candidates[e.row]))
		among = &nearest.Resident{Corpus: simlearn.Corpus{Rows: frame.Select(r.train.Labeled, rows), Measure: r.settings.Metric}}
		query.Scope, rowOf = simlearn.AllRows, func(at int) int { return rows[at] }
	}
	found, err := among.Search(ctx, search.BackendOf(ctx), query)
	if err != nil {
		return e, err
	}
	for _, n := range found[0] {
		e.impostors = append(e.impostors, rowOf(n.Row))
	}
	e.targets = targets[:len(e.impostors)]
	return e, nil
}

func (s Snapshot) visit(e entry, a exact.Matrix, updated bool) *Visit {
	var q exact.Query
	rows := &s.journal.rows
	q.Set(rows.RawRowView(e.row), a)
	v := newVisit(s.train, e.step+1, e.row, e.targets, e.impostors, func(other int) float64 { return rows.Score(&q, other) })
	v.Margin, v.Updated = rows.ScoreSum(&q, e.targets)-rows.ScoreSum(&q, e.impostors), updated
	return &v
}

// newVisit names a labeled row and its neighbours as the training data does.
func newVisit(t *frame.Training, step, row int, targets, impostors []int, similarity func(other int) float64) Visit {
	describe := func(others []int) (list []Neighbor) {
		for _, other := range others {
			list = append(list, Neighbor{Row: t.Rows[other], Class: t.Classes[t.Y[other]], Similarity: similarity(other)})
		}
		return list
	}
	return Visit{Step: step, Row: t.Rows[row], Class: t.Classes[t.Y[row]], Targets: describe(targets), Impostors: describe(impostors)}
}

func named(a exact.Matrix, title string, features []string) simlearn.NamedMatrix {
	return namedAny(a.Gonum(), title, features)
}

func namedAny(a mat.Matrix, title string, features []string) simlearn.NamedMatrix {
	return simlearn.NamedMatrix{Matrix: a, Title: title, RowNames: slices.Clone(features), ColumnNames: slices.Clone(features)}
}

func matrixTitle(t int) string {
	if t == 0 {
		return "A at the start"
	}
	return fmt.Sprintf("A after update %d", t)
}

var errNoRun = errors.New("the snapshot is empty; get one from a run")

// Update rebuilds A_t, for any t from 0 to s.Updates.
func (s Snapshot) Update(t int) (Update, error) {
	if s.journal == nil {
		return Update{}, errNoRun
	}
	if made := s.journal.updatesBy(s.Step); t < 0 || t > made {
		return Update{}, fmt.Errorf("there is no update %d: the run has made %d by step %d", t, made, s.Step)
	}
	if s.journal.sparse != nil {
		return s.sparseUpdate(t), nil
	}
	before, after, err := s.journal.around(context.Background(), t)
	if err != nil {
		return Update{}, err
	}
	u := Update{T: t, Weight: s.journal.weight(t, s.Step), A: named(after.a, matrixTitle(t), s.train.Features)}
	if t > 0 {
		u.Visit, u.After = s.visit(s.journal.entries[t-1], before, true), s.visit(s.journal.entries[t-1], after.a, true)
		u.Rows = visitedRows(s.train, u.Visit)
	}
	floats.SubTo(before.Values, after.a.Values, before.Values)
	u.Change = named(before, fmt.Sprintf("change at update %d", t), s.train.Features)
	return u, nil
}

// Weights returns w_0 to w_t. They sum to s.Step.
func (s Snapshot) Weights() []int {
	if s.journal == nil {
		return nil
	}
	weights := make([]int, s.journal.updatesBy(s.Step)+1)
	for t := range weights {
		weights[t] = s.journal.weight(t, s.Step)
	}
	return weights
}

// Accuracy scores the model on the split's held-out parts, and gives NaN for a part
// that it lacks. It costs a search for each of their rows, which is why it is no field.
func (s Snapshot) Accuracy(ctx context.Context) (validation, test float64, err error) {
	if s.journal == nil {
		return 0, 0, errNoRun
	}
	return s.held.Accuracy(ctx, s.Model)
}

// History returns the share of rows that caused an update, and the held-out
// accuracies, at up to 20 evenly spaced steps after the start.
func (r *Run) History(ctx context.Context, step int) (simlearn.History, error) {
	if err := r.Advance(ctx, step); err != nil {
		return simlearn.History{}, err
	}
	step = min(step, r.Steps())
	steps := frame.Evenly(step)
	if step > 0 && r.settings.Initial == Zero {
		steps = steps[1:] // A = 0 classifies nothing
	}
	var known position
	previous := 0
	h := r.train.History("epoch", simlearn.Series{Quantity: "share of rows that update A", Name: "updates"})
	return frame.Trace(ctx, h, steps, func(quiet context.Context, at int) (_ float64, _ []float64, err error) {
		share := float64(r.journal.updatesBy(at)-r.journal.updatesBy(previous)) / float64(at-previous)
		previous = at
		known, err = r.journal.at(quiet, r.journal.updatesBy(at), known)
		if err != nil {
			return 0, nil, err
		}
		model, err := r.model(quiet, at, known)
		if err != nil {
			return 0, nil, err
		}
		validation, test, err := r.base.Held.Accuracy(quiet, model)
		return float64(at) / float64(r.StepsPerEpoch()), []float64{share, validation, test}, err
	})
}
