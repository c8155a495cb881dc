package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Links is lines between the pixels of an image, over a faint backdrop.
type Links struct {
	Backdrop     *mat.Dense // a size for each pixel
	BackdropName string
	Links        []Link // the largest first
}

// Link joins two pixels, counted by rows. Its width follows its value's size.
type Link struct {
	From, To int
	Value    float64
	Tip      string
}

// Draw fills c.
func (l Links) Draw(c draw.Canvas) {
	const positive, negative = "positive", "negative"
	c = draw.Crop(c, margin, -margin, margin, -margin)
	backdropEntry := AreaEntry("", Ink.Paled(0.25)).Saying(l.BackdropName)
	c.Max.Y -= Legend{AreaEntry(positive, SignColor(1)), AreaEntry(negative, SignColor(-1)), backdropEntry}.draw(c)
	height, width := l.Backdrop.Dims()
	pixel := max(0, min(c.Size().X/vg.Length(width), c.Size().Y/vg.Length(height)))
	c.Max.X, c.Min.Y = c.Min.X+pixel*vg.Length(width), c.Max.Y-pixel*vg.Length(height)
	backdrop := pixelGrid(l.BackdropName, l.Backdrop)
	backdrop.colors, backdrop.high = faintGreys, cmp.Or(mat.Max(l.Backdrop), 1)
	backdrop.draw(c, vg.Point{})
	outline(c)

	center := func(at int) vg.Point {
		return vg.Point{X: c.Min.X + pixel*(vg.Length(at%width)+0.5), Y: c.Max.Y - pixel*(vg.Length(at/width)+0.5)}
	}
	page := pageOf(c)
	for _, link := range slices.Backward(l.Links) {
		page.setSeries(positive)
		if link.Value < 0 {
			page.setSeries(negative)
		}
		style, ends := draw.LineStyle{Color: SignColor(link.Value), Width: 0.8}, []vg.Point{center(link.From), center(link.To)}
		if share := link.Value / l.Links[0].Value; IsFinite(share) {
			style.Width = vg.Length(0.2 + 1.2*share*share)
		}
		c.StrokeLines(style, ends)
		for _, end := range ends {
			fillRectangle(c, style.Color, end.X-1.2, end.Y-1.2, end.X+1.2, end.Y+1.2)
		}
		page.addLineTips(ends, []string{link.Tip, link.Tip})
	}
	page.setSeries("")
}
