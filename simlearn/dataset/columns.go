package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const noColumn = -1

// columns says what each column of a file is for.
type columns struct {
	names    []string
	label    int   // or noColumn
	features []int // in the order of the data set
	notes    []string
}

func isLabelName(name string) bool {
	return slices.Contains([]string{"class", "label", "target"}, strings.ToLower(name))
}

// isIDName reports whether a lower-case heading can only mean an identifier.
func isIDName(name string) bool {
	return slices.Contains([]string{"id", "#", "row.names", "rownames", "...1"}, name) || strings.HasPrefix(name, "unnamed: 0")
}

func assignColumns(l *layout, options Options) (*columns, error) {
	c := &columns{names: make([]string, l.width), label: noColumn}
	copy(c.names, l.names)
	for j, name := range c.names {
		if name == "" {
			c.names[j] = "column " + strconv.Itoa(j+1)
		}
	}
	dropped, err := c.findAll(options.Drop)
	if err != nil {
		return nil, err
	}
	kept, err := c.findAll(options.Keep)
	if err != nil {
		return nil, err
	}
	for j, name := range c.names {
		switch {
		case slices.Contains(dropped, j):
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, as asked", name))
		case l.isID(j) && !slices.Contains(kept, j) && name != options.Label && !slices.Contains(options.Features, name):
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, an id or row number; the keep option makes it a feature", name))
		default:
			c.features = append(c.features, j)
		}
	}
	if err := c.chooseLabel(l, options); err != nil {
		return nil, err
	}
	if len(c.features) == 0 {
		return nil, fmt.Errorf("there is no feature column among %s; check the separator (read as %s)", quoteList(c.names), separatorName(l.separator))
	}
	return c, nil
}

// find returns the column with that name, or else with that number, counted from 1.
func (c *columns) find(name string) (int, error) {
	if j := slices.Index(c.names, name); j >= 0 {
		return j, nil
	}
	if j := slices.IndexFunc(c.names, func(have string) bool { return strings.EqualFold(have, name) }); j >= 0 {
		return j, nil
	}
	if number, err := strconv.Atoi(name); err == nil && 1 <= number && number <= len(c.names) {
		return number - 1, nil
	}
	return 0, fmt.Errorf("there is no column %q; the columns are %s", name, quoteList(c.names))
}

func (c *columns) findAll(names []string) ([]int, error) {
	var found []int
	for _, name := range names {
		j, err := c.find(name)
		if err != nil {
			return nil, err
		}
		found = append(found, j)
	}
	return found, nil
}

// isID reports whether a column identifies rows. A heading such as "index",
// "site_id" or "X" can also be a real feature or label, so there the values must agree.
func (l *layout) isID(column int) bool {
	name := ""
	if l.names != nil {
		name = strings.ToLower(l.names[column])
		if isIDName(name) || name == "" && column == 0 {
			return true
		}
	}
	var cells []string
	for _, r := range l.sample {
		if column < len(r.cells) {
			cells = append(cells, r.cells[column])
		}
	}
	if _, repeats := firstRepeat(cells); repeats || column == l.width-1 {
		return false
	}
	switch {
	case strings.HasSuffix(name, "_id"), strings.HasSuffix(name, " id"):
		return true
	case slices.Contains([]string{"index", "idx", "row", "no", "no.", "level_0"}, name):
		return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "0123456789") != "" })
	}
	return column == 0 && (name == "" || l.names[0] == "X") && l.width > 2 && countsRows(cells)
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

func (c *columns) chooseLabel(l *layout, options Options) (err error) {
	named := slices.DeleteFunc(slices.Clone(c.features), func(j int) bool {
		return !isLabelName(c.names[j]) || slices.Contains(options.Features, c.names[j])
	})
	switch {
	case options.NoLabel && options.Label != "":
		return errors.New("a label column was named, but also said to be absent")
	case options.NoLabel, len(c.features) == 0:
	case options.Label != "":
		if c.label, err = c.find(options.Label); err != nil {
			return err
		}
	case len(named) == 1:
		c.label = named[0]
	case len(options.Features) > 0:
		if last := c.features[len(c.features)-1]; len(c.features) == len(options.Features)+1 && !slices.Contains(options.Features, c.names[last]) {
			c.label = last
		}
	case len(named) > 1:
		return fmt.Errorf("both %q and %q could be the label; name one with the label option, and drop the other if it is no feature", c.names[named[0]], c.names[named[1]])
	default:
		c.label = c.features[len(c.features)-1]
		if l.looksMeasured(c.label) {
			return fmt.Errorf("the last column, %q, looks like a measurement and not a class; name the label with the label option, or say that there is none", c.names[c.label])
		}
	}
	c.features = slices.DeleteFunc(c.features, func(j int) bool { return j == c.label })
	if c.label == noColumn {
		c.notes = append(c.notes, "label: none")
	} else {
		c.notes = append(c.notes, fmt.Sprintf("label: %q", c.names[c.label]))
	}
	return nil
}

// looksMeasured reports whether a column holds many different fractions, or numbers that seldom repeat.
func (l *layout) looksMeasured(column int) bool {
	seen, fractions := map[float64]bool{}, 0
	for _, r := range l.sample {
		if column >= len(r.cells) {
			continue
		}
		if value, ok := parsePlain(strings.Replace(r.cells[column], ",", ".", 1)); ok && !seen[value] {
			if seen[value] = true; value != math.Trunc(value) {
				fractions++
			}
		}
	}
	return fractions > min(10, max(2, len(l.sample)/2)) || len(seen) > max(10, len(l.sample)*2/3)
}

// featureNames narrows the features to the wanted ones, if any, and returns their names.
func (c *columns) featureNames(hasHeader bool, wanted []string) ([]string, error) {
	names := numberedFeatures(len(c.features))
	if hasHeader {
		for i, j := range c.features {
			names[i] = c.names[j]
		}
	}
	if name, found := firstRepeat(names); found {
		return nil, fmt.Errorf("two columns are called %q; rename one", name)
	}
	if len(wanted) == 0 {
		return names, nil
	}
	source, err := matchColumns(names, wanted)
	if err != nil {
		return nil, err
	}
	for i, from := range source {
		source[i] = c.features[from]
	}
	c.features = source
	return slices.Clone(wanted), nil
}
