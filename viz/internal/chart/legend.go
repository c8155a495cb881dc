package chart

import (
	"cmp"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Legend is entries that flow across the top of a chart.
type Legend []Entry

// Entry explains the marks of a series. In a page, a click on it hides them.
type Entry struct {
	Series     string
	Text       string // if it is to say more, or less, than the series' name
	Glyph      draw.GlyphStyle
	StartsLine bool
}

// GlyphEntry stands for points.
func GlyphEntry(series string, glyph draw.GlyphStyle) Entry {
	return Entry{Series: series, Glyph: glyph}
}

// LineEntry stands for a line.
func LineEntry(series string, style draw.LineStyle) Entry {
	return GlyphEntry(series, draw.GlyphStyle{Color: style.Color, Shape: lineSample{style}})
}

// AreaEntry stands for a filled area.
func AreaEntry(series string, shade Color) Entry {
	return GlyphEntry(series, draw.GlyphStyle{Color: shade, Shape: draw.BoxGlyph{}, Radius: 3.8})
}

// Saying returns the entry with other words.
func (e Entry) Saying(text string) Entry {
	e.Text = text
	return e
}

type lineSample struct{ style draw.LineStyle }

func (s lineSample) DrawGlyph(c *draw.Canvas, _ draw.GlyphStyle, center vg.Point) {
	c.StrokeLine2(s.style, center.X-4.5, center.Y, center.X+4.5, center.Y)
}

const legendLine, legendGlyph, legendGap vg.Length = 12, 10, 10

// legendFlow is as much of a legend as decides its layout.
type legendFlow []struct {
	textWidth  vg.Length
	startsLine bool
}

func (l Legend) flow() legendFlow {
	flow := make(legendFlow, len(l))
	for i, e := range l {
		flow[i].textWidth = textStyle(tickSize, regular).Width(drawable(cmp.Or(e.Text, e.Series)))
		flow[i].startsLine = e.StartsLine
	}
	return flow
}

// layOut returns each entry's box, from the legend's top left corner, and the height of them all.
func (flow legendFlow) layOut(width vg.Length) (boxes []vg.Rectangle, height vg.Length) {
	at := vg.Point{Y: -legendLine}
	for i, e := range flow {
		size := vg.Point{X: legendGlyph + min(e.textWidth, width/2), Y: legendLine}
		if i > 0 && (e.startsLine || at.X+size.X > width) {
			at = vg.Point{Y: at.Y - legendLine}
		}
		boxes = append(boxes, vg.Rectangle{Min: at, Max: at.Add(size)})
		at.X += size.X + legendGap
		height = 4 - at.Y
	}
	return boxes, height
}

// Height returns the room that the legend takes above a chart of the given width.
func (l Legend) Height(width vg.Length) vg.Length {
	_, height := l.flow().layOut(width - 2.5*margin)
	return height
}

// draw fills the top of c, and returns the height that it took.
func (l Legend) draw(c draw.Canvas) vg.Length {
	style := aligned(textStyle(tickSize, regular), draw.XLeft, draw.YCenter)
	boxes, height := l.flow().layOut(c.Size().X)
	page := pageOf(c)
	page.startLegend()
	for i, e := range l {
		box := within(c, boxes[i].Min.Add(vg.Point{X: c.Min.X, Y: c.Max.Y}), boxes[i].Size())
		page.startEntry(e.Series, box.Rectangle)
		middle := box.Center().Y
		c.DrawGlyphNoClip(e.Glyph, vg.Point{X: box.Min.X + 3, Y: middle - 0.5})
		c.FillText(style, vg.Point{X: box.Min.X + legendGlyph, Y: middle}, fitted(style, cmp.Or(e.Text, e.Series), c.Size().X/2))
	}
	page.setSeries("")
	return height
}
