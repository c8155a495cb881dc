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
)

// plane is a chart of some rows, by the first two features of data.
type plane struct {
	*chart
	data *dataset.Data
	projection
}

func newPlane(ctx context.Context, data *dataset.Data) (plane, error) {
	if err := data.Check(); err != nil {
		return plane{}, err
	}
	if len(data.Features) < 2 {
		return plane{}, errors.New(data.Name + " has one feature, and a picture of the plane needs two")
	}
	onto, err := newProjection(ctx, data)
	if err == nil && onto.pca != nil {
		data, err = onto.view(ctx, data)
	}
	if err != nil {
		return plane{}, err
	}
	style := textStyle(labelSize, regular)
	ch := newChart(fitted(style, data.Features[0], longestLabel), fitted(style, data.Features[1], longestLabel))
	p := plane{ch, data, onto}
	for j, side := range []*axis{&p.x, &p.y} {
		side.cover(mat.Col(nil, j, data.X)...)
		room := 0.03 * (side.high - side.low)
		if room <= 1e-12*math.Abs(side.low) {
			room = max(1, 0.1*math.Abs(side.low))
		}
		side.cover(side.low-room, side.high+room)
	}
	return p, nil
}

// The widths to which names are cut, and the most classes that a legend names.
const (
	longestLabel, longestClass vg.Length = 150, 72
	mostNamed                            = 30
)

// figure grows with the legend, so that many classes do not squeeze the plane.
func (p plane) figure(title string) *Figure {
	const lineLength, lineInches = 240, 1.0 / 6
	var length vg.Length
	entries := p.legend
	if p.legendBreak > 0 {
		entries, length = entries[:p.legendBreak], lineLength
	}
	for _, entry := range entries {
		length += textStyle(tickSize, regular).Width(entry.name) + 20
	}
	return p.chart.figure(title).Sized(4, 3.4+lineInches*max(0, math.Floor(float64(length/lineLength))-1))
}

// spot is a point of a chart, in the data's units.
type spot struct{ x, y float64 }

func (p plane) spot(row int) spot { return spot{p.data.At(row, 0), p.data.At(row, 1)} }

// addSpots draws each spot with the glyph that style gives it.
func (ch *chart) addSpots(spots []spot, style func(i int) draw.GlyphStyle) {
	glyphs := make([]draw.GlyphStyle, len(spots))
	for i, s := range spots {
		glyphs[i] = style(i)
		ch.x.cover(s.x)
		ch.y.cover(s.y)
	}
	ch.layers = append(ch.layers, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for i, s := range spots {
			c.DrawGlyphNoClip(glyphs[i], at(s.x, s.y))
		}
	})
}

// mostSpots is the most rows that a picture draws. Beyond it, they are thinned evenly in each class.
const mostSpots = 4000

// addRows draws unlabeled rows as grey dots, under labeled rows in their classes' glyphs.
func (p plane) addRows() { p.addRowsAt(p.spot, false) }

// addRowsAt is addRows with each row where place puts it. Faint rows are a backdrop for something else.
func (p plane) addRowsAt(place func(row int) spot, faint bool) {
	counts, unlabeled := p.data.Counts()
	byClass := make([][]spot, len(counts)+1) // unlabeled first
	seen, sizes := make([]int, len(byClass)), append([]int{unlabeled}, counts...)
	for row, class := range p.data.Y {
		share := max(50, mostSpots*sizes[class+1]/len(p.data.Y))
		if seen[class+1]%((sizes[class+1]+share-1)/share) == 0 {
			byClass[class+1] = append(byClass[class+1], place(row))
		}
		seen[class+1]++
	}
	dot := draw.GlyphStyle{Color: rgb(0x8c8c8c), Shape: draw.CircleGlyph{}, Radius: 1.1}
	if p.pca != nil { // wide data has rows enough to bury the labeled ones
		dot.Color, dot.Radius = rgb(0xc4c4c4), 0.8
	}
	p.addSpots(byClass[0], func(int) draw.GlyphStyle { return dot })
	present := 0
	for class, count := range counts {
		if count == 0 {
			continue
		}
		glyph := seriesGlyph(class)
		if present++; present <= mostNamed {
			p.legend = append(p.legend, legendEntry{name: fitted(textStyle(tickSize, regular), p.data.Classes[class], longestClass), glyph: glyph})
		}
		if glyph.Radius = vg.Length(max(1, min(2.8, 26/math.Sqrt(float64(len(p.data.Y)-unlabeled))))); faint {
			glyph.Color = paled(seriesColors[class%len(seriesColors)], 0.35)
		}
		p.addSpots(byClass[class+1], func(int) draw.GlyphStyle { return glyph })
	}
	if present > mostNamed {
		p.legend = append(p.legend, legendEntry{name: fmt.Sprintf("and %d more classes", present-mostNamed)})
	}
	if unlabeled > 0 {
		p.legend = append(p.legend, legendEntry{name: "unlabeled", glyph: dot})
	}
}

// halo is a ring whose line is thick enough to carry a colour.
type halo struct{ width vg.Length }

func (h halo) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, center vg.Point) {
	var path vg.Path
	path.Move(center.Add(vg.Point{X: style.Radius}))
	path.Arc(center, style.Radius, 0, 2*math.Pi)
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: h.width})
	c.Stroke(path)
}
