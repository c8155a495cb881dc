package pace

import (
	"context"
	"sync"
	"time"

	"github.com/goodsim/goodsim/simlearn"
)

// WatchSteadily is [Watch] that also reports at least once a second.
func WatchSteadily(ctx context.Context, method string, features int, remedy Remedy) (_ context.Context, stop func()) {
	ctx, stopWatching := Watch(ctx, method, features, remedy)
	p := &pulse{ctx: ctx, latest: simlearn.Progress{Task: "starting " + method, Total: 1}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(longestSilence, p.repeat)
	return simlearn.WithProgress(ctx, p.report), func() {
		p.stop()
		stopWatching()
	}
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
