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
	"github.com/goodsim/goodsim/simlearn/search"
)

// Trial is one method on one split.
type Trial struct {
	Accuracy float64  // on the test rows
	Chosen   string   // the settings that tuning picked, if any
	Failures []string // the settings that failed during tuning, and why
	Balanced float64  // balanced accuracy on the test rows
	// Validation is what a search or tuning goes by: the score on the validation rows, or
	// by cross-validation inside the labeled rows. It is 0 where nothing was to be chosen.
	Validation float64
	Confusion  Confusion // of the test rows; a search keeps none
	Error      string    // why the trial failed, if it did; its scores are then NaN
	Pending    bool      // it has yet to run; its scores are NaN, and means leave it out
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
	Split    recipe `json:"split"`
	Balanced bool   `json:"balanced"`
	Search   bool   `json:"search"`
}

func (t task) fitAndTest(ctx context.Context, learner simlearn.Learner, split *dataset.Split) (_ simlearn.Model, trial Trial, err error) {
	defer catchPanic(&err)
	c := candidate{learner: learner}
	if tuner, isTuned := learner.(tuned); isTuned {
		if c, trial.Failures, err = tuner.choose(ctx, split.Train, split.Validation, t.Balanced); err != nil {
			return nil, trial, err
		}
	} else if t.Search {
		c.validate(ctx, split.Train, split.Validation, t.Balanced)
	}
	if c.fit(ctx, split.Train); c.err != nil {
		return nil, trial, c.err
	}
	confusion, err := ConfusionOf(ctx, c.model, split.Test)
	trial.Chosen, trial.Validation, trial.Accuracy, trial.Balanced = c.String(), c.score, confusion.Accuracy(), confusion.Balanced()
	if !t.Search {
		trial.Confusion = confusion
	}
	return c.model, trial, err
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
	err      error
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
	return json.Marshal(o)
}

func decodeOutcome(line []byte) (o outcome, err error) {
	switch err := json.Unmarshal(line, &o); {
	case err == nil && o.Error != "":
		return failure(errors.New(o.Error)), nil
	case err != nil || len(o.Backends) == 0:
		return o, errors.New("its stored result is damaged")
	}
	return o, nil
}
