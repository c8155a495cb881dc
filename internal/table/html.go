package table

import (
	"fmt"
	"html"
	"strings"
	"unicode/utf8"
)

// HTML has inline styles only.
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
	for _, note := range t.ShownNotes() {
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

// writeGrid lets a table that is too wide scroll, so that no figure is broken over two lines.
func (t Table) writeGrid(page *strings.Builder) {
	if t.Width() == 0 {
		return
	}
	rows := t.written(func(cell string, _ bool) string { return cell })
	page.WriteString(`<div style="overflow-x:auto">`)
	page.WriteString(`<table style="margin:4px 0;width:auto;table-layout:auto;border-collapse:collapse">`)
	if len(t.Header) > 0 {
		page.WriteString("<thead><tr>")
		for _, heading := range rows[0] {
			fmt.Fprintf(page, `<th style="%s">%s</th>`, cellStyle, escape(heading))
		}
		page.WriteString("</tr></thead>")
	}
	page.WriteString("<tbody>")
	for i, row := range rows[1:] {
		page.WriteString("<tr>")
		for j, cell := range row {
			page.WriteString(cellHTML(cell, t.isBold(i, j)))
		}
		page.WriteString("</tr>")
	}
	page.WriteString("</tbody></table></div>")
}

const cellStyle = "text-align:left;padding:3px 8px"

func cellHTML(cell string, bold bool) string {
	const longestFigure = 40 // anything longer is prose, which may wrap
	text, wrapping := escape(cell), "white-space:nowrap"
	if utf8.RuneCountInString(cell) > longestFigure {
		wrapping = "min-width:16em"
	}
	if bold {
		text = "<b>" + text + "</b>"
	}
	return fmt.Sprintf(`<td style="%s;%s">%s</td>`, cellStyle, wrapping, text)
}

func (t Table) writeRoutine(page *strings.Builder) {
	if len(t.Routine) == 0 {
		return
	}
	page.WriteString(`<details class="goodsim-routine" style="font-size:90%;opacity:0.8">`)
	// JupyterLab would take Enter and Space for its own shortcuts.
	page.WriteString(`<summary data-lm-suppress-shortcuts="true" style="cursor:pointer">Routine notes</summary>`)
	for _, note := range t.Routine {
		page.WriteString(`<div style="margin-left:1.1em">` + escape(note) + "</div>")
	}
	page.WriteString("</details>")
}

// escape also isolates $ and \, because MathJax typesets only between delimiters in one run of text.
func escape(text string) string { return formulaMarks.Replace(html.EscapeString(text)) }

var formulaMarks = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)
