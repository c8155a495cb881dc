package tableio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// vectors is the text of word2vec or GloVe: a word and its numbers on each line. Any text may be a word, also # or a quote.
type vectors struct {
	size    int // the numbers of a word
	claimed int // the rows, if a first line gives the shape, as word2vec's does
}

// findVectors goes by a first line that has the shape, or by distinct words before three or more measurements.
func findVectors(head string, options Options) (v vectors, found bool) {
	isAsked := options.Format == "vectors"
	isOpen := options.Format == "" && options.Separator == 0 && options.Header == HeaderDetect && options.Label == "" && options.OneHot == nil &&
		options.Objects == objects.Dense && (options.Text == TextRefuse || options.Text == TextDrop)
	lines := slices.DeleteFunc(strings.Split(head, "\n"), isBlankLine)
	if !isAsked && (!isOpen || len(lines) < 3) || len(lines) == 0 {
		return v, false
	}
	v.size = len(spaced(lines[0])) - 1
	if shape := spaced(lines[0]); len(lines) > 1 && len(shape) == 2 && isDigits(shape[0]) && shape[1] == strconv.Itoa(len(spaced(lines[1]))-1) {
		v.claimed, _ = strconv.Atoi(shape[0])
		v.size, lines = len(spaced(lines[1]))-1, lines[1:]
	}
	if isAsked || v.size < 3 {
		return v, isAsked && v.size > 0
	}
	var words, lasts []string
	for _, line := range lines {
		cells := spaced(line)
		if len(cells) != v.size+1 || countCells(cells[1:], looksNumeric) < v.size {
			return v, false
		}
		words, lasts = append(words, cells[0]), append(lasts, cells[v.size])
	}
	return v, v.claimed > 0 || looksLikeText(words) && distinct(words) == len(words) && hasManyFractions(lasts)
}

func isBlankLine(line string) bool { return strings.Trim(line, " \t\n") == "" }

// spaced splits at plain spaces only, as some words have other white space in them.
func spaced(line string) []string {
	return strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\n' })
}

// each passes on the rows of some lines. A few of GloVe's words have spaces, so the numbers are counted from the end.
func (v vectors) each(text string, first int, take func(*record) error) error {
	r := &record{line: first - 1}
	for line := range strings.Lines(text) {
		r.line++
		cells := spaced(line)
		if isBlankLine(line) || v.claimed > 0 && len(cells) == 2 && cells[0] == strconv.Itoa(v.claimed) && cells[1] == strconv.Itoa(v.size) {
			continue
		}
		parts := len(cells) - v.size
		if parts < 1 || parts > 1 && looksNumeric(cells[parts-1]) {
			return fmt.Errorf("line %d: a row is a word and %d numbers, but this has %d cells, starting with %s", r.line, v.size, len(cells), naming.Quoted(cells[0]))
		}
		r.cells = append(append(r.cells[:0], strings.Join(cells[:parts], " ")), cells[parts:]...)
		if err := take(r); err != nil {
			return err
		}
	}
	return nil
}

func (v vectors) open(file *textFile, limits Limits) (*table, error) {
	t := &table{width: v.size + 1, unit: "line", hasNoLabel: true, startsWithID: true}
	t.notes = append(file.encoding.notes(), "format: word vectors")
	var sample []record
	err := v.each(file.head, 1, func(r *record) error {
		sample = append(sample, record{line: r.line, cells: slices.Clone(r.cells)})
		return nil
	})
	t.sample = func(column int) []string { return columnOf(sample, column) }
	t.isText = func(column int) bool { return column == 0 }
	for _, b := range file.blocks {
		t.pieces = append(t.pieces, piece{min(b.lines, int(b.size)/t.width+1), func(p *part) error {
			return file.use(b, func(text string) error { return v.each(text, b.firstLine, p.addRow) })
		}})
	}
	if lines := t.mostRows() - 1; lines < v.claimed {
		t.notes = append(t.notes, doubt.FewerRows.Note(v.claimed))
	}
	return t, cmp.Or(err, limits.checkWidth(t.width))
}
