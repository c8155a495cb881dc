package viz

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
)

// Trace draws a run's history, with a panel for each quantity, such as the objective and the accuracy.
func Trace(h simlearn.History) *Figure {
	if len(h.X) == 0 || len(h.Series) == 0 {
		return failed("the history is empty")
	}
	var charts []*chart
	for _, series := range h.Series {
		if len(series.Values) != len(h.X) {
			return failed("the series %q has %d values for %d points", series.Name, len(series.Values), len(h.X))
		}
		at := slices.IndexFunc(charts, func(ch *chart) bool { return ch.y.label == series.Quantity })
		if at < 0 {
			at, charts = len(charts), append(charts, newChart(h.Unit, series.Quantity))
			charts[at].x.whole = !slices.ContainsFunc(h.X, func(x float64) bool { return x != math.Trunc(x) })
		}
		charts[at].addSeries(len(charts[at].legend), series.Name, slices.Clone(h.X), slices.Clone(series.Values))
	}
	var panels []*Figure
	for _, ch := range charts {
		panels = append(panels, ch.figure(h.Method+": "+ch.y.label))
	}
	return Row(panels...)
}

// Curve draws each method's test accuracy against the number of labels, with its 95% interval as a band.
func Curve(results *eval.Results) *Figure {
	if results == nil || len(results.Scores) == 0 {
		return failed("there are no results to draw")
	}
	methods, labels := methodsAndLabels(results)
	ch := newChart("labels per class", "test accuracy")
	place := map[int]float64{} // on a log scale, with all labels one step past the most
	for i, count := range labels {
		if place[count] = math.Log2(float64(max(1, count))); count == 0 && i > 0 {
			place[count] = place[labels[i-1]] + 1
		}
		ch.x.ticks = append(ch.x.ticks, plot.Tick{Value: place[count], Label: labelsName(count)})
	}
	var bands []layer
	for number, method := range methods {
		var x, mean, low, high []float64
		for _, count := range labels {
			if s, found := scoreOf(results, method, count); found {
				spread := max(0, s.CI95)
				if math.IsNaN(spread) {
					spread = 0
				}
				x, mean, low, high = append(x, place[count]), append(mean, s.Accuracy), append(low, max(0, s.Accuracy-spread)), append(high, min(1, s.Accuracy+spread))
			}
		}
		if len(labels) == 1 { // side by side, each with a narrow band
			x[0] += (float64(number) - float64(len(methods)-1)/2) / float64(len(methods))
			ch.x.cover(place[labels[0]]-0.7, place[labels[0]]+0.7)
		}
		ch.y.cover(slices.Concat(low, high)...)
		bands = append(bands, band(seriesColors[number%len(seriesColors)], x, low, high))
		ch.addSeries(number, method, x, mean)
	}
	ch.layers = append(bands, ch.layers...)
	return ch.figure(results.Data+": accuracy against labels").Sized(5.5, 3.4)
}

func band(shade color.NRGBA, x, low, high []float64) layer {
	edge := shade // bands overlap, and edges keep them apart
	shade.A, edge.A = 30, 130
	return func(c draw.Canvas, at func(x, y float64) vg.Point) {
		if len(x) == 1 {
			bottom, top := at(x[0], low[0]), at(x[0], high[0])
			fillRectangle(c, shade, bottom.X-8, bottom.Y, top.X+8, top.Y)
			return
		}
		points := make([]vg.Point, 2*len(x))
		for i := range x {
			points[i], points[len(points)-1-i] = at(x[i], low[i]), at(x[i], high[i])
		}
		c.FillPolygon(shade, points)
		c.StrokeLines(draw.LineStyle{Color: edge, Width: 0.4}, points[:len(x)], points[len(x):])
	}
}

// methodsAndLabels returns the methods in order, and the numbers of labels ascending with "all" last.
func methodsAndLabels(results *eval.Results) (methods []string, labels []int) {
	for _, s := range results.Scores {
		if !slices.Contains(methods, s.Method) {
			methods = append(methods, s.Method)
		}
		labels = append(labels, s.Labels)
	}
	slices.SortFunc(labels, func(a, b int) int { return cmp.Compare(cmp.Or(a, math.MaxInt), cmp.Or(b, math.MaxInt)) })
	return methods, slices.Compact(labels)
}

func scoreOf(results *eval.Results, method string, labels int) (eval.Score, bool) {
	for _, s := range results.Scores {
		if s.Method == method && s.Labels == labels {
			return s, true
		}
	}
	return eval.Score{}, false
}

func labelsName(count int) string {
	if count == 0 {
		return "all"
	}
	return strconv.Itoa(count)
}
