package metric

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestAFileThatDisagreesWithItselfIsRefused(t *testing.T) {
	metric := func(spoil func(*Model)) error {
		m := Must(LRML().Fit(t.Context(), clouds(1, 30, 4, 3, 1))).(*Model)
		spoil(m)
		return new(Model).UnmarshalBinary(Must(m.MarshalBinary()))
	}
	WantErrors(t, map[string]error{
		"k is 0":                   metric(func(m *Model) { m.meta.K = 0 }),
		"l has the wrong shape":    metric(func(m *Model) { m.meta.Diagonal = true }),
		"rows has the wrong shape": metric(func(m *Model) { m.meta.Rank = 2 }),
		"rank does not fit":        metric(func(m *Model) { m.meta.Rank = -1 }),
		"too large":                metric(func(m *Model) { solving.Entries(m.l)[0] = 1e200 }),
		"classes holds a number":   metric(func(m *Model) { m.meta.Classes = m.meta.Classes[:2] }),
	})
}

// On a grid such as Balance's, rounding decides between neighbours that are equally near.
func TestAModelRoundsAsItDidWhenItWasSaved(t *testing.T) {
	iris := Must(dataset.Load("iris"))
	var old, loaded Model
	Must(0, simlearn.Load("../baseline/testdata/v1/itml.model", &old))
	Must(0, old.UnmarshalBinary(Must(old.MarshalBinary())))
	Must(0, loaded.UnmarshalBinary(Must(Must(ITML().Fit(t.Context(), iris)).(*Model).MarshalBinary())))
	x, l, want := Must(old.meta.Input(iris)), mat.NewDense(4, 4, solving.Entries(old.l)), mat.NewDense(150, 4, nil)
	want.Apply(func(i, k int, _ float64) float64 { return floats.Dot(l.RawRowView(k), x.RawRowView(i)) }, want)
	if !mat.Equal(Must(old.Transform(iris)), want) {
		t.Error("a model of version 1 does not round as gonum's dot product does")
	}
	if !mat.Equal(Must(loaded.Transform(iris)), loaded.classifier.Rows.Rows) {
		t.Error("a new model does not map its training rows to those that it saved")
	}
}
