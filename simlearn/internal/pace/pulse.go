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
	var mu sync.Mutex
	latest := simlearn.Progress{Task: "starting " + method, Total: 1}
	stopRepeating := Every(func() {
		mu.Lock()
		defer mu.Unlock()
		if latest.Done < latest.Total {
			simlearn.Report(ctx, latest)
		}
	})
	report := func(progress simlearn.Progress) {
		mu.Lock()
		defer mu.Unlock()
		latest = progress
		simlearn.Report(ctx, progress)
	}
	return simlearn.WithProgress(ctx, report), func() {
		stopRepeating()
		stopWatching()
	}
}

// Every calls report at intervals until stop is called. One piece of work,
// such as a large product, can take seconds, and whoever watches can then tell that it goes on.
func Every(report func()) (stop func()) {
	const interval = 400 * time.Millisecond
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(interval, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			report()
			timer.Reset(interval)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}
