package viz

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot"

	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/mixture"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Candidates draws each similarity of a mixture: its weight, and beside that its ε. One that was learned is paler.
func Candidates(m *mixture.Model) *Figure {
	if m == nil || len(m.Info().Features) == 0 {
		return &Figure{err: errEmptyModel}
	}
	candidates := m.Candidates()
	if candidates == nil {
		return remark("no candidate is weighed yet")
	}
	weights, epsilons := chart.New("weight", ""), chart.New("ε; lower is better", "")
	epsilons.Y.Ticks = []plot.Tick{}
	for at, c := range candidates {
		y, shade := -float64(at), chart.SeriesColor(0)
		if c.Learned {
			shade = shade.Paled(0.5)
		}
		tip := fmt.Sprintf("%s\nweight %.3f\nε = %s at γ = %s", c, c.Weight, epsilonText(c.Epsilon), short(c.Gamma, 3))
		weights.Y.Name(y, c.String(), 150)
		weights.Add(chart.Bar{Shade: shade, From: spot{Y: y - 0.35}, To: spot{X: c.Weight, Y: y + 0.35}, Tip: tip})
		epsilons.Add(chart.Bar{Shade: shade, From: spot{Y: y - 0.35}, To: spot{X: c.Epsilon, Y: y + 0.35}, Tip: tip})
	}
	epsilons.X.Cover(1)
	height := 1.1 + 0.17*float64(max(3, len(candidates)))
	return Row(
		panelFigure("the candidates' weights", weights).Sized(4.4, height),
		panelFigure("and their goodness", epsilons).Sized(2.4, height),
	).doubting(m.Info().Warnings)
}

// reportMixture presents a mixture, or a step of one.
func reportMixture(ctx context.Context, result any) (r Report, err error) {
	s, isSnapshot := result.(fit.Snapshot)
	if isSnapshot {
		result = s.Model
	}
	m, isMixture := result.(*mixture.Model)
	switch {
	case !isMixture:
		return r, errOtherKind
	case isSnapshot:
		r, err = reportFit(ctx, s)
	default:
		r, err = describeFitted(m)
	}
	if err != nil {
		return r, err
	}
	r.Figure = Candidates(m)
	if m.Candidates() != nil {
		r.Tables = append(r.Tables, candidatesTable(m.Candidates(), isSnapshot && s.Stop == ""))
	}
	return r, nil
}

// candidatesTable lists the heaviest few, and in mid-run first the latest.
func candidatesTable(all []mixture.Candidate, withLatest bool) Table {
	const mostRows = 6
	t := Table{Title: fmt.Sprintf("the heaviest of %d candidates", len(all)), Header: []string{"similarity", "weight", "ε", "γ", "τ", "wrong"}}
	rest := all
	if withLatest {
		t.Title = fmt.Sprintf("candidate %d, and the heaviest before it", len(all))
		all = slices.Concat(all[len(all)-1:], all[:len(all)-1])
		rest = all[1:]
	}
	slices.SortStableFunc(rest, func(a, b mixture.Candidate) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, c := range all[:min(len(all), mostRows)] {
		t.Rows = append(t.Rows, []string{c.String(), fmt.Sprintf("%.3f", c.Weight), epsilonText(c.Epsilon), short(c.Gamma, 3), short(c.Tau, 3), percent(c.Wrong)})
		if c.Learned {
			t.Notes = withNew(t.Notes, "A was learned with these labels, so they flatter its goodness.")
		}
	}
	return t
}
