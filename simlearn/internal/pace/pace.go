// Package pace tells the user early that a fit on wide data may take minutes, and what would shorten it.
package pace

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
)

// Remedy is what makes a method quicker on wide data.
type Remedy string

// The remedies. A method that has no rank setting, or whose rank is set already, is left with the PCA.
const (
	PCA       Remedy = "put a PCA before it, with eval.PCA(64, learner) or --pca 64"
	RankOrPCA Remedy = "set rank=64, or " + PCA
)

// RemedyFor goes by a learner's settings rank and form.
func RemedyFor(learner any) Remedy {
	rank, hasRank := settings.Find(learner, "rank")
	form, hasForm := settings.Find(learner, "form")
	if !hasRank || rank.Of(learner) != 0 || hasForm && form.Of(learner) == simlearn.Diagonal {
		return PCA
	}
	return RankOrPCA
}

// WholeFit is the task of a report, from within a step, that guesses how far the whole fit has come.
const WholeFit = "the whole fit"

const (
	// narrow is the most features at which fewer would not help much.
	narrow = 100
	// Work is judged once it has gone on for warmUp, and is long if it promises to take longWork.
	warmUp   = 2 * time.Second
	longWork = time.Minute
	// silence is how long a first piece of work may take before that alone makes the whole long.
	silence = 10 * time.Second
)

// Watch returns a context for a method to fit in. On wide data it reports at once that the fit has
// begun, and then judges from the reports made under it how long the fit may take. Call stop at the end.
func Watch(ctx context.Context, method string, features int, remedy Remedy) (_ context.Context, stop func()) {
	if features <= narrow {
		return ctx, func() {}
	}
	w := &watcher{ctx: ctx, method: method, features: features, remedy: remedy}
	w.mu.Lock()
	w.timer = time.AfterFunc(warmUp, w.tick)
	w.mu.Unlock()
	w.report(simlearn.Progress{Task: "starting " + method, Total: 1})
	return simlearn.WithProgress(ctx, w.report), w.stop
}

// watcher passes reports on, and adds the advice to one of them.
type watcher struct {
	ctx      context.Context // the caller's
	method   string
	features int
	remedy   Remedy

	mu            sync.Mutex
	timer         *time.Timer // judges work that has fallen silent
	first, latest simlearn.Progress
	since, moved  time.Time // of first, the earliest report of the latest task; and of the last that got further
	advised       bool
	stopped       bool
}

func (w *watcher) report(p simlearn.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.Task != w.latest.Task || p.Done < w.latest.Done {
		w.first, w.since = p, time.Now()
	}
	if p.Done != w.latest.Done {
		w.moved = time.Now()
	}
	w.latest = p
	if w.advised {
		p.Advice = ""
	} else if p.Advice == "" {
		p.Advice = w.advice()
	}
	w.advised = w.advised || p.Advice != ""
	simlearn.Report(w.ctx, p)
}

func (w *watcher) tick() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || w.advised {
		return
	}
	p := w.latest
	p.Advice = w.advice()
	w.advised = p.Advice != ""
	if w.advised {
		simlearn.Report(w.ctx, p)
	}
	w.timer.Reset(time.Second)
}

// advice is empty unless the latest task promises to be long.
func (w *watcher) advice() string {
	spent := time.Since(w.since)
	done, total := w.latest.Done-w.first.Done, w.latest.Total-w.first.Done
	// With nothing done yet, the first piece takes at least the time spent so far.
	whole := spent.Seconds() * float64(total)
	if done > 0 {
		whole = w.moved.Sub(w.since).Seconds() * float64(total) / float64(done)
	}
	var length string
	switch {
	case spent < warmUp || done >= total:
		return ""
	case done == 0 && (spent >= silence || spent >= 2*warmUp && whole >= longWork.Seconds()):
		length = "minutes"
	case done > 0 && whole >= longWork.Seconds():
		length = "about " + inWords(whole)
	default:
		return ""
	}
	return fmt.Sprintf("%s may take %s on %d features. To be quicker, %s.", w.method, length, w.features, w.remedy)
}

func inWords(seconds float64) string {
	switch minutes := math.Round(seconds / 60); {
	case minutes <= 1:
		return "a minute"
	case minutes < 120:
		return fmt.Sprintf("%.0f minutes", minutes)
	default:
		return fmt.Sprintf("%.0f hours", minutes/60)
	}
}

// stop ends the last task, unless that has ended itself or the fit was cancelled.
func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	if p := w.latest; p.Done < p.Total && w.ctx.Err() == nil {
		simlearn.Report(w.ctx, simlearn.Progress{Task: p.Task, Done: p.Total, Total: p.Total})
	}
}
