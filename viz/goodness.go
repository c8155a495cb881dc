package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func checkGoodness(all ...*theory.Goodness) error {
	if len(all) == 0 || slices.ContainsFunc(all, func(g *theory.Goodness) bool { return g.Similarity() == nil }) {
		return errors.New("the goodness is empty; get one from theory.Assess or theory.BestSet")
	}
	return nil
}

func allVote(g *theory.Goodness) bool { return g.Tau > 1-1e-9 }

// mostSteps is the most margins that a picture draws. Beyond it, evenly spaced ones stand for the rest.
const mostSteps = 600

// Shortfall draws the margins in ascending order, with a line at γ, and shades what they lack of it.
// ε is the shaded area as a share of the box between 0 and γ.
func Shortfall(g *theory.Goodness) *Figure {
	if err := checkGoodness(g); err != nil {
		return &Figure{err: err}
	}
	margins, edges := risingMargins(g)
	steps := min(len(margins), mostSteps)
	stairs := chart.Line{Style: draw.LineStyle{Color: chart.Ink, Width: 1.3}}
	box := chart.Area{Series: "the box", Shade: chart.Ink.Paled(0.12), Edge: []spot{{X: 0, Y: g.Gamma}, {X: 1, Y: g.Gamma}}}
	lacking := chart.Area{Series: "short of γ", Shade: chart.Short, Level: g.Gamma}
	wrong := chart.Area{Series: "wrong", Shade: chart.Wrong}
	for step := range steps {
		rank := step * (len(margins) - 1) / max(1, steps-1)
		m := margins[rank]
		tip := fmt.Sprintf("margin %s, number %d of %d", short(m, 3), rank+1, len(margins))
		for _, x := range []float64{edges[step*len(margins)/steps], edges[(step+1)*len(margins)/steps]} {
			stairs.Spots, stairs.Tips = append(stairs.Spots, spot{X: x, Y: m}), append(stairs.Tips, tip)
			lacking.Edge = append(lacking.Edge, spot{X: x, Y: min(m, g.Gamma)})
			wrong.Edge = append(wrong.Edge, spot{X: x, Y: min(m, 0)})
		}
	}
	ch := chart.New(judgedRows(g)+", lowest margin first", "margin")
	for quarter := range 5 {
		ch.X.Ticks = append(ch.X.Ticks, plot.Tick{Value: float64(quarter) / 4, Label: fmt.Sprintf("%d%%", 25*quarter)})
	}
	ch.Add(box, lacking, wrong,
		chart.Line{Style: chart.ThinLine, Spots: []spot{{X: 0, Y: 0}, {X: 1, Y: 0}}}, chart.Line{Style: dashedInk, Spots: box.Edge},
		stairs, chart.Label{Words: "γ", At: spot{X: 0, Y: g.Gamma}, X: draw.XLeft, Y: draw.YBottom})
	ch.Y.Cover(g.Gamma + 0.06*(ch.Y.High-ch.Y.Low)) // room for that letter
	ch.Legend = chart.Legend{
		chart.AreaEntry(lacking.Series, lacking.Shade).Saying("short of γ: " + percent(g.Short)),
		chart.AreaEntry(wrong.Series, wrong.Shade).Saying("wrong: " + percent(g.Wrong)),
		chart.AreaEntry(box.Series, box.Shade),
	}
	title := fmt.Sprintf("at γ = %s, ε = shaded / box = %s", short(g.Gamma, 3), epsilonText(g.Epsilon))
	return panelFigure(title, ch).Sized(4, 3.4).doubting(goodnessWarnings(g))
}

// risingMargins also returns the share of the rows before each, and then 1. A row counts by its class's weight.
func risingMargins(g *theory.Goodness) (margins, edges []float64) {
	var rows []int
	for row, margin := range g.Margins {
		if !math.IsNaN(margin) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(g.Margins[a], g.Margins[b]) })
	edges, weights := []float64{0}, g.Rows.ClassWeights()
	for at, row := range rows {
		weight := 1.0
		if weights != nil {
			weight = weights[g.Rows.Y[row]]
		}
		margins, edges = append(margins, g.Margins[row]), append(edges, edges[at]+weight)
	}
	floats.Scale(1/edges[len(rows)], edges)
	return margins, edges
}

