package viz

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/chart"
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
	classes := len(p.Legend)
	p.addFocus(p.spot(v.Row), v.Row)
	p.Legend[classes].StartsLine = true // the entries from here on change with the update
	p.addNeighbors(roles[0], v.Targets, chart.Ring(chart.Ink, 0.9, 5))
	p.addNeighbors(roles[1], v.Impostors, draw.GlyphStyle{Color: chart.Ink, Shape: draw.SquareGlyph{}, Radius: 5.5})
	addPoint(p.Chart, focus, chart.SeriesGlyph(train.Y[v.Row]), p.spot(v.Row), p.rowTip(v.Row))
	p.addGazes(u)
	title := fmt.Sprintf("update %d, at step %d", u.T, v.Step)
	if isWide(train.Features) {
		panels := Row(p.figure(title), roleSimilarities(u, train).Sized(2.2, 3.4), mostChanged(u))
		return stack(visitImages(u.Visit, u.After, u.Rows), panels)
	}
	rows, change := Row(p.figure(title), roleSimilarities(u, train).Sized(2.2, 3.4)), Matrix(u.Change)
	if both := Column(change, Matrix(u.A)); both.picture.Height <= 1.1*rows.picture.Height {
		return Row(rows, both)
	} else if change.picture.Height <= 1.1*rows.picture.Height {
		return Row(rows, change)
	}
	return Column(rows, change)
}

func (p plane) addNeighbors(role string, neighbors []sila.Neighbor, frame draw.GlyphStyle) {
	for _, n := range neighbors {
		addPoint(p.Chart, role, chart.SeriesGlyph(p.data.Y[n.Row]), p.spot(n.Row), p.rowTip(n.Row))
		addPoint(p.Chart, role, frame, p.spot(n.Row), fmt.Sprintf("one of the %s, at similarity %s", role, short(n.Similarity, 4)))
	}
	frame.Radius = 3.2
	p.Legend = append(p.Legend, chart.GlyphEntry(role, frame))
}

// roleSimilarities is [Neighbors] in the colours of the classes, to match the plane beside it.
func roleSimilarities(u sila.Update, train *dataset.Data) *Figure {
	ch := similarityChart(u, func(_ int, n sila.Neighbor) draw.GlyphStyle { return chart.SeriesGlyph(train.Y[n.Row]) })
	return panelFigure(fmt.Sprintf("margin %s → %s", short(u.Visit.Margin, 2), short(u.After.Margin, 2)), ch)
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
	p.X.Cover(0)
	p.Y.Cover(0)
	for i, gaze := range [][]float64{before.RawVector().Data, after.RawVector().Data} {
		length := floats.Norm(gaze, 2)
		if length <= 1e-12*mat.Norm(&change, 2) { // A was 0
			continue
		}
		reach := 0.45 / math.Hypot(gaze[0]/(p.X.High-p.X.Low), gaze[1]/(p.Y.High-p.Y.Low))
		name, style := "Aᵀx before", draw.LineStyle{Color: chart.FaintInk, Width: 1.2, Dashes: chart.Dashes}
		if i == 1 {
			name, style = "Aᵀx after", draw.LineStyle{Color: chart.Ink, Width: 1.4}
		}
		p.Add(chart.Arrow{Series: name, Style: style, To: spot{X: gaze[0] * reach, Y: gaze[1] * reach}})
		p.Legend = append(p.Legend, chart.LineEntry(name, style))
	}
}
