package viz

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// entry is a number at a place in a matrix.
type entry struct {
	i, j  int
	value float64
}

// leaders keeps the entries of largest size, in that order. Zeros and NaNs never join, and of equals the first stays.
type leaders struct {
	most    int
	floor   float64
	entries []entry
}

func (l *leaders) offer(e entry) {
	if math.Abs(e.value) > l.floor {
		l.insert(e)
	}
}

func (l *leaders) insert(e entry) {
	at := len(l.entries)
	for at > 0 && bySize(l.entries[at-1].value, e.value) < 0 {
		at--
	}
	l.entries = slices.Insert(l.entries, at, e)
	if len(l.entries) >= l.most {
		l.entries, l.floor = l.entries[:l.most], math.Abs(l.entries[l.most-1].value)
	}
}

const (
	mostBars = 12
	// thirdWidth and thirdHeight are those of a panel that stands three to a page, in inches.
	thirdWidth, thirdHeight = 2.95, 2.5
)

func nameAt(names []string, j int) string {
	if names == nil {
		return strconv.Itoa(j)
	}
	return plainName(names[j])
}

// signShade is the heat maps' colour for a value's sign.
func signShade(value float64) draw.LineStyle {
	return draw.LineStyle{Color: diverging(math.Copysign(0.7, value))}
}

// rankedBars draws a bar for each entry, from the top down.
func rankedBars(title, label string, entries []entry, name func(entry) string) *Figure {
	ch := newChart(label, "")
	ch.x.cover(0)
	ch.y.cover(-0.3, float64(max(len(entries), 3))-0.7)
	ch.y.ticks = []plot.Tick{}
	for at, e := range entries {
		height := ch.y.high - 0.3 - float64(at)
		ch.x.cover(e.value)
		ch.y.ticks = append(ch.y.ticks, plot.Tick{Value: height, Label: fitted(textStyle(tickSize, regular), name(e), 90)})
		ch.addArea(signShade(e.value).Color, height-0.35, []spot{{0, height + 0.35}, {e.value, height + 0.35}})
	}
	if len(entries) == 0 {
		ch.x.cover(1)
		ch.addText("all are 0", spot{0.5, 1}, draw.XCenter, draw.YCenter)
	}
	return ch.figure(title).Sized(thirdWidth, thirdHeight)
}

// strongestFeatures draws the columns that hold the entries of largest size: as bars for one row, else as a heat map.
func strongestFeatures(m simlearn.NamedMatrix) *Figure {
	const mostColumns = 30
	rows, columns := m.Dims()
	if m.ColumnNames != nil {
		columns = len(ownFeatures(m.ColumnNames))
	}
	// Each row gets its share, so that one loud row does not choose for all.
	var chosen []entry
	for i := range rows {
		best := leaders{most: max(1, mostColumns/rows)}
		if rows == 1 {
			best.most = mostBars
		}
		for j := range columns {
			best.offer(entry{i, j, m.At(i, j)})
		}
		for _, e := range best.entries {
			if !slices.ContainsFunc(chosen, func(other entry) bool { return other.j == e.j }) {
				chosen = append(chosen, e)
			}
		}
	}
	name := func(e entry) string { return nameAt(m.ColumnNames, e.j) }
	if rows == 1 || len(chosen) == 0 {
		return rankedBars(m.Title, fmt.Sprintf("the strongest of %d features", columns), chosen, name)
	}
	part := simlearn.NamedMatrix{Title: fmt.Sprintf("%s: the strongest %d of %d features", m.Title, len(chosen), columns)}
	values := mat.NewDense(rows, len(chosen), nil)
	for at, e := range chosen {
		values.SetCol(at, mat.Col(nil, e.j, m.Matrix))
		part.ColumnNames = append(part.ColumnNames, name(e))
	}
	part.Matrix, part.RowNames = values, m.RowNames
	return Matrix(part)
}

