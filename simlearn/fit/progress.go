package fit

import (
	"cmp"
	"context"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// progress makes one bar of a stretch of steps, and of the reports within each.
type progress struct {
	ctx         context.Context
	task        string
	from, steps int

	mu      sync.Mutex
	reached int
}

const thousandths = 1000

func newProgress(ctx context.Context, method Method, from, to int) *progress {
	p := &progress{ctx: ctx, task: "fitting " + method.Name(), from: from, steps: max(1, to-from)}
	p.report(0, "")
	return p
}

// take takes one step.
func (p *progress) take(algorithm Algorithm, step int) (simlearn.Stop, error) {
	before := float64(step - 1 - p.from)
	ctx := simlearn.WithProgress(p.ctx, func(inner simlearn.Progress) {
		share := float64(inner.Done) / float64(max(1, inner.Total))
		if inner.Task != pace.WholeFit {
			share = (before + share) / float64(p.steps)
		}
		p.report(share, inner.Advice)
	})
	stop, err := algorithm.Step(ctx, step)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return "", err
	}
	p.report((before+1)/float64(p.steps), "")
	return stop, nil
}

// report never goes back, and leaves the end to finish, as making the model can take seconds too.
func (p *progress) report(share float64, advice string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reached = max(p.reached, min(thousandths-1, int(share*thousandths)))
	simlearn.Report(p.ctx, simlearn.Progress{Task: p.task, Done: p.reached, Total: thousandths, Advice: advice})
}

func (p *progress) finish() {
	simlearn.Report(p.ctx, simlearn.Progress{Task: p.task, Done: thousandths, Total: thousandths})
}
