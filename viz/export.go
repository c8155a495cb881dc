package viz

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/outfile"
	"github.com/goodsim/goodsim/internal/table"
)

// Save writes the table to a file whose name ends in .csv, .md or .tex.
func (t Table) Save(path string) error {
	format, known := map[string]func() string{".csv": t.CSV, ".md": t.Markdown, ".tex": t.LaTeX}[strings.ToLower(filepath.Ext(path))]
	var err error
	switch {
	case !known:
		err = errors.New("the name must end in .csv, .md or .tex")
	case table.Table(t).Width() == 0:
		err = errors.New("the table is empty")
	default:
		err = outfile.Write(path, []byte(format()), 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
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
				cells[j] = table.OneLine(cell)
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
			if slices.Contains(t.Bold, [2]int{i, j}) {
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
