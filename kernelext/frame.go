package kernelext

import (
	"context"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz"
)

// frame is what a probe shows at one position. It is an output that keeps what it is given, in order.
type frame struct {
	label string
	parts []any // each a string, a viz.Table or a *viz.Figure
	err   error
}

func (f *frame) text(text string) { f.parts = append(f.parts, text) }

func (f *frame) table(t viz.Table) { f.parts = append(f.parts, t) }

func (f *frame) figure(figure *viz.Figure) error {
	f.parts = append(f.parts, figure)
	return nil
}

func (f *frame) problem(message string) { f.text(message) }

func (*frame) progress(string, *simlearn.Progress) {}

// record calls draw and keeps what it shows and returns, or why it failed.
// Meanwhile [Context] gives ctx, so only one frame can be recorded at a time.
func record(ctx context.Context, label string, draw func() any) *frame {
	c, f := thisCell(), &frame{label: label}
	failed, endFrame := context.WithCancelCause(context.Background())
	defer endFrame(nil)
	outer := *c
	c.ctx, c.out, c.endFrame = ctx, f, endFrame
	restore := func() { c.ctx, c.out, c.endFrame = outer.ctx, outer.out, outer.endFrame }
	defer restore()
	// A failure ends only its own goroutine. If that is one which the drawing waits for, the cell must end too.
	stuck := make(chan struct{})
	context.AfterFunc(failed, func() { time.AfterFunc(timeToSave, func() { close(stuck) }) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				endFrame(fmt.Errorf("the drawing panicked: %v", cause))
			}
		}()
		Show(draw())
	}()
	select {
	case <-done:
	case <-stuck:
		restore()
		fail(context.Cause(failed))
	}
	if failed.Err() != nil {
		return &frame{label: label, err: context.Cause(failed)}
	}
	return f
}

// shareScales gives the first figures of all frames the same scales, and so the second, and so on.
func shareScales(frames []*frame) {
	var figures [][]*viz.Figure
	var places [][]*any
	for _, f := range frames {
		rank := 0
		for i, part := range f.parts {
			figure, isFigure := part.(*viz.Figure)
			if !isFigure {
				continue
			}
			if rank == len(figures) {
				figures, places = append(figures, nil), append(places, nil)
			}
			figures[rank] = append(figures[rank], figure)
			places[rank] = append(places[rank], &f.parts[i])
			rank++
		}
	}
	for rank := range figures {
		for i, figure := range viz.SameScales(figures[rank]...) {
			*places[rank][i] = figure
		}
	}
}

// replay shows the frame's content as ordinary output.
func (f *frame) replay(out output) {
	if f.err != nil {
		out.text("Error: " + f.err.Error())
	}
	for _, part := range f.parts {
		switch part := part.(type) {
		case string:
			out.text(part)
		case viz.Table:
			out.table(part)
		case *viz.Figure:
			Check(out.figure(part))
		}
	}
}

// layout is a frame for a page. Each figure has the HTML that comes before it, and After follows the last.
type layout struct {
	Label   string
	Figures []placedFigure
	After   string
}

type placedFigure struct {
	Before, HTML  string
	Width, Height int // in pixels
}

func (f *frame) layout() layout {
	failed := func(err error) layout { return layout{Label: f.label, After: problemHTML("Error: " + err.Error())} }
	if f.err != nil {
		return failed(f.err)
	}
	l := layout{Label: f.label}
	for _, part := range f.parts {
		switch part := part.(type) {
		case string:
			l.After += textHTML(part)
		case viz.Table:
			l.After += part.HTML()
		case *viz.Figure:
			element, err := part.HTML()
			if err != nil {
				return failed(err)
			}
			width, height := part.Size()
			l.Figures = append(l.Figures, placedFigure{l.After, element, int(width * pixelsPerInch), int(height * pixelsPerInch)})
			l.After = ""
		}
	}
	return l
}

// textHTML keeps the columns of a text of several lines.
func textHTML(text string) string {
	if strings.Contains(text, "\n") {
		return `<pre style="margin:4px 0">` + plain(text) + `</pre>`
	}
	return `<div style="margin:4px 0">` + plain(text) + `</div>`
}

// plain keeps text from being read as HTML or as a formula.
func plain(text string) string {
	return `<span class="tex2jax_ignore mathjax_ignore">` + html.EscapeString(text) + `</span>`
}
