package kernelext

import (
	"context"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz"
)

// frame is what a probe shows at one position. It is an output that keeps what it is given.
type frame struct {
	label   string
	figures []*viz.Figure
	tables  []viz.Table
	err     error
}

func (f *frame) text(text string) { f.table(viz.Table{Notes: strings.Split(text, "\n")}) }

func (f *frame) table(t viz.Table) { f.tables = append(f.tables, t) }

func (f *frame) figure(figure *viz.Figure) error {
	f.figures = append(f.figures, figure)
	return nil
}

func (f *frame) problem(message string) { f.text(message) }

func (*frame) progress(string, *simlearn.Progress) {}

// frameFailure carries the error of a Must or a Show out of a drawing.
type frameFailure struct{ err error }

const recordFunction = "github.com/goodsim/goodsim/kernelext.record"

// record calls draw and keeps what it shows and returns, or why it failed.
// Meanwhile [Context] gives ctx, so only one frame can be recorded at a time.
func record(ctx context.Context, label string, draw func() any) (f *frame) {
	c, f := thisCell(), &frame{label: label}
	outerCtx, outerOut := c.ctx, c.out
	c.ctx, c.out = ctx, f
	defer func() {
		c.ctx, c.out = outerCtx, outerOut
		switch cause := recover().(type) {
		case nil:
		case frameFailure:
			*f = frame{label: label, err: cause.err}
		default:
			*f = frame{label: label, err: fmt.Errorf("the drawing panicked: %v", cause)}
		}
	}()
	Show(draw())
	return f
}

// replay shows the frame as ordinary output.
func (f *frame) replay(out output) {
	if out.text(f.label); f.err != nil {
		out.problem("Error: " + f.err.Error())
	}
	for _, t := range f.tables {
		out.table(t)
	}
	for _, figure := range f.figures {
		Check(out.figure(figure))
	}
}

// String gives the frame's words, for readers that show no HTML.
func (f *frame) String() string {
	text := f.label + "\n"
	if f.err != nil {
		text += "Error: " + f.err.Error() + "\n"
	}
	for _, t := range f.tables {
		text += t.String()
	}
	for _, figure := range f.figures {
		text += figure.Title() + "\n"
	}
	return text
}

// quality is how finely a frame's figures are drawn.
type quality struct{ dpi, colors int }

// qualities go from the finest to the smallest, which still has a dot for each pixel.
var qualities = []quality{{sharpDPI, 256}, {sharpDPI, 64}, {144, 64}, {120, 64}, {pixelsPerInch, 64}}

// html puts the figures first, so that they stay in place when the text's length changes.
func (f *frame) html(q quality) string {
	if f.err != nil {
		return problemHTML("Error: " + f.err.Error())
	}
	var page strings.Builder
	for _, figure := range f.figures {
		image, err := compactPNG(figure, q.dpi, q.colors, png.DefaultCompression) // frames are most of a notebook's size
		if err != nil {
			return problemHTML("Error: " + err.Error())
		}
		width, height := figure.Size()
		fmt.Fprintf(&page, `<img alt="%s" width="%.0f" height="%.0f" style="display:block;max-width:100%%;height:auto;margin:4px 0" src="data:image/png;base64,%s">`,
			html.EscapeString(figure.Title()), width*pixelsPerInch, height*pixelsPerInch, base64.StdEncoding.EncodeToString(image))
	}
	for _, t := range f.tables {
		page.WriteString(t.HTML())
	}
	return page.String()
}

// plain keeps text from being read as HTML or as a formula.
func plain(text string) string {
	return `<span class="tex2jax_ignore mathjax_ignore">` + html.EscapeString(text) + `</span>`
}
