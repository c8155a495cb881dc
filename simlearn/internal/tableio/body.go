package tableio

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// reading is all that decides what a cell means.
type reading struct {
	table   *table
	columns *columns
	options Options
	marks   map[string]bool // the user's marks for a missing value, by their classKey
	// isSurvey makes it go on past faults in cells and rows, to find them all.
	isSurvey bool
}

func newMarks(spellings []string) map[string]bool {
	marks := map[string]bool{}
	for _, mark := range spellings {
		marks[naming.ClassKey(trimCell(mark))] = true
	}
	return marks
}

// body is rows as they were read. A missing value is NaN, and a label or a
// value of a one-hot column is its code in a dictionary.
type body struct {
	*reading
	values       []float64
	places, ends []int // of sparse rows
	labels       []int
	keys         keys
	classes      dictionary
	categories   map[int]*dictionary // by place among the features
	remarks      [remarkKinds]remark
	notes        []string
	faults       map[faultKey]*faults // of a survey
}

// newBody returns an empty body that has room in the given slices.
func newBody(r *reading, values []float64, labels []int) *body {
	return &body{reading: r, values: values[:0], labels: labels[:0], categories: map[int]*dictionary{}}
}

func (b *body) category(place int) *dictionary {
	if b.categories[place] == nil {
		b.categories[place] = &dictionary{}
	}
	return b.categories[place]
}

// take moves the rows of next, which lie further on in the same slices, up to those of b.
func (b *body) take(next *body) error {
	b.keys.extend(next.keys)
	codes := b.classes.codesOf(&next.classes)
	for _, label := range next.labels {
		b.labels = append(b.labels, codes[label])
	}
	if b.columns.isSparse() {
		b.takeEntries(next)
	} else {
		b.takeValues(next)
	}
	for kind, r := range next.remarks {
		if b.remarks[kind].count == 0 {
			b.remarks[kind].first = r.first
		}
		b.remarks[kind].count += r.count
	}
	for key, more := range next.faults {
		b.addFaults(key, more)
	}
	if limit := b.options.Limits.Classes; len(b.classes.texts)-limit > 10_000 { // a class may have several spellings
		return tooManyClasses(len(b.classes.texts), limit)
	}
	return nil
}

func (b *body) takeValues(next *body) {
	for place, values := range next.categories {
		codes := b.category(place).codesOf(values)
		for at := place; at < len(next.values); at += len(b.columns.features) {
			if code := next.values[at]; !math.IsNaN(code) {
				next.values[at] = float64(codes[int(code)])
			}
		}
	}
	from := len(b.values)
	if b.values = b.values[:from+len(next.values)]; len(next.values) > 0 && &b.values[from] != &next.values[0] {
		copy(b.values[from:], next.values)
	}
}

func tooManyClasses(count, limit int) error {
	return overLimit(fmt.Sprintf("the label column has at least %d different values", count), "classes", limit)
}

// dictionary numbers texts in the order in which they appear.
type dictionary struct {
	texts []string
	codes map[string]int
	short [128]uint16 // 1 + the code of a text of one ASCII character
}

func (d *dictionary) code(text string) int {
	isShort := len(text) == 1 && text[0] < 128
	if isShort && d.short[text[0]] > 0 {
		return int(d.short[text[0]]) - 1
	}
	code, found := d.codes[text]
	if !found {
		if d.codes == nil {
			d.codes = map[string]int{}
		}
		text, code = strings.Clone(text), len(d.texts)
		d.texts, d.codes[text] = append(d.texts, text), code
	}
	if isShort && code < math.MaxUint16 {
		d.short[text[0]] = uint16(code + 1)
	}
	return code
}

// codesOf returns d's code for each of another dictionary's.
func (d *dictionary) codesOf(other *dictionary) []int {
	codes := make([]int, len(other.texts))
	for i, text := range other.texts {
		codes[i] = d.code(text)
	}
	return codes
}

// remark counts something that the user should hear of.
type remark struct {
	count int
	first string // where it first was
}

const (
	commentLine = iota
	repeatedHeader
	brokenLine
	groupedNumber
	truthValue
	missingValue
	rowWeight
	remarkKinds
)

func (b *body) noteRemarks() {
	if b.options.Decimal == ',' && b.table.delimited != nil {
		b.notes = append(b.notes, "decimal mark: comma")
	}
	for kind, wording := range [remarkKinds]string{
		commentLine:    "skipped comment lines among the rows",
		repeatedHeader: "skipped repeats of the header",
		brokenLine:     "rows with a line break inside quotes",
		groupedNumber:  "numbers with thousands separators",
		truthValue:     "true and false read as 1 and 0",
		missingValue:   "missing values",
		rowWeight:      "ignored weights of rows",
	} {
		if r := b.remarks[kind]; r.count > 0 {
			b.notes = append(b.notes, fmt.Sprintf("%s: %d, first at %s", wording, r.count, r.first))
		}
	}
}

// part is the body of one piece, while it is being read.
type part struct {
	*body
	holdsTruths map[int]bool // by column, once asked
	holdsText   map[int]bool // likewise
}

// remark counts something in a column of r, or with noColumn in the row as a whole.
func (p *part) remark(kind int, r *record, column int) {
	if p.remarks[kind].count++; p.remarks[kind].count > 1 {
		return
	}
	if p.remarks[kind].first = fmt.Sprint(p.table.unit, " ", r.line); column != noColumn {
		p.remarks[kind].first += fmt.Sprintf(", column %q: %s", p.columns.names[column], naming.Quoted(r.text(column)))
	}
}

