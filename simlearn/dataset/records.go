package dataset

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
)

// record is one row of a text file, with its cells trimmed.
type record struct {
	line  int
	cells []string
	err   error // bad quoting; cells then holds the whole line
}

// records yields the rows of text that are not blank. A space as the separator
// stands for any run of white space. The cells are reused between rows.
//
// encoding/csv sees only the rows that hold a quote, so that a stray quote in a
// title or a comment spoils that line and no other.
func records(text string, separator rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		var r record
		for rest, next := text, 1; rest != ""; {
			line, after, _ := strings.Cut(rest, "\n")
			r = record{line: next, cells: r.cells[:0]}
			next++
			switch {
			case strings.Contains(line, `"`):
				var used int
				if r.cells, used, r.err = quotedCells(rest, line, separator); r.err != nil {
					r.cells = []string{line}
				} else if used > len(line)+1 {
					next += strings.Count(rest[:used], "\n") - 1
					after = rest[used:]
				}
			case separator == ' ':
				r.cells = strings.Fields(line)
			default:
				for cell := range strings.SplitSeq(line, string(separator)) {
					r.cells = append(r.cells, cell)
				}
			}
			rest = after
			for j, cell := range r.cells {
				r.cells[j] = trimCell(cell)
			}
			if filledWidth(r.cells) > 0 && !yield(r) {
				return
			}
		}
	}
}

// quotedCells reads the record at the start of text, whose first line is line.
func quotedCells(text, line string, separator rune) (cells []string, used int, err error) {
	if separator == ' ' {
		text = strings.TrimSpace(line)
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	cells, err = reader.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		// A quote inside a plain cell, as in 5" disk, is text.
		reader = csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		cells, err = reader.Read()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, errors.New(`a quoted cell is not closed properly; close it, and write a quote inside it as ""`)
	}
	return cells, int(reader.InputOffset()), nil
}

func trimCell(cell string) string {
	if cell == "" || isDigit(cell[0]) && isDigit(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimSpace(strings.Trim(cell, "\ufeff\u200b"))
}

// filledWidth is the number of cells up to the last one that is not empty.
func filledWidth(cells []string) int {
	width := len(cells)
	for width > 0 && cells[width-1] == "" {
		width--
	}
	return width
}

func countCells(cells []string, match func(string) bool) int {
	count := 0
	for _, cell := range cells {
		if match(cell) {
			count++
		}
	}
	return count
}

// isComment reports whether r starts with # and is not a row of data, such as one of class "#1".
func (r record) isComment(width int) bool {
	if !strings.HasPrefix(r.cells[0], "#") {
		return false
	}
	// Spreadsheets write their errors, like #N/A and #DIV/0!, in the same way.
	mark := r.cells[0]
	couldBeCell := len(mark) > 1 && mark[1] != ' ' && mark[1] != '#'
	return !couldBeCell || len(r.cells) < width || countCells(r.cells[1:], looksNumeric) == 0
}
