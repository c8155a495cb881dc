package launch

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progressLog tells the user about slow steps, from any goroutine.
type progressLog struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *progressLog) say(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = fmt.Fprintf(l.out, format+"\n", args...)
}

// step runs work. If that takes a while, it says so, and goes on saying so until the end.
func (l *progressLog) step(doing string, work func() error) error {
	start, done := time.Now(), make(chan error)
	go func() { done <- work() }()
	for wait, announced := 1500*time.Millisecond, false; ; wait, announced = 15*time.Second, true {
		select {
		case err := <-done:
			if announced && err == nil {
				l.say("%s: done in %.0f s", doing, time.Since(start).Seconds())
			}
			return err
		case <-time.After(wait):
			if announced {
				l.say("%s … %.0f s", doing, time.Since(start).Seconds())
			} else {
				l.say("%s …", doing)
			}
		}
	}
}
