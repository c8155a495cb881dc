package kernelext

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/comms"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz"
)

// connectTime is long enough for a busy page. One that cannot connect has no way to say so.
const connectTime = 8 * time.Second

// Why the controls are not live. These are saved in notebooks, so each must still be true when it is read later.
const (
	noBrowser = "This output was made with no browser attached, so it has a scrubber for each control. " +
		"Run the cell by itself in Jupyter for live controls."
	inVSCode = "This output was made in VS Code, whose outputs cannot reach the kernel, so it has a scrubber for each control. " +
		"Run the cell by itself in Jupyter for live controls."
	noConnection = "The page did not connect to the kernel in time, so here is a scrubber for each control. " +
		"Run the cell again to retry; live controls need a page that may run scripts and open a WebSocket."
	othersWait = "Other cells were waiting, so here is a scrubber for each control. Run this cell by itself for live controls."
)

var (
	//go:embed panel.js
	panelScript string
	//go:embed knob.js
	knobScript string
	//go:embed link.js
	linkScript string
)

// panel is live controls in a page, with a progress line and a frame under them.
// Each of the three is a display that is updated in place.
type panel struct {
	notebook
	id           string // also the address at which GoNB passes its messages
	notebookName string // as it is now, if the page could tell
	moves        *moves
	bar          *progressBar
}

// report is a message from panel.js.
type report struct {
	move
	OthersWait bool // for the kernel
	Notebook   string
}

// whyNoPage says why no page can answer, or nothing if one may.
func whyNoPage() string {
	_, isNotebook := thisCell().out.(notebook)
	// VS Code marks the sessions that it starts on a server, and the processes that it starts itself.
	switch {
	case isNotebook && strings.Contains(notebookPath(), "-jvsc-"):
		return inVSCode
	case isNotebook && notebookPath() != "":
		return ""
	case isNotebook && os.Getenv("VSCODE_CWD") != "" && os.Getenv("TERM_PROGRAM") != "vscode":
		return inVSCode
	}
	return noBrowser
}

// openPanel shows the controls at the given values, and waits for the page to answer. If it cannot go live, it says why.
func openPanel(ctx context.Context, name string, knobs []knob, values []string) (_ *panel, whyNot string) {
	if whyNot = whyNoPage(); whyNot != "" {
		return nil, whyNot
	}
	p := &panel{id: "goodsim-" + rand.Text(), moves: newMoves(values)}
	p.bar = &progressBar{out: p}
	send(protocol.DisplayData{DisplayID: p.id + "controls", Data: bundle{
		"application/javascript": p.script(name, knobs, values),
		protocol.MIMETextPlain:   "Live controls: run the cell to use them.",
	}})
	answered := make(chan report, 1)
	deadline := time.After(connectTime)
	// Nothing is sent with comms.Send, which would set up GoNB's own connection again. The page reads the displays.
	comms.Subscribe(p.id, func(_, message string) {
		if r, ok := parseReport(message, len(knobs)); ok {
			p.moves.add(r.move)
			select {
			case answered <- r:
			default:
			}
		}
	})
	gonbui.Sync()
	whyNot = noConnection
	select {
	case r := <-answered:
		if !r.OthersWait {
			p.notebookName = r.Notebook
			p.progress("", nil)
			return p, ""
		}
		whyNot = othersWait
	case <-deadline:
	case <-ctx.Done():
	}
	p.stopListening()
	p.update("controls", "", "")
	Check(ctx.Err())
	return nil, whyNot
}

func (p *panel) script(name string, knobs []knob, values []string) string {
	described := make([]map[string]any, len(knobs))
	for i, k := range knobs {
		stops := k.texts
		if k.choices == nil {
			stops = k.stops(liveStops(k.Control), k.present) // a slider's ends are as the code gives them
		}
		described[i] = map[string]any{
			"setting": k.setting, "stops": stops, "isChoice": k.choices != nil, "kind": kindOf(k.present),
			"start": k.texts[k.start], "value": values[i], "wasMoved": !sameValue(values[i], k.texts[k.start]),
		}
	}
	argument := map[string]any{"id": p.id, "kernel": kernelID(), "name": name, "knobs": described, "style": controlsStyle}
	return outputScript(panelScript, scriptArgument(argument), knobScript, linkScript)
}

func parseReport(message string, knobs int) (r report, ok bool) {
	err := json.Unmarshal([]byte(message), &r)
	return r, err == nil && len(r.Values) == knobs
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
	var content strings.Builder
	fmt.Fprintf(&content, `<div class="goodsim-frame %s"><b>%s</b>`, p.id, plain(f.label))
	for _, figure := range l.Figures {
		content.WriteString(figure.Before + figure.HTML)
	}
	p.bar.clear()
	p.update("frame", content.String()+l.After+"</div>", f.label)
}

// close leaves what is worth saving: the choice as Go, and its frame as ordinary outputs, which show anywhere.
func (p *panel) close(text, code string, chosen *frame) {
	p.stopListening()
	p.bar.clear()
	content := "<div>" + plain(text) + "</div>"
	if chosen != nil {
		content += `<pre style="margin:6px 12px;user-select:all">` + plain(code) + "</pre><b>" + plain(chosen.label) + "</b>"
		text += "\n" + code + "\n" + chosen.label
		chosen.replay(p.notebook)
	}
	p.update("controls", content, text)
	p.update("progress", "", "")
	p.update("frame", "", "")
}

// outputScript calls a JavaScript function with the output that it is to fill, and the arguments.
func outputScript(function string, arguments ...string) string {
	// Jupyter gives a script its output as "element". The classic notebook wraps it in a list.
	return fmt.Sprintf("%s;\nif (typeof element != 'undefined') (%s)(element[0] ?? element, %s);",
		viz.Script(), function, strings.Join(arguments, ", "))
}
