package frame

import (
	"context"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
)

// Evenly returns the start and up to 20 evenly spaced steps, the last being the given one.
func Evenly(step int) (steps []int) {
	points := min(20, step)
	for done := range points + 1 {
		steps = append(steps, done*step/max(1, points))
	}
	return steps
}

// Measure returns a step's place on a history's axis, and a value for each of the given series and then for the two held-out parts.
type Measure func(quiet context.Context, step int) (x float64, values []float64, err error)

// Trace fills in a history. It leaves out the accuracy on a part that the split lacks.
func Trace(ctx context.Context, h simlearn.History, steps []int, measure Measure) (simlearn.History, error) {
	h.Series = append(h.Series, simlearn.Series{Quantity: "accuracy", Name: "validation"}, simlearn.Series{Quantity: "accuracy", Name: "test"})
	for done, step := range steps {
		simlearn.Report(ctx, simlearn.Progress{Task: "scoring the history", Done: done, Total: len(steps)})
		x, values, err := measure(simlearn.WithProgress(ctx, nil), step)
		if err != nil {
			return simlearn.History{}, err
		}
		h.X = append(h.X, x)
		for i, value := range values[:min(len(values), len(h.Series))] {
			h.Series[i].Values = append(h.Series[i].Values, value)
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "scoring the history", Done: len(steps), Total: len(steps)})
	h.Series = slices.DeleteFunc(h.Series, func(s simlearn.Series) bool { return s.Quantity == "accuracy" && math.IsNaN(s.Values[0]) })
	return h, nil
}

// History returns an empty one with some series.
func (f *Frame) History(unit string, series ...simlearn.Series) simlearn.History {
	return simlearn.History{Method: f.Method, Backend: f.Backend, Unit: unit, Series: series, Warnings: f.Describe().Warnings}
}
