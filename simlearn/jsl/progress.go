package jsl

import (
	"context"
	"math"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
)

// meter reports the progress of one call to Advance. An exact half-step of one problem is one piece of
// work, and an iterative one a piece for each iteration. Few runs take all their rounds, so the total is
// what a run usually takes, and grows if this one takes more.
type meter struct {
	ctx      context.Context
	settings *Settings
	last     int // the half-step at which the call ends at the latest

	mu       sync.Mutex
	progress simlearn.Progress
	shares   []share // by problem
}

// share is a problem's part in the progress, counted from half-step 0.
type share struct{ done, total int }

func (r *Run) newMeter(ctx context.Context, step int) *meter {
	m := &meter{ctx: ctx, settings: &r.settings, last: min(step, 2*r.settings.MaxRounds)}
	m.progress.Task = r.train.Method + " half-steps"
	if m.work(2) > 2 {
		m.progress.Task = r.train.Method + " iterations"
	}
	for _, s := range r.states[r.Steps()] {
		first := m.shareAt(r.Steps(), s.stop != "")
		m.shares = append(m.shares, first)
		m.progress.Total += first.total - first.done
	}
	return m
}

// work is the number of pieces in the half-steps up to the given one.
func (m *meter) work(step int) int {
	alpha, a := 1, 1
	if s := m.settings; s.Solver == Subgradient {
		alpha, a = s.Iterations, s.Iterations
	} else if s.Form == simlearn.Full {
		a = s.fullEvaluations()
	}
	return (step+1)/2*alpha + step/2*a
}

func (m *meter) shareAt(step int, stopped bool) share {
	// A run takes about two rounds for each digit of its tolerance.
	usual := 2 * int(math.Ceil(-2*math.Log10(max(negligible, m.settings.Tolerance))))
	end := min(m.last, max(usual, step+2))
	if m.settings.FixedA {
		end = min(end, 1)
	}
	if stopped {
		end = step
	}
	return share{m.work(step), m.work(max(step, end))}
}

// watch returns the context of a problem's half-step, which turns its solver's reports into the run's.
func (m *meter) watch(problem, step int) context.Context {
	before, pieces := m.shares[problem], m.work(step)-m.work(step-1)
	m.set(problem, before)
	return simlearn.WithProgress(m.ctx, func(p simlearn.Progress) {
		m.set(problem, share{before.done + min(p.Done, pieces-1), before.total})
	})
}

// reach notes that a problem has taken a half-step.
func (m *meter) reach(problem, step int, stopped bool) {
	if before := m.shares[problem]; before.done < before.total {
		m.set(problem, m.shareAt(step, stopped))
	}
}

func (m *meter) set(problem int, to share) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress.Done += to.done - m.shares[problem].done
	m.progress.Total += to.total - m.shares[problem].total
	m.shares[problem] = to
	if m.progress.Done < m.progress.Total {
		simlearn.Report(m.ctx, m.progress)
	}
}

// repeat reports the progress again, unless the call is about to end.
func (m *meter) repeat() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.progress.Done < m.progress.Total {
		simlearn.Report(m.ctx, m.progress)
	}
}

func (m *meter) finish() { simlearn.Report(m.ctx, m.progress) }
