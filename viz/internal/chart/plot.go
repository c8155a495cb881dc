package chart

import (
	"fmt"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// OwnPlot is a gonum plot of the user's. It spells out the letters that the
// plot's font lacks, and makes room around a lone point on a log axis.
type OwnPlot struct{ Plot *plot.Plot }

// Draw fills c, and leaves the plot as it was.
func (own OwnPlot) Draw(c draw.Canvas) {
	mended := *own.Plot
	for _, side := range []*plot.Axis{&mended.X, &mended.Y} {
		// gonum would add and subtract 1, which can reach 0.
		if _, isLog := side.Scale.(plot.LogScale); isLog && side.Min == side.Max && side.Min > 0 {
			side.Min, side.Max = side.Min/10, side.Max*10
		}
	}
	for _, style := range []*text.Style{
		&mended.Title.TextStyle, &mended.Legend.TextStyle,
		&mended.X.Label.TextStyle, &mended.X.Tick.Label, &mended.Y.Label.TextStyle, &mended.Y.Tick.Label,
	} {
		if plain, isPlain := style.Handler.(text.Plain); isPlain {
			style.Handler = spellingHandler{plain}
		}
	}
	c.Canvas = spellingCanvas{c.Canvas}
	mended.Draw(c)
}

// spelled writes out each letter that the font lacks.
func spelled(face font.Face, s string) string {
	var out strings.Builder
	for _, letter := range s {
		if glyph, err := face.Face.GlyphIndex(nil, letter); (err != nil || glyph == 0) && !unicode.IsSpace(letter) {
			fmt.Fprintf(&out, "[U+%04X]", letter)
		} else {
			out.WriteRune(letter)
		}
	}
	return out.String()
}

// spellingHandler lays text out at the width that it has once it is spelled.
type spellingHandler struct{ text.Plain }

func (h spellingHandler) Box(s string, f font.Font) (width, height, depth vg.Length) {
	return h.Plain.Box(spelled(h.Fonts.Lookup(f, f.Size), s), f)
}

func (h spellingHandler) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	h.Plain.Draw(c, spelled(h.Fonts.Lookup(style.Font, style.Font.Size), s), style, at)
}

// spellingCanvas catches the text of plotters, whose styles a plot does not give out.
type spellingCanvas struct{ vg.Canvas }

func (c spellingCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.Canvas.FillString(face, at, spelled(face, s))
}
