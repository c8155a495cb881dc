package viz

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// plane is a chart of some rows, by the first two features of data.
type plane struct {
	*chart.Chart
	data       *dataset.Data
	rowNumbers []int // in the user's data, if these rows are a sample of it
	projection
}

func newPlane(ctx context.Context, data *dataset.Data) (plane, error) {
	if err := data.Check(); err != nil {
		return plane{}, err
	}
	if areObjects(data.Kind()) {
		return plane{}, fmt.Errorf("%s holds %s, and a plane needs rows of numbers; viz.Scatter and viz.BeforeAfter draw those", data.Name, data.Kind())
	}
	if len(data.Features) < 2 {
		return plane{}, errors.New(data.Name + " has one feature, and a picture of the plane needs two")
	}
	onto, err := newProjection(ctx, data)
	if err == nil && (onto.pca != nil || data.X == nil) {
		data, err = onto.view(ctx, data)
	}
	if err != nil {
		return plane{}, err
	}
	ch := chart.New(chart.FitLabel(data.Features[0], longestLabel), chart.FitLabel(data.Features[1], longestLabel))
	for j, side := range []*chart.Axis{&ch.X, &ch.Y} {
		side.Cover(mat.Col(nil, j, data.X)...)
		room := 0.03 * (side.High - side.Low)
		if room <= 1e-12*math.Abs(side.Low) {
			room = max(1, 0.1*math.Abs(side.Low))
		}
		side.Cover(side.Low-room, side.High+room)
	}
	return plane{Chart: ch, data: data, projection: onto}, nil
}

// The widths to which names are cut, and the most classes that a legend names.
const (
	longestLabel, longestClass vg.Length = 150, 72
	mostNamed                            = 30
)

// figure grows with a legend of over two lines, so that many classes do not squeeze the plane.
func (p plane) figure(title string) *Figure {
	const width, height, usualLegend = 4, 3.4, 28
	extra := max(0, p.Legend.Height(width*vg.Inch)-usualLegend)
	return panelFigure(title, p.Chart).Sized(width, height+float64(extra/vg.Inch))
}

type spot = chart.Spot

func (p plane) spot(row int) spot { return spot{X: p.data.At(row, 0), Y: p.data.At(row, 1)} }

// rowTip names a row, as the user's data counts it, and its class.
func (p plane) rowTip(row int) string {
	number := row
	if p.rowNumbers != nil {
		number = p.rowNumbers[row]
	}
	return fmt.Sprintf("row %d, %s", number, classText(p.data, row))
}

func classText(data *dataset.Data, row int) string {
	if data.Y[row] == dataset.Unlabeled {
		return "unlabeled"
	}
	return "class " + data.Classes[data.Y[row]]
}

// mostSpots is the most rows that a picture draws. Beyond it, they are thinned evenly in each class.
const mostSpots = 4000

// addRows draws unlabeled rows as grey dots, under labeled rows in their classes' glyphs.
func (p plane) addRows() { p.addRowsAt(p.spot, false) }

// addRowsAt is addRows with each row where place puts it. Faint rows are a backdrop for something else.
func (p plane) addRowsAt(place func(row int) spot, faint bool) {
	counts, unlabeled := p.data.Counts()
	byClass := make([]chart.Points, len(counts)+1) // unlabeled first
	seen, sizes := make([]int, len(byClass)), append([]int{unlabeled}, counts...)
	for row, class := range p.data.Y {
		share := max(50, mostSpots*sizes[class+1]/len(p.data.Y))
		if seen[class+1]%((sizes[class+1]+share-1)/share) == 0 {
			points := &byClass[class+1]
			points.Spots = append(points.Spots, place(row))
			points.Tips = append(points.Tips, p.rowTip(row))
		}
		seen[class+1]++
	}
	dots := byClass[0]
	dots.Series, dots.Glyph = "unlabeled", draw.GlyphStyle{Color: chart.Ink.Paled(0.52), Shape: draw.CircleGlyph{}, Radius: 1.1}
	if p.pca != nil { // wide data has rows enough to bury the labeled ones
		dots.Glyph.Color, dots.Glyph.Radius = chart.Ink.Paled(0.27), 0.8
	}
	p.Add(dots)
	present := 0
	for class, points := range byClass[1:] {
		if counts[class] == 0 {
			continue
		}
		points.Series, points.Glyph = "class "+p.data.Classes[class], chart.SeriesGlyph(class)
		present++
		if present <= mostNamed {
			name := chart.FitTick(p.data.Classes[class], longestClass)
			p.Legend = append(p.Legend, chart.GlyphEntry(points.Series, points.Glyph).Saying(name))
		} else {
			points.Series = moreClasses
		}
		points.Glyph.Radius = vg.Length(max(1, min(2.8, 26/math.Sqrt(float64(len(p.data.Y)-unlabeled)))))
		if faint {
			points.Glyph.Color = chart.SeriesColor(class).Paled(0.35)
		}
		p.Add(points)
	}
	if present > mostNamed {
		p.Legend = append(p.Legend, chart.Entry{Series: moreClasses, Text: fmt.Sprintf("and %d more classes", present-mostNamed)})
	}
	if unlabeled > 0 {
		p.Legend = append(p.Legend, chart.GlyphEntry(dots.Series, dots.Glyph))
	}
}

const moreClasses = "more classes"

// addPoint draws one glyph, which says the tip unless that is empty.
func addPoint(ch *chart.Chart, series string, glyph draw.GlyphStyle, at spot, tip string) {
	point := chart.Points{Series: series, Glyph: glyph, Spots: []spot{at}}
	if tip != "" {
		point.Tips = []string{tip}
	}
	ch.Add(point)
}
