package tableio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// faultKind is what is wrong with a cell or a row.
type faultKind int

const (
	textCell faultKind = iota
	missingCell
	wordCell    // a word among numbers, which may stand for no value
	garbledCell // such as 12kg
	otherDecimal
	raggedRow
	faultKinds
)

// cellError is a fault in a cell, or with noColumn in a row.
type cellError struct {
	line, place int
	kind        faultKind
	cell        string
	error
}

func (e *cellError) isAfter(other *cellError) bool {
	return e.line > other.line || e.line == other.line && e.place > other.place
}

// faults are those of one kind in one column.
type faults struct {
	first *cellError
	count int
	lines []int    // the first few
	cells []string // the first few different ones
}

type faultKey struct {
	kind  faultKind
	place int
}

const mostExamples = 8

func (f *faults) add(more *faults) {
	if f.first == nil || f.first.isAfter(more.first) {
		f.first = more.first
	}
	f.count += more.count
	f.lines = firstFew(f.lines, more.lines)
	f.cells = firstFew(f.cells, more.cells)
}

// firstFew keeps one more than is shown, to tell that there are more.
func firstFew[T comparable](list, more []T) []T {
	for _, item := range more {
		if len(list) <= mostExamples && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// fault returns e, unless the body is a survey, which counts it and goes on.
func (b *body) fault(e *cellError) error {
	if !b.isSurvey {
		return e
	}
	e.cell = strings.Clone(e.cell) // its block's memory is used again
	b.addFaults(faultKey{e.kind, e.place}, &faults{e, 1, []int{e.line}, []string{e.cell}})
	return nil
}

func (b *body) addFaults(key faultKey, more *faults) {
	if b.faults == nil {
		b.faults = map[faultKey]*faults{}
	}
	if b.faults[key] == nil {
		b.faults[key] = &faults{}
	}
	b.faults[key].add(more)
}

// survey reads the whole table past its faults, with the decimal mark that leaves fewer.
func (t *table) survey(c *columns, options Options) (*body, error) {
	read := func(decimal rune) (*body, error) {
		options.Decimal = decimal
		r := &reading{table: t, columns: c, options: options, isSurvey: true}
		b, err := r.readBody()
		if errors.Is(err, errOpenQuote) && len(t.pieces) > 1 {
			t.pieces = t.delimited.asOnePiece(t.pieces)
			return r.readBody()
		}
		return b, err
	}
	if options.Decimal != 0 || t.delimited == nil {
		return read(options.Decimal)
	}
	point, err := read('.')
	if err != nil || point.allOf(otherDecimal).count == 0 {
		return point, err
	}
	comma, err := read(',')
	if err == nil && comma.allOf(otherDecimal).count < point.allOf(otherDecimal).count {
		return comma, nil
	}
	return point, nil
}

// placesWith returns the places that have faults of a kind. A column of text has no others yet, as it may be dropped.
func (b *body) placesWith(kind faultKind) (places []int) {
	for key := range b.faults {
		if key.kind == kind && (kind == textCell || b.faults[faultKey{textCell, key.place}] == nil) {
			places = append(places, key.place)
		}
	}
	slices.Sort(places)
	return places
}

func (b *body) allOf(kind faultKind) (all faults) {
	for _, place := range b.placesWith(kind) {
		all.add(b.faults[faultKey{kind, place}])
	}
	return all
}

func (b *body) nameAt(place int) string { return b.columns.names[b.columns.features[place]] }

// problems returns one for each kind of fault, in the order of their first lines.
func (b *body) problems() (problems []*problem) {
	if p := b.labelAmongTexts(); p != nil {
		return []*problem{p}
	}
	if p := b.rowOfUnits(); p != nil {
		problems = append(problems, p)
	}
	var found []faults
	for kind := range faultKinds {
		if all := b.allOf(kind); all.count > 0 {
			found = append(found, all)
		}
	}
	slices.SortStableFunc(found, func(a, b faults) int { return cmp.Compare(a.first.line, b.first.line) })
	for _, all := range found {
		p := b.wayOut(all)
		p.text = all.first.Error() + b.extent(all) + "; " + p.text
		problems = append(problems, p)
	}
	return problems
}

// labelAmongTexts knows the files of UCI that have no header and start with the class.
// Dropping or encoding that column would leave a feature as the label.
func (b *body) labelAmongTexts() *problem {
	c, t := b.columns, b.table
	if t.names != nil || b.options.Label != "" || c.label == noColumn || c.wanted != nil || t.isText(c.label) {
		return nil
	}
	if !slices.Equal(b.placesWith(textCell), []int{0}) || !looksLikeClasses(t.sample(c.features[0])) {
		return nil
	}
	name := b.nameAt(0)
	text := fmt.Sprintf("%v; if it is the label, name it with %s, or else leave it out with %s",
		b.allOf(textCell).first, Options{Label: name}.asGo(), Options{Drop: []string{name}}.asGo())
	return &problem{text, func(o *Options) { o.Label = name }}
}

// rowOfUnits finds a row with no number in it, before any other fault. Filling in means would make it a row of data.
func (b *body) rowOfUnits() *problem {
	firstLines := map[int]int{} // by place
	for _, kind := range []faultKind{missingCell, wordCell, garbledCell} {
		for _, place := range b.placesWith(kind) {
			line := b.faults[faultKey{kind, place}].first.line
			firstLines[place] = min(line, cmp.Or(firstLines[place], line))
		}
	}
	numeric := len(b.columns.features) - len(b.placesWith(textCell))
	lines := slices.Compact(slices.Sorted(maps.Values(firstLines)))
	if numeric < 2 || len(firstLines) < numeric || len(lines) > 1 {
		return nil
	}
	const text = "%s %d has no number in any feature; if it holds units or more of the header, remove it"
	return &problem{text: fmt.Sprintf(text, b.table.unit, lines[0])}
}

// extent says where else the faults are.
func (b *body) extent(all faults) string {
	var names []string
	for _, place := range b.placesWith(all.first.kind) {
		if place != noColumn {
			names = append(names, b.nameAt(place))
		}
	}
	switch kind := all.first.kind; {
	case all.count == 1, kind == textCell && len(names) == 1:
		return ""
	case kind == textCell:
		return " (columns of text: " + naming.QuoteList(names) + ")"
	case kind == missingCell:
		return fmt.Sprintf(" (%d missing values in all, in %s)", all.count, naming.QuoteList(names))
	case kind == wordCell:
		return fmt.Sprintf(" (%d such cells in all, in %s)", all.count, naming.QuoteList(names))
	}
	slices.Sort(all.lines)
	var lines []string
	for _, line := range all.lines[:min(mostExamples, len(all.lines))] {
		lines = append(lines, strconv.Itoa(line))
	}
	if len(all.lines) > mostExamples {
		lines = append(lines, "…")
	}
	return fmt.Sprintf(" (%d such in all, on %ss %s)", all.count, b.table.unit, strings.Join(lines, ", "))
}

// wayOut returns a problem whose text is only what to do.
func (b *body) wayOut(all faults) *problem {
	switch all.first.kind {
	case textCell:
		return b.wayOutOfText()
	case missingCell:
		return b.wayOutOfGaps()
	case otherDecimal:
		return &problem{text: "use one throughout"}
	case raggedRow:
		return &problem{text: "fix or remove it"}
	}
	marks := all.cells[:min(mostExamples, len(all.cells))]
	p := &problem{text: fmt.Sprintf("fix it, leave the column out with %s, or if it stands for no value say so with %s",
		Options{Drop: []string{b.nameAt(all.first.place)}}.asGo(), Options{MissingMarks: marks}.asGo())}
	if all.first.kind == wordCell && len(all.cells) <= mostExamples {
		p.fix = func(o *Options) {
			o.MissingMarks = slices.Concat(o.MissingMarks, marks)
			o.Missing = cmp.Or(o.Missing, MissingMean)
		}
	}
	return p
}

// wayOutOfText encodes the columns that have a few values, and drops names, dates and remarks.
func (b *body) wayOutOfText() *problem {
	if b.columns.wanted != nil {
		return &problem{text: "the model was fitted on numbers there, so fix it"}
	}
	const mostValues = 30
	var fix Options
	for _, place := range b.placesWith(textCell) {
		cells := b.table.sample(b.columns.features[place])
		if looksLikeClasses(cells) && distinct(cells) <= mostValues {
			fix.OneHot = append(fix.OneHot, b.nameAt(place))
		} else {
			fix.Drop = append(fix.Drop, b.nameAt(place))
		}
	}
	example := []string{b.nameAt(b.allOf(textCell).first.place)}
	text := fmt.Sprintf("%s makes a feature of each value, %s leaves the column out, and %s makes it the label",
		Options{OneHot: example}.asGo(), Options{Drop: example}.asGo(), Options{Label: example[0]}.asGo())
	if len(b.columns.features) == 1 {
		text += `; dataset.Options{Objects: "strings"} compares the texts, and dataset.Options{Text: "words"} counts their words`
		return &problem{text: text}
	}
	return &problem{text, func(o *Options) {
		o.OneHot, o.Drop = slices.Concat(o.OneHot, fix.OneHot), slices.Concat(o.Drop, fix.Drop)
	}}
}

// wayOutOfGaps fills in means, and drops the columns that have no value at all.
func (b *body) wayOutOfGaps() *problem {
	var empty []string
	places := b.placesWith(missingCell)
	for _, place := range places {
		if b.faults[faultKey{missingCell, place}].count == len(b.labels) && b.columns.wanted == nil {
			empty = append(empty, b.nameAt(place))
		}
	}
	text := fmt.Sprintf("fill it in, take the column's mean with %s, or leave out the row with %s",
		Options{Missing: MissingMean}.asGo(), Options{Missing: MissingDrop}.asGo())
	if empty != nil {
		text += fmt.Sprintf("; %s leaves out what has no value at all", Options{Drop: empty}.asGo())
	}
	return &problem{text, func(o *Options) {
		o.Drop = slices.Concat(o.Drop, empty)
		if len(empty) < len(places) {
			o.Missing = MissingMean
		}
	}}
}
