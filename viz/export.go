package viz

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// Save writes the table to a file whose name ends in .csv, .md or .tex.
func (t Table) Save(path string) error {
	format, known := map[string]func() string{".csv": t.CSV, ".md": t.Markdown, ".tex": t.LaTeX}[strings.ToLower(filepath.Ext(path))]
	var err error
	switch {
	case !known:
		err = errors.New("the name must end in .csv, .md or .tex")
	case t.width() == 0:
		err = errors.New("the table is empty")
	default:
		err = writeFile(path, []byte(format()))
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// writeFile replaces a file whole. If the folder is missing it says so, and does not name its temporary file.
func writeFile(path string, content []byte) error {
	err := maybe.WriteFile(path, content, 0o644)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("make the folder %s first: %w", filepath.Dir(path), fs.ErrNotExist)
	}
	return err
}

func (t Table) width() int {
	width := len(t.Header)
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	return width
}

func (t Table) isBold(row, column int) bool { return slices.Contains(t.Bold, [2]int{row, column}) }

// written returns the header and then each row, all of one width, with every cell passed through write.
func (t Table) written(write func(cell string, bold bool) string) [][]string {
	lines, width := make([][]string, 1+len(t.Rows)), t.width()
	for i, row := range slices.Concat([][]string{t.Header}, t.Rows) {
		lines[i] = make([]string, width)
		for j, cell := range row {
			lines[i][j] = write(cell, cell != "" && t.isBold(i-1, j))
		}
	}
	return lines
}

// CSV returns the header and rows, with no title or notes. Text that a spreadsheet would
// take for a formula, such as =1+1, gets an apostrophe in front. Numbers never do.
func (t Table) CSV() string {
	lines := t.written(func(cell string, _ bool) string {
		start := strings.TrimLeft(cell, " \t\r\n")
		if number, err := strconv.ParseFloat(start, 64); err == nil && isFinite(number) || strings.IndexAny(start, "=+-@＝＋－＠") != 0 {
			return cell
		}
		return "'" + cell
	})
	if len(t.Header) == 0 {
		lines = lines[1:]
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(lines) // a strings.Builder cannot fail
	return text.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Markdown returns the table in GitHub's dialect, with its warnings and title above and its notes below.
// All text stays text.
func (t Table) Markdown() string {
	var pairs []string
	for _, mark := range "\\`*_[]<>|$&~#" {
		pairs = append(pairs, string(mark), `\`+string(mark))
	}
	escaper := strings.NewReplacer(pairs...)
	write := func(text string, bold bool) string {
		if text = escaper.Replace(oneLine(text)); bold && text != "" {
			return "**" + text + "**"
		}
		return text
	}
	var parts []string
	for _, warning := range t.Warnings {
		parts = append(parts, "> "+write(warningLabel, true)+" "+write(warning, false))
	}
	if t.Title != "" {
		parts = append(parts, write(t.Title, true))
	}
	if t.width() > 0 {
		var lines []string
		for _, cells := range slices.Insert(t.written(write), 1, slices.Repeat([]string{"---"}, t.width())) {
			lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	for _, note := range t.notesBelow() {
		parts = append(parts, write(note, false))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// LaTeX returns a tabular that needs no package, to go inside a table environment of
// your own. The warnings, title and notes come as comments, for its caption. All text stays text.
func (t Table) LaTeX() string {
	escaper := latexEscaper()
	var text strings.Builder
	for _, warning := range t.Warnings {
		text.WriteString("% " + warningLabel + " " + oneLine(warning) + "\n")
	}
	for _, comment := range slices.Concat([]string{t.Title}, t.notesBelow()) {
		if comment != "" {
			text.WriteString("% " + oneLine(comment) + "\n")
		}
	}
	if t.width() == 0 {
		return text.String()
	}
	text.WriteString(`\begin{tabular}{` + strings.Repeat("l", t.width()) + "}\n\\hline\n")
	for i, cells := range t.written(func(cell string, bold bool) string {
		if cell = escaper.Replace(oneLine(cell)); bold {
			return `\textbf{` + cell + `}`
		}
		return cell
	}) {
		if i > 0 {
			text.WriteString(strings.Join(cells, " & ") + " \\\\\n")
		} else if len(t.Header) > 0 {
			text.WriteString(strings.Join(cells, " & ") + " \\\\\n\\hline\n")
		}
	}
	return text.String() + "\\hline\n\\end{tabular}\n"
}

func latexEscaper() *strings.Replacer {
	pairs := []string{
		`\`, `\textbackslash{}`, "~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"[", "{[}", "*", "{*}", // either would be read as part of the \\ before it
		"±", `$\pm$`, "−", "$-$", "×", `$\times$`, "≤", `$\leq$`, "≥", `$\geq$`, "∞", `$\infty$`, "‖", `$\|$`, "²", "$^2$", "₁", "$_1$", "…", `\ldots{}`,
	}
	for _, mark := range "#$%&_{}" {
		pairs = append(pairs, string(mark), `\`+string(mark))
	}
	names := strings.Fields("alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma sigma tau upsilon varphi chi psi omega")
	for i, name := range names {
		pairs = append(pairs, string(rune('α'+i)), `$\`+name+`$`)
	}
	return strings.NewReplacer(pairs...)
}

// Beside returns the table with another's figures, such as published ones, under each of its rows
// and called by name. The other is text with a header line and cells between bars, as in Markdown.
// Rows are matched by their first cell and columns by their heading; a note lists what matched nothing.
func (t Table) Beside(name, other string) Table {
	var lines [][]string
	for line := range strings.Lines(other) {
		if strings.Trim(line, "|-: \t\r\n") != "" {
			cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "|"), "|"), "|")
			for j, cell := range cells {
				cells[j] = oneLine(cell)
			}
			lines = append(lines, cells)
		}
	}
	if len(lines) == 0 {
		return t
	}
	find := func(names []string, name string) int {
		return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	header, unmatched := lines[0], slices.Clone(lines[0][1:])
	unmatched = slices.DeleteFunc(unmatched, func(heading string) bool { return find(t.Header, heading) > 0 })
	joined := Table{Title: t.Title, Header: t.Header, Warnings: t.Warnings, Routine: t.Routine}
	others := lines[1:]
	for i, row := range t.Rows {
		for j := range row {
			if t.isBold(i, j) {
				joined.Bold = append(joined.Bold, [2]int{len(joined.Rows), j})
			}
		}
		joined.Rows = append(joined.Rows, row)
		at := slices.IndexFunc(others, func(cells []string) bool { return len(row) > 0 && strings.EqualFold(cells[0], row[0]) })
		if at < 0 {
			continue
		}
		under := make([]string, max(1, len(t.Header)))
		for j, heading := range t.Header {
			if from := find(header, heading); from > 0 && from < len(others[at]) {
				under[j] = others[at][from]
			}
		}
		under[0] = "(" + name + ")"
		joined.Rows, others = append(joined.Rows, under), slices.Delete(others, at, at+1)
	}
	for _, cells := range others {
		unmatched = append(unmatched, cells[0])
	}
	if joined.Notes = slices.Clone(t.Notes); len(unmatched) > 0 {
		joined.Notes = append(joined.Notes, fmt.Sprintf("Only in (%s), and not shown: %s.", name, listed(unmatched)))
	}
	return joined
}
