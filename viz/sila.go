package viz

import (
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Weights draws w_t, the number of rows for which each matrix A_t stood.
func Weights(s sila.Snapshot) *Figure {
	weights := s.Weights()
	if weights == nil {
		return failed(emptySnapshot)
	}
	ch := chart.New("update t", "weight")
	ch.X.Whole, ch.Y.Whole = true, true
	ch.Add(chart.Spikes{Shade: chart.Ink.Paled(0.7), Heights: weights, Tip: "the matrix of update %d has weight %d"})
	return panelFigure(fmt.Sprintf("weights of the %d matrices", len(weights)), ch)
}

// Neighbors draws how an update moved the row's similarity to each target and impostor.
func Neighbors(u sila.Update) *Figure {
	if u.Visit == nil || u.After == nil {
		return failed("update %d has no row behind it; the first real update is 1", u.T)
	}
	// Warm targets and cold impostors, as in the frames of their images.
	ch := similarityChart(u, func(role int, _ sila.Neighbor) draw.GlyphStyle {
		glyph := chart.SeriesGlyph(role)
		glyph.Color = chart.SignColor(float64(1 - 2*role))
		return glyph
	})
	return panelFigure(fmt.Sprintf("row %d, class %s", u.Visit.Row, u.Visit.Class), ch).Sized(2.5, 2.75)
}

var roles = [...]string{"targets", "impostors"}

func byRole(v *sila.Visit) [2][]sila.Neighbor { return [2][]sila.Neighbor{v.Targets, v.Impostors} }

// similarityChart has a line from before to after for each target, and a dashed one for each impostor.
func similarityChart(u sila.Update, look func(role int, n sila.Neighbor) draw.GlyphStyle) *chart.Chart {
	ch := chart.New("", "similarity to the row")
	ch.X.Ticks = []plot.Tick{{Value: 0, Label: "before"}, {Value: 1, Label: "after"}}
	ch.X.Cover(-0.2, 1.2)
	for role, series := range roles {
		before, after := byRole(u.Visit)[role], byRole(u.After)[role]
		style := draw.LineStyle{Color: chart.Ink, Width: 1.3}
		if series == "impostors" {
			style.Dashes = chart.Dashes
		}
		for i := range min(len(before), len(after)) {
			n, glyph := before[i], look(role, before[i])
			style.Color = glyph.Color
			tip := fmt.Sprintf("row %d, class %s, of the %s\nsimilarity %s → %s",
				n.Row, n.Class, series, short(n.Similarity, 4), short(after[i].Similarity, 4))
			ends := []spot{{X: 0, Y: n.Similarity}, {X: 1, Y: after[i].Similarity}}
			ch.Add(chart.Line{Series: series, Style: style, Marker: glyph, Spots: ends, Tips: []string{tip, tip}})
		}
		ch.Legend = append(ch.Legend, chart.LineEntry(series, style))
	}
	return ch
}
