package kernelext

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Kept is a run that lives from cell to cell, and a place in it. Moving back
// forgets nothing, so moving forward again costs nothing. A cell that fails or is
// interrupted leaves the place as it found it. A Kept is for one goroutine at a time.
type Kept[R simlearn.Run[S], S any] struct{ core *kept }

// Keep returns the run of a learner on a split that goes by the given name.
//
// It does no work, so it suits a global variable, which GoNB sets again in every
// cell. The run is found again by its name, settings, data and library code: change
// any of them and it is another run, at step 0. Only its limit of epochs, batches or rounds
// may change, and then it goes on. It lasts until the kernel restarts, unless [Kept.In] names a file.
func Keep[R simlearn.Run[S], S any](name string, learner simlearn.Stepper[R], split *dataset.Split) *Kept[R, S] {
	return &Kept[R, S]{&kept{
		name: name, learner: learner, split: split,
		start: func(l simlearn.Learner, split *dataset.Split) (anyRun, error) {
			return l.(simlearn.Stepper[R]).Start(split)
		},
		at: func(ctx context.Context, run anyRun, step int) (any, error) { return run.(R).At(ctx, step) },
	}}
}

// In returns the run kept in a file, where it outlasts the kernel and the library's code.
// A new kernel, or a plain program, finds it at the furthest step computed.
// A long move saves it every few seconds.
//
// A file that holds anything else, or a run that differs in more than its limit, is an error
// and stays as it is. A damaged one is renamed, and the run is computed again.
func (k *Kept[R, S]) In(file string) *Kept[R, S] { return &Kept[R, S]{k.checked().in(file)} }

// Step moves one step forward: a half-step of JSL, a row of SiLA, a batch of sila-adaptive, or else an epoch or a round.
func (k *Kept[R, S]) Step() S { return as[S](k.open().step()) }

// Epoch moves forward to the end of the next round of JSL, or epoch of SiLA.
func (k *Kept[R, S]) Epoch() S { return as[S](k.open().epoch()) }

// ToEpoch moves to the end of the given round or epoch, counted from 1.
func (k *Kept[R, S]) ToEpoch(epoch int) S { return as[S](k.open().toEpoch(epoch)) }

// Finish moves to the last step.
func (k *Kept[R, S]) Finish() S { return k.To(simlearn.End) }

// Current returns the state at the run's present place.
func (k *Kept[R, S]) Current() S { return as[S](k.current()) }

func (k *Kept[R, S]) current() any {
	core := k.open()
	return core.move(core.place)
}

// To moves to a step, forward or back, and gives the same result however often it
// is called. A step beyond the last one gives the last, with a line that says so.
func (k *Kept[R, S]) To(step int) S { return as[S](k.open().to(step)) }

// Reset forgets all progress and returns step 0.
func (k *Kept[R, S]) Reset() S { return as[S](k.open().reset()) }

// History traces the run from its start to its present place.
func (k *Kept[R, S]) History() simlearn.History { return k.open().history() }

var errNoLearner = errors.New("the run has no learner; get one from Keep")

func (k *Kept[R, S]) checked() *kept {
	if k == nil || k.core == nil || k.core.learner == nil {
		fail(errNoLearner)
	}
	if v := reflect.ValueOf(k.core.learner); v.Kind() == reflect.Pointer && v.IsNil() {
		fail(fmt.Errorf("the run has no learner: the %T is nil", k.core.learner))
	}
	return k.core
}

func (k *Kept[R, S]) open() *kept { return k.checked().open() }

// as gives a value its type back. A nil becomes the zero value.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// untyped gives a drawing function the form that code with no type parameters takes.
func untyped[T any](draw func(T) any) func(any) any {
	if draw == nil {
		return nil
	}
	return func(value any) any { return draw(as[T](value)) }
}
