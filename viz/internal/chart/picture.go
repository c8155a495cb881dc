// Package chart is the canvas of viz. A [Picture] holds its panels and their marks as data.
// gonum/plot draws them, for a file or for a page in which they answer the mouse.
package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is something that fills a part of a picture. It is not changed once a picture holds it.
type Panel interface{ Draw(draw.Canvas) }

// Picture is a panel under a title, with the size that suits it.
type Picture struct {
	Title         string // may be empty
	Width, Height vg.Length
	Panel         Panel // may be nil
}

// Draw fills c, whatever its size.
func (p Picture) Draw(c draw.Canvas) {
	if p.Title != "" {
		style := aligned(textStyle(titleSize, bold), draw.XLeft, draw.YTop)
		corner := vg.Point{X: c.Min.X + margin, Y: c.Max.Y - margin}
		c.FillText(style, corner, fitted(style, p.Title, c.Size().X-2*margin))
		c.Max.Y -= titleHeight
	}
	if p.Panel != nil {
		p.Panel.Draw(c)
	}
}

// titleWidth is the width of a picture that shows its title whole.
func titleWidth(title string) vg.Length {
	return textStyle(titleSize, bold).Width(drawable(title)) + 3*margin
}

// Remark is a title with nothing under it.
func Remark(title string) Picture {
	return Picture{Title: title, Width: min(titleWidth(title), pageWidth), Height: titleHeight + margin}
}

// Heading is a title over several panels, with a rule to set it apart from theirs.
func Heading(title string) Picture {
	p := Remark(title)
	p.Panel = underline{}
	return p
}

type underline struct{}

func (underline) Draw(c draw.Canvas) {
	c.StrokeLine2(ThinLine, c.Min.X+margin, c.Min.Y+1, c.Max.X-margin, c.Min.Y+1)
}

// group shares its room among pictures, in proportion to their sizes.
type group struct {
	sideBySide bool
	parts      []Picture
}

// Row sets pictures side by side.
func Row(parts ...Picture) Picture { return group{true, parts}.picture() }

// Column sets pictures one under another.
func Column(parts ...Picture) Picture { return group{false, parts}.picture() }

func (g group) picture() Picture {
	whole := Picture{Panel: g}
	for _, part := range g.parts {
		if g.sideBySide {
			whole.Width += part.Width
			whole.Height = max(whole.Height, part.Height)
		} else {
			whole.Width = max(whole.Width, part.Width)
			whole.Height += part.Height
		}
	}
	return whole
}

func (g group) Draw(c draw.Canvas) {
	whole, rest := g.picture(), c
	for _, part := range g.parts {
		share := rest
		if g.sideBySide {
			share.Max.X = rest.Min.X + part.Width/whole.Width*c.Size().X
			rest.Min.X = share.Max.X
		} else {
			share.Min.Y = rest.Max.Y - part.Height/whole.Height*c.Size().Y
			rest.Max.Y = share.Min.Y
		}
		part.Draw(share)
	}
}
