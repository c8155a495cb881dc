package viz

import (
	"image/color"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas mends two things in vgpdf, which garbles text outside Windows-1252,
// such as α, and darkens translucent colours.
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
