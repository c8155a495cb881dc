package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Chart is marks on a pair of axes, with a legend above them, where it can hide no data.
type Chart struct {
	X, Y   Axis
	Marks  []Mark // from the bottom up
	Legend Legend

	// What the other frames of a scrubber need is set aside too, so that the axes stay in one place.
	otherLegends []legendFlow
	tickRoom     vg.Length
}

// New returns an empty chart.
func New(xLabel, yLabel string) *Chart {
	empty := func(label string) Axis { return Axis{Label: label, Low: math.Inf(1), High: math.Inf(-1)} }
	return &Chart{X: empty(xLabel), Y: empty(yLabel)}
}

// Add puts marks on top, and widens the axes to hold them.
func (ch *Chart) Add(marks ...Mark) {
	for _, m := range marks {
		ch.Marks = append(ch.Marks, m)
		for _, s := range m.extent() {
			ch.X.Cover(s.X)
			ch.Y.Cover(s.Y)
		}
	}
}

// Draw fills c.
func (ch *Chart) Draw(c draw.Canvas) {
	c = draw.Crop(c, margin, -1.5*margin, margin, -margin)
	legendHeight := ch.Legend.draw(c)
	for _, other := range ch.otherLegends {
		_, height := other.layOut(c.Size().X)
		legendHeight = max(legendHeight, height)
	}
	c.Max.Y -= legendHeight
	c.Min.X += max(0, ch.tickRoom-ch.tickWidth())
	p := plot.New()
	p.BackgroundColor = nil
	ch.X.apply(&p.X, c.Size().X)
	ch.Y.apply(&p.Y, c.Size().Y*1.4)
	ch.X.uncrowd(&p.X, p.DataCanvas(c).Size().X)
	p.Add(plotter{ch})
	p.Draw(c)
}

// tickWidth is the room that the names on the upright axis take.
func (ch *Chart) tickWidth() (width vg.Length) {
	for _, tick := range ch.Y.Ticks {
		width = max(width, textStyle(tickSize, regular).Width(tick.Label))
	}
	return width
}

// plotter is a chart's marks as gonum takes them.
type plotter struct{ *Chart }

func (ch plotter) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		c.StrokeLine2(draw.LineStyle{Color: gridLine, Width: 0.6}, c.Min.X, y(tick.Value), c.Max.X, y(tick.Value))
	}
	f := field{Canvas: c, page: pageOf(c), low: Spot{p.X.Min, p.Y.Min}, high: Spot{p.X.Max, p.Y.Max}}
	f.at = func(s Spot) vg.Point { return vg.Point{X: x(ch.X.Scale.Place(s.X)), Y: y(ch.Y.Scale.Place(s.Y))} }
	for _, m := range ch.Marks {
		f.page.setSeries(m.series())
		m.draw(f)
	}
	f.page.setSeries("")
}

// field is the room between a chart's axes.
type field struct {
	draw.Canvas
	page      *page // nil unless the picture is for a page
	at        func(Spot) vg.Point
	low, high Spot // the places at its corners
}

// points places the spots that can be placed, and keeps their tips, if there are any.
func (f field) points(spots []Spot, tips []string) (points []vg.Point, kept []string) {
	for i, s := range spots {
		p := f.at(s)
		if !IsFinite(float64(p.X)) || !IsFinite(float64(p.Y)) {
			continue
		}
		points = append(points, p)
		if tips != nil {
			kept = append(kept, tips[i])
		}
	}
	return points, kept
}
