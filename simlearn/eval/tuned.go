package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

var errNoLearner = errors.New("a learner is nil")

// Tuned returns a learner that tries every combination of the axes' values and
// keeps the most accurate, or the earliest of those that tie. With no axes it
// uses the learner's own grid, if it has one.
//
// [Curve] tunes it on the validation rows. Where there are none, as in a plain
// Fit, it tunes by five-fold cross-validation inside the labeled rows.
func Tuned(learner simlearn.Learner, axes ...simlearn.Axis) simlearn.Learner {
	if withGrid, ok := learner.(interface{ Grid() []simlearn.Axis }); ok && len(axes) == 0 {
		axes = withGrid.Grid()
	}
	if len(axes) == 0 || learner == nil {
		return learner
	}
	return tuned{learner, axes}
}

type tuned struct {
	base simlearn.Learner
	axes []simlearn.Axis
}

func (t tuned) Name() string { return t.base.Name() }

func (t tuned) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	best, _, err := t.choose(ctx, train, nil)
	return best.model, err
}

// cell is one combination of settings, and how it did.
type cell struct {
	learner  simlearn.Learner
	settings []string
	model    simlearn.Model
	accuracy float64
	err      error
}

func (c cell) String() string { return strings.Join(c.settings, " ") }

func (t tuned) cells() ([]cell, error) {
	cells := []cell{{learner: t.base}}
	for _, axis := range t.axes {
		if len(axis.Values) == 0 {
			return nil, fmt.Errorf("the axis %q has no values", axis.Setting)
		}
		var crossed []cell
		for _, c := range cells {
			for _, value := range axis.Values {
				learner, err := Set(c.learner, axis.Setting, value)
				if err != nil {
					return nil, err
				}
				crossed = append(crossed, cell{learner: learner, settings: append(slices.Clip(c.settings), fmt.Sprintf("%s=%v", axis.Setting, value))})
			}
		}
		cells = crossed
	}
	return cells, nil
}

// choose returns the best cell, fitted on train, and a line for each cell that failed.
func (t tuned) choose(ctx context.Context, train, validation *dataset.Data) (best cell, failures []string, err error) {
	cells, err := t.cells()
	if err = cmp.Or(err, train.Check()); err != nil {
		return best, nil, err
	}
	var learners []simlearn.Learner
	for _, c := range cells {
		learners = append(learners, c.learner)
	}
	quiet := grid.With(simlearn.WithProgress(ctx, nil), learners)
	tally := newTally(ctx, "tuning "+t.Name(), len(cells))
	err = parallel.For(ctx, len(cells), func(i int) error {
		if c := &cells[i]; validation != nil {
			c.model, c.accuracy, c.err = fitAndScore(quiet, c.learner, train, validation)
		} else {
			c.accuracy, c.err = crossValidate(quiet, c.learner, train)
		}
		tally()
		return ctx.Err()
	})
	if err != nil {
		return best, nil, err
	}
	best = cells[0]
	for _, c := range cells {
		if c.err != nil {
			failures = append(failures, fmt.Sprintf("%v: %v", c, c.err))
		} else if best.err != nil || c.accuracy > best.accuracy {
			best = c
		}
	}
	if best.err == nil && best.model == nil {
		best.model, best.err = best.learner.Fit(ctx, train)
	}
	return best, failures, best.err
}

// crossValidate hides a fifth of each class's labels at a time, and scores on those rows.
func crossValidate(ctx context.Context, learner simlearn.Learner, train *dataset.Data) (float64, error) {
	const folds = 5
	counts, _ := train.Counts()
	held, seen := make([][]int, folds), make([]int, len(counts))
	for row, class := range train.Y {
		if class != dataset.Unlabeled && counts[class] > 1 {
			held[seen[class]%folds] = append(held[seen[class]%folds], row)
			seen[class]++
		}
	}
	var right, total float64
	for _, rows := range slices.DeleteFunc(held, func(rows []int) bool { return rows == nil }) {
		scored, err := train.Rows(rows)
		if err != nil {
			return 0, err
		}
		rest := *train
		rest.Y = slices.Clone(train.Y)
		for _, row := range rows {
			rest.Y[row] = dataset.Unlabeled
		}
		_, accuracy, err := fitAndScore(ctx, learner, &rest, scored)
		if err != nil {
			return 0, err
		}
		right, total = right+accuracy*float64(len(rows)), total+float64(len(rows))
	}
	if total == 0 {
		return 0, errors.New("tuning needs validation rows, or a class with two labeled rows")
	}
	return right / total, nil
}

// fitAndScore turns a panic in a user's learner into an error, since on a worker goroutine nobody else could.
func fitAndScore(ctx context.Context, learner simlearn.Learner, train, scored *dataset.Data) (model simlearn.Model, accuracy float64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the learner panicked: %v", cause)
		}
	}()
	if model, err = learner.Fit(ctx, train); err == nil {
		accuracy, err = simlearn.Accuracy(ctx, model, scored)
	}
	return model, accuracy, err
}
