package sila

import (
	"context"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
)

// point is what a run measures at one step of its history. The share is NaN at the start.
type point struct {
	x, share, validation, test float64
	skipped                    bool
}

// trace fills in a history with the start and up to 20 evenly spaced steps, the last being step.
func trace(ctx context.Context, h simlearn.History, quantity, name string, step int, measure func(quiet context.Context, previous, at int) (point, error)) (simlearn.History, error) {
	h.Series = []simlearn.Series{{Quantity: quantity, Name: name}, {Quantity: "accuracy", Name: "validation"}, {Quantity: "accuracy", Name: "test"}}
	points, previous := min(20, step), 0
	simlearn.Report(ctx, simlearn.Progress{Task: "scoring the history", Total: points})
	for done := range points + 1 {
		at := done * step / max(1, points)
		p, err := measure(simlearn.WithProgress(ctx, nil), previous, at)
		if err != nil {
			return simlearn.History{}, err
		}
		if p.skipped {
			continue
		}
		h.X, previous = append(h.X, p.x), at
		for i, value := range []float64{p.share, p.validation, p.test} {
			h.Series[i].Values = append(h.Series[i].Values, value)
		}
		simlearn.Report(ctx, simlearn.Progress{Task: "scoring the history", Done: done, Total: points})
	}
	h.Series = slices.DeleteFunc(h.Series, func(s simlearn.Series) bool { return s.Quantity == "accuracy" && math.IsNaN(s.Values[0]) })
	return h, nil
}
