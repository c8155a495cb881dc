package baseline

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// A fit is cut short at moments spread over all of its work, and must then do next to none.
func TestAWideFitStopsWheneverItIsCancelled(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that every fit asks equally often
	data := clouds(1, 70, 101, 3, 2)
	for _, learner := range append(learners(), KNN(3)) {
		learner, _ = changed(learner, "max_rounds", 3)
		learner, _ = changed(learner, "pairs", 10)
		whole := &Countdown{Context: t.Context(), Last: math.MaxInt64}
		Must(learner.Fit(whole, data))
		checks, moments := whole.Asked.Load()-1, int64(Cases(15)) // the last is made when all is done
		for moment := range moments {
			ctx := &Countdown{Context: t.Context(), Last: checks * moment / moments}
			if model, err := learner.Fit(ctx, data); model != nil || !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled at check %d of %d, gave a %T and %v", learner.Name(), ctx.Last, checks, model, err)
			}
			if late := ctx.Asked.Load() - ctx.Last; late > 10 {
				t.Errorf("%s, cancelled at check %d, went on for %d more", learner.Name(), ctx.Last, late)
			}
		}
	}
}

func TestAWideFitReportsBeforeItLooksAtTheRows(t *testing.T) {
	data := clouds(1, 10, 101, 1, 0) // of one class, which is refused
	for _, learner := range append(learners(), KNN(3)) {
		var tasks []string
		_, err := learner.Fit(simlearn.WithProgress(t.Context(), func(p simlearn.Progress) { tasks = append(tasks, p.Task) }), data)
		if err == nil || !slices.Contains(tasks, "starting "+learner.Name()) {
			t.Errorf("%s reported %q, and gave %v", learner.Name(), tasks, err)
		}
	}
}

// The clock is synctest's.
func TestASlowFitKeepsReportingAndNamesItsRemedy(t *testing.T) {
	for _, s := range []LMNNSettings{LMNN(), LMNNDiagonal(), lowRank(LMNN(), 8).(LMNNSettings)} {
		remedy, wanted := pace.RemedyFor(s), s == LMNN()
		synctest.Test(t, func(t *testing.T) {
			var advice string
			var reports atomic.Int64
			ctx := simlearn.WithProgress(t.Context(), func(p simlearn.Progress) {
				advice += p.Advice
				reports.Add(1)
			})
			ctx, stop := pace.WatchSteadily(ctx, "lmnn", 101, remedy)
			simlearn.Report(ctx, simlearn.Progress{Task: "fitting lmnn", Total: 100})
			for second := range 20 {
				before := reports.Load()
				time.Sleep(time.Second + time.Millisecond)
				if reports.Load() == before {
					t.Errorf("second %d had no report", second)
				}
			}
			stop()
			last := reports.Load()
			time.Sleep(time.Minute)
			if reports.Load() != last || !strings.Contains(advice, "--pca") || strings.Contains(advice, "rank=") != wanted {
				t.Errorf("%d reports came after the end, and the advice was %q", reports.Load()-last, advice)
			}
		})
	}
}
