// Package table writes rows and columns as text, HTML, CSV, Markdown and LaTeX. In each, text stays text.
package table

import (
	"errors"
	"slices"
	"strings"
	"text/tabwriter"
)

// Table is viz.Table, field for field.
type Table struct {
	Title             string
	Header            []string
	Rows              [][]string
	Notes             []string
	Bold              [][2]int
	Warnings, Routine []string
}

const warningLabel = "Warning:"

// String aligns the columns.
func (t Table) String() string {
	var text strings.Builder
	for _, warning := range t.Warnings {
		text.WriteString(warningLabel + " " + warning + "\n")
	}
	if t.Title != "" {
		text.WriteString(t.Title + "\n")
	}
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = OneLine(cell)
		}
		if len(cells) > 0 {
			_, _ = w.Write([]byte("  " + strings.Join(cells, "\t") + "\n")) // a strings.Builder cannot fail
		}
	}
	_ = w.Flush()
	for _, note := range t.notesBelow() {
		text.WriteString("  " + note + "\n")
	}
	return text.String()
}

// ShownNotes returns the notes that are neither warnings nor routine.
func (t Table) ShownNotes() []string {
	return slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool {
		return slices.Contains(t.Warnings, note) || slices.Contains(t.Routine, note)
	})
}

// notesBelow returns all that goes under the table where nothing folds.
func (t Table) notesBelow() []string { return slices.Concat(t.ShownNotes(), t.Routine) }

// Width is the number of columns.
func (t Table) Width() int {
	width := len(t.Header)
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	return width
}

func (t Table) isBold(row, column int) bool { return slices.Contains(t.Bold, [2]int{row, column}) }

// written returns the header and then each row, all of one width, with every cell passed through write.
func (t Table) written(write func(cell string, bold bool) string) [][]string {
	lines, width := make([][]string, 1+len(t.Rows)), t.Width()
	for i, row := range slices.Concat([][]string{t.Header}, t.Rows) {
		lines[i] = make([]string, width)
		for j, cell := range row {
			lines[i][j] = write(cell, cell != "" && t.isBold(i-1, j))
		}
	}
	return lines
}

// ErrNoHeader is wrapped by the error for a file that lacks a column which it must name.
var ErrNoHeader = errors.New("it needs a header")

// OneLine makes one space of each run of white space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
