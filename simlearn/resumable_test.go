package simlearn_test

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// resumable is a run of any kind.
type resumable interface {
	simlearn.Resumable
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Advance(ctx context.Context, step int) error
	History(ctx context.Context, step int) (simlearn.History, error)
	Steps() int
}

func wineSplit(labels int) *dataset.Split {
	return Must(Must(dataset.Load("wine")).Split(dataset.FewLabels(labels)))
}

func startOn(split *dataset.Split, learner simlearn.Learner) resumable {
	switch s := learner.(type) {
	case jsl.Settings:
		return Must(s.Start(split))
	case sila.Settings:
		return Must(s.Start(split))
	}
	return Must(learner.(sila.AdaptiveSettings).Start(split))
}

// stateAt is a step's number, its reason to stop, its saved model and the history up to it.
func stateAt(t *testing.T, run resumable, step int) string {
	var state []any
	switch r := run.(type) {
	case *jsl.Run:
		s := Must(r.At(t.Context(), step))
		state = []any{s.Step, s.Stop, Must(s.Model.MarshalBinary())}
	case *sila.Run:
		s := Must(r.At(t.Context(), step))
		state = []any{s.Step, s.Stop, Must(s.Model.MarshalBinary())}
	case *sila.AdaptiveRun:
		s := Must(r.At(t.Context(), step))
		state = []any{s.Step, s.Stop, Must(s.Model.MarshalBinary())}
	}
	return fmt.Sprintln(state, Must(run.History(t.Context(), step)))
}

// forEveryKind tests each kind of run, which start gives with a limit of so many epochs, batches or rounds.
func forEveryKind(t *testing.T, test func(t *testing.T, start func(limit int) resumable)) {
	joint, cached, lowRank := jsl.Paper15(), sila.Default(), sila.Adaptive()
	joint.Gamma, joint.Lambda, joint.Tolerance = 1, 0.01, 0
	cached.Cached, lowRank.Rank = 5, 3
	split := wineSplit(8)
	for name, kind := range map[string]struct {
		learner simlearn.Learner
		limit   string
	}{
		"jsl": {joint, "max_rounds"}, "sila": {sila.Default(), "epochs"}, "cached": {cached, "epochs"},
		"adaptive": {sila.Adaptive(), "batches"}, "low rank": {lowRank, "batches"},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(limit int) resumable { return startOn(split, Must(eval.Set(kind.learner, kind.limit, limit))) })
		})
	}
}

func loadedFrom(source, run resumable) resumable {
	Must(0, run.UnmarshalBinary(Must(source.MarshalBinary())))
	return run
}

func TestARunGoesOnTheSameFromEveryPause(t *testing.T) {
	forEveryKind(t, func(t *testing.T, start func(int) resumable) {
		unbroken := start(3)
		var copies []resumable
		unbroken.OnPause(func() error {
			copies = append(copies, loadedFrom(unbroken, start(3)))
			return nil
		})
		want := stateAt(t, unbroken, simlearn.End)
		if len(copies) < 3 {
			t.Fatalf("it paused %d times", len(copies))
		}
		for _, run := range copies {
			from := run.Steps()
			if stateAt(t, run, simlearn.End) != want {
				t.Errorf("from step %d it ends elsewhere", from)
			}
		}
		stopped, full := start(3), errors.New("the disk is full")
		stopped.OnPause(func() error { return full })
		if err := stopped.Advance(t.Context(), simlearn.End); !errors.Is(err, full) || stopped.Steps() == unbroken.Steps() {
			t.Errorf("after a failed pause it went to step %d, with the error %v", stopped.Steps(), err)
		}
	})
}

func TestARunWithAnotherLimitIsAsIfItBeganWithThat(t *testing.T) {
	forEveryKind(t, func(t *testing.T, start func(int) resumable) {
		short, long := start(1), start(20)
		wantShort, wantLong := stateAt(t, short, simlearn.End), stateAt(t, long, simlearn.End)
		if short.Lineage() != long.Lineage() || short.Steps() >= long.Steps() {
			t.Fatalf("the runs have %d and %d steps, or two lineages", short.Steps(), long.Steps())
		}
		raised := loadedFrom(short, start(20))
		if raised.Steps() != short.Steps() || stateAt(t, raised, simlearn.End) != wantLong {
			t.Error("under a raised limit it ends elsewhere")
		}
		raised = loadedFrom(raised, start(20))
		if stateAt(t, raised, short.Steps()) != stateAt(t, long, short.Steps()) {
			t.Error("under a raised limit its earlier end differs")
		}
		lowered := loadedFrom(long, start(1))
		if lowered.Steps() != short.Steps() || stateAt(t, lowered, simlearn.End) != wantShort {
			t.Error("under a lowered limit it ends elsewhere")
		}
		if again := loadedFrom(lowered, start(20)); again.Steps() != long.Steps() || stateAt(t, again, simlearn.End) != wantLong {
			t.Error("a lowered limit lost steps")
		}
	})
}

func TestEveryOtherDifferenceFromASavedRunIsNamed(t *testing.T) {
	for _, learner := range []simlearn.Learner{jsl.Default(), sila.Default(), sila.Adaptive()} {
		first := startOn(wineSplit(8), learner)
		saved := Must(first.MarshalBinary())
		load := func(split *dataset.Split, learner simlearn.Learner) error {
			run := startOn(split, learner)
			if run.Lineage() == first.Lineage() {
				t.Errorf("another run of %s has the same lineage", learner.Name())
			}
			return run.UnmarshalBinary(saved)
		}
		other, edited := Must(eval.Set(Must(eval.Set(learner, "seed", 7)), "label", "mine")), wineSplit(8)
		edited.Test.X.Set(0, 0, 0)
		iris := Must(Must(dataset.Load("iris")).Split(dataset.FewLabels(8)))
		WantErrors(t, map[string]error{
			fmt.Sprintf(`Label was %q and is now "mine"; Seed was 1 and is now 7.`, learner.Name()): load(wineSplit(8), other),

			"the number of labeled training rows was 24 and is now 27.": load(wineSplit(9), learner),
			"the test rows are as many as before, but differ":           load(edited, learner),
			`is now 7. It also was made on other data, or another split of it: its name was "wine" and is now "iris"; ` +
				"the number of features was 13 and is now 4": load(iris, other),
		})
	}
}
