package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// blocks is a matrix cut into blocks, each of which stands for its entry of largest size.
type blocks struct {
	*mat.Dense
	down, across int     // the size of a block
	where        []int32 // that entry's place in its block, by rows; nil if each block is one entry
}

// blocksOf copies m into at most so many blocks along each side. A NaN counts as the largest.
func blocksOf(m mat.Matrix, most int) blocks {
	rows, columns := m.Dims()
	b := blocks{down: (rows + most - 1) / most, across: (columns + most - 1) / most}
	if b.down*b.across == 1 {
		b.Dense = mat.DenseCopyOf(m)
		return b
	}
	height, width := (rows+b.down-1)/b.down, (columns+b.across-1)/b.across
	b.Dense, b.where = mat.NewDense(height, width, nil), make([]int32, height*width)
	_, isDiagonal := m.(mat.Diagonal)
	row := make([]float64, columns)
	for i := range rows {
		first, values := 0, row
		if isDiagonal {
			first, values = i, append(row[:0], m.At(i, i))
		} else {
			mat.Row(row, i, m)
		}
		cells, where := b.RawRowView(i/b.down), b.where[i/b.down*width:]
		for j, value := range values {
			block := uint32(first+j) / uint32(b.across) // a quicker division
			if math.IsNaN(value) || math.Abs(value) > math.Abs(cells[block]) {
				cells[block] = value
				where[block] = int32(i%b.down*b.across + first + j - int(block)*b.across)
			}
		}
	}
	return b
}

// grid is a matrix in colours. A page also gets its numbers, for hover and zoom.
type grid struct {
	drawn, detail         blocks
	rowNames, columnNames []string // of the entries; nil for numbers
	title                 string   // heads a tip
	colors                ramp
	low, high             float64 // the values at the ends of the colours
	zooms                 bool
}

// mostCells is the most cells drawn along a side.
const mostCells = 200

func (g grid) shade(value float64) Color {
	return g.colors.at((value/2 - g.low/2) / (g.high/2 - g.low/2)) // halves cannot overflow
}

// draw fills c with a rectangle for each cell, or if they are many with one raster.
// A zoomed page writes names in the given room, to the left and below.
func (g grid) draw(c draw.Canvas, nameRoom vg.Point) {
	const mostRectangles = 64 * 64
	if page := pageOf(c); page != nil {
		page.addGrid(g, c.Rectangle, nameRoom)
		return
	}
	rows, columns := g.drawn.Dims()
	if rows*columns > mostRectangles || nameRoom == (vg.Point{}) {
		c.DrawImage(c.Rectangle, newRaster(columns, rows, func(i, j int) color.NRGBA { return g.shade(g.drawn.At(i, j)).Light }))
		return
	}
	cell := vg.Point{X: c.Size().X / vg.Length(columns), Y: c.Size().Y / vg.Length(rows)}
	for i := range rows {
		for j, value := range g.drawn.RawRowView(i) {
			// Each cell reaches under the next ones, or antialiasing would leave pale seams.
			left, top := c.Min.X+vg.Length(j)*cell.X, c.Max.Y-vg.Length(i)*cell.Y
			fillRectangle(c, g.shade(value), left, max(c.Min.Y, top-cell.Y-1), min(c.Max.X, left+cell.X+1), top)
		}
	}
}

const longestName, colorBarWidth vg.Length = 110, 52

// blockNames returns the name, or else the number, of the first line in each block.
func blockNames(names []string, count, block int) (result []string) {
	for i := 0; i < count; i += block {
		if names == nil {
			result = append(result, strconv.Itoa(i))
		} else {
			result = append(result, fitted(textStyle(nameSize, regular), names[i], longestName))
		}
	}
	return result
}

func widest(names []string) (width vg.Length) {
	for _, name := range names {
		width = max(width, textStyle(nameSize, regular).Width(name))
	}
	return width
}

// sideNames are the names beside and under a table of cells.
type sideNames struct {
	rows, columns         []string
	rowWidth, columnWidth vg.Length // of the longest
}

func newSideNames(rows, columns []string) sideNames {
	return sideNames{rows, columns, widest(rows), widest(columns)}
}

func (n sideNames) fitAcross(cellWidth vg.Length) bool { return n.columnWidth+3 <= cellWidth }

// footHeight is the room that the columns' names take.
func (n sideNames) footHeight(cellWidth vg.Length) vg.Length {
	if n.fitAcross(cellWidth) {
		return nameSize + 3
	}
	return n.columnWidth + 3
}

// draw writes as many names as there is room for, around the cells that fill c.
func (n sideNames) draw(c draw.Canvas) {
	cell := vg.Point{X: c.Size().X / vg.Length(len(n.columns)), Y: c.Size().Y / vg.Length(len(n.rows))}
	style := textStyle(nameSize, regular)
	for i := 0; i < len(n.rows); i += max(1, int(math.Ceil(float64(nameSize/cell.Y)))) {
		at := vg.Point{X: c.Min.X - 3, Y: c.Max.Y - (vg.Length(i)+0.5)*cell.Y}
		c.FillText(aligned(style, draw.XRight, draw.YCenter), at, n.rows[i])
	}
	foot := aligned(style, draw.XCenter, draw.YTop)
	if !n.fitAcross(cell.X) {
		foot = upright(aligned(style, draw.XRight, draw.YCenter))
	}
	for j := 0; j < len(n.columns); j += max(1, int(math.Ceil(float64(nameSize/cell.X)))) {
		c.FillText(foot, vg.Point{X: c.Min.X + (vg.Length(j)+0.5)*cell.X, Y: c.Min.Y - 3}, n.columns[j])
	}
}

// drawColorBar draws a scale to the right of the cells, labelled at its foot, middle and top, and returns where.
func drawColorBar(cells draw.Canvas, colors ramp, labels ...string) draw.Canvas {
	const steps = 48
	bar := cells
	bar.Min.X, bar.Max.X, bar.Min.Y = cells.Max.X+8, cells.Max.X+16, max(cells.Min.Y, cells.Max.Y-130)
	height := func(share float64) vg.Length { return bar.Min.Y + vg.Length(share)*bar.Size().Y }
	for step := range steps {
		share := float64(step) / steps
		fillRectangle(bar, colors.at(share+0.5/steps), bar.Min.X, height(share), bar.Max.X, bar.Max.Y)
	}
	outline(bar)
	style := aligned(textStyle(nameSize, regular), draw.XLeft, draw.YCenter)
	for i, label := range labels {
		bar.FillText(style, vg.Point{X: bar.Max.X + 3, Y: height(float64(i) / 2)}, label)
	}
	return bar
}
