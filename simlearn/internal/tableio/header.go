package tableio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// findHeader passes over titles and comments, and divides the rest into the names and the sample.
func (l *layout) findHeader(rows []record, options Options) error {
	var commented []string // a header as numpy.savetxt writes it
	var skipped []int
	for ; len(rows) > 0 && l.isPreamble(rows[0]); rows = rows[1:] {
		skipped, commented = append(skipped, rows[0].line), nil
		if names := uncomment(rows[0].cells); rows[0].isComment(l.width) && len(names) == l.width {
			commented = names
		}
	}
	if len(rows) == 0 {
		return errNoRows
	}
	top := rows[0]
	rows = slices.DeleteFunc(rows[1:], func(r record) bool { return r.isComment(l.width) })
	isHeader, err := isHeader(top, rows, options)
	header := "none"
	switch {
	case err != nil:
		return fmt.Errorf("%s %d%w", l.unit, top.line, err)
	case isHeader:
		l.names, header = top.cells, fmt.Sprint(l.unit, " ", top.line)
		if l.sample = slices.DeleteFunc(rows, func(r record) bool { return l.repeatsHeader(&r) }); len(l.sample) == 0 {
			return errors.New("there is a header but no rows")
		}
		if first := l.sample[0]; options.Features == nil && len(l.sample) > 1 && hasNoValue(first) {
			l.sample = l.sample[1:]
			l.noteSkipped([]int{first.line}, "which has no value, as under columns with no units")
		}
	case commented != nil && options.Header != HeaderAbsent:
		l.names, header, skipped = commented, "the comment above the data", skipped[:len(skipped)-1]
		fallthrough
	default:
		l.sample = slices.Insert(rows, 0, top)
	}
	l.noteSkipped(skipped, "a title or comment")
	l.notes = append(l.notes, "header: "+header)
	return nil
}

func hasNoValue(r record) bool {
	return len(r.cells) > 1 && r.cells[len(r.cells)-1] == "" && countCells(r.cells, looksMissing) == len(r.cells)
}

// looksRenumbered finds a row that pandas once took for a header, and whose repeated numbers it made 0.25.1, 0.25.2.
func looksRenumbered(top []string) bool {
	return slices.ContainsFunc(top, func(cell string) bool {
		first, isRepeat := strings.CutSuffix(cell, ".1")
		return isRepeat && !looksNumeric(cell) && looksNumeric(first) && slices.Contains(top, first)
	})
}

func (l *layout) noteSkipped(lines []int, what string) {
	if len(lines) == 1 {
		l.notes = append(l.notes, fmt.Sprintf("skipped %s %d, %s", l.unit, lines[0], what))
	} else if len(lines) > 1 {
		l.notes = append(l.notes, fmt.Sprintf("skipped %ss %d to %d, %s", l.unit, slices.Min(lines), slices.Max(lines), what))
	}
}

// repeatsHeader reports whether r is the header again, as where files were joined.
func (l *layout) repeatsHeader(r *record) bool {
	return l.names != nil && slices.Equal(r.cells[:filledWidth(r.cells)], l.names[:filledWidth(l.names)]) && countCells(r.cells, looksNumeric) < filledWidth(r.cells)
}

// findFooter leaves out the totals and remarks under the table.
func (l *layout) findFooter(file *textFile) error {
	tail := joined(file.blocks[max(0, len(file.blocks)-2):])
	l.lastLine = tail.firstLine + tail.lines
	return file.use(tail, func(text string) error {
		const most = 20
		start, line := len(text), l.lastLine
		for ; start > 0 && l.lastLine-line < most && line-1 > l.firstLine; line-- {
			start = strings.LastIndexByte(text[:start-1], '\n') + 1
		}
		var skipped []int
		for _, r := range slices.Backward(copiesOf(records(text[start:], line, l.separator), most)) {
			if !r.isComment(l.width) && !l.isRemark(r) && !l.isTotal(r, text) {
				break
			}
			skipped, l.lastLine = append(skipped, r.line), r.line-1
		}
		l.sample = slices.DeleteFunc(l.sample, func(r record) bool { return r.line > l.lastLine })
		l.noteSkipped(skipped, "a total or remark under the table")
		return nil
	})
}

