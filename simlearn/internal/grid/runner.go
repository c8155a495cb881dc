package grid

import (
	"context"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Search is what a runner needs of an eval.Plan.
type Search interface {
	Text() []byte
	IDs() []string
	Run(ctx context.Context, trials []int, keep func(trial int, outcome []byte) error) error
}

// Runner runs a search's trials wherever it likes, and returns an outcome for each, or nil for one that is still to come.
// If ctx ends, it may return the outcomes so far beside the error.
type Runner func(ctx context.Context, search Search, data *dataset.Data) (outcomes [][]byte, err error)

type runnerKey struct{}

// WithRunner returns a context whose searches leave their trials to a runner.
func WithRunner(ctx context.Context, runner Runner) context.Context {
	return context.WithValue(ctx, runnerKey{}, runner)
}

// RunnerOf returns the context's runner, or nil.
func RunnerOf(ctx context.Context) Runner {
	runner, _ := ctx.Value(runnerKey{}).(Runner)
	return runner
}
