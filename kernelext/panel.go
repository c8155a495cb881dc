package kernelext

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/comms"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/simlearn"
)

const (
	// connectTime allows for several tries: on a busy machine GoNB's page gives one up after half a second.
	connectTime  = 8 * time.Second
	connectPause = 2 * time.Second

	noBrowser = "This output was made with no browser attached, so it has a scrubber for each control. " +
		"Run the cell by itself in Jupyter for live controls."
	noConnection = "GoNB's widgets could not connect, as under a base URL or HTTPS, so here is a scrubber for each control."
	othersWait   = "Other cells were waiting, so here is a scrubber for each control. Run this cell by itself for live controls."
)

//go:embed panel.js
var panelScript string

// panel is live controls in a page, with a progress line and a frame under them.
// Each of the three is a display that is updated in place.
type panel struct {
	notebook
	id    string // also the address at which GoNB passes its messages
	moves *moves
	bar   *progressBar
}

// report is a message from panel.js.
type report struct {
	move
	Ping       bool // it wants an answer
	OthersWait bool // for the kernel
}

// openPanel shows the controls and waits for the page to answer. If it cannot go live, it says why.
func openPanel(ctx context.Context, name string, knobs []knob) (_ *panel, whyNot string) {
	if _, isNotebook := thisCell().out.(notebook); !isNotebook || os.Getenv("JPY_SESSION_NAME") == "" || os.Getenv(protocol.GONB_JUPYTER_KERNEL_ID_ENV) == "" {
		return nil, noBrowser
	}
	starts := make([]int, len(knobs))
	for i, k := range knobs {
		starts[i] = k.start
	}
	p := &panel{id: "goodsim-" + rand.Text(), moves: newMoves(starts)}
	p.bar = &progressBar{out: p}
	p.update("controls", panelHTML(p.id, name, knobs), "Live controls: run the cell to use them.")
	answered := make(chan report, 1)
	comms.Subscribe(p.id, func(_, message string) {
		if r, ok := parseReport(message, knobs); ok {
			p.moves.add(r.move)
			select {
			case answered <- r:
			default:
			}
			if r.Ping {
				comms.Send(p.id, 1)
			}
		}
	})
	whyNot = noConnection
	if r, ok := awaitAnswer(ctx, answered); ok && r.OthersWait {
		whyNot = othersWait
	} else if ok {
		p.progress("", nil)
		return p, ""
	}
	p.stopListening()
	p.update("controls", "", "")
	Check(ctx.Err())
	return nil, whyNot
}

func parseReport(message string, knobs []knob) (r report, ok bool) {
	ok = json.Unmarshal([]byte(message), &r) == nil && len(r.Positions) == len(knobs)
	for i := 0; ok && i < len(knobs); i++ {
		ok = r.Positions[i] >= 0 && r.Positions[i] < len(knobs[i].texts)
	}
	return r, ok
}

func awaitAnswer(ctx context.Context, answered <-chan report) (report, bool) {
	for began := time.Now(); ; comms.Start() {
		gonbui.Sync() // GoNB takes up to 3 s over a try
		select {
		case r := <-answered:
			return r, true
		case <-ctx.Done():
		case <-time.After(connectPause):
		}
		if ctx.Err() != nil || time.Since(began) > connectTime {
			return report{}, false
		}
	}
}

// stopListening tells only the kernel. After comms.Unsubscribe, a message still on its way would lock that package for good.
func (p *panel) stopListening() {
	p.moves.silence.Stop()
	send(protocol.DisplayData{Data: bundle{protocol.MIMECommSubscribe: &protocol.CommSubscription{Address: p.id, Unsubscribe: true}}})
}

func (p *panel) update(part, content, text string) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: content, protocol.MIMETextPlain: text}, DisplayID: p.id + part})
}

// watch sends the progress of a drawing to the panel's own line.
func (p *panel) watch(ctx context.Context) context.Context {
	p.bar.report(simlearn.Progress{Task: "drawing", Total: 1})
	return simlearn.WithProgress(ctx, p.bar.report)
}

// progress keeps its line when there is nothing to say, so that the figure under it stays in place.
func (p *panel) progress(_ string, progress *simlearn.Progress) {
	p.update("progress", `<div style="height:1.6em;overflow:hidden">`+progressHTML(progress)+`</div>`, "")
}

func (p *panel) show(f *frame) {
	l := f.layout()
	content := `<div class="goodsim-frame"><b>` + plain(f.label) + `</b>`
	for _, figure := range l.Figures {
		content += figure.Before + figure.HTML
	}
	content += l.After + `</div>`
	p.bar.clear()
	p.update("frame", content, f.label)
}

// close leaves what is worth saving: the choice in words, and its frame.
func (p *panel) close(name string, good, last *frame) {
	p.stopListening()
	p.bar.clear()
	p.update("progress", "", "")
	text := "The controls have stopped, with nothing chosen."
	if good != nil {
		text = fmt.Sprintf("The controls have stopped. nb.Chosen(%q, …) gives later cells these settings:", name)
		if good != last {
			text = "The last position failed, so the last that worked is kept. " + text
			p.show(good)
		}
	}
	p.update("controls", "<div>"+plain(text)+"</div>", text)
}

// panelHTML hides the controls until the script hears from this cell, which a saved copy never does.
func panelHTML(id, name string, knobs []knob) string {
	var page strings.Builder
	fmt.Fprintf(&page, `<div id="%s" class="goodsim-live"><div>Waiting for the kernel to connect. If this cell is not running, run it for live controls.</div>`, id)
	fmt.Fprintf(&page, `<form aria-label="%s" data-lm-suppress-shortcuts="true" style="display:none;border:2px solid #e69f00;border-radius:6px;padding:8px 12px">`, html.EscapeString(name))
	page.WriteString(`<div style="display:grid;grid-template-columns:max-content 1fr;gap:6px 12px;align-items:center">`)
	for i, k := range knobs {
		label := html.EscapeString(k.setting)
		fmt.Fprintf(&page, `<b>%s</b><div role="group" aria-label="%s" style="display:flex;flex-wrap:wrap;align-items:center;gap:4px 12px">`, plain(k.setting), label)
		if k.choices == nil {
			fmt.Fprintf(&page, `<input type="range" name="knob%d" min="0" max="%d" value="%d" aria-label="%s" data-values="%s" %s><output></output>`,
				i, len(k.texts)-1, k.start, label, html.EscapeString(string(Must(json.Marshal(k.texts)))), sliderLook)
		} else {
			for at, text := range k.texts {
				fmt.Fprintf(&page, `<label><input type="radio" name="knob%d" value="%d" style="accent-color:#0072b2" %s> %s</label>`,
					i, at, map[bool]string{true: "checked"}[at == k.start], plain(text))
			}
		}
		page.WriteString(`</div>`)
	}
	page.WriteString(`</div><div style="margin-top:8px"><button type="button" style="font:inherit;font-weight:bold;color:#000;background:#e69f00;border:0;border-radius:4px;padding:4px 12px;margin-right:8px;cursor:pointer">` +
		`Stop and keep these settings</button> The kernel is busy with this cell until you stop it, or run another.</div></form></div>`)
	fmt.Fprintf(&page, `<script>(%s)(%q, %d)</script>`, panelScript, id, len(knobs))
	return page.String()
}

const sliderLook = `autocomplete="off" data-lm-suppress-shortcuts="true" style="width:320px;max-width:50%;accent-color:#0072b2"`
