package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Search is how one method did at each of many settings.
type Search struct {
	// Results has one score, which is the fair one to quote: on each split, the test
	// accuracy of the cell that did best on that split's own validation rows.
	Results Results
	Axes    []simlearn.Axis
	Random  bool   // the cells were drawn, and form no grid
	Cells   []Cell // in a grid, the last axis changes fastest
	// Best is the cell with the best Validation, or the earliest of those that tie. Its own
	// test accuracy flatters it a little, since one split validates on rows that another tests on.
	Best Cell
	// Pending is the number of trials that a sweep or an interrupted search has yet to run.
	// Until it is 0, each mean is over the splits finished so far, and Best is empty if no cell has any.
	Pending int
}

// Cell is one combination of settings in a search.
type Cell struct {
	Settings []Setting        // one for each axis
	Learner  simlearn.Learner // with those settings, ready to fit
	// The mean of the trials' Validation, and half the width of its 95% interval. NaN if one failed, or none has run.
	Validation, ValidationCI95 float64
	Test                       Score // its Behind is against the best cell
}

// String returns the cell's settings, as in "gamma=0.1 lambda=0".
func (c Cell) String() string { return settingsText(c.Settings) }

// GridSearch tries every combination of the axes' values on each of the protocol's
// splits, on all cores. With no axes it uses the learner's own grid.
//
// A cell that fails on any split is marked as failed and is never the best. A trial's
// result does not depend on the others, so under [WithCache] a wider grid runs only its new cells.
// If ctx ends once a trial is done, its error comes with the search so far, which has Pending trials.
//
// Under a context from package sweep, it plans, runs or submits its trials as that context says.
func GridSearch(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner, axes ...simlearn.Axis) (*Search, error) {
	p, err := planGrid(ctx, data, protocol, learner, axes)
	return p.search(ctx, err)
}

func planGrid(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner, axes []simlearn.Axis) (*Plan, error) {
	learner, axes, err := searchSpace(learner, axes)
	if err != nil {
		return nil, err
	}
	learner, axes = adapted(learner, axes, data)
	candidates, err := tuned{learner, axes}.candidates()
	if err != nil {
		return nil, err
	}
	return newPlan(ctx, data, protocol, learner, axes, 0, candidates)
}

// RandomSearch is [GridSearch] on count different combinations, or on all if there are no
// more. It draws them by the protocol's seed from axes made with [Over], [Uniform] or [LogUniform].
// It too heeds a context from package sweep.
func RandomSearch(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner, count int, axes ...simlearn.Axis) (*Search, error) {
	p, err := planDraws(ctx, data, protocol, learner, count, axes)
	return p.search(ctx, err)
}

