// Package fittest checks that a learner behaves as the rest of goodsim expects. Every method of goodsim passes.
//
//	func TestMine(t *testing.T) {
//		fittest.Check(t, Mine())
//		fittest.CheckRun(t, Mine()) // if it has Start
//	}
package fittest

import (
	"context"
	"fmt"
	"runtime/debug"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
)

// Check tests a learner on easy, awkward and unusable data, on any number of threads, when it is cancelled in
// mid-fit, and once its model is saved and loaded. It sets GOMAXPROCS for a while, so do not run it in parallel.
// A learner that takes only strings is checked on strings.
func Check(t *testing.T, learner simlearn.Learner) {
	t.Helper()
	run(t, learnerChecks(t.Context(), learner, t.TempDir()))
}

// CheckRun tests that a learner's run is the same however it gets to a step: in one go,
// after going back, after an interrupt, and after being saved and loaded.
func CheckRun[R simlearn.Run[S], S any](t *testing.T, learner simlearn.Stepper[R]) {
	t.Helper()
	run(t, runChecks(t.Context(), learner))
}

type check struct {
	name string
	try  func(context.Context) error
}

func run(t *testing.T, checks []check) {
	t.Helper()
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			if err := c.failure(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

// fault carries an error that leaves a check nothing to go on with.
type fault struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(fault{err})
	}
	return value
}

func (c check) failure(ctx context.Context) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = cause.error
		default:
			err = fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return c.try(ctx)
}
