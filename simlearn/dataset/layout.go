package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// sampleRows is how many rows decide a file's layout.
const sampleRows = 200

// layout is the shape of a delimited file.
type layout struct {
	separator rune
	width     int
	names     []string // nil if the file has no header
	firstLine int      // of the data
	sample    []record // the first rows of data
	notes     []string
}

func findLayout(text string, options Options) (*layout, error) {
	l := &layout{separator: options.Separator}
	first, _, _ := strings.Cut(text, "\n")
	declared, isDeclared := strings.CutPrefix(strings.Trim(first, `"`), "sep=") // Excel's hint
	isDeclared = isDeclared && len(declared) == 1 && declared != `"`
	switch {
	case l.separator != 0:
	case isDeclared:
		l.separator = rune(declared[0])
	default:
		l.separator = guessSeparator(text)
	}
	rows := sampleOf(text, l.separator)
	if isDeclared && len(rows) > 0 {
		rows = rows[1:]
	}
	l.width = usualWidth(rows)
	l.notes = []string{"separator: " + separatorName(l.separator)}

	var commented []string // a header as numpy.savetxt writes it
	for len(rows) > 0 && l.isPreamble(rows[0]) {
		commented = nil
		if names := uncomment(rows[0].cells); rows[0].isComment(l.width) && len(names) == l.width {
			commented = names
		} else {
			l.notes = append(l.notes, fmt.Sprintf("skipped line %d, a title or comment", rows[0].line))
		}
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return nil, errors.New("there are no rows")
	}
	top := rows[0]
	rows = slices.DeleteFunc(rows[1:], func(r record) bool { return r.isComment(l.width) })
	isHeader, err := isHeader(top, rows, options)
	switch {
	case err != nil:
		return nil, err
	case isHeader && len(rows) == 0:
		return nil, errors.New("there is a header but no rows")
	case isHeader:
		l.names, l.sample = top.cells, rows
		l.notes = append(l.notes, fmt.Sprintf("header: line %d", top.line))
	case commented != nil && options.Header != HeaderAbsent:
		l.names, l.sample = commented, slices.Insert(rows, 0, top)
		l.notes = append(l.notes, "header: the comment above the data")
	default:
		l.sample = slices.Insert(rows, 0, top)
		l.notes = append(l.notes, "header: none")
	}
	l.firstLine = l.sample[0].line
	return l, l.settleWidth()
}

func sampleOf(text string, separator rune) []record {
	var rows []record
	for r := range records(text, separator) {
		r.cells = slices.Clone(r.cells)
		if rows = append(rows, r); len(rows) == sampleRows {
			break
		}
	}
	return rows
}

