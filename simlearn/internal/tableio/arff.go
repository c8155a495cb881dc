package tableio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// arff is a file in Weka's attribute-relation format.
type arff struct {
	file            *textFile
	attributes      []attribute
	dataLine        int      // of @data
	isSparse        bool     // a row of its sample is
	inputs, outputs []string // as KEEL lists them
}

type attribute struct {
	name   string
	isText bool
	values map[string]bool // of a nominal attribute; else nil
	zero   string          // what a sparse row leaves out; empty if the format does not say
}

// errEnough ends a walk through a file early.
var errEnough = errors.New("enough")

func looksLikeARFF(head string) bool {
	for line := range strings.Lines(head) {
		if words := strings.Fields(strings.ToLower(line)); len(words) > 0 && words[0][0] != '%' && words[0][0] != '#' {
			return words[0] == "@relation" || words[0] == "@attribute"
		}
	}
	return false
}

func openARFF(file *textFile, limits Limits) (*table, error) {
	a := &arff{file: file}
	sample, err := a.readTop(limits)
	if err != nil {
		return nil, err
	}
	t := &table{width: len(a.attributes), unit: "line", notes: append(file.encoding.notes(), "format: ARFF")}
	for _, column := range a.attributes {
		t.names = append(t.names, column.name)
	}
	if a.isSparse {
		t.mostEntries = mostEntries(file)
	}
	if err := a.giveRoles(t); err != nil {
		return nil, err
	}
	t.sample = func(column int) []string { return columnOf(sample, column) }
	t.isText = func(column int) bool { return a.attributes[column].isText }
	t.isNominal = func(column int) bool { return a.attributes[column].values != nil }
	for _, b := range file.blocks {
		rows := 0
		err := file.eachLine(b, '%', func(number int, _ string) error {
			if number > a.dataLine {
				rows++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if rows > 0 {
			t.pieces = append(t.pieces, piece{rows, func(p *part) error { return a.addRows(p, b) }})
		}
	}
	return t, nil
}

// readTop reads the declarations, and returns the first rows.
func (a *arff) readTop(limits Limits) (sample []record, err error) {
	for i := 0; i < len(a.file.blocks) && err == nil; i++ {
		err = a.file.eachLine(a.file.blocks[i], '%', func(number int, line string) (err error) {
			if line = strings.Clone(line); a.dataLine == 0 {
				if err = a.declare(number, line); err == nil {
					err = limits.checkWidth(len(a.attributes))
				}
				return atLine(number, err)
			}
			a.isSparse = a.isSparse || line[0] == '{'
			r := record{line: number}
			if _, err = a.split(&r, line, noColumn); err != nil {
				return atLine(number, err)
			}
			if sample = append(sample, r); len(sample) == sampleRows || len(sample)*len(r.cells) > 1<<22 {
				return errEnough
			}
			return nil
		})
	}
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return nil, err
	case a.dataLine == 0:
		return nil, errors.New("the ARFF header has no @data line; the file may be cut short")
	case sample == nil:
		return nil, errors.New("there is a header but no rows")
	}
	return sample, nil
}

func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}

func (a *arff) declare(number int, line string) error {
	if line[0] == '#' {
		return nil
	}
	words := arffWords{rest: line}
	switch keyword, _ := words.next(); strings.ToLower(keyword) {
	case "@relation":
		return nil
	case "@attribute":
		column, err := words.attribute()
		a.attributes = append(a.attributes, column)
		return err
	case "@inputs", "@input":
		a.inputs = words.list()
		return words.err
	case "@outputs", "@output":
		a.outputs = words.list()
		return words.err
	case "@data":
		if a.dataLine = number; len(a.attributes) == 0 || !words.atEnd() {
			return errors.New("@data must stand alone on its line, after the @attribute lines")
		}
		return nil
	}
	return fmt.Errorf("%s is no ARFF declaration; the header takes @relation, @attribute and @data, and comments start with %%", naming.Quoted(line))
}

func (w *arffWords) attribute() (column attribute, err error) {
	column.name, _ = w.next()
	if w.take('{') {
		var values []string
		for w.err == nil && !w.take('}') {
			value, _ := w.next()
			values = append(values, value)
			w.take(',')
		}
		if len(values) > 0 {
			column.zero = values[0]
		}
		column.values = naming.SetOf(values)
		column.isText = slices.ContainsFunc(values, func(value string) bool {
			_, isTruth := parseTruth(value)
			_, isNumber := naming.ParsePlain(value)
			return !isTruth && !isNumber
		})
		return column, w.err
	}
	kind, _ := w.next()
	switch kind, _, _ = strings.Cut(strings.ToLower(kind), "["); { // some writers add a range
	case w.err != nil:
	case kind == "numeric", kind == "real", kind == "integer":
		column.zero = "0"
	case kind == "string", kind == "date":
		column.isText = true
	case kind == "relational":
		w.err = fmt.Errorf("%q is relational, which holds a table in each cell; flatten it in Weka first", column.name)
	default:
		w.err = fmt.Errorf("%q has the type %s; it must be numeric, real, integer, string, date or a list in braces, and a name with spaces needs quotes", column.name, naming.Quoted(kind))
	}
	return column, w.err
}

func (a *arff) addRows(p *part, b block) error {
	var whole record
	var entries *arffEntries
	return a.file.eachLine(b, '%', func(number int, line string) (err error) {
		if number <= a.dataLine {
			return nil
		}
		r := &whole
		var isWeighted bool
		if p.columns.isSparse() && line[0] == '{' {
			if entries == nil {
				entries = a.newEntries(p.columns)
			}
			r = &entries.record
			isWeighted, err = entries.split(line)
		} else {
			isWeighted, err = a.split(r, line, p.columns.label)
		}
		r.line = number
		if err != nil {
			return atLine(number, err)
		}
		if isWeighted {
			p.remark(rowWeight, r, noColumn)
		}
		return p.addRow(r)
	})
}

// split fills r from a dense or sparse row. The format's mark for no value leaves a label empty.
func (a *arff) split(r *record, line string, label int) (isWeighted bool, err error) {
	w := arffWords{rest: line}
	add := func() { r.cells = append(r.cells, a.cell(&w, len(r.cells), label)) }
	r.cells = r.cells[:0]
	if w.take('{') {
		for w.err == nil && !w.take('}') {
			j := a.index(&w, len(r.cells))
			if a.fillZeros(r, &w, j); w.err == nil {
				add()
			}
		}
		a.fillZeros(r, &w, len(a.attributes))
		w.take(',')
	}
	for w.err == nil && len(r.cells) < len(a.attributes) {
		if w.atEnd() {
			return false, fmt.Errorf("the header declares %d attributes, but this row has %d values; fix or remove it", len(a.attributes), len(r.cells))
		}
		add()
	}
	return a.endRow(&w)
}

// index reads that of a sparse row's next entry.
func (a *arff) index(w *arffWords, least int) int {
	text, _ := w.next()
	j, err := strconv.Atoi(text)
	if w.err == nil && (err != nil || j < least || j >= len(a.attributes)) {
		w.err = fmt.Errorf("%s cannot be the next index of a sparse row; they must rise, from 0 to at most %d", naming.Quoted(text), len(a.attributes)-1)
	}
	return j
}

// cell reads the value of column j, and the comma after it.
func (a *arff) cell(w *arffWords, j, label int) string {
	cell, isQuoted := w.next()
	if cell == "<null>" && !isQuoted { // KEEL's mark
		cell = "?"
	}
	switch {
	case w.err != nil:
	case cell == "?" && !isQuoted && j == label:
		cell = ""
	case cell == "?" && !isQuoted, a.attributes[j].values == nil, a.attributes[j].values[cell]:
	default:
		w.err = fmt.Errorf("%s is not among the values declared for %q; fix it, or add it to the @attribute line", naming.Quoted(cell), a.attributes[j].name)
	}
	w.take(',')
	return cell
}

func (a *arff) endRow(w *arffWords) (isWeighted bool, err error) {
	if isWeighted = w.take('{'); isWeighted {
		if weight, _ := w.next(); !w.take('}') || !looksNumeric(weight) {
			return false, errors.New("a row's weight must be one number in braces")
		}
	}
	if w.err == nil && !w.atEnd() {
		return false, fmt.Errorf("the header declares %d attributes, but this row has more values; fix it, and put a value with spaces in quotes", len(a.attributes))
	}
	return isWeighted, w.err
}

// fillZeros adds the cells that a sparse row leaves out, up to a column.
func (a *arff) fillZeros(r *record, w *arffWords, column int) {
	for j := len(r.cells); j < column && w.err == nil; j++ {
		if r.cells = append(r.cells, a.attributes[j].zero); r.cells[j] == "" {
			w.err = errLeftOut(a.attributes[j])
		}
	}
}
