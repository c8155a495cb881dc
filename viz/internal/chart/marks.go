package chart

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Spot is a point of a chart, in the data's units.
type Spot struct{ X, Y float64 }

// Spots pairs values.
func Spots(x, y []float64) []Spot {
	spots := make([]Spot, len(x))
	for i := range spots {
		spots[i] = Spot{x[i], y[i]}
	}
	return spots
}

// Mark is something on a chart. Its Series names the legend's entry that hides it,
// and its tips are what a page says under the mouse. Either may be missing.
type Mark interface {
	series() string
	extent() []Spot // what the axes must hold; a NaN asks for nothing
	draw(field)
}

// Points is a glyph at each spot.
type Points struct {
	Series string
	Glyph  draw.GlyphStyle
	Spots  []Spot
	Tips   []string
}

func (m Points) series() string { return m.Series }
func (m Points) extent() []Spot { return m.Spots }

func (m Points) draw(f field) {
	points, tips := f.points(m.Spots, m.Tips)
	for _, p := range points {
		f.DrawGlyphNoClip(m.Glyph, p)
	}
	f.page.addPointTips(points, tips, m.Glyph.Radius)
}

// Line joins spots, passing over those that are not finite.
type Line struct {
	Series string
	Style  draw.LineStyle
	Marker draw.GlyphStyle // if it has a shape, it goes on up to 25 of the spots
	Spots  []Spot
	Tips   []string
}

func (m Line) series() string { return m.Series }
func (m Line) extent() []Spot { return m.Spots }

func (m Line) draw(f field) {
	points, tips := f.points(m.Spots, m.Tips)
	f.StrokeLines(m.Style, points)
	for i := 0; i < len(points); i += (len(points) + 24) / 25 {
		f.DrawGlyphNoClip(m.Marker, points[i])
	}
	f.page.addLineTips(points, tips)
}

// Band shades an interval along a line.
type Band struct {
	Series    string
	Shade     Color
	Low, High []Spot
}

func (m Band) series() string { return m.Series }
func (m Band) extent() []Spot { return slices.Concat(m.Low, m.High) }

func (m Band) draw(f field) {
	low, _ := f.points(m.Low, nil)
	high, _ := f.points(m.High, nil)
	slices.Reverse(high)
	f.FillPolygon(m.Shade.translucent(30), slices.Concat(low, high))
	// Bands overlap, and edges keep them apart.
	f.StrokeLines(draw.LineStyle{Color: m.Shade.translucent(130), Width: 0.4}, low, high)
}

// Whiskers draws each interval as an upright line with caps.
type Whiskers Band

func (m Whiskers) series() string { return m.Series }
func (m Whiskers) extent() []Spot { return Band(m).extent() }

func (m Whiskers) draw(f field) {
	const reach = 1.4
	style := draw.LineStyle{Color: m.Shade, Width: 0.6}
	for i := range m.Low {
		bottom, top := f.at(m.Low[i]), f.at(m.High[i])
		if top.Y > bottom.Y {
			f.StrokeLine2(style, bottom.X, bottom.Y, top.X, top.Y)
			f.StrokeLine2(style, bottom.X-reach, bottom.Y, bottom.X+reach, bottom.Y)
			f.StrokeLine2(style, top.X-reach, top.Y, top.X+reach, top.Y)
		}
	}
}

// Bar is a filled box between two corners. It is never too thin to see.
type Bar struct {
	Series   string
	Shade    Color
	From, To Spot
	Tip      string
}

func (m Bar) series() string { return m.Series }
func (m Bar) extent() []Spot { return []Spot{m.From, m.To} }

