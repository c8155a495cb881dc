package eval

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

type cacheKey struct{}

// WithCache returns a context in which finished trials are kept in a folder and
// reused, so that an interrupted comparison continues where it stopped. Trials are
// known by their settings, data and split: use a new folder for new library code.
// Those of a user's own learner are never kept, since its code may have changed.
func WithCache(ctx context.Context, folder string) context.Context {
	return context.WithValue(ctx, cacheKey{}, folder)
}

type trialCache struct{ folder, data string }

func cacheOf(ctx context.Context, data *dataset.Data) trialCache {
	if folder, _ := ctx.Value(cacheKey{}).(string); folder != "" {
		return trialCache{folder, data.Fingerprint()}
	}
	return trialCache{}
}

// remember returns a kept trial, or runs and keeps it. A cache that fails only costs time.
func (c trialCache) remember(learner simlearn.Learner, plan dataset.Plan, run func() (Trial, error)) (Trial, error) {
	if c.folder == "" || !isBuiltIn(learner) {
		return run()
	}
	path := filepath.Join(c.folder, fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%#v %#v %s", learner, plan, c.data))))
	var kept Trial
	if content, err := os.ReadFile(path); err == nil && json.Unmarshal(content, &kept) == nil {
		return kept, nil
	}
	trial, err := run()
	if err != nil {
		return trial, err
	}
	if content, err := json.Marshal(trial); err == nil && os.MkdirAll(c.folder, 0o755) == nil {
		_ = os.WriteFile(path, content, 0o644) // a file cut short is no valid JSON, and is run again
	}
	return trial, nil
}

func isBuiltIn(learner simlearn.Learner) bool {
	if t, isTuned := learner.(tuned); isTuned {
		learner = t.base
	}
	return slices.ContainsFunc(presets(), func(preset simlearn.Learner) bool { return reflect.TypeOf(preset) == reflect.TypeOf(learner) })
}
