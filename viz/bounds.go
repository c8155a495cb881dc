package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

const emptyBound = "the bound is empty; get one from theory.Landmarks, Gap or Mistakes"

// Bound draws what a theorem allows beside what was measured: the loss against the landmarks,
// the generalisation bound term by term, several such bounds against the labels, or SiLA's updates by epoch.
func Bound[B *theory.LandmarkBound | *theory.GapBound | []*theory.GapBound | *theory.MistakeBound](bound B) *Figure {
	switch b := any(bound).(type) {
	case *theory.LandmarkBound:
		if b != nil && b.Goodness != nil && len(b.Vote) > 0 {
			return landmarkFigure(b).doubting(b.Goodness.Rows.Warnings())
		}
	case *theory.GapBound:
		if !isEmptyGap(b) {
			return termsFigure(b).doubting(b.Warnings)
		}
	case []*theory.GapBound:
		if len(b) > 0 && !slices.ContainsFunc(b, isEmptyGap) {
			return gapsFigure(b).doubting(gapWarnings(b))
		}
	case *theory.MistakeBound:
		if b != nil && len(b.Epochs) > 0 {
			return mistakesFigure(b).doubting(b.Warnings)
		}
	}
	return failed(emptyBound)
}

func isEmptyGap(b *theory.GapBound) bool { return b == nil || b.Labels == 0 }

func landmarkFigure(b *theory.LandmarkBound) *Figure {
	ch := chart.New("landmarks drawn at random", "held-out hinge loss at margin γ")
	ch.X.Scale = chart.Log
	ch.Y.Cover(0)
	var lines []chart.Mark
	for number, draws := range [][]theory.Draws{b.Vote, b.Fitted} {
		name := []string{"the reasonable ones vote", "α is fitted"}[number]
		band, line := chart.Band{Series: name, Shade: chart.SeriesColor(number)}, seriesLine(number, name, nil, nil)
		for _, d := range draws {
			x := float64(d.Landmarks)
			band.Low, band.High = append(band.Low, spot{X: x, Y: d.Best}), append(band.High, spot{X: x, Y: d.Worst})
			line.Spots = append(line.Spots, spot{X: x, Y: d.Mean})
			line.Tips = append(line.Tips, fmt.Sprintf("%s, with %s\nmean loss %s, from %s to %s",
				name, counted(d.Landmarks, "landmark"), short(d.Mean, 3), short(d.Best, 3), short(d.Worst, 3)))
		}
		ch.Add(band)
		lines = append(lines, line)
		ch.Legend = append(ch.Legend, chart.GlyphEntry(name, line.Marker))
	}
	ch.Add(lines...)
	addLevel(ch, "the promise, ε + ε₁", dashedInk, b.Goodness.Epsilon+b.Settings.Slack)
	addLevel(ch, "ε", chart.ThinLine, b.Goodness.Epsilon)
	if isFinite(math.Log(b.Needed)) {
		top := spot{X: b.Needed, Y: ch.Y.High}
		label := chart.Label{Words: "the theorem asks for " + inFull(b.Needed), At: top, X: draw.XRight, Y: draw.YTop}
		if b.Needed < 100 {
			label.X = draw.XLeft
		}
		ch.Add(chart.Line{Style: draw.LineStyle{Color: chart.Green, Width: 1.6}, Spots: []spot{{X: b.Needed, Y: 0}, top}}, label)
	}
	return panelFigure("Theorem 1: how many landmarks are enough?", ch).Sized(6, 3.4)
}

var dashedInk = draw.LineStyle{Color: chart.Ink, Width: 1, Dashes: chart.Dashes}

// addLevel draws a line across the chart, and its entry in the legend.
func addLevel(ch *chart.Chart, name string, style draw.LineStyle, height float64) {
	ch.Add(chart.Rule{Series: name, Style: style, At: height})
	ch.Legend = append(ch.Legend, chart.LineEntry(name, style))
}

