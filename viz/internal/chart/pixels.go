package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// pixelCanvas is vgimg with its own text and boxes. vgimg kerns all text as if it were 32 pixels
// high, so that a small "11" runs together, resamples every letter, and blends a box pixel by pixel.
type pixelCanvas struct {
	*vgimg.Canvas
	pixels  *image.RGBA
	context *gg.Context
	shades  []color.Color // the present one last
}

func newPixelCanvas(width, height vg.Length, dpi int) *pixelCanvas {
	dots := func(length vg.Length) int { return max(1, int(length.Dots(float64(dpi))+0.5)) }
	c := &pixelCanvas{pixels: image.NewRGBA(image.Rect(0, 0, dots(width), dots(height))), shades: []color.Color{color.Black}}
	c.context = gg.NewContextForRGBA(c.pixels)
	c.context.SetLineCapButt()
	c.context.InvertY()
	c.Canvas = vgimg.NewWith(vgimg.UseImageWithContext(c.pixels, c.context), vgimg.UseDPI(dpi))
	return c
}

func (c *pixelCanvas) SetColor(shade color.Color) {
	if shade == nil {
		shade = color.Black
	}
	c.shades[len(c.shades)-1] = shade
	c.Canvas.SetColor(shade)
}

func (c *pixelCanvas) Push() {
	c.shades = append(c.shades, c.shades[len(c.shades)-1])
	c.Canvas.Push()
}

func (c *pixelCanvas) Pop() {
	c.shades = c.shades[:len(c.shades)-1]
	c.Canvas.Pop()
}

func (c *pixelCanvas) FillString(face font.Face, origin vg.Point, text string) {
	c.Canvas.Fill(lettering(face, origin, text))
}

func (c *pixelCanvas) Fill(path vg.Path) {
	shade := color.RGBAModel.Convert(c.shades[len(c.shades)-1]).(color.RGBA)
	if low, high, isBox := c.box(path); isBox && shade.A == math.MaxUint8 {
		c.fillBox(low, high, shade)
	} else {
		c.Canvas.Fill(path)
	}
}

// box returns the part of the picture, in pixels, that lies in a path, if that is an upright rectangle.
func (c *pixelCanvas) box(path vg.Path) (low, high gg.Point, isBox bool) {
	if len(path) != 5 || path[0].Type != vg.MoveComp || path[4].Type != vg.CloseComp {
		return low, high, false
	}
	var p [4]gg.Point
	for i, part := range path[:4] {
		if i > 0 && part.Type != vg.LineComp {
			return low, high, false
		}
		p[i].X, p[i].Y = c.context.TransformPoint(part.Pos.X.Dots(c.DPI()), part.Pos.Y.Dots(c.DPI()))
	}
	size := c.pixels.Rect.Max
	inside := func(x, y float64) gg.Point {
		return gg.Point{X: max(0, min(float64(size.X), x)), Y: max(0, min(float64(size.Y), y))}
	}
	a, b := gg.Point{X: p[0].X, Y: p[2].Y}, gg.Point{X: p[2].X, Y: p[0].Y}
	return inside(min(a.X, b.X), min(a.Y, b.Y)), inside(max(a.X, b.X), max(a.Y, b.Y)), p[1] == a && p[3] == b || p[1] == b && p[3] == a
}

// fillBox paints whole pixels at once, and blends those on the edges by the share that is covered.
func (c *pixelCanvas) fillBox(low, high gg.Point, shade color.RGBA) {
	whole := image.Rectangle{image.Pt(int(math.Ceil(low.X)), int(math.Ceil(low.Y))), image.Pt(int(high.X), int(high.Y))}
	draw.Draw(c.pixels, whole, image.NewUniform(shade), image.Point{}, draw.Src)
	covered := func(at int, from, to float64) float64 { return min(to, float64(at+1)) - max(from, float64(at)) }
	for y := int(low.Y); float64(y) < high.Y; y++ {
		down := covered(y, low.Y, high.Y)
		for x := int(low.X); float64(x) < high.X; x++ {
			if image.Pt(x, y).In(whole) {
				x = whole.Max.X - 1
				continue
			}
			share, pixel := down*covered(x, low.X, high.X), c.pixels.Pix[c.pixels.PixOffset(x, y):]
			for i, channel := range [...]uint8{shade.R, shade.G, shade.B} {
				pixel[i] = uint8(float64(pixel[i]) + share*(float64(channel)-float64(pixel[i])) + 0.5)
			}
		}
	}
}
