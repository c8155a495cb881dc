package viz

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz/internal/chart"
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
	for at > 0 && chart.BySize(l.entries[at-1].value, e.value) < 0 {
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

// rankedBars draws a bar for each entry, from the top down.
func rankedBars(title, label string, entries []entry, name func(entry) string) *Figure {
	ch := chart.New(label, "")
	ch.X.Cover(0)
	ch.Y.Cover(0.3, 0.7-float64(max(len(entries), 3)))
	ch.Y.Ticks = []plot.Tick{}
	for at, e := range entries {
		y, tip := -float64(at), name(e)+"\n"+short(e.value, 4)
		ch.Y.Name(y, name(e), 90)
		ch.Add(chart.Bar{Shade: chart.SignColor(e.value), From: spot{X: 0, Y: y - 0.35}, To: spot{X: e.value, Y: y + 0.35}, Tip: tip})
	}
	if len(entries) == 0 {
		ch.X.Cover(1)
		ch.Add(chart.Label{Words: "all are 0", At: spot{X: 0.5, Y: -1}, X: draw.XCenter, Y: draw.YCenter})
	}
	return panelFigure(title, ch).Sized(thirdWidth, thirdHeight)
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
// Of a matrix that was learned on sparse rows, it draws the two lists of [simlearn.StrongestPairs].
func Pairs(a mat.Matrix) *Figure {
	if named, isNamed := a.(simlearn.NamedMatrix); isUnformed(a) {
		if !isNamed {
			named.Matrix = a
		}
		return joinedAndParted(named)
	}
	m, err := squareOf(a)
	if err != nil {
		return &Figure{err: err}
	}
	const mostLines = 100
	shape, isImage := imageOf(m.ColumnNames)
	if isImage {
		return pixelPairs(shape, m, strongestPairs(m, mostLines))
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

// silhouette gives each pixel the total size of its rows of m, which shows where in the image the pairs lie.
func silhouette(shape dataset.Image, m simlearn.NamedMatrix) *mat.Dense {
	totals := make([]float64, shape.Height*shape.Width)
	if dense, isDense := m.Matrix.(*mat.Dense); isDense {
		for i := range dense.RawMatrix().Rows {
			if total := floats.Norm(dense.RawRowView(i), 1); isFinite(total) {
				totals[i/shape.Channels] += total
			}
		}
	}
	return mat.NewDense(shape.Height, shape.Width, totals)
}

// pixelPairs joins the two pixels of each pair by a line.
func pixelPairs(shape dataset.Image, m simlearn.NamedMatrix, pairs []entry) *Figure {
	links := chart.Links{Backdrop: silhouette(shape, m), BackdropName: "in all pairs"}
	for _, e := range pairs {
		tip := fmt.Sprintf("%s, %s\n%s", m.ColumnNames[e.i], m.ColumnNames[e.j], short(e.value, 4))
		links.Links = append(links.Links, chart.Link{From: e.i / shape.Channels, To: e.j / shape.Channels, Value: e.value, Tip: tip})
	}
	return panelFigure(fmt.Sprintf("the %d strongest pairs of pixels", len(pairs)), links).Sized(thirdWidth, thirdHeight)
}
