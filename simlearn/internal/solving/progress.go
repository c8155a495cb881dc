package solving

import (
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/pace"
)

// thousandths is the total of a fit that usually ends long before its last round, and so reports a share.
const thousandths = 1000

// Reporter returns a function that tells ctx's watcher how much of the fit is done.
// The last report is left to fitWith, as making the model can take seconds too.
func (t *Training) Reporter(ctx context.Context, total int) func(done int) {
	task := "fitting " + t.Method
	t.total = total
	return func(done int) { simlearn.Report(ctx, simlearn.Progress{Task: task, Done: done, Total: total}) }
}

// ReportShare tells from within a step how far the whole fit has come, as that usually ends long before its last round.
func ReportShare(ctx context.Context, share float64) {
	simlearn.Report(ctx, simlearn.Progress{Task: pace.WholeFit, Done: int(share * thousandths), Total: thousandths})
}
