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
)

// progressBar shows the latest report once work has gone on for a while. It draws
// from a timer, so that it also appears during one long step that reports nothing.
type progressBar struct {
	out    output
	turn   sync.Mutex
	latest *simlearn.Progress
	advice string      // stays under the bar once it has been given
	timer  *time.Timer // nil unless a drawing is due
	id     string      // empty unless the bar is showing
}

func (b *progressBar) report(p simlearn.Progress) {
	if p.Done >= p.Total {
		b.clear()
		return
	}
	b.turn.Lock()
	defer b.turn.Unlock()
	b.advice = cmp.Or(p.Advice, b.advice)
	p.Advice, b.latest = b.advice, &p
	if b.timer == nil && b.id == "" {
		b.timer = time.AfterFunc(barDelay, b.draw)
	} else if b.timer == nil {
		b.timer = time.AfterFunc(barInterval, b.draw)
	}
}

func (b *progressBar) draw() {
	b.turn.Lock()
	defer b.turn.Unlock()
	if b.timer = nil; b.latest == nil {
		return
	}
	if b.id == "" {
		b.id = "goodsim-" + rand.Text() // a reused id would update an earlier cell's output
	}
	b.out.progress(b.id, b.latest)
}

func (b *progressBar) clear() {
	b.turn.Lock()
	defer b.turn.Unlock()
	if b.timer != nil {
		b.timer.Stop()
	}
	if b.id != "" {
		b.out.progress(b.id, nil)
	}
	b.latest, b.timer, b.id = nil, nil, ""
}
