package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// raster is a small image whose pixels must stay sharp squares. As an image it is
// enlarged, since viewers of SVG and PDF blur what they enlarge themselves.
type raster struct {
	pixels *image.RGBA
	zoom   int
}

func newRaster(width, height int, shade func(line, column int) color.NRGBA) raster {
	const sharpSide = 256
	r := raster{image.NewRGBA(image.Rect(0, 0, width, height)), max(2, sharpSide/max(width, height))}
	for line := range height {
		for column := range width {
			r.pixels.SetRGBA(column, line, color.RGBA(shade(line, column))) // all are opaque
		}
	}
	return r
}

// Pixels returns the image before it is enlarged.
func (r raster) Pixels() *image.RGBA { return r.pixels }

func (r raster) ColorModel() color.Model { return color.RGBAModel }

func (r raster) Bounds() image.Rectangle { return image.Rectangle{Max: r.pixels.Rect.Max.Mul(r.zoom)} }

func (r raster) At(x, y int) color.Color { return r.pixels.RGBAAt(x/r.zoom, y/r.zoom) }

// DrawImage copies a raster's nearest pixels, where vgimg would blend them. No raster is drawn turned.
func (c *pixelCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	r, isRaster := picture.(raster)
	if !isRaster {
		c.Canvas.DrawImage(box, picture)
		return
	}
	dot := func(x, y vg.Length) image.Point {
		across, down := c.context.TransformPoint(x.Dots(c.DPI()), y.Dots(c.DPI()))
		return image.Pt(int(math.Round(across)), int(math.Round(down)))
	}
	whole := image.Rectangle{dot(box.Min.X, box.Max.Y), dot(box.Max.X, box.Min.Y)}
	seen, size := whole.Intersect(c.pixels.Rect), r.pixels.Rect.Max
	for y := seen.Min.Y; y < seen.Max.Y; y++ {
		source := r.pixels.Pix[(y-whole.Min.Y)*size.Y/whole.Dy()*r.pixels.Stride:]
		target := c.pixels.Pix[y*c.pixels.Stride:]
		for x := seen.Min.X; x < seen.Max.X; x++ {
			column := (x - whole.Min.X) * size.X / whole.Dx()
			*(*[4]byte)(target[4*x:]) = [4]byte(source[4*column:])
		}
	}
}
