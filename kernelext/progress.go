package kernelext

import (
	"cmp"
	"crypto/rand"
	"sync"
	"time"

	"github.com/goodsim/goodsim/simlearn"
)

const (
	// barDelay keeps quick work from flashing a bar.
	barDelay    = 300 * time.Millisecond
	barInterval = 100 * time.Millisecond
	// After a restart Jupyter hears no more from the cell, which cannot then remove its bar.
	// So a bar fades after barLife, and a cell that lives draws it again every barPulse.
	barPulse = 2 * time.Second
	barLife  = 3 * barPulse
)

// progressBar shows the latest report once work has gone on for a while. It draws
// from a timer, so that it also appears during one long step that reports nothing.
type progressBar struct {
	out output
	// drawing is held during a display, and mu never is, so that a display that hangs holds up no work.
	drawing sync.Mutex
	mu      sync.Mutex
	latest  *simlearn.Progress
	advice  string      // stays under the bar once it has been given
	timer   *time.Timer // nil unless a drawing is due
	id      string      // empty unless the bar is showing
}

func (b *progressBar) report(p simlearn.Progress) {
	if p.Done >= p.Total {
		b.clear()
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advice = cmp.Or(p.Advice, b.advice)
	p.Advice, b.latest = b.advice, &p
	if b.timer == nil && b.id == "" {
		b.timer = time.AfterFunc(barDelay, b.draw)
	} else if b.timer == nil {
		b.timer = time.AfterFunc(barInterval, b.draw)
	}
}

func (b *progressBar) draw() {
	b.drawing.Lock()
	defer b.drawing.Unlock()
	b.mu.Lock()
	if b.latest != nil && b.id == "" {
		b.id = "goodsim-" + rand.Text() // a reused id would update an earlier cell's output
	}
	id, latest := b.id, b.latest
	b.mu.Unlock()
	if latest != nil {
		b.out.progress(id, latest)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer = nil // only now, or drawings would queue up behind a slow one
	if b.latest != latest {
		b.timer = time.AfterFunc(barInterval, b.draw)
	} else if latest != nil {
		time.AfterFunc(barPulse, func() { b.repeat(latest) })
	}
}

// repeat draws a report again, unless another has come since.
func (b *progressBar) repeat(p *simlearn.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest == p && b.timer == nil {
		b.timer = time.AfterFunc(0, b.draw)
	}
}

func (b *progressBar) clear() {
	b.drawing.Lock()
	defer b.drawing.Unlock()
	b.mu.Lock()
	if b.timer != nil {
		b.timer.Stop()
	}
	id := b.id
	b.latest, b.timer, b.id = nil, nil, ""
	b.mu.Unlock()
	if id != "" {
		b.out.progress(id, nil)
	}
}
