package eval

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// endingAfter returns a context that is cancelled once so many trials are done.
func endingAfter(t *testing.T, trials int) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return simlearn.WithProgress(ctx, func(p simlearn.Progress) {
		if p.Task == "trials" && p.Done >= trials {
			cancel()
		}
	})
}

// wantPartial checks that results are marked, and equal those of a call that asked for no more.
func wantPartial(t *testing.T, got *Results, err error, want *Results, warning string) {
	t.Helper()
	if got == nil || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v and the error %v", got, err)
	}
	if len(got.Warnings) == 0 || !strings.HasSuffix(got.Warnings[0], warning) {
		t.Fatalf("the warnings are %q, want %q first", got.Warnings, warning)
	}
	got.Warnings = want.Warnings
	if !slices.Equal(saved(got), saved(want)) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestAnInterruptedComparisonGivesWhatAllHaveFinished(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that trials end in order
	iris, wine := Must(dataset.Load("iris")), Must(dataset.Load("wine"))
	three, two, one, nine := repeated(Labels(5), 3), repeated(Labels(5), 2), baseline.KNN(1), baseline.KNN(9)
	const twoOfThree = " trials. On iris, every method has finished 2 of the 3 splits."

	curve, err := Curve(endingAfter(t, 5), iris, three, one, nine)
	whole := Must(Curve(t.Context(), iris, two, one, nine))
	wantPartial(t, curve, err, whole, "partial: the work was interrupted after 5 of 6"+twoOfThree)

	curve, err = SettingCurve(endingAfter(t, 5), iris, three, Over("k", 1, 9), one)
	wantPartial(t, curve, err, Must(SettingCurve(t.Context(), iris, two, Over("k", 1, 9), one)), "5 of 6"+twoOfThree)

	sets := []*dataset.Data{iris, wine}
	c, err := Compare(endingAfter(t, 5), sets, three, one, nine)
	wantPartial(t, c.Sets[0], err, whole, "5 of 12"+twoOfThree)

	c, err = Compare(endingAfter(t, 9), sets, three, one, nine)
	wantPartial(t, c.Sets[0], err, Must(Curve(t.Context(), iris, three, one, nine)), "finished 1 of the 2 data sets.")
	if len(c.Sets) != 1 || c.Mean != nil {
		t.Errorf("it has %d sets and the mean %v", len(c.Sets), c.Mean)
	}

	if c, err = Compare(endingAfter(t, 1), sets, three, one, nine); c != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("with no split finished, got %v and the error %v", c, err)
	}
}

func TestAnInterruptedSearchGivesItsTrialsSoFar(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	search := func(ctx context.Context) (*Search, error) {
		return GridSearch(ctx, Must(dataset.Load("iris")), repeated(Labels(5), 2), baseline.KNN(1), Over("k", 1, 3, 9))
	}
	s, err := search(endingAfter(t, 2))
	if s == nil || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v and the error %v", s, err)
	}
	want := Must(search(t.Context())).Cells[1].Test.Trials[0].Validation
	if s.Pending != 4 || s.Cells[1].Validation != want || !strings.Contains(s.Results.Warnings[0], "after 2 of 6 trials") {
		t.Errorf("got %+v", s)
	}
	if s, err = search(endingAfter(t, 0)); s != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("with no trial done, got %v and the error %v", s, err)
	}
}
