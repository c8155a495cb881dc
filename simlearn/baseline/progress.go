package baseline

import (
	"context"
	"sync"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// watch returns the context for a fit to report under. Call stop at its end.
func watch(ctx context.Context, method string, train *dataset.Data, remedy pace.Remedy) (_ context.Context, stop func()) {
	var features int
	if train != nil {
		features = len(train.Features)
	}
	ctx, stopPace := pace.Watch(ctx, method, features, remedy)
	p := &pulse{ctx: ctx, latest: simlearn.Progress{Task: "starting " + method, Total: 1}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(longestSilence, p.repeat)
	return simlearn.WithProgress(ctx, p.report), func() {
		p.stop()
		stopPace()
	}
}

// remedyFor is that of a method which has a rank setting.
func remedyFor(rank int, form simlearn.Form) pace.Remedy {
	if rank > 0 || form == simlearn.Diagonal {
		return pace.PCA
	}
	return pace.RankOrPCA
}

const longestSilence = 800 * time.Millisecond

// pulse passes reports on, and repeats the latest while one step, such as a large product, keeps a fit silent.
type pulse struct {
	ctx     context.Context
	mu      sync.Mutex
	timer   *time.Timer
	latest  simlearn.Progress
	stopped bool
}

func (p *pulse) report(progress simlearn.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = progress
	simlearn.Report(p.ctx, progress)
}

func (p *pulse) repeat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped && p.latest.Done < p.latest.Total {
		simlearn.Report(p.ctx, p.latest)
		p.timer.Reset(longestSilence)
	}
}

func (p *pulse) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
}

// thousandths is the total of a fit that usually ends long before its last round, and so reports a share.
const thousandths = 1000

// shareDone is how far a fit has come, in thousandths, by its rounds or by its solver's guess if that is farther.
func shareDone(rounds, maxRounds int, guess float64) int {
	return int(thousandths * max(guess, float64(rounds)/float64(maxRounds)))
}

// reporter returns a function that tells ctx's watcher how much of the fit is done.
// The last report is left to fitWith, as making the model can take seconds too.
func (t *training) reporter(ctx context.Context, total int) func(done int) {
	task := "fitting " + t.Method
	t.total = total
	return func(done int) { simlearn.Report(ctx, simlearn.Progress{Task: task, Done: done, Total: total}) }
}
