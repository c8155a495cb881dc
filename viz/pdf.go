package viz

import (
	"image/color"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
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
	const em = 1024
	var buffer sfnt.Buffer
	var path vg.Path
	for at, letter := range text {
		glyph, err := face.Face.GlyphIndex(&buffer, letter)
		if err != nil {
			continue
		}
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, fixed.I(em), nil)
		left := origin.X + face.Width(text[:at]+string(letter)) - face.Width(string(letter))
		place := func(p fixed.Point26_6) vg.Point {
			scale := face.Font.Size / em / 64
			return vg.Point{X: left + vg.Length(p.X)*scale, Y: origin.Y - vg.Length(p.Y)*scale}
		}
		for _, segment := range segments {
			a, b, end := place(segment.Args[0]), place(segment.Args[1]), place(segment.Args[2])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
				start := path[len(path)-1].Pos
				path.CubeTo(start.Add(a.Sub(start).Scale(2.0/3)), b.Add(a.Sub(b).Scale(2.0/3)), b)
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(a, b, end)
			}
		}
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}