// nextRow returns the room for a row, or nil if there is none. The row counts once it is closed.
func (p *part) nextRow() []float64 {
	if len(p.labels) == cap(p.labels) {
		return nil
	}
	return p.values[len(p.values):][:len(p.columns.features):len(p.columns.features)]
}

func (p *part) closeRow(r *record) {
	p.keys.add(r, p.columns)
	p.values, p.labels = p.values[:len(p.values)+len(p.columns.features)], append(p.labels, p.classes.code(p.labelOf(r)))
}

// addRow adds a row that has a cell for every column.
func (p *part) addRow(r *record) (err error) {
	if p.columns.isSparse() {
		return p.addEntries(r)
	}
	row := p.nextRow()
	if row == nil {
		return errChanged
	}
	for place, j := range p.columns.features {
		if value, ok := p.plainNumber(r, j); ok {
			row[place] = value
			continue
		}
		row[place], err = p.otherValue(r, place, j)
		if err != nil {
			return err
		}
	}
	p.closeRow(r)
	return nil
}

// otherValue reads a cell that is no plain number.
func (p *part) otherValue(r *record, place, j int) (float64, error) {
	if p.isSurvey && p.faults[faultKey{textCell, place}] != nil {
		return 0, nil
	}
	value, e := p.value(r, place, j)
	if e == nil {
		return value, nil
	}
	e.line, e.place, e.cell = r.line, place, r.text(j)
	e.error = fmt.Errorf("%s %d, column %q: %w", p.table.unit, r.line, p.columns.names[j], e.error)
	return math.NaN(), p.fault(e)
}

// plainNumber is the quick way for most cells. It leaves all others to value.
func (p *part) plainNumber(r *record, j int) (value float64, ok bool) {
	switch {
	case p.columns.oneHot[j] || len(p.marks) > 0:
		return 0, false
	case r.numbers != nil:
		return r.numbers[j], column.IsFinite(r.numbers[j])
	case p.options.Decimal == ',':
		return 0, false
	}
	return naming.ParsePlain(r.cells[j])
}

func (p *part) labelOf(r *record) string {
	if p.columns.label == noColumn {
		return ""
	}
	return r.text(p.columns.label)
}

func (p *part) value(r *record, place, j int) (float64, *cellError) {
	cell := r.text(j)
	switch {
	case len(p.marks) > 0 && p.marks[naming.ClassKey(cell)], p.columns.oneHot[j] && looksBlank(cell):
		return p.missing(r, j)
	case p.columns.oneHot[j]:
		return float64(p.category(place).code(cell)), nil
	}
	if p.table.delimited != nil {
		if value, grouped, ok := parseNumber(cell, p.options.Decimal); ok {
			if grouped {
				p.remark(groupedNumber, r, j)
			}
			return value, nil
		}
	}
	if typed := p.table.delimited; typed == nil || typed.isSheet {
		if value, ok := naming.ParsePlain(cell); ok {
			return value, nil
		}
	}
	if value, ok := parseTruth(cell); ok && p.isTruthColumn(j) {
		p.remark(truthValue, r, j)
		return value, nil
	}
	if looksMissing(cell) && (p.options.Missing != MissingRefuse || looksBlank(cell) || !p.isTextColumn(j)) {
		return p.missing(r, j)
	}
	return 0, p.notANumber(cell, j)
}

func (p *part) isTruthColumn(j int) bool {
	if _, known := p.holdsTruths[j]; !known {
		if p.holdsTruths == nil {
			p.holdsTruths = map[int]bool{}
		}
		p.holdsTruths[j] = !slices.ContainsFunc(p.table.sample(j), func(cell string) bool {
			_, isTruth := parseTruth(cell)
			return !isTruth && !looksMissing(cell) && cell != "0" && cell != "1"
		})
	}
	return p.holdsTruths[j]
}

func (p *part) isTextColumn(j int) bool {
	if _, known := p.holdsText[j]; !known {
		if p.holdsText == nil {
			p.holdsText = map[int]bool{}
		}
		p.holdsText[j] = p.table.isText(j)
	}
	return p.holdsText[j]
}

func faultOf(kind faultKind, cause string) *cellError {
	return &cellError{kind: kind, error: errors.New(cause)}
}

func (p *part) missing(r *record, j int) (float64, *cellError) {
	switch cell := r.text(j); {
	case p.options.Missing == missingKept && strings.Contains(strings.ToLower(cell), "inf"):
		return 0, faultOf(garbledCell, naming.Quoted(cell)+" is not a finite number")
	case p.options.Missing == missingKept:
		return math.NaN(), nil
	case p.options.Missing != MissingRefuse:
		p.remark(missingValue, r, j)
		return math.NaN(), nil
	case cell == "":
		return 0, faultOf(missingCell, "the cell is empty")
	case p.columns.oneHot[j] || p.marks[naming.ClassKey(cell)]:
		return 0, faultOf(missingCell, naming.Quoted(cell)+" marks a missing value")
	default:
		return 0, faultOf(missingCell, naming.Quoted(cell)+" is not a finite number")
	}
}

func (p *part) notANumber(cell string, j int) *cellError {
	switch {
	case looksNumeric(cell) && p.table.delimited != nil:
		return faultOf(otherDecimal, naming.Quoted(cell)+" has another decimal mark than the rest of the file")
	case p.isTextColumn(j):
		return faultOf(textCell, naming.Quoted(cell)+" is text, and features must be numbers")
	case strings.ContainsAny(cell, "0123456789") || len(cell) > 20:
		return faultOf(garbledCell, naming.Quoted(cell)+" is not a number")
	}
	return faultOf(wordCell, naming.Quoted(cell)+" is not a number")
}
