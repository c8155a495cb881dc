package testkit

import (
	"context"
	"sync/atomic"
)

// Countdown is a context that counts how often it is asked for its error, and is cancelled
// after the Last time. So a test can interrupt work at any moment without a clock.
type Countdown struct {
	context.Context
	Last  int64
	Asked atomic.Int64
}

// Err counts the question.
func (c *Countdown) Err() error {
	if c.Asked.Add(1) > c.Last {
		return context.Canceled
	}
	return nil
}
