// Package eval compares learners on the same splits, tunes them, and knows every method by name.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Protocol says which splits to compare on.
type Protocol struct {
	Labels           []int // the numbers of labels a class to try; none, or 0, means all labels
	Repeats          int
	Test, Validation float64 // shares of the rows
	Seed             uint64
}

// Labels returns the JSL paper's protocol at the given numbers of labels a class:
// ten stratified splits with 15% test and 15% validation rows.
func Labels(perClass ...int) Protocol {
	return Protocol{Labels: perClass, Repeats: 10, Test: 0.15, Validation: 0.15, Seed: 1}
}

// Plan returns the plan of one split, with repeats counted from 0.
func (p Protocol) Plan(labels, repeat int) dataset.Plan {
	return dataset.Plan{Test: p.Test, Validation: p.Validation, Labels: labels, Seed: rand.NewPCG(p.Seed, uint64(repeat)).Uint64()}
}

// Results is a comparison of methods.
type Results struct {
	Data     string
	Backend  string
	Protocol Protocol
	// The number of rows that each split holds out. Validation labels often outnumber training labels.
	ValidationRows, TestRows int
	Scores                   []Score // by method, then by number of labels
}

// Score is one method at one number of labels.
type Score struct {
	Method   string
	Labels   int     // a class; 0 means all
	Accuracy float64 // the mean over the trials, from 0 to 1
	CI95     float64 // half the width of the 95% Student interval; NaN for one trial
	Trials   []Trial // in the same order of splits for every method
}

// Trial is one method on one split.
type Trial struct {
	Accuracy float64  // on the test rows
	Chosen   string   // the settings that tuning picked, if any
	Failures []string // the settings that failed during tuning, and why
}

// Curve measures each learner's test accuracy at each number of labels. All get
// the same splits, and run with their settings as given unless wrapped in [Tuned].
func Curve(ctx context.Context, data *dataset.Data, protocol Protocol, learners ...simlearn.Learner) (*Results, error) {
	if len(protocol.Labels) == 0 {
		protocol.Labels = []int{0}
	}
	results, err := newResults(data, protocol, learners)
	if err != nil {
		return nil, err
	}
	results.Backend = search.BackendOf(ctx).Name()
	quiet, cache := simlearn.WithProgress(ctx, nil), cacheOf(ctx, data)
	tally := newTally(ctx, "trials", len(results.Scores)*protocol.Repeats)
	err = parallel.For(ctx, len(results.Scores)*protocol.Repeats, func(i int) (err error) {
		at, repeat := i%len(results.Scores), i/len(results.Scores)
		score, learner := &results.Scores[at], learners[at/len(protocol.Labels)]
		plan := protocol.Plan(score.Labels, repeat)
		score.Trials[repeat], err = cache.remember(learner, plan, func() (Trial, error) { return runTrial(quiet, learner, data, plan) })
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s, split %d: %w", score.Method, repeat+1, err))
		}
		tally()
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range results.Scores {
		results.Scores[i].summarise()
	}
	return results, nil
}

// newResults checks all that can be checked before the work starts, and lays out the scores.
func newResults(data *dataset.Data, protocol Protocol, learners []simlearn.Learner) (*Results, error) {
	if err := cmp.Or(check.Between("repeats", protocol.Repeats, 1, 1e6), check.Positive("the test share", protocol.Test)); err != nil {
		return nil, err
	}
	if len(learners) == 0 {
		return nil, errors.New("there is no learner to evaluate")
	}
	protocol.Labels = slices.Clone(protocol.Labels)
	results := &Results{Protocol: protocol}
	for _, labels := range protocol.Labels {
		split, err := data.Split(protocol.Plan(labels, 0))
		if err != nil {
			return nil, err
		}
		if split.Test == nil {
			return nil, fmt.Errorf("%s has too few labeled rows to hold any out for testing", data.Name)
		}
		results.Data, results.ValidationRows, results.TestRows = data.Name, len(split.ValidationRows), len(split.TestRows)
	}
	uses := map[string]int{}
	for _, learner := range learners {
		if learner == nil {
			return nil, errNoLearner
		}
		name := learner.Name()
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		for _, labels := range protocol.Labels {
			results.Scores = append(results.Scores, Score{Method: name, Labels: labels, Trials: make([]Trial, protocol.Repeats)})
		}
	}
	return results, nil
}

func runTrial(ctx context.Context, learner simlearn.Learner, data *dataset.Data, plan dataset.Plan) (trial Trial, err error) {
	split, err := data.Split(plan)
	if err != nil {
		return trial, err
	}
	t, isTuned := learner.(tuned)
	if !isTuned {
		_, trial.Accuracy, err = fitAndScore(ctx, learner, split.Train, split.Test)
		return trial, err
	}
	best, failures, err := t.choose(ctx, split.Train, split.Validation)
	if err != nil {
		return trial, err
	}
	trial = Trial{Chosen: best.String(), Failures: failures}
	trial.Accuracy, err = simlearn.Accuracy(ctx, best.model, split.Test)
	return trial, err
}

func (s *Score) summarise() {
	accuracies := make([]float64, len(s.Trials))
	for i, trial := range s.Trials {
		accuracies[i] = trial.Accuracy
	}
	s.Accuracy, s.CI95 = stat.Mean(accuracies, nil), math.NaN()
	if n := float64(len(accuracies)); n > 1 {
		// P(|T| > t) = I_x(ν/2, ½) at x = ν/(ν + t²), for Student's T with ν degrees of freedom.
		x := mathext.InvRegIncBeta((n-1)/2, 0.5, 0.05)
		s.CI95 = math.Sqrt((n-1)*(1-x)/x) * stat.StdDev(accuracies, nil) / math.Sqrt(n)
	}
}

// newTally returns a function that reports one more of total tasks as done.
func newTally(ctx context.Context, task string, total int) func() {
	var turn sync.Mutex
	progress := simlearn.Progress{Task: task, Total: total}
	simlearn.Report(ctx, progress)
	return func() {
		turn.Lock()
		defer turn.Unlock()
		progress.Done++
		simlearn.Report(ctx, progress)
	}
}
