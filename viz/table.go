package viz

import (
	"slices"
	"strings"
	"text/tabwriter"
)

// Table is text in rows and columns, with warnings above it and notes under it.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	Notes  []string // one that is also in Warnings or Routine is shown only as such
	Bold   [][2]int // the row and column of each cell to stress, counted from 0; plain text and CSV do not show it

	Warnings []string // doubts about the data or a fit, which come first
	Routine  []string // notes that a notebook folds away, such as how a file was read
}

const warningLabel = "Warning:"

// String returns the table as aligned plain text.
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
			cells[j] = oneLine(cell)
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

// shownNotes returns the notes that are neither warnings nor routine.
func (t Table) shownNotes() []string {
	return slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool {
		return slices.Contains(t.Warnings, note) || slices.Contains(t.Routine, note)
	})
}

// notesBelow returns all that goes under the table where nothing folds.
func (t Table) notesBelow() []string { return slices.Concat(t.shownNotes(), t.Routine) }

// warn adds warnings. Like routine notes they are also in Notes, which programs read for all that a table says.
func (t *Table) warn(warnings ...string) {
	for _, warning := range warnings {
		t.Warnings, t.Notes = withNew(t.Warnings, warning), withNew(t.Notes, warning)
	}
}

func (t *Table) addRoutine(notes ...string) {
	t.Routine, t.Notes = append(t.Routine, notes...), append(t.Notes, notes...)
}
