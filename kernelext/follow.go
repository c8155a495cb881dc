package kernelext

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// staleGrace lets a quick drawing finish though the controls have moved on.
	// Without it, nothing would be drawn until a drag ended.
	staleGrace = 250 * time.Millisecond
	// longestSilence is over a minute, the pace to which browsers slow the timers of a hidden tab.
	longestSilence = 90 * time.Second
)

// move is the page's report of where all its controls are.
type move struct {
	Number int // rises with each report, since they arrive in any order
	Values []string
	Stop   bool
	Keep   bool // it stopped at the button
}

// moves keeps the newest report, and ends when the page asks or falls silent.
type moves struct {
	mu      sync.Mutex
	newest  move
	changed chan struct{} // closed and replaced when the values change or it ends
	silence *time.Timer
}

func newMoves(values []string) *moves {
	m := &moves{newest: move{Values: values}, changed: make(chan struct{})}
	m.silence = time.AfterFunc(longestSilence, func() {
		last, _ := m.latest()
		m.add(move{Number: last.Number + 1, Values: last.Values, Stop: true})
	})
	return m
}

func (m *moves) add(next move) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if next.Number <= m.newest.Number || m.newest.Stop {
		return
	}
	if next.Stop || !slices.Equal(next.Values, m.newest.Values) {
		close(m.changed)
		m.changed = make(chan struct{})
	}
	m.newest = next
	m.silence.Reset(longestSilence)
}

func (m *moves) latest() (move, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.newest, m.changed
}

// follow calls draw for the newest values, one call at a time, and cancels a call that
// has gone stale. It returns once the final values are drawn, or ctx is cancelled.
func follow(ctx context.Context, m *moves, draw func(ctx context.Context, values []string)) {
	var drawn []string
	for ctx.Err() == nil {
		now, changed := m.latest()
		switch {
		case !slices.Equal(now.Values, drawn):
			work, cancel := context.WithCancel(ctx)
			var watcher sync.WaitGroup
			watcher.Go(func() { m.awaitStale(work, now.Values); cancel() })
			draw(work, now.Values)
			if drawn = now.Values; work.Err() != nil {
				drawn = nil // the call may or may not have shown its frame
			}
			cancel()
			watcher.Wait()
		case now.Stop:
			return
		default:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// awaitStale returns when the controls are away from values and the grace is over, or ctx is cancelled.
func (m *moves) awaitStale(ctx context.Context, values []string) {
	select {
	case <-time.After(staleGrace):
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		now, changed := m.latest()
		if !slices.Equal(now.Values, values) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
