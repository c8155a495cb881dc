package kernelext

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"image/png"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz"
)

// output is where things are shown.
type output interface {
	text(string)
	table(viz.Table)
	figure(*viz.Figure) error
	problem(string)
	// progress draws the bar with that id, or removes it if p is nil.
	progress(id string, p *simlearn.Progress)
}

// notebook sends everything as displays, since those and standard output arrive out of order.
type notebook struct{}

// send waits for GoNB to take the display: what is still on its way when the cell ends is lost.
func send(display protocol.DisplayData) {
	gonbui.SendData(&display)
	gonbui.Sync()
}

type bundle = map[protocol.MIMEType]any

// text gives one long line as HTML too, since Jupyter would break plain text inside a word.
func (notebook) text(text string) {
	const longestPlain = 80
	data := bundle{protocol.MIMETextPlain: text}
	if utf8.RuneCountInString(text) > longestPlain && !strings.Contains(text, "\n") {
		data[protocol.MIMETextHTML] = "<div>" + plain(text) + "</div>"
	}
	send(protocol.DisplayData{Data: data})
}

func (notebook) table(t viz.Table) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: t.HTML(), protocol.MIMETextPlain: t.String()}})
}

const (
	pixelsPerInch = 96
	sharpDPI      = 2 * pixelsPerInch // two dots to a pixel, for sharp screens
)

// compactPNG draws a figure with at most the given number of colours.
func compactPNG(f *viz.Figure, dpi, colors int, level png.CompressionLevel) ([]byte, error) {
	pixels, err := f.Image(dpi)
	if err != nil {
		return nil, err
	}
	var image bytes.Buffer
	encoder := png.Encoder{CompressionLevel: level}
	err = encoder.Encode(&image, paletted(pixels, colors))
	return image.Bytes(), err
}

// figure sends a PNG, the one format that also shows in an untrusted notebook.
func (notebook) figure(f *viz.Figure) error {
	image, err := compactPNG(f, sharpDPI, 256, png.BestSpeed) // a third of the time, for a tenth more bytes
	if err != nil {
		return err
	}
	width, _ := f.Size()
	send(protocol.DisplayData{
		Data: bundle{protocol.MIMEImagePNG: image, protocol.MIMETextPlain: f.Title()},
		// GoNB cannot decode a nested map[string]any, and then drops the rest of the cell's output.
		Metadata: map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": int(width * pixelsPerInch)}},
	})
	return nil
}

func problemHTML(message string) string {
	return `<div style="border-left:4px solid #d55e00;padding-left:8px">` + viz.Table{Title: message}.HTML() + `</div>`
}

// endOfCell hides the second of the two "exit status" lines that GoNB adds to a failed cell.
// The first has to stay, since Jupyter joins it to whatever the cell itself wrote to standard error.
const endOfCell = `<style class="goodsim-end">.jp-OutputArea-child:has(.goodsim-end)~` +
	`.jp-OutputArea-child:has([data-mime-type$=stderr])+.jp-OutputArea-child{display:none}</style>`

func (notebook) problem(message string) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: problemHTML(message) + endOfCell, protocol.MIMETextPlain: message}})
}

func progressHTML(p *simlearn.Progress) string {
	if p == nil {
		return ""
	}
	bar := fmt.Sprintf(`<progress value="%d" max="%d" style="width:240px"></progress> %s: %d of %d`, p.Done, p.Total, html.EscapeString(p.Task), p.Done, p.Total)
	if p.Total == 1 { // one piece of work has no share to show
		bar = `<progress style="width:240px"></progress> ` + html.EscapeString(p.Task)
	}
	if p.Advice != "" {
		bar += `<div style="border-left:4px solid #e69f00;padding-left:8px">` + plain(p.Advice) + `</div>`
	}
	return bar
}

func (notebook) progress(id string, p *simlearn.Progress) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: progressHTML(p)}, DisplayID: id})
}

type terminal struct{}

func (terminal) text(text string) { fmt.Println(text) }

func (terminal) table(t viz.Table) { fmt.Print(t) }

func (terminal) problem(message string) { fmt.Fprintln(os.Stderr, message) }

// figure writes to the first free name of figure-1.png, figure-2.png and so on.
func (terminal) figure(f *viz.Figure) error {
	var image bytes.Buffer
	if err := f.WritePNG(&image, 200); err != nil {
		return err
	}
	for number := 1; ; number++ {
		name := fmt.Sprintf("figure-%d.png", number)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		_, err = image.WriteTo(file)
		if err = errors.Join(err, file.Close()); err == nil {
			fmt.Printf("wrote %s: %s\n", name, f.Title())
		}
		return err
	}
}

var adviseOnce sync.Once

func (terminal) progress(_ string, p *simlearn.Progress) {
	if p != nil && p.Advice != "" {
		adviseOnce.Do(func() { fmt.Fprintln(os.Stderr, "\r"+p.Advice) })
	}
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return
	}
	fmt.Fprint(os.Stderr, "\r\x1b[K")
	if p != nil {
		fmt.Fprintf(os.Stderr, "%s: %d of %d", p.Task, p.Done, p.Total)
	}
}
