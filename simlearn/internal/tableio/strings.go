package tableio

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

const mostTitles = 5

// openStrings reads delimited text whose rows are strings. Any text may be one, so
// unlike [openDelimited] it takes no line among the rows for a comment, a title or a total.
func openStrings(file *textFile, options Options) (*table, error) {
	text, err := file.whole()
	if err != nil {
		return nil, err
	}
	l := &layout{separator: options.Separator, unit: "line"}
	rows, err := l.splitStrings(text)
	if err != nil {
		return nil, err
	}
	if rows, err = l.skipPaddedTitles(rows, options); err != nil {
		return nil, err
	}
	isHeader, err := headsStrings(rows, options)
	if err != nil {
		return nil, err
	}
	t := &table{width: len(rows[0].cells), unit: l.unit, notes: slices.Concat(file.encoding.notes(), l.notes, []string{"header: none"})}
	if isHeader {
		t.names, t.notes[len(t.notes)-1] = rows[0].cells, fmt.Sprint("header: line ", rows[0].line)
		rows = slices.DeleteFunc(rows[1:], func(r record) bool { return t.width > 1 && slices.Equal(r.cells, t.names) })
	}
	if len(rows) == 0 {
		return nil, errors.New("there is a header but no rows")
	}
	t.sample = func(column int) []string { return columnOf(rows[:min(len(rows), sampleRows)], column) }
	t.isText = func(column int) bool { return looksLikeText(t.sample(column)) }
	t.pieces = []piece{{len(rows), func(p *part) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = p.addRow(&rows[i])
		}
		return err
	}}}
	return t, nil
}

// splitStrings returns at least one row, and all of one width.
func (l *layout) splitStrings(text string) (rows []record, err error) {
	for _, candidate := range []rune{'\t', ',', ';', '|'} {
		if l.separator == 0 && sharedWidth(stringRows(text, candidate, sampleRows)) > 1 {
			l.separator = candidate
		}
	}
	if l.separator == 0 {
		rows, l.notes = stringRows(text, 0, math.MaxInt), []string{"separator: none, so each line is one string"}
	} else {
		rows, l.notes = stringRows(text, l.separator, math.MaxInt), []string{"separator: " + separatorName(l.separator)}
	}
	if len(rows) == 0 {
		return nil, errNoRows
	}
	l.width = max(1, sharedWidth(rows[:min(len(rows), sampleRows)]))
	var skipped []int
	for len(rows) > 1 && 2*filledWidth(rows[0].cells) <= l.width && (len(rows[0].cells) < l.width || strings.HasPrefix(rows[0].cells[0], "# ")) {
		skipped, rows = append(skipped, rows[0].line), rows[1:]
	}
	l.noteSkipped(skipped, "a title or comment")
	filled := 1
	for _, r := range rows {
		switch {
		case r.err != nil:
			return nil, fmt.Errorf("line %d: %w", r.line, r.err)
		case len(r.cells) < l.width || filledWidth(r.cells) > l.width:
			return nil, fmt.Errorf("line %d: the table has %d columns, but this row has %d (%s); put a text that holds the separator in quotes",
				r.line, l.width, len(r.cells), l.notes[0])
		}
		filled = max(filled, filledWidth(r.cells))
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[:filled]
	}
	return rows, nil
}

// skipPaddedTitles finds titles that a spreadsheet has padded with empty cells. They look like unlabeled rows, but have a header below.
func (l *layout) skipPaddedTitles(rows []record, options Options) ([]record, error) {
	first := slices.IndexFunc(rows, func(r record) bool { return filledWidth(r.cells) > 1 })
	if first < 1 || first > mostTitles || options.Header == HeaderAbsent {
		return rows, nil
	}
	isSaid := options.Header == HeaderPresent
	options.Header = HeaderDetect
	if isHeader, _ := headsStrings(rows[first:], options); !isHeader {
		return rows, nil
	}
	if !isSaid && !slices.ContainsFunc(rows[first].cells, isLabelName) {
		return nil, fmt.Errorf("line %d could be a header under a title, or a row; %s", rows[first].line, sayIfHeader)
	}
	var skipped []int
	for _, r := range rows[:first] {
		skipped = append(skipped, r.line)
	}
	l.noteSkipped(skipped, "a title or comment")
	return rows[first:], nil
}

// stringRows returns the first rows. With no separator, or with tabs, which are seldom quoted, a stray quote is text.
func stringRows(text string, separator rune, most int) (rows []record) {
	for r := range records(text, 1, separator) {
		if r.line == 1 && len(r.cells[0]) <= len("sep=;") && strings.HasPrefix(r.cells[0], "sep=") { // Excel's hint
			continue
		}
		row := record{line: r.line, cells: slices.Clone(r.cells), err: r.err}
		if r.err != nil && (separator == 0 || separator == '\t') {
			row.cells, row.err = strings.Split(r.cells[0], string(separator)), nil
		}
		for j, cell := range row.cells {
			row.cells[j] = naming.Composed(trimCell(cell))
		}
		rows = append(rows, row)
		if len(rows) == most {
			break
		}
	}
	return rows
}