// usualWidth is the commonest number of cells among the rows that hold a number.
func usualWidth(rows []record) int {
	frequency, usual := map[int]int{}, 0
	for _, r := range rows {
		width := len(r.cells)
		frequency[width]++
		if slices.ContainsFunc(r.cells, looksNumeric) && !strings.HasPrefix(r.cells[0], "#") {
			frequency[width] += sampleRows
		}
		if frequency[width] > frequency[usual] || frequency[width] == frequency[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

// guessSeparator picks the separator that gives rows of equal width, full of numbers.
func guessSeparator(text string) rune {
	best, bestScore := ',', 0.0
	for _, separator := range []rune{'\t', ';', ',', '|', ' '} {
		rows := sampleOf(text, separator)
		width, score := usualWidth(rows), 0.0
		for _, r := range rows {
			if width > 1 && len(r.cells) == width {
				score += 1 + min(0.5, float64(countCells(r.cells, looksNumeric))/float64(width))
			}
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

func separatorName(separator rune) string {
	if name, known := map[rune]string{',': "comma", ';': "semicolon", '\t': "tab", ' ': "spaces"}[separator]; known {
		return name
	}
	return strconv.QuoteRune(separator)
}

// isPreamble reports whether a row above the table is a comment or a title:
// one that starts with text, and fills half of the columns or fewer.
func (l *layout) isPreamble(r record) bool {
	filled := countCells(r.cells, func(cell string) bool { return cell != "" })
	if r.cells[0] == "#" && filled == l.width && l.separator != ' ' {
		return false // a column of row numbers headed "#"
	}
	startsWithText := !looksNumeric(r.cells[0]) && !looksMissing(r.cells[0])
	isRowLike := len(r.cells) >= l.width && slices.ContainsFunc(r.cells, looksNumeric)
	return r.isComment(l.width) || startsWithText && !isRowLike && 2*filled <= l.width
}

func uncomment(cells []string) []string {
	names := slices.Clone(cells)
	if names[0] = strings.TrimLeft(names[0], "# "); names[0] == "" {
		return names[1:]
	}
	return names
}

// isHeader reports whether top names the columns of the rows below it.
func isHeader(top record, below []record, options Options) (bool, error) {
	if top.err != nil {
		return false, fmt.Errorf("line %d: %w", top.line, top.err)
	}
	if options.Header != HeaderDetect {
		return options.Header == HeaderPresent, nil
	}
	var numericColumns, textOverNumbers, counting int
	var odd string
	for j, cell := range top.cells {
		if cell == strconv.Itoa(counting) {
			counting++
		}
		if !isNumericColumn(below, j) {
			continue
		}
		numericColumns++
		if !looksNumeric(cell) && !looksMissing(cell) {
			textOverNumbers++
			odd = cell
		}
	}
	namesLabel := slices.ContainsFunc(top.cells, func(cell string) bool {
		named := isLabelName(cell) || cell == options.Label && !looksNumeric(cell)
		return named && !slices.ContainsFunc(below, func(r record) bool { return slices.Contains(r.cells, cell) })
	})
	switch {
	case namesLabel, 2*textOverNumbers > numericColumns, !slices.ContainsFunc(top.cells, looksNumeric):
		return true, nil
	case counting >= 2 && counting == len(top.cells)-1 && top.cells[0] == "", counting >= 3 && counting == len(top.cells) && isOutsider(top, below):
		return true, nil // pandas numbers the columns that have no name
	case textOverNumbers > 0:
		return false, fmt.Errorf("line %d could be a header, or a row in which %q is not a number; fix it, or say which with the header option", top.line, odd)
	}
	return false, nil
}

// isOutsider reports whether top's last cell, the usual place of the label, occurs in no row below.
func isOutsider(top record, below []record) bool {
	last := len(top.cells) - 1
	return !slices.ContainsFunc(below, func(r record) bool { return last < len(r.cells) && r.cells[last] == top.cells[last] })
}

func isNumericColumn(rows []record, column int) bool {
	numeric, present := 0, 0
	for _, r := range rows {
		if column < len(r.cells) && !looksMissing(r.cells[column]) {
			present++
			if looksNumeric(r.cells[column]) {
				numeric++
			}
		}
	}
	return 2*numeric > present
}

// settleWidth drops the empty columns that trailing separators make, and
// accounts for the row names that R writes with no heading.
func (l *layout) settleWidth() error {
	filled := 0
	for _, r := range l.sample {
		if len(r.cells) == l.width {
			filled = max(filled, filledWidth(r.cells))
		}
	}
	if l.names == nil {
		l.width = filled
		return nil
	}
	if len(l.names) == l.width-1 && filled == l.width && l.startsWithRowNames() {
		l.names = slices.Insert(l.names, 0, "")
	}
	if len(l.names) < filled {
		return fmt.Errorf("the header has %d names but the rows have %d cells; check the header and the separator (read as %s)",
			len(l.names), filled, separatorName(l.separator))
	}
	l.width = max(filled, filledWidth(l.names))
	l.names = l.names[:l.width]
	return nil
}

func (l *layout) startsWithRowNames() bool {
	var names []string
	for _, r := range l.sample {
		if strings.ContainsAny(r.cells[0], ".,") && looksNumeric(r.cells[0]) {
			return false
		}
		names = append(names, r.cells[0])
	}
	_, repeats := firstRepeat(names)
	return !repeats
}
