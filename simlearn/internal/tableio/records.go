package tableio

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goodsim/goodsim/simlearn/internal/column"
)

// record is one row of a file, with its cells trimmed.
type record struct {
	line  int
	cells []string
	// numbers, if the format stores any, holds the value of each cell that is
	// empty in cells. A NaN stands for one that is truly empty.
	numbers []float64
	filled  []int // unless nil, the only columns that may hold other than 0
	lines   int   // how many it takes up
	err     error // bad quoting; cells then holds the whole line
}

// text returns cell j as it would be written.
func (r *record) text(j int) string {
	if r.cells[j] != "" || r.numbers == nil || !column.IsFinite(r.numbers[j]) {
		return r.cells[j]
	}
	return strconv.FormatFloat(r.numbers[j]+0, 'f', -1, 64)
}

var errOpenQuote = errors.New(`a quoted cell is not closed properly; close it, and write a quote inside it as ""`)

// records yields the rows of text that are not blank, counting lines from first.
// The record and its cells are reused between rows.
func records(text string, first int, separator rune) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for r := (&record{line: first}); text != ""; r.line += r.lines {
			if text = r.split(text, separator); filledWidth(r.cells) > 0 && !yield(r) {
				return
			}
		}
	}
}

// split fills r with the row at the start of text, and returns the text after it.
// encoding/csv would not serve: it refuses spaces after a quote, and has no runs of white space.
// A space as the separator stands for any run of white space. A stray quote in a
// title or a comment spoils that line and no other.
func (r *record) split(text string, separator rune) (after string) {
	line, after, _ := strings.Cut(text, "\n")
	r.cells, r.lines, r.err = r.cells[:0], 1, nil
	switch {
	case separator != ' ' && r.splitSimple(line, separator):
	case strings.Contains(line, `"`):
		r.cells = r.cells[:0]
		if separator == ' ' {
			text = line
		}
		rest, closed := r.splitQuoted(text, separator)
		if !closed {
			r.cells, r.err = append(r.cells[:0], line), errOpenQuote
		} else if used := len(text) - len(rest); used > len(line) {
			r.lines, after = 1+strings.Count(text[:used], "\n"), strings.TrimPrefix(rest, "\n")
		}
	default:
		r.cells = slices.AppendSeq(r.cells, strings.FieldsSeq(line))
	}
	for j, cell := range r.cells {
		r.cells[j] = trimCell(cell)
	}
	return after
}

// splitSimple cuts a line at each separator. It fails if there is a quote anywhere but around a whole cell.
func (r *record) splitSimple(line string, separator rune) bool {
	start := 0
	for at, c := range line {
		if c == separator {
			r.cells = append(r.cells, line[start:at])
			start = at + utf8.RuneLen(c)
		}
	}
	r.cells = append(r.cells, line[start:])
	quotes := strings.Count(line, `"`)
	for j := 0; quotes > 0 && j < len(r.cells); j++ {
		if cell := r.cells[j]; len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			r.cells[j] = cell[1 : len(cell)-1]
			quotes -= 2
		}
	}
	return quotes == 0
}

// splitQuoted reads cells as RFC 4180 has them, but allows spaces around the quotes.
// A quote inside a plain cell, as in 5" disk, is text. The rest starts at the row's end.
func (r *record) splitQuoted(text string, separator rune) (rest string, closed bool) {
	isEnd := func(c rune) bool { return c == '\n' || c == separator || separator == ' ' && unicode.IsSpace(c) }
	isPadding := func(c rune) bool { return c == '\ufeff' || unicode.IsSpace(c) && !isEnd(c) }
	for {
		text = strings.TrimLeftFunc(text, isPadding)
		if separator == ' ' {
			if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
				return "", true
			}
		}
		var cell string
		if strings.HasPrefix(text, `"`) {
			if cell, text, closed = cutQuoted(text); !closed {
				return "", false
			}
			text = strings.TrimLeftFunc(text, isPadding)
		} else if end := strings.IndexFunc(text, isEnd); end >= 0 {
			cell, text = text[:end], text[end:]
		} else {
			cell, text = text, ""
		}
		r.cells = append(r.cells, cell)
		next, size := utf8.DecodeRuneInString(text)
		if size == 0 || next == '\n' || !isEnd(next) {
			return text, size == 0 || next == '\n'
		}
		text = text[size:]
	}
}

// cutQuoted cuts a cell off text, which starts with its opening quote.
func cutQuoted(text string) (cell, rest string, closed bool) {
	for end := 1; ; end++ {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return "", "", false
		}
		end += next + 1
		if !strings.HasPrefix(text[end:], `"`) {
			return strings.ReplaceAll(text[1:end-1], `""`, `"`), text[end:], true
		}
	}
}

func isVisible(c byte) bool { return ' ' < c && c < utf8.RuneSelf }

func trimCell(cell string) string {
	if cell == "" || isVisible(cell[0]) && isVisible(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b' })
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

// isComment reports whether r starts with #, % or // and is not a row of data, such as one of class "#1".
func (r *record) isComment(width int) bool {
	mark := r.cells[0]
	if strings.HasPrefix(mark, "% ") || mark == "%" || strings.HasPrefix(mark, "//") {
		return len(r.cells) != width // as "% fat" may head a column
	}
	if !strings.HasPrefix(mark, "#") {
		return false
	}
	// Spreadsheets write their errors, like #N/A and #DIV/0!, in the same way.
	couldBeCell := len(mark) > 1 && mark[1] != ' ' && mark[1] != '#'
	return !couldBeCell || len(r.cells) < width || !isSheetError(mark) && countCells(r.cells[1:], looksNumeric) == 0
}
