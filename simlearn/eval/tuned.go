package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

var errNoLearner = errors.New("a learner is nil")

// Tuned returns a learner that tries every combination of the axes' values and
// keeps the most accurate, or the earliest of those that tie. With no axes it
// uses the learner's own grid, if it has one.
//
// A comparison tunes it on the validation rows. Where there are none, as in a plain
// Fit, it tunes by five-fold cross-validation inside the labeled rows. A comparison goes by its protocol's
// first measure, and a plain Fit on pairs or triplets alone by their AUC.
//
// A [simlearn.Combiner] makes more of the grid than its best model. The fits of a grid on the same rows
// share, through their context, the work that they have in common. JSL also starts from a neighbouring setting's α,
// so among tied optima it may end at another than when it is fitted alone.
func Tuned(learner simlearn.Learner, axes ...simlearn.Axis) simlearn.Learner {
	if len(axes) == 0 {
		axes = ownGrid(learner)
	}
	return tunedOver(learner, axes)
}

func ownGrid(learner simlearn.Learner) []simlearn.Axis {
	if withGrid, ok := learner.(simlearn.Tunable); ok {
		return withGrid.Grid()
	}
	return nil
}

// adapted gives a learner the defaults for some data. Axes that are its own grid become that of the result.
func adapted(learner simlearn.Learner, axes []simlearn.Axis, data *dataset.Data) (simlearn.Learner, []simlearn.Axis) {
	adaptable, adapts := learner.(simlearn.Adaptable)
	if !adapts || data.Kind() == dataset.KindDense {
		return learner, axes
	}
	suited := adaptable.For(data.Kind(), len(data.Features))
	if reflect.DeepEqual(axes, ownGrid(learner)) {
		axes = ownGrid(suited)
	}
	return suited, axes
}

func tunedOver(learner simlearn.Learner, axes []simlearn.Axis) simlearn.Learner {
	if len(axes) == 0 || check.IsNil(learner) {
		return learner
	}
	return tuned{learner, axes}
}

// untuned undoes [Tuned], and passes any other learner through.
func untuned(learner simlearn.Learner) (simlearn.Learner, []simlearn.Axis) {
	if t, isTuned := learner.(tuned); isTuned {
		return t.base, t.axes
	}
	return learner, nil
}

type tuned struct {
	base simlearn.Learner
	axes []simlearn.Axis
}

func (t tuned) Name() string { return t.base.Name() }

func (t tuned) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	var g goal
	if isOnlyLinked(train) {
		g.measures = []Measure{AUC()}
	}
	best, _, err := t.choose(ctx, train, nil, g)
	return best.model, err
}

// candidate is one combination of settings, and how it did.
type candidate struct {
	learner  simlearn.Learner
	settings []Setting
	model    simlearn.Model
	score    float64
	err      error
	combined int // the number of models that model stands for, if the learner combined them
}

func (c candidate) String() string {
	if c.combined > 0 {
		return fmt.Sprintf("%d combined, the best at %s", c.combined, settingsText(c.settings))
	}
	return settingsText(c.settings)
}

func (c candidate) with(setting string, value any) (candidate, error) {
	learner, err := Set(c.learner, setting, value)
	return candidate{learner: learner, settings: append(slices.Clip(c.settings), Setting{setting, value})}, err
}

// candidates returns every combination, with the last axis changing fastest.
func (t tuned) candidates() ([]candidate, error) {
	if err := checkAxes(t.axes); err != nil {
		return nil, err
	}
	candidates := []candidate{{learner: t.base}}
	for _, axis := range t.axes {
		if len(candidates)*len(axis.Values) > mostTrials {
			return nil, fmt.Errorf("the grid has over %d combinations; use fewer values, or a random search", mostTrials)
		}
		var crossed []candidate
		for _, c := range candidates {
			for _, value := range axis.Values {
				if _, isSpan := value.(span); isSpan {
					return nil, fmt.Errorf("the axis %q is a range, which only RandomSearch draws from; list its values with Over", axis.Setting)
				}
				next, err := c.with(axis.Setting, value)
				if err != nil {
					return nil, err
				}
				crossed = append(crossed, next)
			}
		}
		candidates = crossed
	}
	return candidates, nil
}

// choose returns the best candidate, fitted on train, and a line for each that failed.
func (t tuned) choose(ctx context.Context, train, validation *dataset.Data, g goal) (best candidate, failures []string, err error) {
	ctx = objects.Remember(ctx, nil)
	t.base, t.axes = adapted(t.base, t.axes, train)
	candidates, err := t.candidates()
	if err = cmp.Or(err, train.Check()); err != nil {
		return best, nil, err
	}
	defer parallel.Headroom()()
	var learners []simlearn.Learner
	for _, c := range candidates {
		base, _ := unreduced(c.learner)
		learners = append(learners, base)
	}
	combiner, combines := combinerOf(t.base)
	combines = combines && g.isAccuracy() // a blend has the similarity of only one member
	task := "tuning " + t.Name()
	tally := newTally(ctx, task, task, len(candidates), featuresSeen(t.base, len(train.Features)))
	defer tally.stop()
	quiet := grid.With(tally.quiet(), learners)
	err = parallel.For(ctx, len(candidates), func(i int) error {
		if candidates[i].validate(quiet, train, validation, g); combines {
			candidates[i].fit(quiet, train)
		}
		tally.add()
		return ctx.Err()
	})
	if err != nil {
		return best, nil, err
	}
	var models []simlearn.Model
	var scores []float64
	best = candidates[0]
	for _, c := range candidates {
		if c.err != nil {
			failures = append(failures, fmt.Sprintf("%v: %v", c, c.err))
			continue
		}
		if models, scores = append(models, c.model), append(scores, c.score); best.err != nil || g.lead(c.score) > g.lead(best.score) {
			best = c
		}
	}
	if best.fit(ctx, train); combines && best.err == nil {
		var combined simlearn.Model
		if combined, best.err = combiner.Combine(models, scores); combined != nil {
			best.model, best.combined = combined, len(models)
		}
	}
	return best, failures, best.err
}

// fit does nothing if the candidate has its model already, or has failed.
func (c *candidate) fit(ctx context.Context, train *dataset.Data) {
	defer catchPanic(&c.err)
	if c.model == nil && c.err == nil {
		c.model, c.err = c.learner.Fit(ctx, train)
	}
}

// validate scores the candidate on the validation rows, or without them by cross-validation.
func (c *candidate) validate(ctx context.Context, train, validation *dataset.Data, g goal) {
	defer catchPanic(&c.err)
	if !g.isAccuracy() {
		c.score, c.err = g.validate(ctx, c, train, validation)
		return
	}
	var confusion Confusion
	if validation == nil {
		confusion, c.err = crossValidate(ctx, c.learner, train)
	} else if c.fit(ctx, train); c.err == nil {
		confusion, c.err = ConfusionOf(ctx, c.model, validation)
	}
	c.score = confusion.score(g.isBalanced() || train.ClassWeight.Balanced)
}
