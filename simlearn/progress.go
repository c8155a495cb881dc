package simlearn

import (
	"context"
	"sync"
)

// Progress says how far a long call has come. Its last report has Done equal to
// Total, unless the call fails or is cancelled.
type Progress struct {
	Task        string
	Done, Total int
	// Advice, if not empty, says that the call may take minutes, and what would shorten it.
	// A call gives it once, in the first report that is made after that is known.
	Advice string
}

type progressKey struct{}

// WithProgress returns a context through which long calls report to watch, one
// call at a time. A nil watch silences them.
func WithProgress(ctx context.Context, watch func(Progress)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, progressKey{}, func(p Progress) {
		if watch != nil {
			mu.Lock()
			defer mu.Unlock()
			watch(p)
		}
	})
}

// Report tells whoever watches ctx how far a task has come.
func Report(ctx context.Context, p Progress) {
	if watch, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		watch(p)
	}
}
