package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

const (
	// mostCells is the most cells drawn along a side. Beyond it, a cell stands for a block.
	mostCells = 200

	longestName, nameSize, colorBarWidth vg.Length = 110, 7, 52
)

// heatMap is a matrix reduced to the cells that are drawn.
type heatMap struct {
	cells                 *mat.Dense
	rowNames, columnNames []string
	limit                 float64 // the colour scale runs from −limit to limit
	square                bool
	caption               string // what the colours cannot show
}

// Matrix draws a heat map on a colour scale centred on zero. A
// [simlearn.NamedMatrix] brings its title and names. With more than 200 rows or
// columns, each cell shows the entry of largest size in its block.
func Matrix(m mat.Matrix) *Figure {
	named, err := namedOf(m)
	if err != nil {
		return &Figure{err: err}
	}
	rows, columns := named.Dims()
	h := newHeatMap(named, rows, columns)
	rows, columns = h.cells.Dims()
	cell := vg.Point{X: max(2.5, min(30, 440/vg.Length(columns))), Y: max(1.5, min(22, 250/vg.Length(rows)))}
	if rows > 12 { // too flat to hold numbers
		cell.X = min(cell.X, 13)
	}
	if h.square {
		cell.X = max(1.6, min(34, 176/vg.Length(rows)), min(8, 330/vg.Length(rows)))
		cell.Y = cell.X
	}
	width := widest(h.rowNames) + cell.X*vg.Length(columns) + colorBarWidth + 3*margin
	height := h.footHeight(cell.X) + max(44, cell.Y*vg.Length(rows)) + titleHeight + 2.5*margin
	if h.caption != "" {
		width, height = max(width, textStyle(tickSize, regular).Width(h.caption)+3*margin), height+captionRoom
	}
	return newFigure(named.Title, max(width, min(2*panelWidth, textStyle(titleSize, bold).Width(drawable(named.Title))+3*margin)), height, h.paint)
}

// namedOf checks a matrix, and returns it with the title and names that it has.
func namedOf(m mat.Matrix) (simlearn.NamedMatrix, error) {
	named, isNamed := m.(simlearn.NamedMatrix)
	if data, isData := m.(*dataset.Data); isData && data != nil {
		named = simlearn.NamedMatrix{Matrix: data, Title: data.Name, ColumnNames: data.Features}
	} else if !isNamed {
		named.Matrix = m
	}
	rows, columns := dimsOf(named.Matrix)
	switch {
	case rows == 0 || columns == 0:
		return named, errors.New("the matrix is empty")
	case named.RowNames != nil && len(named.RowNames) != rows, named.ColumnNames != nil && len(named.ColumnNames) != columns:
		return named, fmt.Errorf("the matrix is %d x %d, but has %d row names and %d column names",
			rows, columns, len(named.RowNames), len(named.ColumnNames))
	}
	return named, nil
}

func dimsOf(m mat.Matrix) (rows, columns int) {
	if dense, isDense := m.(*mat.Dense); m == nil || isDense && dense == nil {
		return 0, 0
	}
	return m.Dims()
}

func newHeatMap(m simlearn.NamedMatrix, rows, columns int) heatMap {
	down, across := (rows+mostCells-1)/mostCells, (columns+mostCells-1)/mostCells
	h := heatMap{rowNames: blockNames(m.RowNames, rows, down), columnNames: blockNames(m.ColumnNames, columns, across), square: rows == columns}
	h.cells = mat.NewDense(len(h.rowNames), len(h.columnNames), nil)
	_, diagonal := m.Matrix.(mat.Diagonal)
	notFinite, row := 0, make([]float64, columns)
	for i := range rows {
		first, values := 0, row
		if diagonal {
			first, values = i, append(row[:0], m.At(i, i))
		} else {
			mat.Row(row, i, m.Matrix)
		}
		cells := h.cells.RawRowView(i / down)
		for j, value := range values {
			cell, size := &cells[uint32(first+j)/uint32(across)], math.Abs(value)
			if math.IsNaN(value) || size > math.Abs(*cell) {
				*cell = value
			}
			if !isFinite(value) {
				notFinite++
			} else if size > h.limit {
				h.limit = size
			}
		}
	}
	if notFinite > 0 {
		h.caption = fmt.Sprintf("ringed: infinite or NaN (%d)", notFinite)
	} else if h.limit == 0 {
		h.caption = "every entry is 0"
	}
	h.limit = cmp.Or(h.limit, 1)
	return h
}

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

func (h heatMap) namesFitAcross(cellWidth vg.Length) bool {
	return widest(h.columnNames)+3 <= cellWidth
}

func (h heatMap) footHeight(cellWidth vg.Length) vg.Length {
	if h.namesFitAcross(cellWidth) {
		return nameSize + 3
	}
	return widest(h.columnNames) + 3
}

