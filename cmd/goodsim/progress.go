package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/goodsim/goodsim/simlearn"
)

// withProgress writes advice on standard error. If that is a terminal, it also keeps one line of progress there.
func withProgress(ctx context.Context) context.Context {
	const clearLine = "\r\x1b[K"
	info, err := os.Stderr.Stat()
	isTerminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	due, showing := time.Now(), false
	return simlearn.WithProgress(ctx, func(p simlearn.Progress) {
		if showing && (p.Done >= p.Total || p.Advice != "") {
			fmt.Fprint(os.Stderr, clearLine)
			showing = false
		}
		if p.Advice != "" {
			fmt.Fprintln(os.Stderr, "goodsim:", p.Advice)
		}
		// A new task shows at once, since its first piece may take long.
		if isTerminal && p.Done < p.Total && (!showing || p.Done == 0 || time.Now().After(due)) {
			fmt.Fprintf(os.Stderr, "%s%s: %d of %d ", clearLine, p.Task, p.Done, p.Total)
			due, showing = time.Now().Add(time.Second/10), true
		}
	})
}
