package chart

import (
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// lettering returns the outlines of a text, as wide as face.Width measures it.
func lettering(face font.Face, origin vg.Point, text string) (path vg.Path) {
	var buffer sfnt.Buffer
	var previous sfnt.GlyphIndex
	var pen fixed.Int26_6
	em := fixed.I(int(face.Face.UnitsPerEm()))
	scale := face.Font.Size / vg.Length(em)
	place := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: origin.X + vg.Length(pen+p.X)*scale, Y: origin.Y - vg.Length(p.Y)*scale}
	}
	for at, letter := range text {
		// What the font lacks comes as an error with a zero value, and takes no room.
		glyph, _ := face.Face.GlyphIndex(&buffer, letter)
		if at > 0 {
			kern, _ := face.Face.Kern(&buffer, previous, glyph, em, 0)
			pen += kern
		}
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		for _, segment := range segments {
			a, b, c := place(segment.Args[0]), place(segment.Args[1]), place(segment.Args[2])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			case sfnt.SegmentOpQuadTo:
				path.QuadTo(a, b)
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(a, b, c)
			}
		}
		advance, _ := face.Face.GlyphAdvance(&buffer, glyph, em, 0)
		pen, previous = pen+advance, glyph
	}
	return path
}