func epsilonText(epsilon float64) string {
	if epsilon >= 10 {
		return short(epsilon, 3)
	}
	return fmt.Sprintf("%.3f", epsilon)
}

func judgedRows(g *theory.Goodness) string {
	if g.HeldOut {
		return "held-out rows"
	}
	return "rows"
}

// percent never rounds some to none, or most to all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share < 1 && share >= 0.995:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// highestEpsilon is where a curve of ε leaves the picture. Above 1 it is vacuous, and may be huge.
const highestEpsilon = 1.25

// Tradeoff draws ε against γ for each goodness, with a dot at its own γ. Lower and further right is better.
func Tradeoff(all ...*theory.Goodness) *Figure {
	if err := checkGoodness(all...); err != nil {
		return &Figure{err: err}
	}
	ch := chart.New("γ, the margin asked for", "ε, the mean shortfall")
	ch.X.Scale = chart.Log
	for _, g := range all {
		gammas, _ := g.Curve()
		ch.X.Cover(gammas[0], gammas[len(gammas)-1])
	}
	low, high := ch.X.Low, ch.X.High
	ch.Y.Cover(0)
	ch.Add(chart.Rule{Style: chart.GuideLine, At: 1})
	for number, name := range goodnessNames(all) {
		g := all[number]
		tip := func(g *theory.Goodness) string {
			return fmt.Sprintf("%s\nε = %s at γ = %s", name, epsilonText(g.Epsilon), short(g.Gamma, 3))
		}
		curve := chart.Line{Series: name, Style: chart.SeriesLine(number)}
		const points = 160
		for point := range points + 1 {
			moved, err := g.AtGamma(math.Pow(10, low+(high-low)*float64(point)/points))
			if err == nil && moved.Epsilon <= highestEpsilon {
				curve.Spots, curve.Tips = append(curve.Spots, spot{X: moved.Gamma, Y: moved.Epsilon}), append(curve.Tips, tip(moved))
			}
		}
		ch.Add(curve)
		entry, dot := chart.GlyphEntry(name, chart.SeriesGlyph(number)), chart.SeriesGlyph(number)
		dot.Radius = 3.4
		if g.Epsilon <= highestEpsilon {
			addPoint(ch, name, dot, spot{X: g.Gamma, Y: g.Epsilon}, tip(g))
		} else {
			entry.Text = name + " (off the top)"
		}
		ch.Legend = append(ch.Legend, entry)
	}
	return panelFigure("ε at every γ", ch).Sized(4, 3.4).doubting(goodnessWarnings(all...))
}

// goodnessNames returns the labels, with τ where that differs, and numbered where they are still alike.
func goodnessNames(all []*theory.Goodness) (names []string) {
	for _, g := range all {
		switch tau := "τ = " + short(g.Tau, 2); {
		case !varies(all, tauText):
			names = append(names, g.Label)
		case !varies(all, func(g *theory.Goodness) string { return g.Label }):
			names = append(names, tau)
		default:
			names = append(names, g.Label+", "+tau)
		}
	}
	seen := map[string]int{}
	for i, name := range names {
		if seen[name]++; seen[name] > 1 {
			names[i] = fmt.Sprintf("%s (%d)", name, seen[name])
		}
	}
	return names
}

func tauText(g *theory.Goodness) string { return short(g.Tau, 3) }

func varies[T any, V comparable](all []T, value func(T) V) bool {
	return slices.ContainsFunc(all, func(item T) bool { return value(item) != value(all[0]) })
}

// againstTau draws ε for the best sets of several sizes, on held-out rows and on those that chose them.
func againstTau(sets []*theory.Goodness) *Figure {
	sets = slices.SortedFunc(slices.Values(sets), func(a, b *theory.Goodness) int { return cmp.Compare(a.Tau, b.Tau) })
	var taus, held, training []float64
	for _, g := range sets {
		taus, held, training = append(taus, g.Tau), append(held, g.Epsilon), append(training, g.Training.Epsilon)
	}
	ch := chart.New("τ, the share of rows that vote", "ε at γ = "+short(sets[0].Gamma, 3))
	ch.X.Cover(0, 1)
	ch.Y.Cover(0)
	addSeries(ch, 0, "held-out rows", chart.Spots(taus, held))
	addSeries(ch, 1, "training rows, which chose the set", chart.Spots(taus, training))
	return panelFigure("the best set of each size", ch).Sized(5, 3)
}
