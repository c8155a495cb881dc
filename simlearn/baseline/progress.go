package baseline

import (
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// thousandths is the total of a fit that usually ends long before its last round, and so reports a share.
const thousandths = 1000

// shareDone is how far a fit has come, in thousandths, by its rounds or by its solver's guess if that is farther.
func shareDone(rounds, maxRounds int, guess float64) int {
	return int(thousandths * max(guess, float64(rounds)/float64(maxRounds)))
}

// reporter returns a function that tells ctx's watcher how much of the fit is done.
// The last report is left to fitWith, as making the model can take seconds too.
func (t *training) reporter(ctx context.Context, total int) func(done int) {
	task := "fitting " + t.Method
	t.total = total
	return func(done int) { simlearn.Report(ctx, simlearn.Progress{Task: task, Done: done, Total: total}) }
}

// reportShare tells from within a step how far the whole fit has come, as that usually ends long before its last round.
func reportShare(ctx context.Context, share float64) {
	simlearn.Report(ctx, simlearn.Progress{Task: pace.WholeFit, Done: int(share * thousandths), Total: thousandths})
}
