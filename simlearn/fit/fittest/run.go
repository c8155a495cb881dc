package fittest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

type stepper[R simlearn.Run[S], S any] struct {
	simlearn.Stepper[R]
	kind
}

func runChecks[R simlearn.Run[S], S any](ctx context.Context, learner simlearn.Stepper[R]) []check {
	s := stepper[R, S]{learner, kindFor(ctx, learner)}
	return []check{
		{"resuming", s.isTheSameOnceLoaded},
		{"rewinding", s.isTheSameAfterGoingBack},
		{"interrupts", s.isTheSameAfterInterrupts},
		{"another run's file", s.refusesOtherData},
	}
}

func (s stepper[R, S]) start() R { return must(s.Start(s.overlapping(1))) }

// unbroken returns a run that has taken a dozen epochs, or all that it has, in one go.
func (s stepper[R, S]) unbroken(ctx context.Context) R {
	run := s.start()
	must(0, run.Advance(ctx, 12*run.StepsPerEpoch()))
	if run.Steps() == 0 {
		panic(fault{errors.New("the run takes no step")})
	}
	return run
}

const adviceOnState = "keep all that a step changes in the saved state, and seed each random choice from the step"

func (s stepper[R, S]) isTheSameOnceLoaded(ctx context.Context) error {
	whole := s.unbroken(ctx)
	file, last := saved(s.start()), whole.Steps()
	for _, step := range []int{1, last / 3, last / 2, last - 1, last} {
		run := s.start()
		must(0, run.UnmarshalBinary(file))
		must(0, run.Advance(ctx, step))
		file = saved(run)
	}
	if !bytes.Equal(file, saved(whole)) {
		return fmt.Errorf("%d steps in one go differ from as many with saves and loads between; %s", last, adviceOnState)
	}
	return nil
}

func (s stepper[R, S]) isTheSameAfterGoingBack(ctx context.Context) error {
	whole, run := s.unbroken(ctx), s.start()
	last := whole.Steps()
	for _, step := range []int{last / 2, 0, last / 3, last - 1, 1, last} {
		must(run.At(ctx, step))
	}
	fresh := fmt.Sprint(must(s.start().History(ctx, last/2)))
	if !bytes.Equal(saved(run), saved(whole)) || fmt.Sprint(must(run.History(ctx, last/2))) != fresh {
		return fmt.Errorf("%d steps in one go differ from as many after going back; %s", last, adviceOnState)
	}
	return nil
}

func (s stepper[R, S]) isTheSameAfterInterrupts(ctx context.Context) error {
	counter := &testkit.Countdown{Context: ctx, Last: math.MaxInt64}
	whole, run := s.unbroken(counter), s.start()
	interrupts := 0
	for range 4 {
		err := run.Advance(&testkit.Countdown{Context: ctx, Last: counter.Asked.Load() / 5}, whole.Steps())
		if errors.Is(err, context.Canceled) {
			interrupts++
		} else if err != nil {
			return err
		}
	}
	if interrupts == 0 {
		return errors.New("its Advance does not stop when its context ends")
	}
	must(0, run.Advance(ctx, whole.Steps()))
	if !bytes.Equal(saved(run), saved(whole)) {
		return fmt.Errorf("%d steps in one go differ from as many with interrupts; %s", whole.Steps(), adviceOnState)
	}
	return nil
}

func (s stepper[R, S]) refusesOtherData(ctx context.Context) error {
	run := s.unbroken(ctx)
	other := must(s.Start(s.overlapping(2)))
	if other.Fingerprint() == run.Fingerprint() || other.UnmarshalBinary(saved(run)) == nil {
		return errors.New("a run on other data has the same fingerprint, or loads this one's file")
	}
	return nil
}
