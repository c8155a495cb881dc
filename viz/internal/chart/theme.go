package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths, in points.
const (
	titleSize, labelSize, tickSize, nameSize vg.Length = 10, 9, 8, 7

	margin, titleHeight, captionRoom vg.Length = 6, 16, 13

	// PanelWidth and PanelHeight are the usual size of a chart.
	PanelWidth  vg.Length = 288
	PanelHeight vg.Length = 198

	// pageWidth is what a notebook shows without shrinking.
	pageWidth vg.Length = 640
)

// The styles of lines that are no data.
var (
	Dashes    = []vg.Length{3, 2}
	ThinLine  = draw.LineStyle{Color: FaintInk, Width: 0.7}
	GuideLine = draw.LineStyle{Color: FaintInk, Width: 0.7, Dashes: Dashes}
)

// Shapes tell series apart in grey print too.
var seriesShapes = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{},
}

// SeriesGlyph is the marker of a class or a method, counted from 0.
func SeriesGlyph(i int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: SeriesColor(i), Shape: seriesShapes[i%len(seriesShapes)], Radius: 2.6}
}

// SeriesLine is the line of a class or a method, counted from 0.
func SeriesLine(i int) draw.LineStyle { return draw.LineStyle{Color: SeriesColor(i), Width: 1.3} }

// Ring is a marker whose line is thick enough to carry a colour.
func Ring(shade Color, width, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: shade, Shape: ring{width}, Radius: radius}
}

type ring struct{ width vg.Length }

func (r ring) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, center vg.Point) {
	var path vg.Path
	path.Move(center.Add(vg.Point{X: style.Radius}))
	path.Arc(center, style.Radius, 0, 2*math.Pi)
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: r.width})
	c.Stroke(path)
}

func fillRectangle(c draw.Canvas, shade color.Color, left, bottom, right, top vg.Length) {
	c.SetColor(shade)
	c.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}.Path())
}

func outline(c draw.Canvas) {
	c.SetLineStyle(draw.LineStyle{Color: FaintInk, Width: 0.5})
	c.Stroke(c.Path())
}

func within(c draw.Canvas, corner, size vg.Point) draw.Canvas {
	c.Rectangle = vg.Rectangle{Min: corner, Max: corner.Add(size)}
	return c
}