// inFull writes a count with its thousands set off, up to where that stops helping.
func inFull(count float64) string {
	if !(count < 1e12) {
		return short(count, 2)
	}
	digits := fmt.Sprintf("%.0f", count)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// termsFigure draws the bound as the sum of its terms, on the same plain scale as the gap.
func termsFigure(b *theory.GapBound) *Figure {
	ch := chart.New("hinge loss on new rows, less that on the labeled rows", "")
	for i, bar := range []struct {
		name     string
		from, by float64
	}{{"measured gap", 0, b.Gap}, {"the bound", 0, b.Bound}, {"+ confidence", b.Complexity, b.Confidence}, {"complexity", 0, b.Complexity}} {
		y, shade := float64(i), chart.SeriesColor([]int{0, 1, 4, 4}[i])
		ch.Y.Ticks = append(ch.Y.Ticks, plot.Tick{Value: y, Label: bar.name})
		ch.Add(
			chart.Bar{Shade: shade, From: spot{X: bar.from, Y: y - 0.3}, To: spot{X: bar.from + bar.by, Y: y + 0.3}, Tip: bar.name + ": " + short(bar.by, 6)},
			chart.Label{Words: short(bar.by, 3), At: spot{X: bar.from + max(0, bar.by), Y: y}, X: draw.XLeft, Y: draw.YCenter},
		)
	}
	ch.Y.Cover(-0.4, 3.4)
	ch.X.Cover(ch.X.High + 0.12*(ch.X.High-ch.X.Low)) // room for the numbers
	return panelFigure(fmt.Sprintf("Theorem 2: %s with %d labels", b.Method, b.Labels), ch).Sized(6, 2.2)
}

// gapsFigure draws bounds and gaps against the labels, on log scales.
func gapsFigure(bounds []*theory.GapBound) *Figure {
	ch := chart.New("labeled rows", "hinge loss")
	ch.X.Scale, ch.Y.Scale = chart.Log, chart.Log
	ch.Y.Floor = 1e-3 // a gap can be 0 or negative
	addRaised := func(number int, name string, spots []spot) {
		tips := valueTips(ch, name, spots)
		for i := range spots {
			spots[i].Y = max(spots[i].Y, ch.Y.Floor)
		}
		ch.Add(seriesLine(number, name, spots, tips))
		ch.Legend = append(ch.Legend, chart.GlyphEntry(name, chart.SeriesGlyph(number)))
	}
	var methods []string
	for _, b := range bounds {
		methods = withNew(methods, b.Method)
	}
	bounds = slices.SortedFunc(slices.Values(bounds), func(a, b *theory.GapBound) int { return cmp.Compare(a.Labels, b.Labels) })
	for number, method := range methods {
		var allowed, measured []spot
		for _, b := range bounds {
			if b.Method == method {
				allowed = append(allowed, spot{X: float64(b.Labels), Y: b.Bound})
				measured = append(measured, spot{X: float64(b.Labels), Y: b.Gap})
			}
		}
		prefix := ""
		if len(methods) > 1 {
			prefix = method + ": "
		}
		addRaised(2*number+1, prefix+"the bound", allowed)
		addRaised(2*number, prefix+"measured gap", measured)
	}
	addLevel(ch, "the loss of α = 0", chart.GuideLine, 1)
	return panelFigure("Theorem 2 as the labels grow", ch).Sized(5.5, 3.4)
}

func mistakesFigure(b *theory.MistakeBound) *Figure {
	ch := chart.New("epoch", "updates so far")
	ch.X.Whole, ch.Y.Scale = true, chart.Log
	var updates, bounds, visits []spot
	for _, e := range b.Epochs {
		epoch := float64(e.Epoch)
		updates = append(updates, spot{X: epoch, Y: float64(e.Updates)})
		bounds = append(bounds, spot{X: epoch, Y: e.Bound})
		visits = append(visits, spot{X: epoch, Y: float64(e.Visits)})
	}
	if len(visits) == 1 {
		visits = []spot{{X: visits[0].X - 0.5, Y: visits[0].Y}, {X: visits[0].X + 0.5, Y: visits[0].Y}}
	}
	const everyVisit = "one for every visit"
	ch.Add(chart.Line{Series: everyVisit, Style: chart.GuideLine, Spots: visits})
	addSeries(ch, 1, "the bound", bounds)
	addSeries(ch, 0, "counted", updates)
	ch.Legend = append(ch.Legend, chart.LineEntry(everyVisit, chart.GuideLine))
	ch.Y.Low = math.Floor(ch.Y.Low)
	return panelFigure(b.Method+": updates and their bound", ch).Sized(4, 3.4)
}