// sharedWidth returns the width that most rows and one of the first few have, or 0.
func sharedWidth(rows []record) int {
	for _, first := range rows[:min(len(rows), mostTitles)] {
		agreeing := 0
		for _, r := range rows {
			if len(r.cells) == len(first.cells) {
				agreeing++
			}
		}
		if len(first.cells) > 1 && (3*agreeing >= 2*len(rows) || slices.ContainsFunc(first.cells, isLabelName)) {
			return len(first.cells)
		}
	}
	return 0
}

// headsStrings reports whether the first row names the columns.
func headsStrings(rows []record, options Options) (bool, error) {
	if options.Header != HeaderDetect {
		return options.Header == HeaderPresent, nil
	}
	top, below := rows[0], rows[1:]
	names := slices.Concat([]string{options.Label, options.Column, options.ID, options.Group}, options.Features[:min(1, len(options.Features))])
	var isNamed, isLikeRows bool
	for j, cell := range top.cells {
		recurs := slices.ContainsFunc(below, func(r record) bool { return r.cells[j] == cell && !slices.Equal(r.cells, top.cells) })
		isKnown := isLabelName(cell) || findName(names, cell) >= 0 || len(top.cells) > 1 && strings.EqualFold(cell, "id")
		isNamed = isNamed || cell != "" && !looksNumeric(cell) && isKnown && !recurs
		isLikeRows = isLikeRows || cell != "" && recurs || looksNumeric(cell)
	}
	hasClasses := false
	for j := range top.cells {
		cells := columnOf(below[:min(len(below), sampleRows)], j)
		hasClasses = hasClasses || len(cells) > 2 && (looksLikeClasses(cells) || countCells(cells, looksNumeric) == len(cells))
	}
	switch {
	case isNamed:
		return true, nil
	case isLikeRows, len(top.cells) > 1 && filledWidth(top.cells) == 1: // the latter is unlabeled
		return false, nil
	case len(top.cells) > 1 && hasClasses:
		return true, nil
	case len(top.cells) > 1 || couldHeadColumn(top.cells[0], columnOf(below, 0)):
		return false, fmt.Errorf("line %d could be a header or a row; %s", top.line, sayIfHeader)
	}
	return false, nil
}

// couldHeadColumn knows the usual headings, and one word above sentences.
func couldHeadColumn(top string, below []string) bool {
	hasSpace := func(cell string) bool { return strings.Contains(cell, " ") }
	usual := []string{"text", "word", "string", "name", "sequence"}
	return slices.Contains(usual, strings.ToLower(top)) || !hasSpace(top) && 10*countCells(below, hasSpace) > 9*len(below)
}

// assignText takes the column of strings, and then the label, from among the features. No other is used.
func (c *columns) assignText(t *table, options Options) (err error) {
	c.text, err = c.chooseText(t, options)
	if err != nil {
		return err
	}
	c.features = slices.DeleteFunc(c.features, func(j int) bool { return j == c.text })
	if err := c.chooseLabel(t, options, nil); err != nil {
		return err
	}
	ignored := pickNames(c.names, c.features)
	c.notes, c.features = append(c.notes, fmt.Sprintf("text: %q", c.names[c.text])), nil
	if ignored != nil {
		c.notes = append(c.notes, "ignored, as they are not the text: "+naming.QuoteList(ignored))
	}
	return nil
}

func (c *columns) chooseText(t *table, options Options) (int, error) {
	if options.Column != "" {
		j, err := c.find(options.Column)
		if err == nil && (j == c.label || j == c.id || j == c.group) {
			err = fmt.Errorf("column %q holds the text, so it cannot also hold the labels, the ids or the groups", c.names[j])
		}
		return j, err
	}
	candidates := slices.DeleteFunc(slices.Clone(c.features), func(j int) bool { return j == c.label || isLabelName(c.names[j]) })
	for _, isLikely := range []func(j int) bool{
		func(j int) bool {
			return t.names != nil && len(options.Features) == 1 && c.names[j] == options.Features[0]
		},
		t.isText,
		func(j int) bool { return !looksLikeClasses(t.sample(j)) },
		func(j int) bool { return j != t.width-1 || t.width > 2 },
	} {
		if likely := slices.DeleteFunc(slices.Clone(candidates), func(j int) bool { return !isLikely(j) }); len(likely) > 0 {
			candidates = likely
		}
	}
	if len(candidates) == 1 && (t.width <= 2 || t.isText(candidates[0])) {
		return candidates[0], nil
	}
	names := c.names
	if len(candidates) > 0 {
		names = pickNames(c.names, candidates)
	}
	return 0, fmt.Errorf(`the text could be in any of the columns %s; name one with dataset.Options{Column: "COLUMN"}`, naming.QuoteList(names))
}

func pickNames(names []string, places []int) (picked []string) {
	for _, j := range places {
		picked = append(picked, names[j])
	}
	return picked
}
