package sila

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

func wideSplit(rows, features int) *dataset.Split {
	x := Gaussian(rand.New(rand.NewPCG(1, 15)), rows, features)
	return &dataset.Split{Train: Must(dataset.New(x, slices.Repeat([]int{0, 1, 2}, rows/3)))}
}

func TestOnWideRowsAAndItsSumHaveTheBitsOfOneUpdateAtATime(t *testing.T) {
	split := wideSplit(150, 107)
	for _, form := range []simlearn.Form{simlearn.Symmetric, simlearn.Full} {
		s := Default()
		s.Form, s.Epochs, s.Initial = form, 3, Zero
		fast, slow := Must(s.Start(split)), Must(s.Start(split))
		Must(slow.At(search.WithBackend(t.Context(), search.Reference()), simlearn.End))
		for _, step := range []int{450, 1, 200} {
			got := Must(fast.At(t.Context(), step))
			a, sum := exact.ScaledIdentity(0, 107, form), exact.ScaledIdentity(0, 107, form)
			for i, e := range slow.journal.entries[:slow.journal.updatesBy(step)] {
				exact.AddScaled(sum.Values, float64(e.step-slow.journal.born(i)), a.Values)
				slow.journal.rows.Update(a, form, s.Rate, e.row, e.targets, e.impostors)
			}
			exact.AddScaled(sum.Values, float64(got.Weight), a.Values)
			if !mat.Equal(got.A, a.Gonum()) || !mat.Equal(got.Sum, sum.Gonum()) || got.Updates < step/8 {
				t.Errorf("%s, step %d: the matrices differ after %d updates", form, step, got.Updates)
			}
		}
	}
}

func TestOnWideRowsEveryMethodReportsAtOnceAndStopsAnywhere(t *testing.T) {
	train := wideSplit(30, 104).Train
	for _, learner := range append(rankLearners(8), Default(), Adaptive(), ESiLA(), GCosLA(), OASIS()) {
		for _, looks := range []int{0, 3, 9} {
			reports := 0
			ctx := simlearn.WithProgress(&Countdown{Context: t.Context(), Last: int64(looks)}, func(simlearn.Progress) { reports++ })
			if _, err := learner.Fit(ctx, train); !errors.Is(err, context.Canceled) || reports == 0 {
				t.Errorf("%s, after %d looks at its context: %d reports and the error %v", learner.Name(), looks, reports, err)
			}
		}
	}
}

func TestAWideRunThatIsInterruptedAgainAndAgainEndsTheSame(t *testing.T) {
	s, split := Paper(), wideSplit(300, 104)
	run := Must(s.Start(split))
	interrupts := 0
	for run.Advance(&Countdown{Context: t.Context(), Last: int64(20 + interrupts)}, simlearn.End) != nil {
		interrupts++
	}
	want := Must(Must(s.Start(split)).At(t.Context(), simlearn.End))
	if got := Must(run.At(t.Context(), simlearn.End)); interrupts < 3 || !mat.Equal(got.Sum, want.Sum) {
		t.Errorf("after %d interrupts the sum differs", interrupts)
	}
}
