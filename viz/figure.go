// Package viz turns results into figures and tables, in one colour-blind-safe theme. [Describe] picks
// the usual ones for any result. To choose your own:
//
//   - data and any model: [Scatter], [Matrix], [Regions], [BeforeAfter] and [Trace]
//   - a large matrix: [LessIdentity], [Spectrum], [Eigenvectors], [Diagonal] and [Pairs]; rows of pixels: [Images]
//   - JSL: [Alpha], [Margins], [Landmarks] and [LandmarkSpace]
//   - SiLA: [Update], [Neighbors] and [Weights]
//   - theory: [Vote], [Shortfall], [Tradeoff] and [Bound]
//   - comparisons: [Curve], [Bars], [Search] and [Confusion], and the tables [Summary], [Scores], [Trials] and [Cells]
//   - layout: [Row], [Column] and [Plot]
//
// A [Figure] saves as PNG, SVG or PDF, and a [Table] as CSV, Markdown or LaTeX.
//
// A constructor never fails: a figure carries its error, and returns it when it is
// drawn. So figures can be built inside other calls.
package viz

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Figure is a picture that can be drawn at any size. Its methods leave it unchanged.
type Figure struct {
	title         string
	width, height vg.Length
	// paint draws in the space under the title, if there is one.
	paint     func(draw.Canvas)
	showTitle bool
	err       error
}

func newFigure(title string, width, height vg.Length, paint func(draw.Canvas)) *Figure {
	return &Figure{title: title, width: width, height: height, paint: paint, showTitle: title != ""}
}

func failed(format string, args ...any) *Figure { return &Figure{err: fmt.Errorf(format, args...)} }

// Err returns what keeps the figure from being drawn, if anything.
func (f *Figure) Err() error {
	if f == nil || f.paint == nil && f.err == nil {
		return errors.New("the figure is empty")
	}
	return f.err
}

func (f *Figure) changed(change func(*Figure)) *Figure {
	if err := f.Err(); err != nil {
		return &Figure{err: err}
	}
	changed := *f
	change(&changed)
	return &changed
}

// Title returns the figure's title, or for a group its parts' titles.
func (f *Figure) Title() string { return f.title }

// Titled returns the figure under another title. An empty one leaves the title out, as under a caption.
func (f *Figure) Titled(title string) *Figure {
	return f.changed(func(f *Figure) { f.title, f.showTitle = cmp.Or(title, f.title), title != "" })
}

// Size returns the width and height in inches.
func (f *Figure) Size() (width, height float64) {
	return float64(f.width / vg.Inch), float64(f.height / vg.Inch)
}

// Sized returns the figure at a width and height in inches. Text keeps its size.
func (f *Figure) Sized(width, height float64) *Figure {
	if !(min(width, height) >= 1 && max(width, height) <= 40) {
		return failed("a figure cannot be %v by %v inches; each side must be from 1 to 40", width, height)
	}
	return f.changed(func(f *Figure) { f.width, f.height = vg.Length(width)*vg.Inch, vg.Length(height)*vg.Inch })
}

func (f *Figure) draw(c draw.Canvas) {
	if f.showTitle {
		style := textStyle(titleSize, bold)
		c.FillText(aligned(style, draw.XLeft, draw.YTop), vg.Point{X: c.Min.X + margin, Y: c.Max.Y - margin}, fitted(style, f.title, c.Size().X-2*margin))
		c.Max.Y -= titleHeight
	}
	f.paint(c)
}

// Row sets figures side by side.
func Row(figures ...*Figure) *Figure {
	return group(figures, func(f *Figure) (along, across *vg.Length) { return &f.width, &f.height },
		func(c draw.Canvas, from, to vg.Length) draw.Canvas {
			return draw.Crop(c, from*c.Size().X, (to-1)*c.Size().X, 0, 0)
		})
}

