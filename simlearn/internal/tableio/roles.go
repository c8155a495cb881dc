package tableio

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

func isLabelName(name string) bool {
	return strings.EqualFold(name, "class") || strings.EqualFold(name, "label") || strings.EqualFold(name, "target")
}

// chooseLabel takes the label out of the features. isSource holds the wanted columns, if any.
func (c *columns) chooseLabel(t *table, options Options, isSource map[string]bool) (err error) {
	how := ""
	switch last := t.width - 1; {
	case c.label != noColumn, len(c.features) == 0:
	case t.endsWithLabel && options.NoLabel:
		c.features = slices.DeleteFunc(c.features, func(j int) bool { return j == last })
	case t.endsWithLabel && slices.Contains(c.features, last):
		c.label = last
	case !t.endsWithLabel && !t.hasNoLabel && !options.NoLabel:
		if c.label, how, err = c.guessLabel(t, options, isSource); err != nil {
			return err
		}
	}
	if c.label == noColumn {
		c.notes = append(c.notes, "label: none")
		return nil
	}
	c.features = slices.DeleteFunc(c.features, func(j int) bool { return j == c.label })
	c.notes = append(c.notes, fmt.Sprintf("label: %q%s", c.names[c.label], how))
	if len(isSource) == 0 && mayBeMeasured(t.sample(c.label)) {
		c.notes = append(c.notes, doubt.MeasuredLabel.Note())
	}
	return nil
}

func (c *columns) guessLabel(t *table, options Options, isSource map[string]bool) (label int, how string, err error) {
	var named []int
	for _, j := range c.features {
		if isLabelName(c.names[j]) && !isSource[c.names[j]] && !c.oneHot[j] {
			named = append(named, j)
		}
	}
	last, forModel := c.features[len(c.features)-1], len(isSource) > 0
	isPlain := options.Text == TextRefuse && !options.readsText() && len(c.wanted) == len(isSource) // so that text can only be the label
	switch {
	case len(named) == 1:
		return named[0], "", nil
	case options.OnlyNamedLabel && len(named) == 0:
		return noColumn, "", nil
	case options.Objects == objects.Series && len(named) == 0:
		label, err = c.guessSeriesLabel(t, options)
		return label, "", err
	case forModel && (len(c.features) != len(isSource)+1 || isSource[c.names[last]]):
		return noColumn, "", nil
	case forModel && t.names != nil:
		return last, "", nil
	case len(named) > 1:
		first, second := c.names[named[0]], c.names[named[1]]
		text := fmt.Sprintf("both %q and %q could be the label; name one, and drop the other if it is no feature, as in %s",
			first, second, Options{Label: first, Drop: []string{second}}.asGo())
		return 0, "", &problem{text, func(o *Options) { o.Label, o.Drop = first, slices.Concat(o.Drop, []string{second}) }}
	}
	isMeasured := looksMeasured(t.sample(last)) && (t.isNominal == nil || !t.isNominal(last))
	if isPlain && (isMeasured || forModel) {
		texts := slices.DeleteFunc(slices.Clone(c.features), func(j int) bool { return c.oneHot[j] || !t.isText(j) })
		if len(texts) == 1 && (forModel || looksLikeClasses(t.sample(texts[0]))) {
			return texts[0], ", the only column of text", nil
		}
	}
	if isMeasured {
		cause := fmt.Sprintf("the last column, %q, looks like a measurement and not a class", c.names[last])
		return 0, "", labelProblem(cause, c.labelCandidates(t))
	}
	c.isLabelGuessed = !forModel
	return last, "", nil
}

func distinct(cells []string) int { return len(naming.SetOf(cells)) }

func looksLikeClasses(cells []string) bool { return 3*distinct(cells) <= 2*len(cells) }

// numbersAmong counts the different numbers among the cells, and the fractions among those.
func numbersAmong(cells []string) (numbers, fractions int) {
	seen := map[float64]bool{}
	for _, cell := range cells {
		if value, ok := naming.ParsePlain(strings.Replace(cell, ",", ".", 1)); ok && !seen[value] {
			if seen[value] = true; value != math.Trunc(value) {
				fractions++
			}
		}
	}
	return len(seen), fractions
}

