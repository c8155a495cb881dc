package tableio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// openSeries pads the shorter rows with NaN, as the UCR archive does, and so makes a table of them.
func openSeries(file *textFile, options Options, isSheet bool) (*table, error) {
	text, err := file.whole()
	if err != nil {
		return nil, err
	}
	separator := cmp.Or(options.Separator, seriesSeparator(file.head))
	padded, isRagged := padSeries(text, separator, options)
	if !isRagged {
		return openDelimited(file, options, isSheet)
	}
	options.Separator = separator
	whole, err := surveyText(io.NewSectionReader(strings.NewReader(padded), 0, int64(len(padded))), options.Limits)
	if err != nil {
		return nil, err
	}
	t, err := openDelimited(whole, options, isSheet)
	if err == nil {
		t.notes = slices.Concat(file.encoding.notes(), t.notes)
	}
	return t, err
}

// seriesSeparator is the first that half of the lines have, since their widths tell nothing.
func seriesSeparator(head string) rune {
	lines := strings.FieldsFunc(head, func(c rune) bool { return c == '\n' })
	for _, separator := range "\t;,|" {
		if 2*countCells(lines, func(line string) bool { return strings.ContainsRune(line, separator) }) >= len(lines) {
			return separator
		}
	}
	return ' '
}

func isSeriesRow(r *record) bool {
	return r.err == nil && r.lines == 1 && !strings.HasPrefix(r.cells[0], "#") && slices.ContainsFunc(r.cells, looksNumeric)
}

// padSeries keeps the lines' numbers. A label at the end of a row stays there.
func padSeries(text string, separator rune, options Options) (padded string, isRagged bool) {
	var header, lasts []string
	width, shortest := 0, math.MaxInt
	for r := range records(text, 1, separator) {
		filled := filledWidth(r.cells)
		if isSeriesRow(r) {
			width, shortest, lasts = max(width, filled), min(shortest, filled), append(lasts, r.cells[filled-1])
		} else if lasts == nil {
			header = slices.Clone(r.cells[:filled])
		}
	}
	if shortest >= width {
		return text, false
	}
	endsWithLabel := options.Label == "" && !options.NoLabel && couldBeLabels(lasts)
	if len(header) >= width {
		last := header[len(header)-1]
		width, endsWithLabel = len(header), !options.NoLabel && (strings.EqualFold(last, options.Label) || options.Label == "" && isLabelName(last) ||
			endsWithLabel && !slices.ContainsFunc(header, isLabelName))
	}
	lines := strings.Split(text, "\n")
	for r := range records(text, 1, separator) {
		if isSeriesRow(r) && filledWidth(r.cells) < width {
			lines[r.line-1] = padRow(r.cells, width, separator, endsWithLabel)
		}
	}
	return strings.Join(lines, "\n"), true
}

func padRow(cells []string, width int, separator rune, endsWithLabel bool) string {
	if endsWithLabel && len(cells) >= width { // it is unlabeled, and has its blanks
		cells = cells[:width]
	} else {
		cells = cells[:filledWidth(cells)]
	}
	at := len(cells)
	if endsWithLabel {
		at--
	}
	cells = slices.Insert(slices.Clone(cells), at, slices.Repeat([]string{"NaN"}, width-len(cells))...)
	for j, cell := range cells {
		if strings.ContainsAny(cell, `"`+string(separator)) {
			cells[j] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
	}
	return strings.Join(cells, string(separator))
}

// couldBeLabels reports whether cells are text, or whole numbers of few values.
func couldBeLabels(cells []string) bool {
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	if len(cells) == 0 || slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, "NaN") }) {
		return false
	}
	_, fractions := numbersAmong(cells)
	return looksLikeText(cells) || fractions == 0 && !looksMeasured(cells)
}

// guessSeriesLabel takes the last column, or the first, where the UCR archive has it. New rows have no fixed width to tell by.
func (c *columns) guessSeriesLabel(t *table, options Options) (int, error) {
	first, last := c.features[0], c.features[len(c.features)-1]
	ends := slices.DeleteFunc([]int{last, first}, func(j int) bool { return !couldBeLabels(t.sample(j)) })
	if at := slices.IndexFunc(ends, t.isText); at >= 0 {
		return ends[at], nil
	}
	_, fractions := numbersAmong(t.sample(c.features[len(c.features)/4+min(1, len(c.features)-1)]))
	isNew := len(options.Features) > 0
	switch {
	case len(ends) == 0 && isNew:
		return noColumn, nil
	case len(ends) == 1 && (!isNew || fractions > 0), len(ends) == 2 && !isNew && t.names != nil:
		return ends[0], nil
	}
	return 0, errors.New(`it is not clear whether a series starts or ends with a label; name its column, as with dataset.Options{Label: "1"}, ` +
		`or say that there is none with dataset.Options{NoLabel: true}`)
}

// cutSeries ends each row of X at its last value.
func (d *Rows) cutSeries(unit string) error {
	for i := range d.X.RawMatrix().Rows {
		points := d.X.RawRowView(i)
		for len(points) > 0 && math.IsNaN(points[len(points)-1]) {
			points = points[:len(points)-1]
		}
		if len(points) == 0 {
			return fmt.Errorf("%s %d: the series has no value; remove it", unit, d.Lines[i])
		}
		if at := slices.IndexFunc(points, math.IsNaN); at >= 0 {
			return fmt.Errorf("%s %d: the series has a gap at point %d; fill it in, or close it up", unit, d.Lines[i], at+1)
		}
		d.Series = append(d.Series, points)
	}
	d.X, d.Features = nil, []string{"series"}
	return nil
}
