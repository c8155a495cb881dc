// Package viz turns results into figures and tables, in one colour-blind-safe theme. [Describe] picks
// the usual ones for any result. To choose your own:
//
//   - data and any model: [Scatter], [Matrix], [Regions], [BeforeAfter] and [Trace]
//   - a large matrix: [LessIdentity], [Spectrum], [Eigenvectors], [Diagonal] and [Pairs]; rows of pixels: [Images]
//   - JSL: [Alpha], [Margins], [Landmarks] and [LandmarkSpace]
//   - SiLA: [Update], [Neighbors] and [Weights]
//   - theory: [Vote], [Shortfall], [Tradeoff] and [Bound]
//   - predictions: [Reliability] and [Explanation]; the mixture: [Candidates]
//   - comparisons: [Curve], [CurveByTotal], [Bars], [Search] and [Confusion], and the tables [Summary], [Scores], [Trials] and [Cells]
//   - layout: [Row], [Column], [SameScales] and [Plot]
//
// A [Figure] saves as PNG, SVG, PDF or a web page, and a [Table] as CSV, Markdown or LaTeX.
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

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/goodsim/goodsim/internal/outfile"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Figure is a picture that can be drawn at any size. Its methods leave it unchanged.
type Figure struct {
	title   string // kept even where the picture does not show it
	picture chart.Picture
	err     error

	warnings []string // doubts about the data that it shows
}

func figureOf(picture chart.Picture) *Figure { return &Figure{title: picture.Title, picture: picture} }

// panelFigure gives a panel a title, and the usual size of a chart.
func panelFigure(title string, panel chart.Panel) *Figure {
	return figureOf(chart.Picture{Title: title, Width: chart.PanelWidth, Height: chart.PanelHeight, Panel: panel})
}

// remark is a title with nothing under it, in place of a picture that would be blank.
func remark(title string) *Figure { return figureOf(chart.Remark(title)) }

func failed(format string, args ...any) *Figure { return &Figure{err: fmt.Errorf(format, args...)} }

// Err returns what keeps the figure from being drawn, if anything.
func (f *Figure) Err() error {
	if f == nil || f.picture.Width == 0 && f.err == nil {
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
	return f.changed(func(f *Figure) { f.title, f.picture.Title = cmp.Or(title, f.title), title })
}

// Size returns the width and height in inches.
func (f *Figure) Size() (width, height float64) {
	return float64(f.picture.Width / vg.Inch), float64(f.picture.Height / vg.Inch)
}

// Sized returns the figure at a width and height in inches. Text keeps its size.
func (f *Figure) Sized(width, height float64) *Figure {
	if !(min(width, height) >= 1 && max(width, height) <= 40) {
		return failed("a figure cannot be %v by %v inches; each side must be from 1 to 40", width, height)
	}
	return f.changed(func(f *Figure) {
		f.picture.Width, f.picture.Height = vg.Length(width)*vg.Inch, vg.Length(height)*vg.Inch
	})
}

// Plot wraps a gonum plot of your own, to show it or to set it beside other figures. It spells
// out the letters that the plot's font lacks, and makes room around a lone point on a log axis.
func Plot(p *plot.Plot) *Figure {
	if p == nil {
		return failed("the plot is nil")
	}
	f := panelFigure("", chart.OwnPlot{Plot: p})
	f.title = p.Title.Text
	return f
}

// Row sets figures side by side.
func Row(figures ...*Figure) *Figure { return group(chart.Row, figures) }

// Column sets figures one under another.
func Column(figures ...*Figure) *Figure { return group(chart.Column, figures) }

func group(arrange func(...chart.Picture) chart.Picture, figures []*Figure) *Figure {
	if len(figures) == 0 {
		return failed("there are no figures to arrange")
	}
	var titles, warnings []string
	var pictures []chart.Picture
	for _, f := range figures {
		if err := f.Err(); err != nil {
			return &Figure{err: err}
		}
		titles = append(titles, f.title)
		pictures = append(pictures, f.picture)
		warnings = append(warnings, f.warnings...)
	}
	return &Figure{title: strings.Join(titles, "; "), picture: arrange(pictures...), warnings: warnings}
}

// Save writes the figure to a file whose name ends in .png (300 dots an inch), .svg, .pdf or .html.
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
	case ".html":
		err = f.writePage(&content)
	default:
		err = errors.New("the name must end in .png, .svg or .pdf, or in .html for a web page")
	}
	if err == nil {
		err = outfile.Write(path, content.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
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
	return f.picture.Image(dpi)
}

// WritePNG writes the figure as a PNG image with the given dots an inch.
func (f *Figure) WritePNG(w io.Writer, dpi int) error {
	if w == nil {
		return errNoWriter
	}
	pixels, err := f.Image(dpi)
	if err != nil {
		return err
	}
	return png.Encode(w, pixels)
}

// WriteSVG writes the figure as an SVG image, in which text stays text.
func (f *Figure) WriteSVG(w io.Writer) error {
	if w == nil {
		return errNoWriter
	}
	if err := f.Err(); err != nil {
		return err
	}
	return f.picture.WriteSVG(w)
}

// WritePDF writes the figure as a PDF page of its own size, with text as outlines.
func (f *Figure) WritePDF(w io.Writer) error {
	if w == nil {
		return errNoWriter
	}
	if err := f.Err(); err != nil {
		return err
	}
	return f.picture.WritePDF(w)
}

var errNoWriter = errors.New("there is no writer")
