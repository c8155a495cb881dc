package viz

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/fit"
)

// reportFit presents a snapshot of any learner that is made with package fit.
func reportFit(ctx context.Context, result any) (Report, error) {
	s, isSnapshot := result.(fit.Snapshot)
	if !isSnapshot {
		return Report{}, errOtherKind
	}
	validation, test, err := s.Accuracy(ctx)
	if err != nil {
		return Report{}, err
	}
	t := Table{Title: stepTitle(s)}
	var info simlearn.Info
	if model, isDescribed := s.Model.(simlearn.DescribedModel); isDescribed {
		info = model.Info()
	}
	t.addFit(s.Stop, info)
	for _, number := range s.Numbers {
		text := short(number.Value, 6)
		if number.Value == math.Trunc(number.Value) && math.Abs(number.Value) < 1e15 {
			text = fmt.Sprintf("%.0f", number.Value)
		}
		t.addColumn(number.Name, "%s", text)
	}
	t.addColumn("validation accuracy", "%.4f", validation)
	t.addColumn("test accuracy", "%.4f", test)
	r := Report{Tables: []Table{t}}
	if len(s.Matrices) > 0 && (areObjects(info.Kind) || !slices.ContainsFunc(s.Matrices, isWideMatrix)) {
		var maps []*Figure
		for _, m := range s.Matrices {
			maps = append(maps, Matrix(m))
		}
		r.Figure = wrapped(2, maps)
	}
	return r, nil
}

func stepTitle(s fit.Snapshot) string { return fmt.Sprintf("%s, %s %d", s.Method, s.Unit, s.Step) }
