package viz

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// Update draws one SiLA update on the rows that the run was trained on: the row with its targets and
// impostors by their first two features, their similarities before and after, and the change in A.
//
// Under the cosine, a row x finds most similar the rows in the direction Aᵀx from the origin.
// With two unscaled features, arrows show that direction before and after.
//
// Wide rows are drawn by two principal components, and as images if they are. Of the change they show the strongest pairs.
func Update(u sila.Update, train *dataset.Data) *Figure {
	if err := Neighbors(u).Err(); err != nil {
		return &Figure{err: err}
	}
	p, err := newPlane(context.Background(), train)
	if err != nil {
		return &Figure{err: err}
	}
	v := u.Visit
	for _, n := range slices.Concat([]sila.Neighbor{{Row: v.Row, Class: v.Class}}, v.Targets, v.Impostors) {
		if n.Row >= len(train.Y) || train.Y[n.Row] == dataset.Unlabeled || train.Classes[train.Y[n.Row]] != n.Class {
			return failed("the update is about rows of its training data, and these rows of %s are others; give split.Train", train.Name)
		}
	}
	p.addRowsAt(p.spot, true)
	p.legendBreak = len(p.legend)
	p.addFocus(p.spot(v.Row), fmt.Sprint("row ", v.Row))
	p.addNeighbors("targets", v.Targets, draw.GlyphStyle{Color: ink, Shape: halo{0.9}, Radius: 5})
	p.addNeighbors("impostors", v.Impostors, draw.GlyphStyle{Color: ink, Shape: draw.SquareGlyph{}, Radius: 5.5})
	p.addSpots([]spot{p.spot(v.Row)}, func(int) draw.GlyphStyle { return seriesGlyph(train.Y[v.Row]) })
	p.addGazes(u)
	title := fmt.Sprintf("update %d, at step %d", u.T, v.Step)
	if isWide(train.Features) {
		panels := Row(p.figure(title), roleSimilarities(u, train).Sized(2.2, 3.4), mostChanged(u))
		return stack(visitImages(u.Visit, u.After, u.Rows), panels)
	}
	rows, change := Row(p.figure(title), roleSimilarities(u, train).Sized(2.2, 3.4)), Matrix(u.Change)
	if both := Column(change, Matrix(u.A)); both.height <= 1.1*rows.height {
		return Row(rows, both)
	} else if change.height <= 1.1*rows.height {
		return Row(rows, change)
	}
	return Column(rows, change)
}

func (p plane) addNeighbors(role string, neighbors []sila.Neighbor, frame draw.GlyphStyle) {
	for _, n := range neighbors {
		for _, glyph := range []draw.GlyphStyle{seriesGlyph(p.data.Y[n.Row]), frame} {
			p.addSpots([]spot{p.spot(n.Row)}, func(int) draw.GlyphStyle { return glyph })
		}
	}
	frame.Radius = 3.2
	p.legend = append(p.legend, legendEntry{name: role, glyph: frame})
}

// roleSimilarities is [Neighbors] in the colours of the classes, to match the plane beside it.
func roleSimilarities(u sila.Update, train *dataset.Data) *Figure {
	ch := newChart("", "similarity to the row")
	ch.x.ticks = []plot.Tick{{Value: 1, Label: "before"}, {Value: 2, Label: "after"}}
	ch.x.cover(0.8, 2.2)
	for i, role := range []string{"targets", "impostors"} {
		before, after := [][]sila.Neighbor{u.Visit.Targets, u.Visit.Impostors}[i], [][]sila.Neighbor{u.After.Targets, u.After.Impostors}[i]
		var style draw.LineStyle
		for at, n := range before {
			if style = seriesLine(train.Y[n.Row]); role == "impostors" {
				style.Dashes = guideLine.Dashes
			}
			ends := []spot{{1, n.Similarity}, {2, after[at].Similarity}}
			ch.addLine(style, ends...)
			ch.addSpots(ends, func(int) draw.GlyphStyle { return seriesGlyph(train.Y[n.Row]) })
		}
		ch.legend = append(ch.legend, lineEntry(role, style))
	}
	return ch.figure(fmt.Sprintf("margin %s → %s", short(u.Visit.Margin, 2), short(u.After.Margin, 2)))
}

// addGazes draws the direction of Aᵀx before and after, if the update's similarities are cosines of the rows as drawn.
func (p plane) addGazes(u sila.Update) {
	if size, _ := u.A.Dims(); size != 2 || len(p.source.Features) != 2 {
		return
	}
	var before, after, change mat.VecDense
	x := p.data.X.RowView(u.Visit.Row)
	after.MulVec(u.A.T(), x)
	change.MulVec(u.Change.T(), x)
	before.SubVec(&after, &change)
	for _, n := range slices.Concat(u.After.Targets, u.After.Impostors) {
		y := p.data.X.RowView(n.Row)
		if cosine := mat.Dot(&after, y) / mat.Norm(x, 2) / mat.Norm(y, 2); !(math.Abs(cosine-n.Similarity) <= 1e-9*mat.Norm(u.A, 2)) {
			return
		}
	}
	p.x.cover(0)
	p.y.cover(0)
	for i, gaze := range [][]float64{before.RawVector().Data, after.RawVector().Data} {
		length := floats.Norm(gaze, 2)
		if length <= 1e-12*mat.Norm(&change, 2) { // A was 0
			continue
		}
		reach := 0.45 / math.Hypot(gaze[0]/(p.x.high-p.x.low), gaze[1]/(p.y.high-p.y.low))
		tip := spot{gaze[0] * reach, gaze[1] * reach}
		style := []draw.LineStyle{{Color: faintInk, Width: 1.2, Dashes: guideLine.Dashes}, {Color: ink, Width: 1.4}}[i]
		p.layers = append(p.layers, func(c draw.Canvas, at func(x, y float64) vg.Point) {
			origin := at(0, 0)
			if ends := c.ClipLinesXY([]vg.Point{origin, at(tip.x, tip.y)}); len(ends) > 0 && len(ends[0]) > 1 {
				strokeArrow(c, style, origin, ends[0][1])
			}
		})
		p.legend = append(p.legend, lineEntry([]string{"Aᵀx before", "Aᵀx after"}[i], style))
	}
}
