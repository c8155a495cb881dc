package eval

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/goodsim/goodsim/internal/registry"
)

type cacheKey struct{}

// WithCache returns a context in which finished trials are kept in a folder and
// reused, so that an interrupted comparison continues where it stopped. Trials are
// known by their settings, data and split: use a new folder for new library code.
// Those of a user's own learner are kept only in a notebook, which sees edits to its code, and once it is given to fit.Register.
// Those under a [CustomMeasure] are not kept.
func WithCache(ctx context.Context, folder string) context.Context {
	return context.WithValue(ctx, cacheKey{}, folder)
}

// trialCache is a folder, or empty if nothing is kept.
type trialCache string

func cacheOf(ctx context.Context) trialCache {
	folder, _ := ctx.Value(cacheKey{}).(string)
	return trialCache(folder)
}

// remember returns a kept trial, or runs it and keeps it unless it fails. A cache that fails only costs time.
func (c trialCache) remember(j job, run func() outcome) outcome {
	if c == "" {
		return run()
	}
	id, isPlain := j.id()
	if spec, _ := j.spec(); registry.IsOwn(spec.Kind) && spec.Code == "" {
		return run() // an edit to the learner would go unseen
	}
	if !isPlain || slices.ContainsFunc(j.Measures, func(m Measure) bool { return m.function() != nil }) {
		return run()
	}
	path := filepath.Join(string(c), id+".json")
	if content, err := os.ReadFile(path); err == nil {
		if kept, err := decodeOutcome(content); err == nil {
			return kept
		}
	}
	o := run()
	if content, err := o.encode(); err == nil && o.err == nil && os.MkdirAll(string(c), 0o755) == nil {
		_ = os.WriteFile(path, content, 0o644) // a file cut short is no valid JSON, and is run again
	}
	return o
}