func planDraws(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner, count int, axes []simlearn.Axis) (*Plan, error) {
	learner, axes, err := searchSpace(learner, axes)
	if err = cmp.Or(err, check.Between("the number of draws", count, 1, mostTrials)); err != nil {
		return nil, err
	}
	learner, axes = adapted(learner, axes, data)
	var candidates []candidate
	seen := map[string]bool{}
	// Drawing ends once new combinations have become so rare that none is likely to be left.
	for number, repeats := 0, 0; len(candidates) < count && repeats < 1000+20*len(candidates); number++ {
		c := candidate{learner: learner}
		for _, axis := range axes {
			value, err := draw(learner, axis, protocol.Seed, number)
			if err == nil {
				c, err = c.with(axis.Setting, typed(learner, axis.Setting, value))
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
		}
		if repeats++; !seen[c.String()] {
			seen[c.String()], candidates, repeats = true, append(candidates, c), 0
		}
	}
	return newPlan(ctx, data, protocol, learner, axes, count, candidates)
}

// searchSpace settles what to search over. Given no axes, a tuned learner stands for its grid.
func searchSpace(learner simlearn.Learner, axes []simlearn.Axis) (simlearn.Learner, []simlearn.Axis, error) {
	if check.IsNil(learner) {
		return nil, nil, errNoLearner
	}
	if len(axes) == 0 {
		if learner, axes = untuned(Tuned(learner)); len(axes) == 0 {
			return nil, nil, fmt.Errorf("%s has no grid of its own; name the settings to try, as in Over(\"k\", 1, 3, 5)", learner.Name())
		}
	}
	for i, axis := range axes {
		if slices.ContainsFunc(axes[:i], func(a simlearn.Axis) bool { return strings.EqualFold(a.Setting, axis.Setting) }) {
			return nil, nil, fmt.Errorf("the setting %q has two axes; join their values in one", axis.Setting)
		}
	}
	base, tune := untuned(learner)
	return tunedOver(base, typedAxes(base, tune)), typedAxes(base, axes), checkAxes(axes)
}

// newPlan lays out the candidates, which are a grid if draws is 0.
func newPlan(ctx context.Context, data *dataset.Data, protocol Protocol, learner simlearn.Learner, axes []simlearn.Axis, draws int, candidates []candidate) (*Plan, error) {
	results, blanks, err := newResults(ctx, data, protocol, len(candidates), true)
	if err != nil {
		return nil, err
	}
	if len(blanks) > 1 {
		return nil, errors.New("a search takes one number or share of labels; run one for each")
	}
	name := learner.Name()
	if base, _ := untuned(learner); isOurs(base) && slices.ContainsFunc(candidates, func(c candidate) bool { return c.learner.Name() != name }) {
		name = kindOf(base) // a search over k is not one of 3NN
	}
	s := &Search{Results: *results, Axes: axes, Random: draws > 0, Cells: make([]Cell, len(candidates))}
	entries := make([]*entry, len(candidates))
	for i, c := range candidates {
		s.Cells[i] = Cell{Settings: c.settings, Learner: c.learner, Test: results.Protocol.newScore(name+" with "+c.String(), blanks[0])}
		entries[i] = newEntry(c.learner, &s.Cells[i].Test)
	}
	p := &Plan{learner: learner, draws: draws, results: s, chosen: results.Protocol.newScore(name, blanks[0])}
	p.batch.add(data, &s.Results, true, entries)
	return p, nil
}

func (s *Search) summarise() error {
	best, highest := -1, math.Inf(-1)
	for i := range s.Cells {
		c := &s.Cells[i]
		c.Test.summarise()
		scores := c.Test.each(func(t Trial) float64 { return t.Validation })
		c.Validation, c.ValidationCI95 = meanAndCI95(scores)
		s.Pending += len(c.Test.Trials) - len(scores)
		if lead := s.Results.Protocol.lead(c.Validation); lead > highest+roundingError {
			best, highest = i, lead
		}
	}
	if best < 0 && s.Pending == 0 {
		return fmt.Errorf("every setting failed on some split; the first was %w", s.Cells[0].Test.Err())
	}
	if best >= 0 {
		for i, c := range s.Cells {
			s.Cells[i].Test.Behind = s.Results.Protocol.tTest(s.Cells[best].Test, c.Test)
		}
		s.Best = s.Cells[best]
	}
	for number := range s.Results.Scores[0].Trials {
		s.Results.Scores[0].Trials[number] = s.chosenOn(number)
	}
	s.Results.summarise()
	return nil
}

// chosenOn returns the trial that did best on one split's validation rows.
func (s *Search) chosenOn(split int) Trial {
	chosen, lead := s.Cells[0].Test.Trials[split], s.Results.Protocol.lead
	for i, c := range s.Cells {
		trial := c.Test.Trials[split]
		if trial.Pending {
			return trial
		}
		if trial.Error == "" && (i == 0 || chosen.Error != "" || lead(trial.Validation) > lead(chosen.Validation)) {
			chosen = trial
			chosen.Chosen = strings.TrimSpace(c.String() + " " + trial.Chosen)
		}
	}
	return chosen
}
