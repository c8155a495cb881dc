package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// heatMap is a matrix with its names, on a colour scale centred on zero.
type heatMap struct {
	grid
	names       sideNames
	largest     float64 // of the finite entries' sizes
	square      bool
	caption     string // what the colours cannot show
	captionRoom vg.Length
}

// HeatMap pictures a copy of m. Names may be nil.
func HeatMap(title string, m mat.Matrix, rowNames, columnNames []string) Picture {
	// A page gets every entry up to this many, at about two bytes each.
	const mostEntries = 1 << 20
	rows, columns := m.Dims()
	detail := max(rows, columns)
	if rows*columns > mostEntries {
		detail = 2 * mostCells
	}
	h := heatMap{square: rows == columns}
	h.grid = grid{drawn: blocksOf(m, mostCells), colors: diverging, zooms: max(rows, columns) > 12}
	h.rowNames, h.columnNames, h.detail = slices.Clone(rowNames), slices.Clone(columnNames), h.drawn
	if h.drawn.where != nil {
		h.detail = blocksOf(m, detail)
	}
	h.names = newSideNames(blockNames(rowNames, rows, h.drawn.down), blockNames(columnNames, columns, h.drawn.across))
	h.survey()
	return h.picture(title)
}

// survey finds the end of the colour scale, and what to say under the cells.
func (h *heatMap) survey() {
	notFinite := 0
	for _, value := range h.detail.RawMatrix().Data {
		if !IsFinite(value) {
			notFinite++
		} else if math.Abs(value) > h.largest {
			h.largest = math.Abs(value)
		}
	}
	switch {
	case notFinite > 0 && h.detail.where == nil:
		h.caption = fmt.Sprintf("ringed: infinite or NaN (%d)", notFinite)
	case notFinite > 0:
		h.caption = fmt.Sprintf("ringed: infinite or NaN (%d or more)", notFinite)
	case h.largest == 0:
		h.caption = "every entry is 0"
	default:
		return
	}
	h.captionRoom = captionRoom
}

func (h heatMap) picture(title string) Picture {
	rows, columns := vg.Length(len(h.names.rows)), vg.Length(len(h.names.columns))
	cell := vg.Point{X: max(2.5, min(30, 440/columns)), Y: max(1.5, min(22, 250/rows))}
	if rows > 12 { // too flat to hold numbers
		cell.X = min(cell.X, 13)
	}
	if h.square {
		cell.X = max(1.6, min(34, 176/rows), min(8, 330/rows))
		cell.Y = cell.X
	}
	return Picture{
		Title: title, Panel: h,
		Width: max(h.names.rowWidth+cell.X*columns+colorBarWidth+3*margin,
			textStyle(tickSize, regular).Width(h.caption)+3*margin, min(2*PanelWidth, titleWidth(title))),
		Height: h.names.footHeight(cell.X) + max(44, cell.Y*rows) + titleHeight + 2.5*margin + h.captionRoom,
	}
}

func (h heatMap) Draw(c draw.Canvas) {
	h.high = cmp.Or(h.largest, 1)
	h.low = -h.high
	c.FillText(textStyle(tickSize, regular), c.Min.Add(vg.Point{X: margin, Y: margin}), h.caption)
	c = draw.Crop(c, margin+h.names.rowWidth+3, -margin-colorBarWidth, margin+h.captionRoom, -1.5*margin)
	rows, columns := vg.Length(len(h.names.rows)), vg.Length(len(h.names.columns))
	cell := vg.Point{X: c.Size().X / columns}
	cell.Y = min((c.Size().Y-h.names.footHeight(cell.X))/rows, max(44, cell.X)) // a taller neighbour does not stretch it
	if h.square {
		cell.X = min(cell.X, (c.Size().Y-h.names.footHeight(cell.Y))/rows)
		cell.Y = cell.X
	}
	c.Max.X, c.Min.Y = c.Min.X+cell.X*columns, c.Max.Y-cell.Y*rows

	h.draw(c, vg.Point{X: h.names.rowWidth + 3, Y: h.names.footHeight(cell.X)})
	page := pageOf(c)
	page.startUnzoomed()
	for i := range h.names.rows {
		for j, value := range h.drawn.RawRowView(i) {
			center := vg.Point{X: c.Min.X + (vg.Length(j)+0.5)*cell.X, Y: c.Max.Y - (vg.Length(i)+0.5)*cell.Y}
			h.writeValue(c, center, value, cell)
		}
	}
	h.names.draw(c)
	page.setSeries("")
	outline(c)
	drawColorBar(c, diverging, Number(h.low, 3), "0", Number(h.high, 3))
}

// writeValue prints a cell's number where there is room, and rings one that is not finite, however small its cell.
func (h heatMap) writeValue(c draw.Canvas, at vg.Point, value float64, cell vg.Point) {
	if !IsFinite(value) {
		c.DrawGlyphNoClip(Ring(Green, 1.2, max(4, min(cell.X, cell.Y)/2-1)), at)
	} else if cell.X < 28 || cell.Y < 12 {
		return
	}
	style := aligned(textStyle(min(nameSize, cell.X, cell.Y), regular), draw.XCenter, draw.YCenter)
	if math.Abs(value) > 0.55*h.high {
		style.Color = Paper
	}
	label := Number(value, 2)
	if style.Width(label) > cell.X {
		label = "×"
		if math.IsInf(value, 0) {
			label = "∞"
		}
	}
	c.FillText(style, at, label)
}
