package viz

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// gallery is images in lines, on one scale of colour.
type gallery struct {
	shape  dataset.Image
	tiles  []tile
	across int       // the most tiles in a line
	side   vg.Length // of a tile, at the figure's own size
	// signed values, such as weights, go from blue through white to red. Others are photographs.
	signed bool
}

// tile is one image. With no values it leaves a gap.
type tile struct {
	values  []float64
	caption []string
	frame   color.Color // nil for a thin one
}

const (
	tileGap, captionLine vg.Length = 5, 8.5
	// pageWidth is what a notebook shows without shrinking.
	pageWidth vg.Length = 640
)

func (g gallery) figure(title string) *Figure {
	g.across = min(g.across, len(g.tiles))
	low, high := g.scale()
	shade := g.shader(low, high)
	rasters := make([]raster, len(g.tiles))
	for i, t := range g.tiles {
		if t.values != nil {
			rasters[i] = newRaster(g.shape.Width, g.shape.Height, func(line, column int) color.NRGBA {
				return shade(t.values[(line*g.shape.Width+column)*g.shape.Channels:][:g.shape.Channels])
			})
		}
	}
	room := g.room(g.side)
	width := max(room.X, min(pageWidth, textStyle(titleSize, bold).Width(drawable(title))+3*margin))
	return newFigure(title, width, room.Y+titleHeight, func(c draw.Canvas) { g.paint(c, rasters, high) })
}

// pitch returns the size of a tile whose longer side is given, and the step from one tile to the next.
func (g gallery) pitch(side vg.Length) (size, step vg.Point) {
	pixel := side / vg.Length(max(g.shape.Width, g.shape.Height))
	size = vg.Point{X: pixel * vg.Length(g.shape.Width), Y: pixel * vg.Length(g.shape.Height)}
	captions := 0
	for _, t := range g.tiles {
		captions = max(captions, len(t.caption))
	}
	return size, vg.Point{X: side + tileGap, Y: size.Y + tileGap + captionLine*vg.Length(captions)}
}

// room returns what the tiles, the margins and any colour bar take.
func (g gallery) room(side vg.Length) vg.Point {
	_, step := g.pitch(side)
	lines := (len(g.tiles) + g.across - 1) / g.across
	room := vg.Point{X: step.X*vg.Length(g.across) + 2*margin - tileGap, Y: step.Y*vg.Length(lines) + 2*margin - 2}
	if g.signed {
		room.X += colorBarWidth
	}
	return room
}

func (g gallery) paint(c draw.Canvas, rasters []raster, limit float64) {
	// The room is linear in the side, so two sides give the one that fits.
	fixed, growth := g.room(0), g.room(1).Sub(g.room(0))
	size, step := g.pitch(max(2, min((c.Size().X-fixed.X)/growth.X, (c.Size().Y-fixed.Y)/growth.Y)))
	corner := vg.Point{X: c.Min.X + margin, Y: c.Max.Y - margin - 2}
	style := aligned(textStyle(nameSize, regular), draw.XCenter, draw.YTop)
	all := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner}}
	for i, t := range g.tiles {
		if t.values == nil {
			continue
		}
		left := corner.X + step.X*vg.Length(i%g.across) + (step.X-tileGap-size.X)/2
		foot := vg.Point{X: left, Y: corner.Y - step.Y*vg.Length(i/g.across) - size.Y}
		box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: foot, Max: foot.Add(size)}}
		c.DrawImage(box.Rectangle, rasters[i])
		if t.frame != nil {
			c.SetLineStyle(draw.LineStyle{Color: t.frame, Width: 2})
			c.Stroke(box.Path())
		} else {
			outline(box)
		}
		for line, words := range t.caption {
			at := vg.Point{X: box.Center().X, Y: foot.Y - 2 - captionLine*vg.Length(line)}
			c.FillText(style, at, fitted(style, words, step.X-1))
		}
		all.Min.Y, all.Max.X = min(all.Min.Y, foot.Y), max(all.Max.X, box.Max.X)
	}
	if g.signed {
		paintScale(all, func(share float64) color.NRGBA { return diverging(2*share - 1) }, func(share float64) string {
			return []string{"≤ ", "", "≥ "}[int(2*share)] + short((2*share-1)*limit, 2)
		})
	}
}

// scale returns the values at the ends of the colours. For signed values, the largest
// hundredth of those that are not 0 lie beyond it, so that a few cannot bleach the rest.
func (g gallery) scale() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	var sizes []float64
	for _, t := range g.tiles {
		for _, value := range t.values {
			if !isFinite(value) {
				continue
			}
			low, high = min(low, value), max(high, value)
			if g.signed && value != 0 {
				sizes = append(sizes, math.Abs(value))
			}
		}
	}
	if !g.signed {
		return low, high
	}
	high = nearlyLargest(sizes)
	return -high, high
}

// nearlyLargest returns the 99th percentile of sizes, which it sorts, or 1 if that is 0.
func nearlyLargest(sizes []float64) float64 {
	if len(sizes) == 0 {
		return 1
	}
	slices.Sort(sizes)
	return cmp.Or(sizes[len(sizes)*99/100], 1)
}

// shader returns the colour of a pixel's channels. Of signed channels it shows the one of largest size.
func (g gallery) shader(low, high float64) func(channels []float64) color.NRGBA {
	if g.signed {
		return func(channels []float64) color.NRGBA { return diverging(slices.MaxFunc(channels, bySize) / high) }
	}
	level := func(value float64) uint8 {
		share := (value/2 - low/2) / (high/2 - low/2)
		if !isFinite(share) {
			return 0
		}
		return uint8(math.Round(255 * share))
	}
	return func(channels []float64) color.NRGBA {
		return color.NRGBA{level(channels[0]), level(channels[len(channels)/2]), level(channels[len(channels)-1]), 255}
	}
}

func bySize(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }
