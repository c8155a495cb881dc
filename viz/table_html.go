package viz

import (
	"fmt"
	"html"
	"strings"
	"unicode/utf8"
)

// HTML returns the table as one piece that needs no style sheet or script, and suits light and dark themes.
//
// It has only the tags that nbconvert's sanitised export allows, which prints any other as markup. Those include
// th, details and the tbody that every table element implies, so the grid is made of roles and inline styles.
// Where styles are stripped it is aligned text, and where handlers are, the routine notes stand open.
func (t Table) HTML() string {
	var page strings.Builder
	page.WriteString(`<div class="goodsim-table" style="margin:4px 0 8px;overflow-wrap:break-word">`)
	for _, warning := range t.Warnings {
		fmt.Fprintf(&page, `<blockquote class="goodsim-warning" style="%s"><strong>%s</strong> %s</blockquote>`,
			warningStyle, warningLabel, escape(warning))
	}
	for line := range strings.Lines(t.Title) {
		page.WriteString(lineHTML("<strong>" + escape(strings.TrimSuffix(line, "\n")) + "</strong>"))
	}
	t.writeGrid(&page)
	for _, note := range t.shownNotes() {
		for line := range strings.SplitSeq(note, "\n") {
			page.WriteString(lineHTML(escape(line)))
		}
	}
	t.writeRoutine(&page)
	return page.String() + "</div>"
}

const warningStyle = "margin:0 0 6px;padding:6px 10px;border-left:4px solid #e69f00;" +
	"background-color:rgba(230,159,0,0.16)"

func lineHTML(content string) string {
	return `<div style="white-space:pre-wrap;min-height:1em">` + content + `</div>`
}

// isProse tells the cells that may wrap from figures, names and headings.
func isProse(cell string) bool { return utf8.RuneCountInString(cell) > 40 }

func (t Table) writeGrid(page *strings.Builder) {
	if t.width() == 0 {
		return
	}
	rows := t.written(func(cell string, _ bool) string { return oneLine(cell) })
	widths := make([]int, t.width())
	for _, row := range rows {
		for j, cell := range row {
			if !isProse(cell) {
				widths[j] = max(widths[j], utf8.RuneCountInString(cell))
			}
		}
	}
	page.WriteString(`<div style="overflow-x:auto;margin:4px 0">`)
	page.WriteString(`<div role="table" style="display:table;border-collapse:collapse;font-size:93%">`)
	for i, row := range rows {
		role, look := "cell", ""
		switch {
		case i == 0 && len(t.Header) == 0:
			continue
		case i == 0:
			role, look = "columnheader", ";border-bottom:1px solid rgba(128,128,128,0.6)"
		case i%2 == 0:
			look = ";background-color:rgba(128,128,128,0.1)"
		}
		fmt.Fprintf(page, `<div style="display:table-row-group%s"><code role="row" style="%s">`, look, rowStyle)
		for j, cell := range row {
			page.WriteString(cellHTML(role, cell, widths[j], t.isBold(i-1, j)))
		}
		page.WriteString("</code></div>")
	}
	page.WriteString("</div></div>")
}

const rowStyle = "display:table-row;font-family:inherit;color:inherit;background-color:transparent"

// cellHTML pads a cell to so many letters. The padding shows only where styles are stripped, and
// there JupyterLab's class keeps the cell on one line.
func cellHTML(role, cell string, width int, bold bool) string {
	text := escape(cell)
	switch {
	case role == "columnheader":
		text = "<strong>" + text + "</strong>"
	case bold:
		text = "<b>" + text + "</b>"
	}
	const start = `<span role="%s" style="display:table-cell;padding:3px 10px;`
	if isProse(cell) {
		return fmt.Sprintf(start+`white-space:normal;min-width:16em">%s<span hidden>  </span></span>`, role, text)
	}
	padding := strings.Repeat("\u00a0", width+2-utf8.RuneCountInString(cell))
	return fmt.Sprintf(start+`white-space:nowrap" class="jp-text-truncated">%s<span hidden>%s</span></span>`,
		role, text, padding)
}

// foldSwitch opens and closes the element after it. A sanitiser strips its handlers, and with them
// the styles that use var(), so that nothing stays hidden where it could not be opened.
const foldSwitch = `<div role="button" tabindex="0" aria-expanded="false" data-lm-suppress-shortcuts="true" ` +
	`style="display:var(--goodsim-switch,list-item);list-style:var(--goodsim-mark,disclosure-closed) inside;` +
	`cursor:var(--goodsim-cursor,pointer);width:fit-content" ` +
	`onclick="const open=this.ariaExpanded!='true';this.ariaExpanded=open;` +
	`this.style.setProperty('--goodsim-mark',open?'disclosure-open':'disclosure-closed');` +
	`this.nextSibling.style.display=open?'block':'none'" ` +
	`onkeydown="if(event.key=='Enter'||event.key==' '){event.preventDefault();this.click()}">`

func (t Table) writeRoutine(page *strings.Builder) {
	if len(t.Routine) == 0 {
		return
	}
	page.WriteString(`<div class="goodsim-routine" style="font-size:85%;opacity:0.75;margin-top:2px">`)
	page.WriteString(foldSwitch + `<i>Routine notes</i></div>`)
	page.WriteString(`<div style="display:var(--goodsim-folded,none);margin-left:1.1em">`)
	for _, note := range t.Routine {
		page.WriteString("<div>" + escape(note) + "</div>")
	}
	page.WriteString("</div></div>")
}

// escape also isolates $ and \, because MathJax typesets only between delimiters in one run of text.
func escape(text string) string { return formulaMarks.Replace(html.EscapeString(text)) }

var formulaMarks = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)
