package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Gallery is images in lines, on one scale of colour.
type Gallery struct {
	Shape  dataset.Image
	Tiles  []Tile
	Across int       // the most tiles in a line
	Side   vg.Length // of a tile, at the picture's own size
	// Signed values, such as weights, go from blue through white to red. Others are photographs.
	Signed bool

	low, high float64 // the values at the ends of the colours
}

// Tile is one image. With no values it leaves a gap.
type Tile struct {
	Values  []float64
	Caption []string
	Tip     string      // goes before the caption, under the mouse
	Frame   color.Color // nil for a thin one

	matrix *grid // if the values are a matrix's, and no pixels
}

const tileGap, captionLine vg.Length = 5, 8.5

// Picture returns the gallery under a title.
func (g Gallery) Picture(title string) Picture {
	g.Across = min(g.Across, len(g.Tiles))
	g.low, g.high = g.scale()
	room := g.room(g.Side)
	return Picture{Title: title, Width: max(room.X, min(pageWidth, titleWidth(title))), Height: room.Y + titleHeight, Panel: g}
}

// Thumbnail pictures a large square matrix with no names around it, on the colours of a [Gallery].
// A page gets only the blocks that are drawn.
func Thumbnail(title, caption string, m mat.Matrix, names []string) Picture {
	cells := blocksOf(m, mostCells)
	side, _ := cells.Dims()
	matrix := &grid{drawn: cells, detail: cells, rowNames: names, columnNames: names, zooms: true}
	g := Gallery{Shape: dataset.Image{Height: side, Width: side, Channels: 1}, Across: 1, Side: 140, Signed: true}
	g.Tiles = []Tile{{Values: cells.RawMatrix().Data, Caption: []string{caption}, matrix: matrix}}
	return g.Picture(title)
}

// pitch returns the size of a tile whose longer side is given, and the step from one tile to the next.
func (g Gallery) pitch(side vg.Length) (size, step vg.Point) {
	pixel := side / vg.Length(max(g.Shape.Width, g.Shape.Height))
	size = vg.Point{X: pixel * vg.Length(g.Shape.Width), Y: pixel * vg.Length(g.Shape.Height)}
	captions := 0
	for _, t := range g.Tiles {
		captions = max(captions, len(t.Caption))
	}
	return size, vg.Point{X: side + tileGap, Y: size.Y + tileGap + captionLine*vg.Length(captions)}
}

// room returns what the tiles, the margins and any colour bar take.
func (g Gallery) room(side vg.Length) vg.Point {
	_, step := g.pitch(side)
	lines := (len(g.Tiles) + g.Across - 1) / g.Across
	room := vg.Point{X: step.X*vg.Length(g.Across) + 2*margin - tileGap, Y: step.Y*vg.Length(lines) + 2*margin - 2}
	if g.Signed {
		room.X += colorBarWidth
	}
	return room
}

// Draw fills c.
func (g Gallery) Draw(c draw.Canvas) {
	// The room is linear in the side, so two sides give the one that fits.
	fixed, growth := g.room(0), g.room(1).Sub(g.room(0))
	size, step := g.pitch(max(2, min((c.Size().X-fixed.X)/growth.X, (c.Size().Y-fixed.Y)/growth.Y)))
	corner := vg.Point{X: c.Min.X + margin, Y: c.Max.Y - margin - 2}
	style := aligned(textStyle(nameSize, regular), draw.XCenter, draw.YTop)
	all, limit := within(c, corner, vg.Point{}), cmp.Or(g.high, 1)
	for i, t := range g.Tiles {
		if t.Values == nil {
			continue
		}
		left := corner.X + step.X*vg.Length(i%g.Across) + (step.X-tileGap-size.X)/2
		box := within(c, vg.Point{X: left, Y: corner.Y - step.Y*vg.Length(i/g.Across) - size.Y}, size)
		tip := strings.TrimSpace(t.Tip + "\n" + strings.Join(t.Caption, ", "))
		if g.Signed {
			cells := g.gridOf(t, tip)
			cells.colors, cells.low, cells.high = diverging, -limit, limit
			cells.draw(box, vg.Point{})
		} else {
			c.DrawImage(box.Rectangle, g.photograph(t))
			pageOf(c).addBoxTip(box.Rectangle, tip)
		}
		if t.Frame != nil {
			c.SetLineStyle(draw.LineStyle{Color: t.Frame, Width: 2})
			c.Stroke(box.Path())
		} else {
			outline(box)
		}
		for line, words := range t.Caption {
			at := vg.Point{X: box.Center().X, Y: box.Min.Y - 2 - captionLine*vg.Length(line)}
			c.FillText(style, at, fitted(style, words, step.X-1))
		}
		all.Min.Y, all.Max.X = min(all.Min.Y, box.Min.Y), max(all.Max.X, box.Max.X)
	}
	if g.Signed {
		drawColorBar(all, diverging, "≤ "+Number(-limit, 2), "0", "≥ "+Number(limit, 2))
	}
}

// gridOf gives each pixel its channel of largest size.
func (g Gallery) gridOf(t Tile, title string) grid {
	if t.matrix != nil {
		return *t.matrix
	}
	var pixels []float64
	for channels := range slices.Chunk(t.Values, g.Shape.Channels) {
		pixels = append(pixels, slices.MaxFunc(channels, BySize))
	}
	return pixelGrid(title, mat.NewDense(g.Shape.Height, g.Shape.Width, pixels))
}

func pixelGrid(title string, pixels *mat.Dense) grid {
	const finest = 128 // a page shows a tile no larger
	numbered := func(word string, count int) (names []string) {
		for i := range count {
			names = append(names, fmt.Sprint(word, " ", i+1)) // as the features' names count them
		}
		return names
	}
	height, width := pixels.Dims()
	return grid{
		title: title, drawn: blocks{pixels, 1, 1, nil}, detail: blocksOf(pixels, finest),
		rowNames: numbered("pixel row", height), columnNames: numbered("column", width),
	}
}

func (g Gallery) photograph(t Tile) raster {
	level := func(value float64) uint8 {
		share := (value/2 - g.low/2) / (g.high/2 - g.low/2)
		if !IsFinite(share) {
			return 0
		}
		return uint8(math.Round(255 * share))
	}
	count := g.Shape.Channels
	return newRaster(g.Shape.Width, g.Shape.Height, func(line, column int) color.NRGBA {
		channels := t.Values[(line*g.Shape.Width+column)*count:]
		return color.NRGBA{level(channels[0]), level(channels[count/2]), level(channels[count-1]), 255}
	})
}

// scale returns the values at the ends of the colours. For signed values, the largest
// hundredth of those that are not 0 lie beyond it, so that a few cannot bleach the rest.
func (g Gallery) scale() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	var sizes []float64
	for _, t := range g.Tiles {
		for _, value := range t.Values {
			if !IsFinite(value) {
				continue
			}
			low, high = min(low, value), max(high, value)
			if g.Signed && value != 0 {
				sizes = append(sizes, math.Abs(value))
			}
		}
	}
	if !g.Signed {
		return low, high
	}
	if len(sizes) == 0 {
		return 0, 0
	}
	slices.Sort(sizes)
	high = sizes[len(sizes)*99/100]
	return -high, high
}

// BySize orders values by their distance from 0.
func BySize(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }
