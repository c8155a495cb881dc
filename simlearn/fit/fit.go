// Package fit makes a whole learner of an algorithm's state and step.
//
// Write a struct of settings that is a [Method], and an [Algorithm] for it to begin. [Model] and [Start] are then
// the bodies of the settings' Fit and Start, and give progress, interrupts, checkpoints, rewinding, a history and
// saving. [Prepare] checks and scales the rows, and makes classifiers of them. [Register] lets sweeps take the
// learner, and package fittest checks it. docs/learners.md is the guide.
package fit

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Method is a struct of settings, which encoding/json can write.
//
// One int among them has the tag limit:"epoch" or limit:"round". It is the most steps, and the tag is what a step
// is called. The steps themselves must not depend on it, so that a run can go on under a higher one.
// If the settings are a [simlearn.Checker], they are checked before Begin.
type Method interface {
	Name() string
	// Begin returns the algorithm at step 0, and leaves train unchanged. A run calls it once in each process.
	Begin(ctx context.Context, train *dataset.Data) (Algorithm, error)
}

// Algorithm is a pointer to a struct whose exported fields are its state: all that steps change.
//
// A run saves those fields with encoding/gob, and puts back new values in them to rewind or resume. So the other
// fields may hold only what Begin made, and nothing that points into the state. A snapshot shows each field
// that is an int, a float64 or a *mat.Dense.
type Algorithm interface {
	// Step takes the step with that number, counted from 1. It returns a reason to end early, or "". Equal states
	// must give equal steps, so seed any random choice from the number. After an error the state is thrown away.
	// A long step should heed ctx, and may give its own progress to [simlearn.Report].
	Step(ctx context.Context, step int) (simlearn.Stop, error)
	// Model returns a classifier that later steps leave unchanged. The stop is "" if the run can go on.
	Model(ctx context.Context, stop simlearn.Stop) (simlearn.Model, error)
}

// Model takes all of a method's steps, and keeps none but the last.
func Model(ctx context.Context, method Method, train *dataset.Data) (_ simlearn.Model, err error) {
	limit, err := check(method, train)
	if err != nil {
		return nil, err
	}
	defer catchPanic(method, &err)
	ctx, done := watch(ctx, method, train)
	defer done()
	algorithm, err := begin(ctx, method, train)
	if err != nil {
		return nil, err
	}
	bar := newProgress(ctx, method, 0, limit.steps)
	var stop simlearn.Stop
	for step := 1; stop == ""; step++ {
		stop, err = bar.take(algorithm, step)
		if err != nil {
			return nil, err
		}
		stop = limit.stopAt(step, stop)
	}
	model, err := algorithm.Model(ctx, stop)
	if err != nil {
		return nil, err
	}
	bar.finish()
	return model, nil
}

// Register lets sweeps, and the cache of trials, take learners of the same type as this one.
// Call it from an init function, since a sweep's worker is a copy of your program that runs until it gets here.
func Register(learner simlearn.Learner) {
	if learner != nil {
		registry.AddLearner(reflect.TypeOf(learner))
	}
}

func check(method Method, train *dataset.Data) (limit, error) {
	if method == nil {
		return limit{}, errors.New("the method is nil")
	}
	l, err := limitOf(method)
	if err != nil {
		return l, err
	}
	if checker, checks := method.(simlearn.Checker); checks {
		err = checker.Check()
	}
	if err != nil {
		return l, err
	}
	if l.steps < 1 {
		return l, fmt.Errorf("%s is %d; it must be at least 1", l.field.Setting, l.steps)
	}
	return l, train.Check()
}

// watch returns the context to work in, which notes what computes and warns of a long fit.
func watch(ctx context.Context, method Method, train *dataset.Data) (_ context.Context, done func()) {
	ctx, _ = usage.Track(objects.Remember(ctx, nil), search.BackendOf(ctx))
	return pace.WatchSteadily(ctx, method.Name(), len(train.Features), pace.RemedyFor(method))
}

func begin(ctx context.Context, method Method, train *dataset.Data) (Algorithm, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	algorithm, err := method.Begin(ctx, train)
	if err != nil {
		return nil, err
	}
	if reflect.ValueOf(algorithm).Kind() != reflect.Pointer || stateOf(algorithm).Kind() != reflect.Struct {
		return nil, fmt.Errorf("the Begin of %s returned a %T; return a pointer to a struct", method.Name(), algorithm)
	}
	for field := range stateOf(algorithm).Fields() {
		if field.IsExported() && field.Type == reflect.TypeFor[*Training]() {
			return nil, fmt.Errorf("the field %s of a %T is exported, and so part of its state; name it in lower case", field.Name, algorithm)
		}
	}
	return algorithm, nil
}

// catchPanic makes an error of a panic in the user's code, or on a saved state that does not fit it.
func catchPanic(method Method, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v", method.Name(), cause)
	}
}
