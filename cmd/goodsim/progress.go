package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/goodsim/goodsim/simlearn"
)

// withProgress keeps one line of progress on standard error, if that is a terminal.
func withProgress(ctx context.Context) context.Context {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return ctx
	}
	const clearLine = "\r\x1b[K"
	due, showing := time.Now().Add(time.Second), false
	return simlearn.WithProgress(ctx, func(p simlearn.Progress) {
		if p.Done >= p.Total && showing {
			fmt.Fprint(os.Stderr, clearLine)
			showing = false
		} else if p.Done < p.Total && time.Now().After(due) {
			fmt.Fprintf(os.Stderr, "%s%s: %d of %d ", clearLine, p.Task, p.Done, p.Total)
			due, showing = time.Now().Add(time.Second/10), true
		}
	})
}
