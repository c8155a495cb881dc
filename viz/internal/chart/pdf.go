package chart

import (
	"image"
	"image/color"
	"image/draw"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas mends three things in vgpdf, which garbles text outside Windows-1252,
// such as α, darkens translucent colours, and draws images upside down.
type pdfCanvas struct{ *vgpdf.Canvas }

// straightColor gives its channels without multiplying them by alpha, as PDF wants them.
type straightColor color.NRGBA64

func (c straightColor) RGBA() (r, g, b, a uint32) {
	return uint32(c.R), uint32(c.G), uint32(c.B), uint32(c.A)
}

func (c pdfCanvas) SetColor(shade color.Color) {
	if shade == nil {
		shade = color.Black
	}
	c.Canvas.SetColor(straightColor(color.NRGBA64Model.Convert(shade).(color.NRGBA64)))
}

// FillString draws the outlines of the glyphs.
func (c pdfCanvas) FillString(face font.Face, origin vg.Point, text string) {
	path := lettering(face, origin, text)
	for i, part := range path {
		if len(part.Control) == 1 { // PDF has only cubic curves
			start, pull, end := path[i-1].Pos, part.Control[0], part.Pos
			path[i].Control = []vg.Point{start.Add(pull.Sub(start).Scale(2.0 / 3)), end.Add(pull.Sub(end).Scale(2.0 / 3))}
		}
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}

// DrawImage turns the image over first, as vgpdf draws on a page that it has turned over.
func (c pdfCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	bounds := picture.Bounds()
	turned := image.NewNRGBA(bounds)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		line := image.Rect(bounds.Min.X, y, bounds.Max.X, y+1)
		draw.Draw(turned, line, picture, image.Pt(bounds.Min.X, bounds.Min.Y+bounds.Max.Y-1-y), draw.Src)
	}
	c.Canvas.DrawImage(box, turned)
}
