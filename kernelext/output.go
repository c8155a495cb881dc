package kernelext

import (
	"fmt"
	"html"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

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

// text gives one long line as HTML too, since Jupyter would break plain text inside a word.
func (notebook) text(text string) {
	const longestPlain = 80
	data := bundle{protocol.MIMETextPlain: text}
	if utf8.RuneCountInString(text) > longestPlain && !strings.Contains(text, "\n") {
		data[protocol.MIMETextHTML] = "<div>" + plain(text) + "</div>"
	}
	send(protocol.DisplayData{Data: data})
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
	const fading = `<style>@keyframes goodsim-fade{to{visibility:hidden}}</style>` +
		`<div style="animation:goodsim-fade 0s %.0fs forwards">%s</div>`
	return fmt.Sprintf(fading, barLife.Seconds(), bar)
}

func (notebook) progress(id string, p *simlearn.Progress) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: progressHTML(p)}, DisplayID: id})
}

type terminal struct{}

func (terminal) text(text string) { fmt.Println(text) }

func (terminal) table(t viz.Table) { fmt.Print(t) }

func (terminal) problem(message string) { fmt.Fprintln(os.Stderr, message) }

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
