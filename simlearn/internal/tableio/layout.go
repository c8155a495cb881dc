package tableio

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// sampleRows is how many rows decide a file's layout.
const sampleRows = 200

// layout is the shape of a delimited file.
type layout struct {
	separator           rune
	width               int
	names               []string // nil if the file has no header
	firstLine, lastLine int      // of the data
	sample              []record // the first rows of data
	unit, readAs        string   // for messages
	notes               []string
}

func (l *layout) spans(line int) bool { return l.firstLine <= line && line <= l.lastLine }

func findLayout(file *textFile, options Options, isSheet bool) (*layout, error) {
	l := &layout{separator: options.Separator, unit: "line"}
	first, _, _ := strings.Cut(file.head, "\n")
	declared, isDeclared := strings.CutPrefix(strings.Trim(first, `"`), "sep=") // Excel's hint
	isDeclared = isDeclared && len(declared) == 1 && declared != `"`
	switch {
	case isSheet:
		l.separator, l.unit = '\t', "row"
	case l.separator != 0:
	case isDeclared:
		l.separator = rune(declared[0])
	default:
		var err error
		if l.separator, err = guessSeparator(file.head); err != nil {
			return nil, err
		}
	}
	if !isSheet {
		l.notes, l.readAs = []string{"separator: " + separatorName(l.separator)}, " (separator: "+separatorName(l.separator)+")"
	}
	for line := range strings.Lines(file.head) {
		if err := options.Limits.checkWidth(roughWidth(line, l.separator)); err != nil {
			return nil, err
		}
	}
	rows := sampleOf(file.head, l.separator)
	if isDeclared && len(rows) > 0 {
		rows = rows[1:]
	}
	l.width = usualWidth(rows)
	if err := cmp.Or(l.findHeader(rows, options), options.Limits.checkWidth(l.width)); err != nil {
		return nil, err
	}
	l.firstLine = l.sample[0].line
	if err := l.settleWidth(); err != nil {
		return nil, err
	}
	return l, l.findFooter(file)
}

// roughWidth counts a line's cells without keeping them, and heeds no quotes.
func roughWidth(line string, separator rune) (width int) {
	if separator != ' ' {
		return strings.Count(line, string(separator)) + 1
	}
	for range strings.FieldsSeq(line) {
		width++
	}
	return width
}

func sampleOf(text string, separator rune) []record {
	return copiesOf(records(text, 1, separator), sampleRows)
}

// copiesOf returns the first rows. Those that start as comments do are not counted.
func copiesOf(rows iter.Seq[*record], count int) (copies []record) {
	for r := range rows {
		copies = append(copies, *r)
		copies[len(copies)-1].cells = slices.Clone(r.cells)
		if !strings.HasPrefix(r.cells[0], "#") && !strings.HasPrefix(r.cells[0], "%") {
			count--
		}
		if count == 0 || len(copies) == 50*sampleRows {
			break
		}
	}
	return copies
}

func columnOf(rows []record, column int) []string {
	cells := make([]string, 0, len(rows))
	for _, r := range rows {
		if column < len(r.cells) {
			cells = append(cells, r.cells[column])
		}
	}
	return cells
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
		l.width = max(1, filled)
		return nil
	}
	if len(l.names) == l.width-1 && filled == l.width && l.startsWithRowNames() {
		l.names = slices.Insert(l.names, 0, "")
	}
	if len(l.names) < filled {
		return fmt.Errorf("the header has %d names but the rows have %d cells%s; check the header and the separator", len(l.names), filled, l.readAs)
	}
	l.width = max(1, filled, filledWidth(l.names))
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
	_, repeats := naming.FirstRepeat(names)
	return !repeats
}
