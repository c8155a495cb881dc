package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Trial is one method on one split.
type Trial struct {
	Accuracy float64  // on the test rows; NaN, like Balanced, if the protocol's measures have neither
	Chosen   string   // the settings that tuning picked, if any
	Failures []string // the settings that failed during tuning, and why
	Balanced float64  // balanced accuracy on the test rows
	// Validation is what a search or tuning goes by: the score on the validation rows, or
	// by cross-validation inside the labeled rows. It is 0 where nothing was to be chosen.
	Validation float64
	Confusion  Confusion // of the test rows; a search keeps none
	Error      string    // why the trial failed, if it did; its scores are then NaN
	Pending    bool      // it has yet to run; its scores are NaN, and means leave it out
	Measures   []float64 `json:",omitempty"` // on the test rows, one for each of the protocol's
	Warnings   []string  `json:",omitempty"` // the fit's doubts about the features' units
}

// measure returns one of the protocol's, or NaN if the trial has none.
func (t Trial) measure(number int) float64 {
	if number >= len(t.Measures) {
		return math.NaN()
	}
	return t.Measures[number]
}

func pendingTrial() Trial {
	trial := failedTrial("")
	trial.Pending = true
	return trial
}

func failedTrial(cause string) Trial {
	return Trial{Accuracy: math.NaN(), Balanced: math.NaN(), Validation: math.NaN(), Error: cause}
}

// task is a trial to run, less its learner and data. The three are all that its result depends on.
type task struct {
	Split    recipe    `json:"split"`
	Balanced bool      `json:"balanced"`
	Search   bool      `json:"search"`
	Measures []Measure `json:"measures,omitempty"`
}

func (t task) goal() goal { return goal{t.Balanced, t.Measures, t.Split.Unseen > 0} }

func (t task) fitAndTest(ctx context.Context, learner simlearn.Learner, split *dataset.Split) (_ simlearn.Model, trial Trial, err error) {
	defer catchPanic(&err)
	c := candidate{learner: learner}
	if tuner, isTuned := learner.(tuned); isTuned {
		if c, trial.Failures, err = tuner.choose(ctx, split.Train, split.Validation, t.goal()); err != nil {
			return nil, trial, err
		}
	} else if t.Search {
		c.validate(ctx, split.Train, split.Validation, t.goal())
	}
	if c.fit(ctx, split.Train); c.err != nil {
		return nil, trial, c.err
	}
	e := newExam(ctx, c.model, split.Test)
	if hasMeasure(t.Measures, PairAccuracy()) {
		e.threshold, err = trainedThreshold(ctx, c, split.Train)
	}
	if err == nil {
		err = t.test(e, &trial)
	}
	trial.Chosen, trial.Validation = c.String(), c.score
	trial.Warnings = doubtsOfUnits(c.model)
	return c.model, trial, err
}

// trainedThreshold goes by pairs of the training rows: held-out ones if they allow, and else those that the fit saw.
func trainedThreshold(ctx context.Context, c candidate, train *dataset.Data) (func(*retrieval.Matches) float64, error) {
	seen, err := newExam(ctx, c.model, train).matches()
	if err != nil {
		return nil, err
	}
	threshold, _, err := heldOutThreshold(ctx, c.learner, train)
	if err != nil {
		threshold = seen.BestThreshold()
	}
	return func(*retrieval.Matches) float64 { return threshold }, ctx.Err()
}

// test fills in a trial's scores.
func (t task) test(e *exam, trial *Trial) error {
	for _, m := range t.Measures {
		value, err := e.score(m)
		if err != nil {
			return err
		}
		trial.Measures = append(trial.Measures, value)
	}
	trial.Accuracy, trial.Balanced = math.NaN(), math.NaN()
	if len(t.Measures) > 0 && !hasMeasure(t.Measures, Accuracy(), BalancedAccuracy()) {
		return nil
	}
	confusion, err := e.confusion()
	trial.Accuracy, trial.Balanced = confusion.Accuracy(), confusion.Balanced()
	if !t.Search {
		trial.Confusion = confusion
	}
	return err
}

// catchPanic turns a panic in a user's learner into an error, since on a worker goroutine nobody else could.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the learner panicked: %v", cause)
	}
}

// outcome is a finished trial, with what computed it.
type outcome struct {
	Trial
	Backends []string
	// HasNoAccuracy is for the stored form, as JSON lacks NaN.
	HasNoAccuracy bool `json:",omitempty"`
	err           error
}

func failure(err error) outcome {
	return outcome{Trial: failedTrial(cmp.Or(err.Error(), "an error with no message")), err: err}
}

func (t task) outcomeOn(ctx context.Context, learner simlearn.Learner, split *dataset.Split) outcome {
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	_, trial, err := t.fitAndTest(ctx, learner, split)
	if err != nil {
		return failure(err)
	}
	return outcome{Trial: trial, Backends: usage.Split(used())}
}

func (o outcome) encode() ([]byte, error) {
	if o.err != nil { // its scores are NaN, which JSON lacks
		return json.Marshal(struct{ Error string }{o.Error})
	}
	if math.IsNaN(o.Accuracy) {
		o.Accuracy, o.Balanced, o.HasNoAccuracy = 0, 0, true
	}
	return json.Marshal(o)
}

func decodeOutcome(line []byte) (o outcome, err error) {
	switch err := json.Unmarshal(line, &o); {
	case err == nil && o.Error != "":
		return failure(errors.New(o.Error)), nil
	case err != nil || len(o.Backends) == 0:
		return o, errors.New("its stored result is damaged")
	case o.HasNoAccuracy:
		o.Accuracy, o.Balanced = math.NaN(), math.NaN()
	}
	return o, nil
}
