package chart

import (
	"fmt"
	"image"
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// render gives an error where gonum/plot panics, as it does on what it cannot draw.
func (p Picture) render(canvas vg.CanvasSizer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot draw the figure: %v", cause)
		}
	}()
	p.Draw(draw.New(canvas))
	return nil
}

// Image returns the picture as pixels, with the given dots an inch.
func (p Picture) Image(dpi int) (*image.RGBA, error) {
	canvas := newPixelCanvas(p.Width, p.Height, dpi)
	if err := p.render(canvas); err != nil {
		return nil, err
	}
	return canvas.pixels, nil
}

// WriteSVG keeps text as text.
func (p Picture) WriteSVG(w io.Writer) error {
	canvas := vgsvg.New(p.Width, p.Height)
	fillRectangle(draw.New(canvas), Paper, 0, 0, p.Width, p.Height)
	if err := p.render(canvas); err != nil {
		return err
	}
	var content strings.Builder
	if _, err := canvas.WriteTo(&content); err != nil {
		return err
	}
	mend := strings.NewReplacer(
		"font-family:Liberation Sans", "font-family:"+sansFonts,
		`href="data:image/jpg`, `href="data:image/png`, // vgsvg misnames its images
	)
	_, err := mend.WriteString(w, content.String())
	return err
}

// WritePDF writes one page, with text as outlines.
func (p Picture) WritePDF(w io.Writer) error {
	canvas := pdfCanvas{vgpdf.New(p.Width, p.Height)}
	if err := p.render(canvas); err != nil {
		return err
	}
	_, err := canvas.WriteTo(w)
	return err
}