func hasManyFractions(cells []string) bool {
	_, fractions := numbersAmong(cells)
	return fractions > min(10, max(2, len(cells)/2))
}

// mayBeMeasured asks for less than looksMeasured does of a short table, as it only leads to a warning.
func mayBeMeasured(cells []string) bool {
	_, fractions := numbersAmong(cells)
	return hasManyFractions(cells) || fractions > max(5, len(cells)/4)
}

// looksMeasured reports whether the cells hold many different fractions, or numbers that seldom repeat.
func looksMeasured(cells []string) bool {
	numbers, _ := numbersAmong(cells)
	return hasManyFractions(cells) || numbers > max(10, len(cells)*2/3)
}

// looksLikeText reports whether half or more of the cells that have a value are neither numbers nor truth values.
func looksLikeText(cells []string) bool {
	words, others := 0, 0
	for _, cell := range cells {
		if _, isTruth := parseTruth(cell); isTruth || looksNumeric(cell) {
			others++
		} else if !looksMissing(cell) {
			words++
		}
	}
	return words > 0 && words >= others
}

// isPartlyText finds codes such as tickets, of which many are numbers. A few words are more likely typing errors.
func (t *table) isPartlyText(column int, options Options) bool {
	cells, marks := t.sample(column), newMarks(options.MissingMarks)
	words := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !looksLikeText([]string{cell}) || marks[naming.ClassKey(cell)] })
	return 5*len(words) >= len(cells) && distinct(words) >= 3
}

// isID reports whether a column identifies rows. A heading such as "index",
// "site_id" or "X" can also be a real feature or label, so there the values must agree.
func (t *table) isID(column int) bool {
	if t.endsWithLabel || t.startsWithID {
		return t.startsWithID && column == 0
	}
	name := ""
	if t.names != nil {
		name = strings.ToLower(t.names[column])
		if slices.Contains([]string{"id", "#", "row.names", "rownames", "...1", "__index_level_0__"}, name) || strings.HasPrefix(name, "unnamed: 0") || name == "" && column == 0 {
			return true
		}
	}
	var agree func(cells []string) bool
	switch {
	case column == t.width-1:
		return false
	case strings.HasSuffix(name, "_id"), strings.HasSuffix(name, " id"):
		agree = func([]string) bool { return true }
	case slices.Contains([]string{"index", "idx", "row", "no", "no.", "level_0"}, name):
		agree = func(cells []string) bool { return countCells(cells, isDigits) == len(cells) }
	case column == 0 && (name == "" || t.names[0] == "X") && t.width > 2:
		agree = countsRows
	default:
		return false
	}
	cells := t.sample(column)
	return distinct(cells) == len(cells) && agree(cells)
}

// countsRows reports whether the cells count up from 0 or 1 for too long to be chance.
func countsRows(cells []string) bool {
	for i, cell := range cells {
		if cells[0] != "0" {
			i++
		}
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) >= 10
}

// noteLikelyID warns of a first feature that may be an id, though nothing proves it.
func (c *columns) noteLikelyID(t *table, kept []bool) {
	j := c.features[0]
	if j != 0 || kept[j] || c.oneHot[j] || c.wanted != nil || t.endsWithLabel {
		return
	}
	cells := t.sample(j)
	isCode := func(cell string) bool { return len(cell) >= 4 && isDigits(cell) }
	if countsRows(cells) || len(cells) >= 20 && countCells(cells, isCode) == len(cells) && 10*distinct(cells) >= 9*len(cells) {
		c.notes = append(c.notes, doubt.LikelyID.Note(c.names[j]))
	}
}

func (c *columns) noteNominalNumbers(t *table) {
	var names []string
	for _, j := range c.features {
		if t.isNominal != nil && t.isNominal(j) && !c.oneHot[j] {
			names = append(names, c.names[j])
		}
	}
	if names != nil {
		c.notes = append(c.notes, doubt.NominalNumbers.Note(naming.QuoteList(names)))
	}
}
