package viz

import (
	"errors"
	"fmt"

	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// describeSpectrum draws every eigenvalue, and the negative ones again on a scale of their own.
func describeSpectrum(s *theory.Spectrum) (Report, error) {
	if s == nil || len(s.Values) == 0 || s.Negative < 0 || s.Negative > len(s.Values) {
		return Report{}, errors.New("the spectrum is empty; get one from theory.Eigenvalues")
	}
	t := Table{Title: "eigenvalues of " + s.Label + ", centred"}
	t.addColumn("rows", "%d", len(s.Values))
	t.addColumn("largest", "%s", short(s.Values[0], 3))
	t.addColumn("negative", "%d", s.Negative)
	bars := func(title string, from int) *Figure {
		ch := chart.New("rank", "eigenvalue")
		ch.X.Whole = true
		for k := from; k < len(s.Values); k++ {
			x, value := float64(k+1), s.Values[k]
			tip := fmt.Sprintf("eigenvalue %d is %s", k+1, short(value, 4))
			ch.Add(chart.Bar{Shade: chart.SignColor(value), From: spot{X: x - 0.5}, To: spot{X: x + 0.5, Y: value}, Tip: tip})
		}
		ch.Add(chart.Rule{Style: chart.ThinLine})
		return panelFigure(title, ch).Sized(4, 2.6)
	}
	r := Report{Figure: bars("all eigenvalues", 0)}
	t.Notes = []string{"None is negative, so on these rows it could be a kernel."}
	if s.Negative > 0 {
		t.addColumn("most negative", "%s", short(s.Values[len(s.Values)-1], 3))
		t.addColumn("their share of all sizes", "%s", percent(s.NegativeShare))
		t.Notes = []string{"A kernel has no negative eigenvalue, so this is none. Goodness and BBS do not need one."}
		r.Figure = Row(r.Figure, bars("the negative ones", len(s.Values)-s.Negative))
	}
	t.addNotes(s.Notes)
	r.Tables = []Table{t}
	return r, nil
}