func (m Bar) draw(f field) {
	corners, _ := f.points(m.extent(), nil)
	if len(corners) < 2 {
		return
	}
	a, b := corners[0], corners[1]
	box := vg.Rectangle{Min: vg.Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Max: vg.Point{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
	box.Max.X = max(box.Max.X, box.Min.X+0.8)
	fillRectangle(f.Canvas, m.Shade, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
	f.page.addBoxTip(box, m.Tip)
}

// Spikes is a bar at 0, 1, 2 and so on. Those too thin to draw are merged into their tallest.
type Spikes struct {
	Shade   Color
	Heights []int
	Tip     string // a format for a bar's place and height
}

func (Spikes) series() string { return "" }

func (m Spikes) extent() []Spot {
	return []Spot{{-0.4, 0}, {float64(len(m.Heights)) - 0.6, float64(slices.Max(m.Heights))}}
}

func (m Spikes) draw(f field) {
	step := f.at(Spot{1, 0}).X - f.at(Spot{}).X
	merged, half := int(max(1, 0.5/step)), min(12, max(0.3, 0.4*step))
	for first := 0; first < len(m.Heights); first += merged {
		heights := m.Heights[first:min(len(m.Heights), first+merged)]
		tallest := slices.Max(heights)
		foot, top := f.at(Spot{float64(first), 0}), f.at(Spot{float64(first), float64(tallest)})
		foot.X, top.X = max(f.Min.X, foot.X-half), min(f.Max.X, top.X+half)
		fillRectangle(f.Canvas, m.Shade, foot.X, foot.Y, top.X, top.Y)
		f.page.addBoxTip(vg.Rectangle{Min: foot, Max: top}, fmt.Sprintf(m.Tip, first+slices.Index(heights, tallest), tallest))
	}
}

// Area fills between a level and an edge that runs from left to right.
type Area struct {
	Series string
	Shade  Color
	Level  float64
	Edge   []Spot
}

func (m Area) series() string { return m.Series }

func (m Area) extent() []Spot {
	return append([]Spot{{m.Edge[len(m.Edge)-1].X, m.Level}, {m.Edge[0].X, m.Level}}, m.Edge...)
}

func (m Area) draw(f field) {
	points, _ := f.points(m.extent(), nil)
	f.FillPolygon(m.Shade, points)
}

// Rule is a line across the whole chart, at a height or else upright.
type Rule struct {
	Series  string
	Style   draw.LineStyle
	At      float64
	Upright bool
}

func (m Rule) series() string { return m.Series }

func (m Rule) extent() []Spot {
	if m.Upright {
		return []Spot{{m.At, math.NaN()}}
	}
	return []Spot{{math.NaN(), m.At}}
}

func (m Rule) draw(f field) {
	p := f.at(Spot{m.At, m.At})
	if m.Upright {
		f.StrokeLine2(m.Style, p.X, f.Min.Y, p.X, f.Max.Y)
	} else {
		f.StrokeLine2(m.Style, f.Min.X, p.Y, f.Max.X, p.Y)
	}
}

// Label is words beside a spot, on the side that the alignments say.
type Label struct {
	Words string
	At    Spot
	X     text.XAlignment
	Y     text.YAlignment
}

func (Label) series() string { return "" }
func (Label) extent() []Spot { return nil }

func (m Label) draw(f field) {
	gap := vg.Point{X: 4 + 8*vg.Length(m.X), Y: 2 + 4*vg.Length(m.Y)}
	f.FillText(aligned(textStyle(tickSize, regular), m.X, m.Y), f.at(m.At).Add(gap), m.Words)
}

// Arrow is a line with a head, which stops at the chart's edge.
type Arrow struct {
	Series   string
	Style    draw.LineStyle
	From, To Spot
}

func (m Arrow) series() string { return m.Series }
func (m Arrow) extent() []Spot { return []Spot{m.From} }

func (m Arrow) draw(f field) {
	const head = 7
	from := f.at(m.From)
	inside := f.ClipLinesXY([]vg.Point{from, f.at(m.To)})
	if len(inside) == 0 || len(inside[0]) < 2 || inside[0][1] == from {
		return
	}
	to := inside[0][1]
	along := to.Sub(from)
	along = along.Scale(head / vg.Length(math.Hypot(float64(along.X), float64(along.Y))))
	base, across := to.Sub(along), vg.Point{X: along.Y, Y: -along.X}.Scale(0.4)
	f.StrokeLines(m.Style, []vg.Point{from, base})
	f.FillPolygon(m.Style.Color, []vg.Point{to, base.Add(across), base.Sub(across)})
}
