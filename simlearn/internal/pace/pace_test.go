package pace

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goodsim/goodsim/simlearn"
)

// The clock is synctest's, so nothing here depends on the machine's speed.
func TestLongWorkOnWideDataGetsAdviceOnceAndEarly(t *testing.T) {
	for _, c := range []struct {
		features, pieces int
		each             time.Duration
		want             string
		by               time.Duration
	}{
		{784, 600, time.Second, "may take about 10 minutes on 784 features. To be quicker, set rank=64, or put a PCA", 2 * time.Second},
		{784, 32, 20 * time.Second, "may take minutes", 4 * time.Second},
		{784, 1, 5 * time.Minute, "may take minutes", 10 * time.Second},
		{784, 30, time.Second, "", 0},
		{60, 600, time.Second, "", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			var reports []simlearn.Progress
			var advice []string
			start := time.Now()
			ctx, stop := Watch(simlearn.WithProgress(t.Context(), func(p simlearn.Progress) {
				mu.Lock()
				defer mu.Unlock()
				reports = append(reports, p)
				if p.Advice != "" {
					advice = append(advice, p.Advice)
				}
				if p.Advice != "" && time.Since(start) > c.by {
					t.Errorf("%+v: the advice came after %v", c, time.Since(start))
				}
			}), "lmnn", c.features, RankOrPCA)
			for done := range c.pieces {
				simlearn.Report(ctx, simlearn.Progress{Task: "rounds", Done: done, Total: c.pieces})
				time.Sleep(c.each)
			}
			stop()
			if (len(advice) == 1) != (c.want != "") || len(advice) > 1 || !strings.Contains(strings.Join(advice, ""), c.want) {
				t.Errorf("%+v: the advice is %q", c, advice)
			}
			if first, last := reports[0], reports[len(reports)-1]; c.features > narrow && (first.Task != "starting lmnn" || last.Done != last.Total) {
				t.Errorf("%+v: the reports run from %v to %v", c, first, last)
			}
		})
	}
}
