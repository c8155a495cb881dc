package tableio

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// These doubts need the whole file, since a part of it may well have one row a class, or a column of distinct numbers.

// doubtGuessedLabel looks for a likelier label than the last column, if only its place has chosen that.
func (c *columns) doubtGuessedLabel(t *table, options Options) error {
	if !c.isLabelGuessed || len(c.features) == 0 || options.readsText() || soundsLikeLabel(c.names[c.label]) || t.isText(c.label) {
		return nil
	}
	at := slices.IndexFunc(c.features, func(j int) bool { return c.outranksLast(t, j, options) })
	if at < 0 {
		return nil
	}
	rival, before := c.features[at], c.features[len(c.features)-1]
	if options.Text == TextDrop && t.names == nil && t.isText(rival) && distinct(t.sample(c.label)) > 5 && areAlikeCounts(t.sample(before), t.sample(c.label)) {
		return labelProblem(fmt.Sprintf("the last column looks like the other features, and dropping text would remove %q", c.names[rival]), c.names[rival:][:1])
	}
	c.notes = append(c.notes, doubt.OtherLabel.Note(c.names[rival]))
	return nil
}

// outranksLast reports whether a feature looks more like the label than the last column does.
func (c *columns) outranksLast(t *table, j int, options Options) bool {
	isFirst, isNamedSo := j == c.features[0], soundsLikeLabel(c.names[j])
	isDeclared := t.isNominal != nil && t.isNominal(j) && !t.isNominal(c.label)
	if !isFirst && !isNamedSo && !isDeclared || slices.Contains(options.Keep, c.names[j]) || c.oneHot[j] {
		return false
	}
	cells, last := t.sample(j), t.sample(c.label)
	if distinct(cells) < 2 || !looksLikeClasses(cells) {
		return false
	}
	endsSeries := t.names == nil || stemOf(c.names[c.label]) == stemOf(c.names[c.label-1]) // as p3 follows p2
	switch {
	case isDeclared:
		return distinct(last) > 5
	case t.isText(j):
		return isNamedSo && (distinct(last) > 5 || areYears(last)) || isFirst && endsSeries && distinct(last) > min(5, distinct(cells))
	}
	return (isNamedSo || endsSeries) && distinct(last) > 5 && 2*distinct(cells) <= distinct(last) && countCells(cells, isDigits) == len(cells)
}

func stemOf(name string) string { return strings.TrimRight(name, "0123456789") }

// largestCount is −1 unless all cells are whole numbers.
func largestCount(cells []string) (largest int) {
	for _, cell := range cells {
		count, err := strconv.Atoi(cell)
		if err != nil {
			return -1
		}
		largest = max(largest, count)
	}
	return largest
}

func areYears(cells []string) bool {
	isYear := func(cell string) bool { return len(cell) == 4 && "1900" <= cell && cell < "2100" }
	return countCells(cells, isYear) == len(cells)
}

func areAlikeCounts(a, b []string) bool {
	x, y := largestCount(a), largestCount(b)
	return 0 < min(x, y) && max(x, y) <= 2*min(x, y)
}

// doubtLabels finds labels that seldom repeat, such as names or a measured target.
func (d *Rows) doubtLabels() {
	labeled := 0
	for _, count := range d.counts() {
		labeled += count
	}
	if len(d.Classes) >= 20 && 2*len(d.Classes) > labeled && 2*labeled > len(d.Y) && !slices.Contains(d.Notes, doubt.MeasuredLabel.Note()) {
		d.Notes = append(d.Notes, doubt.UniqueLabels.Note(len(d.Classes), labeled))
	}
}

// doubtIDs finds a feature in any place that numbers the rows, from any start and in any order.
func (d *Rows) doubtIDs(c *columns, options Options) {
	if d.X == nil || len(d.Features) < 2 || options.Objects != objects.Dense {
		return
	}
	isKept := map[string]bool{}
	for place, j := range c.features {
		isKept[c.featureNames[place]] = c.kept[j]
	}
	var suspects []string
	for j, name := range d.Features {
		if !isKept[name] && d.numbersRows(j) {
			suspects = append(suspects, name)
		}
	}
	// Where most columns look so, the data is of ranks, or made up.
	if 2*len(suspects) > len(d.Features) {
		return
	}
	for _, name := range suspects {
		column := c.names[c.features[max(0, slices.Index(c.featureNames, name))]]
		if note := doubt.LikelyID.Note(column); !slices.Contains(d.Notes, note) {
			d.Notes = append(d.Notes, note)
		}
	}
}

// numbersRows reports whether a column's values are whole and distinct, and too close together or too well named for chance.
func (d *Rows) numbersRows(j int) bool {
	rows, seen := len(d.Y), map[float64]bool{}
	lowest, highest, counts := math.Inf(1), math.Inf(-1), true
	for i := range rows {
		value := d.X.At(i, j)
		if value != math.Trunc(value) || seen[value] {
			return false
		}
		seen[value], counts = true, counts && value == d.X.At(0, j)+float64(i)
		lowest, highest = min(lowest, value), max(highest, value)
	}
	name := d.Features[j]
	isNamedSo := strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "_id")
	return rows >= 6 && (counts || isNamedSo) || rows >= 20 && highest-lowest < 2*float64(rows)
}

// doubtBlankRows names the rows of only separators among those to predict, since the answers then have no place for them.
func (b *body) doubtBlankRows() {
	last := slices.Max(b.keys.lines)
	var lines []string
	for _, line := range b.keys.blanks {
		if line < last {
			lines = append(lines, strconv.Itoa(line))
		}
	}
	if lines == nil {
		return
	}
	const mostNamed = 20
	list := b.table.unit + " " + strings.Join(lines[:min(len(lines), mostNamed)], ", ")
	if len(lines) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(lines)-mostNamed)
	}
	b.notes = append(b.notes, doubt.BlankRows.Note(list))
}
