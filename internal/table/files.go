package table

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// CSV keeps a spreadsheet from taking text for a formula.
func (t Table) CSV() string {
	lines := t.written(func(cell string, _ bool) string {
		start := strings.TrimLeft(cell, " \t\r\n")
		if number, err := strconv.ParseFloat(start, 64); err == nil && math.Abs(number) <= math.MaxFloat64 || strings.IndexAny(start, "=+-@＝＋－＠") != 0 {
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

// Markdown is in GitHub's dialect.
func (t Table) Markdown() string {
	var pairs []string
	for _, mark := range "\\`*_[]<>|$&~#" {
		pairs = append(pairs, string(mark), `\`+string(mark))
	}
	escaper := strings.NewReplacer(pairs...)
	write := func(text string, bold bool) string {
		if text = escaper.Replace(OneLine(text)); bold && text != "" {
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
	if t.Width() > 0 {
		var lines []string
		for _, cells := range slices.Insert(t.written(write), 1, slices.Repeat([]string{"---"}, t.Width())) {
			lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	for _, note := range t.notesBelow() {
		parts = append(parts, write(note, false))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// LaTeX needs no package.
func (t Table) LaTeX() string {
	escaper := latexEscaper()
	var text strings.Builder
	for _, warning := range t.Warnings {
		text.WriteString("% " + warningLabel + " " + OneLine(warning) + "\n")
	}
	for _, comment := range slices.Concat([]string{t.Title}, t.notesBelow()) {
		if comment != "" {
			text.WriteString("% " + OneLine(comment) + "\n")
		}
	}
	if t.Width() == 0 {
		return text.String()
	}
	text.WriteString(`\begin{tabular}{` + strings.Repeat("l", t.Width()) + "}\n\\hline\n")
	for i, cells := range t.written(func(cell string, bold bool) string {
		if cell = forAnyEngine(escaper.Replace(OneLine(cell))); bold {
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

// forAnyEngine keeps a character that pdflatex may lack for the engines that know Unicode, and gives pdflatex its number.
func forAnyEngine(cell string) string {
	const lacking = "«»ÐðÞþ"                                     // of Latin-1, in LaTeX's default font encoding
	const extra = "ĆćČčĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŮůŰűŹźŻżŽž–—‘’“”" // that it has beyond Latin-1
	var text strings.Builder
	for _, c := range cell {
		switch {
		case unicode.IsControl(c):
			fmt.Fprintf(&text, "{[%U]}", c)
		case c <= unicode.MaxLatin1 && !strings.ContainsRune(lacking, c), strings.ContainsRune(extra, c):
			text.WriteRune(c)
		default:
			fmt.Fprintf(&text, `{\ifdefined\Umathcode %c\else[%U]\fi}`, c, c)
		}
	}
	return text.String()
}

func latexEscaper() *strings.Replacer {
	pairs := []string{
		`\`, `\textbackslash{}`, "~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"[", "{[}", "*", "{*}", // either would be read as part of the \\ before it
		"±", `$\pm$`, "−", "$-$", "×", `$\times$`, "≤", `$\leq$`, "≥", `$\geq$`, "∞", `$\infty$`, "‖", `$\|$`, "²", "$^2$", "₁", "$_1$", "…", `\ldots{}`,
		"≈", `$\approx$`, "≠", `$\neq$`, "→", `$\to$`,
	}
	for i, name := range strings.Fields("Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega") {
		pairs = append(pairs, string([]rune("ΓΔΘΛΞΠΣΦΨΩ")[i]), `$\`+name+`$`)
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
