package grid

import (
	"context"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Search is a grid or random search, laid out so that other processes can run its trials.
type Search struct {
	// Plan is the call as JSON. Given it and the same rows, eval.Replay makes the call again.
	Plan []byte
	Data *dataset.Data
	// IDs names each trial by a hash of all that its result depends on: settings, split and data.
	// Trials on one split are next to each other, and share work if they run in one call.
	IDs []string
	// Run runs the trials with the given places in IDs, on all cores, and gives keep each outcome
	// as one line of JSON. Calls to keep may overlap. A trial that fails has an outcome too.
	Run func(ctx context.Context, trials []int, keep func(trial int, outcome []byte) error) error
}

// Runner runs a search's trials wherever it likes, and returns an outcome for each ID.
// It need not wait for them: a nil outcome is a trial that is still to come.
// If ctx ends, it may return the outcomes so far beside the error.
type Runner func(ctx context.Context, search Search) (outcomes [][]byte, err error)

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