// Column sets figures one under another.
func Column(figures ...*Figure) *Figure {
	return group(figures, func(f *Figure) (along, across *vg.Length) { return &f.height, &f.width },
		func(c draw.Canvas, from, to vg.Length) draw.Canvas {
			return draw.Crop(c, 0, 0, (1-to)*c.Size().Y, -from*c.Size().Y)
		})
}

// group shares a canvas among figures, in proportion to their sizes along one side.
func group(figures []*Figure, sides func(*Figure) (along, across *vg.Length), share func(c draw.Canvas, from, to vg.Length) draw.Canvas) *Figure {
	if len(figures) == 0 {
		return failed("there are no figures to arrange")
	}
	whole := &Figure{}
	along, across := sides(whole)
	var titles []string
	edges := []vg.Length{0}
	for _, f := range figures {
		if err := f.Err(); err != nil {
			return &Figure{err: err}
		}
		itsAlong, itsAcross := sides(f)
		*along, *across = *along+*itsAlong, max(*across, *itsAcross)
		titles, edges = append(titles, f.title), append(edges, *along)
	}
	whole.title = strings.Join(titles, "; ")
	whole.paint = func(c draw.Canvas) {
		for i, f := range figures {
			f.draw(share(c, edges[i]/edges[len(figures)], edges[i+1]/edges[len(figures)]))
		}
	}
	return whole
}

// Save writes the figure to a file whose name ends in .png (300 dots an inch), .svg or .pdf.
func (f *Figure) Save(path string) error {
	var content bytes.Buffer
	var err error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		err = f.WritePNG(&content, 300)
	case ".svg":
		err = f.WriteSVG(&content)
	case ".pdf":
		err = f.WritePDF(&content)
	default:
		err = errors.New("the name must end in .png, .svg or .pdf")
	}
	if err == nil {
		err = writeFile(path, content.Bytes())
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// render paints the figure. gonum/plot panics on what it cannot draw.
func (f *Figure) render(canvas vg.CanvasSizer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot draw the figure: %v", cause)
		}
	}()
	f.draw(draw.New(canvas))
	return nil
}

// Image returns the figure as pixels, with the given dots an inch.
func (f *Figure) Image(dpi int) (*image.RGBA, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	if width, height := f.Size(); dpi < 10 || width*height*float64(dpi)*float64(dpi) > 2e8 {
		return nil, fmt.Errorf("%d dots an inch is too few or too many for this figure", dpi)
	}
	canvas := newPixelCanvas(f.width, f.height, dpi)
	if err := f.render(canvas); err != nil {
		return nil, err
	}
	return canvas.pixels, nil
}

// WritePNG writes the figure as a PNG image with the given dots an inch.
func (f *Figure) WritePNG(w io.Writer, dpi int) error {
	pixels, err := f.Image(dpi)
	if err != nil {
		return err
	}
	return png.Encode(w, pixels)
}

// WriteSVG writes the figure as an SVG image, in which text stays text.
func (f *Figure) WriteSVG(w io.Writer) error {
	if err := f.Err(); err != nil {
		return err
	}
	canvas := vgsvg.New(f.width, f.height)
	fillRectangle(draw.New(canvas), paper, 0, 0, f.width, f.height)
	var content strings.Builder
	if err := f.render(canvas); err != nil {
		return err
	}
	if _, err := canvas.WriteTo(&content); err != nil {
		return err
	}
	// Arial and Helvetica have the same widths as Liberation Sans, which few machines have.
	mend := strings.NewReplacer(
		"font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif",
		`href="data:image/jpg`, `href="data:image/png`, // vgsvg misnames its images
	)
	_, err := mend.WriteString(w, content.String())
	return err
}

// WritePDF writes the figure as a PDF page of its own size, with text as outlines.
func (f *Figure) WritePDF(w io.Writer) error {
	if err := f.Err(); err != nil {
		return err
	}
	canvas := pdfCanvas{vgpdf.New(f.width, f.height)}
	if err := f.render(canvas); err != nil {
		return err
	}
	_, err := canvas.WriteTo(w)
	return err
}
