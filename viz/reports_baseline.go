package viz

import (
	"context"
	"fmt"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
)

// reportBaseline presents the baselines that minimise an objective.
func reportBaseline(_ context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case *baseline.LinearModel:
		return describeBaseline(v)
	case *baseline.MetricModel:
		return describeBaseline(v)
	case *baseline.SLLCModel:
		r, err := describeBaseline(v)
		if info := v.Info(); len(info.Classes) > 2 && !isWide(info.Features) {
			r.Figure = fullMatrices(v.A(), info.Classes, len(info.Features))
		}
		return r, err
	}
	return Report{}, errOtherKind
}

func describeBaseline(m interface {
	describedModel
	Objective() float64
	Stop() simlearn.Stop
}) (Report, error) {
	return describeModel(m, m.Stop(), []string{"objective", fmt.Sprintf("%.6g", m.Objective())})
}