// Pairs draws the pairs of different features that a square matrix joins most strongly, by (Aᵢⱼ + Aⱼᵢ)/2.
// Pixels are joined by lines across the image, and other features are listed with bars.
func Pairs(a mat.Matrix) *Figure {
	m, err := squareOf(a)
	if err != nil {
		return &Figure{err: err}
	}
	const mostLines = 100
	shape, isImage := imageOf(m.ColumnNames)
	if isImage {
		return pixelPairs(shape, strongestPairs(m, mostLines), silhouette(shape, m))
	}
	return rankedBars("the strongest pairs of features", "entry", strongestPairs(m, mostBars), func(e entry) string {
		return nameAt(m.ColumnNames, e.i) + " · " + nameAt(m.ColumnNames, e.j)
	})
}

func strongestPairs(m simlearn.NamedMatrix, count int) []entry {
	dense, isDense := m.Matrix.(*mat.Dense)
	if !isDense { // squareOf leaves only a diagonal matrix so
		return nil
	}
	best, raw := leaders{most: count}, dense.RawMatrix()
	for i := range raw.Rows {
		row := dense.RawRowView(i)
		for j := i + 1; j < raw.Rows; j++ {
			best.offer(entry{i, j, row[j]/2 + raw.Data[j*raw.Stride+i]/2})
		}
	}
	return best.entries
}

// silhouette shades each pixel by the total size of its rows of m, which shows where in the image the pairs lie.
func silhouette(shape dataset.Image, m simlearn.NamedMatrix) raster {
	totals := make([]float64, shape.Height*shape.Width)
	if dense, isDense := m.Matrix.(*mat.Dense); isDense {
		for i := range dense.RawMatrix().Rows {
			totals[i/shape.Channels] += floats.Norm(dense.RawRowView(i), 1)
		}
	}
	largest := floats.Max(totals)
	return newRaster(shape.Width, shape.Height, func(line, column int) color.NRGBA {
		share := totals[line*shape.Width+column] / largest
		if !isFinite(share) {
			return paper
		}
		return paled(ink, 0.35*share)
	})
}

// pixelPairs joins the two pixels of each pair by a line, whose width follows the entry's size.
func pixelPairs(shape dataset.Image, pairs []entry, backdrop raster) *Figure {
	ch := newChart("", "")
	ch.legend = []legendEntry{areaEntry("positive", signShade(1).Color), areaEntry("negative", signShade(-1).Color)}
	ch.legend = append(ch.legend, areaEntry("in all pairs", paled(ink, 0.25)))
	title := fmt.Sprintf("the %d strongest pairs of pixels", len(pairs))
	return newFigure(title, thirdWidth*vg.Inch, thirdHeight*vg.Inch, func(c draw.Canvas) {
		c = draw.Crop(c, margin, -margin, margin, -margin)
		c.Max.Y -= ch.drawLegend(c)
		pixel := max(0, min(c.Size().X/vg.Length(shape.Width), c.Size().Y/vg.Length(shape.Height)))
		c.Max.X, c.Min.Y = c.Min.X+pixel*vg.Length(shape.Width), c.Max.Y-pixel*vg.Length(shape.Height)
		c.DrawImage(c.Rectangle, backdrop)
		outline(c)
		center := func(feature int) vg.Point {
			line, column := feature/shape.Channels/shape.Width, feature/shape.Channels%shape.Width
			return vg.Point{X: c.Min.X + pixel*(vg.Length(column)+0.5), Y: c.Max.Y - pixel*(vg.Length(line)+0.5)}
		}
		for _, e := range slices.Backward(pairs) {
			style, ends := signShade(e.value), []vg.Point{center(e.i), center(e.j)}
			style.Width = 0.8
			if share := e.value / pairs[0].value; isFinite(share) {
				style.Width = vg.Length(0.2 + 1.2*share*share)
			}
			c.StrokeLines(style, ends)
			for _, end := range ends {
				fillRectangle(c, style.Color, end.X-1.2, end.Y-1.2, end.X+1.2, end.Y+1.2)
			}
		}
	})
}
