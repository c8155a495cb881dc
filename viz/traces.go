package viz

import (
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Trace draws a run's history, with a panel for each quantity, such as the objective and the accuracy.
func Trace(h simlearn.History) *Figure {
	if len(h.X) == 0 || len(h.Series) == 0 {
		return failed("the history is empty")
	}
	var charts []*chart.Chart
	var names []string // a name keeps its colour in every panel
	for _, series := range h.Series {
		if len(series.Values) != len(h.X) {
			return failed("the series %q has %d values for %d points", series.Name, len(series.Values), len(h.X))
		}
		at := slices.IndexFunc(charts, func(ch *chart.Chart) bool { return ch.Y.Label == series.Quantity })
		if at < 0 {
			at, charts = len(charts), append(charts, chart.New(h.Unit, series.Quantity))
			charts[at].X.Whole = !slices.ContainsFunc(h.X, func(x float64) bool { return x != math.Trunc(x) })
		}
		names = withNew(names, series.Name)
		addSeries(charts[at], slices.Index(names, series.Name), series.Name, chart.Spots(h.X, series.Values))
	}
	var panels []*Figure
	for _, ch := range charts {
		panels = append(panels, panelFigure(h.Method+": "+ch.Y.Label, ch))
	}
	return Row(panels...).doubting(h.Warnings)
}

// seriesLine is a line with markers, in the look of the series with that number.
func seriesLine(number int, name string, spots []spot, tips []string) chart.Line {
	return chart.Line{Series: name, Style: chart.SeriesLine(number), Marker: chart.SeriesGlyph(number), Spots: spots, Tips: tips}
}

// addSeries draws a line and its entry in the legend. Its tips give the values on both axes.
func addSeries(ch *chart.Chart, number int, name string, spots []spot) {
	ch.Add(seriesLine(number, name, spots, valueTips(ch, name, spots)))
	ch.Legend = append(ch.Legend, chart.GlyphEntry(name, chart.SeriesGlyph(number)))
}

func valueTips(ch *chart.Chart, name string, spots []spot) []string {
	tips := make([]string, len(spots))
	for i, s := range spots {
		tips[i] = fmt.Sprintf("%s\n%s: %s\n%s: %s", name, ch.X.Label, short(s.X, 4), ch.Y.Label, short(s.Y, 4))
	}
	return tips
}