// isRemark reports whether r is words with no number, unlike the rows of the table.
func (l *layout) isRemark(r record) bool {
	return l.isPreamble(r) && r.err == nil && strings.ContainsAny(r.cells[0], " :") && !strings.ContainsAny(strings.Join(r.cells, ""), "\t;|\"") &&
		!slices.ContainsFunc(r.cells, looksNumeric) && !slices.ContainsFunc(strings.Fields(r.cells[0])[:1], looksNumeric) && !slices.Contains(columnOf(l.sample[:1], 0), r.cells[0])
}

// isTotal reports whether r holds only numbers and a word such as Total, which no other row near it has.
func (l *layout) isTotal(r record, near string) bool {
	words := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" || looksNumeric(cell) })
	if len(words) != 1 || strings.Count(near, words[0]) > countCells(l.names, func(name string) bool { return strings.Contains(name, words[0]) })+1 {
		return false
	}
	word := strings.ToLower(strings.TrimSuffix(words[0], ":"))
	isFirst := slices.Index(r.cells, words[0]) < l.width-1 // else it is where a class would be
	return word == "total" || word == "totals" || word == "grand total" || isFirst && (word == "sum" || word == "mean" || word == "average")
}

// isPreamble reports whether a row above the table is a comment or a title:
// one that starts with text, and fills half of the columns or fewer.
func (l *layout) isPreamble(r record) bool {
	filled := countCells(r.cells, func(cell string) bool { return cell != "" })
	if r.cells[0] == "#" && filled == l.width && l.separator != ' ' {
		return false // a column of row numbers headed "#"
	}
	startsWithText := !looksNumeric(r.cells[0]) && (len(r.cells) == 1 || !looksMissing(r.cells[0]))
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

// isHeader reports whether top names the columns of the rows below it. An error goes on from top's place.
func isHeader(top record, below []record, options Options) (bool, error) {
	if top.err != nil {
		return false, fmt.Errorf(": %w", top.err)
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
		if !isNumericColumn(below[:min(len(below), max(20, 200_000/len(top.cells)))], j) {
			continue
		}
		numericColumns++
		if !looksNumeric(cell) && !looksMissing(cell) {
			textOverNumbers++
			odd = cell
		}
	}
	namesLabel := slices.ContainsFunc(top.cells, func(cell string) bool {
		named := isLabelName(cell) || cell != "" && cell == options.Label && !looksNumeric(cell)
		return named && !slices.ContainsFunc(below, func(r record) bool { return slices.Contains(r.cells, cell) && !slices.Equal(r.cells, top.cells) })
	})
	switch {
	case !namesLabel && looksRenumbered(top.cells):
		return false, fmt.Errorf(" could be a header, or a row whose repeated numbers pandas has renamed, as in %s; fix it, or %s", naming.Quoted(odd), sayIfHeader)
	case namesLabel, 2*textOverNumbers > numericColumns:
		return true, nil
	case !slices.ContainsFunc(top.cells, looksNumeric):
		return textOverNumbers > 0 || !mostlyRecurs(top, below), nil
	case counting >= 2 && counting == len(top.cells)-1 && top.cells[0] == "", counting >= 3 && counting == len(top.cells) && isOutsider(top, below):
		return true, nil // pandas numbers the columns that have no name
	case textOverNumbers > 0:
		return false, fmt.Errorf(" could be a header, or a row in which %s is not a number; fix it, or %s", naming.Quoted(odd), sayIfHeader)
	}
	return false, nil
}

// mostlyRecurs reports whether most of top's cells are missing values or occur again
// in their columns, as in a table of text with no header.
func mostlyRecurs(top record, below []record) bool {
	recurring := 0
	for j, cell := range top.cells[:filledWidth(top.cells)] {
		if looksBlank(cell) || slices.ContainsFunc(below, func(r record) bool { return j < len(r.cells) && r.cells[j] == cell }) {
			recurring++
		}
	}
	return len(below) > 0 && 2*recurring > filledWidth(top.cells)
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

const sayIfHeader = `say which with the header option: dataset.Options{Header: "yes"} or dataset.Options{Header: "no"}`
