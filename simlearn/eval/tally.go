package eval

import (
	"context"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// tally reports how many of a call's tasks are done.
type tally struct {
	ctx      context.Context
	mu       sync.Mutex
	progress simlearn.Progress
	stop     func()
}

// newTally starts to count tasks whose learners see so many features. Call its stop at the end.
func newTally(ctx context.Context, whole, task string, total, features int) *tally {
	t := &tally{progress: simlearn.Progress{Task: task, Total: total}}
	t.ctx, t.stop = pace.Watch(ctx, whole, features, pace.PCA)
	simlearn.Report(t.ctx, t.progress)
	return t
}

// add reports one more task as done.
func (t *tally) add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Done++
	simlearn.Report(t.ctx, t.progress)
}

// quiet returns the context for the tasks. It silences their own reports, and passes on their advice.
func (t *tally) quiet() context.Context {
	return simlearn.WithProgress(t.ctx, func(inner simlearn.Progress) {
		if inner.Advice == "" {
			return
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		advised := t.progress
		advised.Advice = inner.Advice
		simlearn.Report(t.ctx, advised)
	})
}

// featuresSeen returns how many features a learner gets of data that has so many.
func featuresSeen(learner simlearn.Learner, features int) int {
	if components := componentsOf(learner); components > 0 {
		return min(components, features)
	}
	return features
}
