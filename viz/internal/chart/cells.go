package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// CellMap is a table of shares, such as accuracies, with named axes and a colour and a text in each cell.
type CellMap struct {
	RowLabel, ColumnLabel, ScaleLabel string
	RowNames, ColumnNames             []string
	Cells                             [][]Cell
	Low, High                         float64 // the ends of the colour scale
	Captions                          []string

	names sideNames
}

// Cell is a place in a [CellMap].
type Cell struct {
	Value     float64 // NaN is a failure, and NotRun is left blank
	Text, Tip string
	Marked    bool // a frame goes round each patch of such cells
}

// NotRun is the value of a cell that has yet to be computed.
var NotRun = math.Inf(-1)

const axisLabelRoom vg.Length = 14

// Picture returns the map under a title.
func (m CellMap) Picture(title string) Picture {
	m.names = newSideNames(blockNames(m.RowNames, len(m.RowNames), 1), blockNames(m.ColumnNames, len(m.ColumnNames), 1))
	rows, columns := vg.Length(len(m.RowNames)), vg.Length(len(m.ColumnNames))
	cell := vg.Point{X: min(44, 440/columns), Y: min(24, 400/rows)}
	width := max(m.left()+cell.X*columns+colorBarWidth+2*margin, titleWidth(title))
	for _, caption := range m.Captions {
		width = max(width, textStyle(tickSize, regular).Width(drawable(caption))+3*margin)
	}
	height := m.foot(cell.X) + max(72, cell.Y*rows) + titleHeight + 2*margin
	return Picture{Title: title, Width: min(width, pageWidth), Height: height, Panel: m}
}

// left and foot are the room that names and labels take.
func (m CellMap) left() vg.Length { return margin + axisLabelRoom + m.names.rowWidth + 3 }

func (m CellMap) foot(cellWidth vg.Length) vg.Length {
	return margin + axisLabelRoom + m.names.footHeight(cellWidth) + captionRoom*vg.Length(len(m.Captions))
}

// Draw fills whole.
func (m CellMap) Draw(whole draw.Canvas) {
	c := draw.Crop(whole, m.left(), -margin-colorBarWidth, 0, -1.5*margin)
	size := vg.Point{X: c.Size().X / vg.Length(len(m.ColumnNames))}
	c.Min.Y += m.foot(size.X)
	size.Y = c.Size().Y / vg.Length(len(m.RowNames))
	var frames [][]vg.Point
	for i, row := range m.Cells {
		for j, cell := range row {
			box := within(c, vg.Point{X: c.Min.X + vg.Length(j)*size.X, Y: c.Max.Y - vg.Length(i+1)*size.Y}, size)
			m.drawCell(box, cell)
			pageOf(c).addBoxTip(box.Rectangle, cell.Tip)
			frames = append(frames, m.frameEdges(i, j, box.Rectangle)...)
		}
	}
	outline(c)
	c.StrokeLines(draw.LineStyle{Color: Paper, Width: 3.6}, frames...)
	c.StrokeLines(draw.LineStyle{Color: Vermilion, Width: 2}, frames...)
	m.names.draw(c)

	bottom := whole.Min.Y + margin
	for i := range m.Captions {
		caption := FitTick(m.Captions[len(m.Captions)-1-i], whole.Size().X-2*margin)
		c.FillText(textStyle(tickSize, regular), vg.Point{X: whole.Min.X + margin, Y: bottom}, caption)
		bottom += captionRoom
	}
	label := textStyle(labelSize, regular)
	c.FillText(aligned(label, draw.XCenter, draw.YBottom), vg.Point{X: c.Center().X, Y: bottom},
		FitLabel(m.ColumnLabel, c.Size().X+m.left()))
	c.FillText(upright(aligned(label, draw.XCenter, draw.YTop)), vg.Point{X: whole.Min.X + margin, Y: c.Center().Y},
		FitLabel(m.RowLabel, c.Size().Y+titleHeight))
	bar := drawColorBar(c, sequential, Number(m.Low, 3), Number((m.Low+m.High)/2, 3), Number(m.High, 3))
	beside := upright(aligned(textStyle(nameSize, regular), draw.XCenter, draw.YBottom))
	c.FillText(beside, vg.Point{X: bar.Max.X + 28, Y: bar.Center().Y}, m.ScaleLabel)
}

// frameEdges returns the sides of a marked cell that face an unmarked one. They overlap a little, to close the corners.
func (m CellMap) frameEdges(i, j int, box vg.Rectangle) (edges [][]vg.Point) {
	isMarked := func(i, j int) bool {
		return i >= 0 && j >= 0 && i < len(m.Cells) && j < len(m.Cells[i]) && m.Cells[i][j].Marked
	}
	if !isMarked(i, j) {
		return nil
	}
	for side, y := range []vg.Length{box.Max.Y, box.Min.Y} {
		if !isMarked(i-1+2*side, j) {
			edges = append(edges, []vg.Point{{X: box.Min.X - 1, Y: y}, {X: box.Max.X + 1, Y: y}})
		}
	}
	for side, x := range []vg.Length{box.Min.X, box.Max.X} {
		if !isMarked(i, j-1+2*side) {
			edges = append(edges, []vg.Point{{X: x, Y: box.Min.Y}, {X: x, Y: box.Max.Y}})
		}
	}
	return edges
}

func (m CellMap) drawCell(c draw.Canvas, cell Cell) {
	style := aligned(textStyle(nameSize, regular), draw.XCenter, draw.YCenter)
	if cell.Value == NotRun {
		c.FillText(style, c.Center(), "·")
		return
	}
	share := (cell.Value - m.Low) / (m.High - m.Low)
	shade, failed := sequential.at(share), math.IsNaN(cell.Value)
	if failed {
		shade = Ink.Paled(0.23)
	} else if share > 0.55 {
		style.Color = Paper
	}
	fillRectangle(c, shade, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
	if style.Width(cell.Text)+1 <= c.Size().X && c.Size().Y >= nameSize+1 {
		c.FillText(style, c.Center(), cell.Text)
	} else if failed {
		cross := draw.LineStyle{Color: Ink, Width: 0.5}
		c.StrokeLine2(cross, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
		c.StrokeLine2(cross, c.Min.X, c.Max.Y, c.Max.X, c.Min.Y)
	}
}
