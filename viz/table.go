package viz

import "github.com/goodsim/goodsim/internal/table"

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

// String returns the table as aligned plain text.
func (t Table) String() string { return table.Table(t).String() }

// HTML returns the table with inline styles only, which survive Jupyter's sanitiser, and no text colour
// of its own, so that it suits light and dark themes. It needs no script.
func (t Table) HTML() string { return table.Table(t).HTML() }

// CSV returns the header and rows, with no title or notes. Text that a spreadsheet would
// take for a formula, such as =1+1, gets an apostrophe in front. Numbers never do.
func (t Table) CSV() string { return table.Table(t).CSV() }

// Markdown returns the table in GitHub's dialect, with its warnings and title above and its notes below.
// All text stays text.
func (t Table) Markdown() string { return table.Table(t).Markdown() }

// LaTeX returns a tabular that needs no package, to go inside a table environment of
// your own. The warnings, title and notes come as comments, for its caption. All text stays text.
func (t Table) LaTeX() string { return table.Table(t).LaTeX() }

// warn adds warnings. Like routine notes they are also in Notes, which programs read for all that a table says.
func (t *Table) warn(warnings ...string) {
	for _, warning := range warnings {
		t.Warnings, t.Notes = withNew(t.Warnings, warning), withNew(t.Notes, warning)
	}
}

func (t *Table) addRoutine(notes ...string) {
	t.Routine, t.Notes = append(t.Routine, notes...), append(t.Notes, notes...)
}