func (h heatMap) paint(c draw.Canvas) {
	rows, columns := h.cells.Dims()
	if h.caption != "" {
		c.FillText(textStyle(tickSize, regular), c.Min.Add(vg.Point{X: margin, Y: margin}), h.caption)
		c.Min.Y += captionRoom
	}
	c = draw.Crop(c, margin+widest(h.rowNames)+3, -margin-colorBarWidth, margin, -1.5*margin)
	cell := vg.Point{X: c.Size().X / vg.Length(columns)}
	cell.Y = min((c.Size().Y-h.footHeight(cell.X))/vg.Length(rows), max(44, cell.X)) // a taller neighbour does not stretch it
	if h.square {
		cell.X = min(cell.X, (c.Size().Y-h.footHeight(cell.Y))/vg.Length(rows))
		cell.Y = cell.X
	}
	c.Max.X, c.Min.Y = c.Min.X+cell.X*vg.Length(columns), c.Max.Y-cell.Y*vg.Length(rows)
	center := func(i, j int) vg.Point {
		return vg.Point{X: c.Min.X + (vg.Length(j)+0.5)*cell.X, Y: c.Max.Y - (vg.Length(i)+0.5)*cell.Y}
	}
	h.paintCells(c, cell)
	for i := range rows {
		for j, value := range h.cells.RawRowView(i) {
			h.writeValue(c, center(i, j), value, cell)
		}
	}
	outline(c)

	style := textStyle(nameSize, regular)
	for i := 0; i < rows; i += int(math.Ceil(float64(nameSize / cell.Y))) {
		c.FillText(aligned(style, draw.XRight, draw.YCenter), vg.Point{X: c.Min.X - 3, Y: center(i, 0).Y}, h.rowNames[i])
	}
	foot := aligned(style, draw.XCenter, draw.YTop)
	if !h.namesFitAcross(cell.X) {
		foot = upright(aligned(style, draw.XRight, draw.YCenter))
	}
	for j := 0; j < columns; j += int(math.Ceil(float64(nameSize / cell.X))) {
		c.FillText(foot, vg.Point{X: center(0, j).X, Y: c.Min.Y - 3}, h.columnNames[j])
	}
	h.paintColorBar(c)
}

// paintCells fills c with a rectangle for each cell, or if they are many with one raster.
func (h heatMap) paintCells(c draw.Canvas, cell vg.Point) {
	const mostRectangles = 64 * 64
	rows, columns := h.cells.Dims()
	shade := func(i, j int) color.NRGBA { return diverging(h.cells.At(i, j) / h.limit) }
	if rows*columns > mostRectangles {
		c.DrawImage(c.Rectangle, newRaster(columns, rows, shade))
		return
	}
	for i := range rows {
		for j := range columns {
			// Each cell reaches under the next ones, or antialiasing would leave pale seams.
			left, top := c.Min.X+vg.Length(j)*cell.X, c.Max.Y-vg.Length(i)*cell.Y
			fillRectangle(c, shade(i, j), left, max(c.Min.Y, top-cell.Y-1), min(c.Max.X, left+cell.X+1), top)
		}
	}
}

// writeValue prints a cell's number where there is room, and rings one that is not finite, however small its cell.
func (h heatMap) writeValue(c draw.Canvas, at vg.Point, value float64, cell vg.Point) {
	if !isFinite(value) {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: green, Shape: halo{1.2}, Radius: max(4, min(cell.X, cell.Y)/2-1)}, at)
	} else if cell.X < 28 || cell.Y < 12 {
		return
	}
	style := aligned(textStyle(min(nameSize, cell.X, cell.Y), regular), text.XCenter, text.YCenter)
	if math.Abs(value) > 0.55*h.limit {
		style.Color = paper
	}
	label := short(value, 2)
	if style.Width(label) > cell.X {
		label = map[bool]string{true: "×", false: "∞"}[!math.IsInf(value, 0)]
	}
	c.FillText(style, at, label)
}

// short writes a number to a few significant digits, with an exponent only if it needs one.
func short(value float64, digits int) string {
	if math.IsInf(value, 0) {
		return withMinus(map[bool]string{true: "∞", false: "-∞"}[value > 0])
	}
	if size := math.Abs(value); size >= math.Pow10(digits)-0.5 && size < 1e5 {
		return withMinus(strconv.FormatFloat(value, 'f', 0, 64))
	}
	return withMinus(strconv.FormatFloat(value+0, 'g', digits, 64))
}

func outline(c draw.Canvas) {
	c.SetLineStyle(draw.LineStyle{Color: faintInk, Width: 0.5})
	c.Stroke(c.Path())
}

// paintScale draws a colour scale to the right of the cells, and returns where.
func paintScale(cells draw.Canvas, shade func(share float64) color.NRGBA, label func(share float64) string) draw.Canvas {
	const steps = 48
	bar := cells
	bar.Min.X, bar.Max.X, bar.Min.Y = cells.Max.X+8, cells.Max.X+16, max(cells.Min.Y, cells.Max.Y-130)
	height := func(share float64) vg.Length { return bar.Min.Y + vg.Length(share)*bar.Size().Y }
	for step := range steps {
		share := float64(step) / steps
		fillRectangle(bar, shade(share+0.5/steps), bar.Min.X, height(share), bar.Max.X, bar.Max.Y)
	}
	outline(bar)
	for _, share := range []float64{0, 0.5, 1} {
		bar.FillText(aligned(textStyle(nameSize, regular), draw.XLeft, draw.YCenter), vg.Point{X: bar.Max.X + 3, Y: height(share)}, label(share))
	}
	return bar
}

func (h heatMap) paintColorBar(cells draw.Canvas) {
	paintScale(cells, func(share float64) color.NRGBA { return diverging(2*share - 1) }, func(share float64) string { return short((2*share-1)*h.limit, 3) })
}
