package viz

import (
	"context"

	"github.com/goodsim/goodsim/simlearn/baseline"
)

// reportSLLC presents the one baseline that has a matrix for each class.
func reportSLLC(_ context.Context, result any) (Report, error) {
	model, isSLLC := result.(*baseline.SLLCModel)
	if !isSLLC {
		return Report{}, errOtherKind
	}
	r, err := describeFitted(model)
	if err != nil {
		return r, err
	}
	if info := model.Info(); len(info.Classes) > 2 && !isWide(info.Features) {
		r.Figure = fullMatrices(model.A(), info.Classes, len(info.Features))
	}
	return r, nil
}
