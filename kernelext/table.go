package kernelext

import (
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/viz"
)

func (notebook) table(t viz.Table) {
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: tableHTML(t), protocol.MIMETextPlain: t.String()}})
}

// Classes of JupyterLab's style sheet, which the pages that nbconvert writes have too.
const (
	hiddenClass  = "lm-CommandPalette-itemCaption" // display:none, and nothing else
	oneLineClass = "jp-text-truncated"             // white-space:nowrap
)

// tableHTML gives a table in two forms, of which one shows.
//
// No table survives a sanitised export: nbconvert prints th, details and even the implied tbody as markup.
// It also strips styles and keeps classes. So there the class hides the table, and its text comes into view.
func tableHTML(t viz.Table) string {
	if len(t.Header)+len(t.Rows)+len(t.Routine) == 0 {
		return t.HTML()
	}
	return `<div class="` + hiddenClass + `" style="display:block">` + t.HTML() + `</div>` +
		`<div class="goodsim-as-text" style="display:none">` + tableAsText(t) + `</div>`
}

// tableAsText has only tags that nbconvert allows. It leaves out the routine notes, which could not fold.
func tableAsText(t viz.Table) string {
	above := viz.Table{Warnings: t.Warnings, Title: t.Title}
	notes := slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool {
		return slices.Contains(t.Warnings, note) || slices.Contains(t.Routine, note)
	})
	grid := ""
	for line := range strings.Lines(viz.Table{Header: t.Header, Rows: t.Rows}.String()) {
		text := plain(strings.ReplaceAll(strings.TrimRight(line, " \n"), " ", "\u00a0"))
		grid += `<div><code><span class="` + oneLineClass + `">` + text + "</span></code></div>"
	}
	return above.HTML() + grid + viz.Table{Notes: notes}.HTML()
}
