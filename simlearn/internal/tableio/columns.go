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

const noColumn = -1

// columns says what each column of a file is for.
type columns struct {
	names                  []string
	label, id, group, text int      // each may be noColumn
	features               []int    // the column at each place of a row as it is read
	featureNames           []string // by place
	isLabelGuessed         bool
	oneHot, kept           []bool    // by column
	places                 []int     // by column, if the rows are sparse
	wanted                 []feature // nil if the file decides
	notes                  []string
}

// feature is a column of the data set.
type feature struct {
	name  string
	place int
	value string // for which it is 1, if it comes from a one-hot column
}

func assignColumns(t *table, options Options) (*columns, error) {
	c := &columns{names: make([]string, t.width), label: noColumn, id: noColumn, group: noColumn, text: noColumn, oneHot: make([]bool, t.width)}
	c.names[t.width-1] = t.labelName
	copy(c.names, t.names)
	for j, name := range c.names {
		if name == "" {
			c.names[j] = "column " + strconv.Itoa(j+1)
		}
	}
	// New rows may lack any column that no feature is made from.
	forModel := len(options.Features) > 0 && t.names != nil
	dropped, kept := make([]bool, t.width), make([]bool, t.width)
	for _, list := range []struct {
		names []string
		marks []bool
	}{{options.Drop, dropped}, {options.Keep, kept}, {options.OneHot, c.oneHot}} {
		for _, name := range list.names {
			if j, err := c.find(name); err == nil {
				list.marks[j] = true
			} else if !forModel {
				return nil, err
			}
		}
	}
	if options.Label != "" {
		switch j, err := c.find(options.Label); {
		case err == nil:
			c.label = j
		case forModel:
			c.notes, options.NoLabel = append(c.notes, fmt.Sprintf("there is no column %q", options.Label)), true
		default:
			return nil, fmt.Errorf("%w; to read new rows with no labels, set Options.Features to the model's", err)
		}
	}
	if err := cmp.Or(c.takeOutput(t, options), c.findKeys(options, forModel)); err != nil {
		return nil, err
	}
	sources := c.sourcesOf(t, options)
	isSource := naming.SetOf(sources)
	for j, name := range c.names {
		switch {
		case j == c.label:
			c.features = append(c.features, j)
		case j == c.id, j == c.group:
		case options.readsText() && options.Column != "" && findName([]string{name}, options.Column) == 0:
			c.features = append(c.features, j)
		case dropped[j]:
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, as asked", name))
		case !kept[j] && t.isNoInput(name):
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, which is not among the file's inputs", name))
		case !kept[j] && !c.oneHot[j] && !isSource[name] && t.isID(j):
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, an id or row number; the keep option makes it a feature", name))
			c.offerID(j, options)
		default:
			c.features = append(c.features, j)
		}
	}
	if options.readsText() {
		return c, c.assignText(t, options)
	}
	if err := c.chooseLabel(t, options, isSource); err != nil {
		return nil, err
	}
	if err := c.doubtGuessedLabel(t, options); err != nil {
		return nil, err
	}
	c.applyTextPolicy(t, options, isSource)
	if len(c.features) == 0 {
		hint := ""
		if t.delimited != nil && !t.delimited.isSheet {
			hint = "; check the separator (read as " + separatorName(t.delimited.separator) + ")"
		}
		return nil, fmt.Errorf("there is no feature column among %s%s", naming.QuoteList(c.names), hint)
	}
	if err := c.nameFeatures(t, sources); err != nil {
		return nil, err
	}
	c.kept = kept
	c.noteLikelyID(t, kept)
	c.noteNominalNumbers(t)
	oneHot := make([]bool, t.width) // among the features only
	for _, j := range c.features {
		oneHot[j] = c.oneHot[j]
	}
	c.oneHot = oneHot
	return c, nil
}

// findName returns the place of a name in a list, where letter case counts only if it must, or −1.
func findName(names []string, name string) int {
	name = naming.Composed(name)
	if j := slices.Index(names, name); j >= 0 {
		return j
	}
	return slices.IndexFunc(names, func(have string) bool { return strings.EqualFold(have, name) })
}

// find returns the column with that name, or else with that number, counted from 1.
func (c *columns) find(name string) (int, error) {
	if j := findName(c.names, name); j >= 0 {
		return j, nil
	}
	if number, err := strconv.Atoi(name); err == nil && 1 <= number && number <= len(c.names) {
		return number - 1, nil
	}
	return 0, fmt.Errorf("there is no column %q; the columns are %s", name, naming.QuoteList(c.names))
}

// sourcesOf fills c.wanted, and returns the columns that it is made from: "colour" for "colour=red".
func (c *columns) sourcesOf(t *table, options Options) (sources []string) {
	if len(options.Features) == 0 || options.readsText() || options.Objects == objects.Series {
		return nil
	}
	// A file with no names has either the columns as they were, or the features made from them.
	isRaw := len(options.OneHot) > 0 || t.width < len(options.Features)
	for j := 0; t.names == nil && j < t.width-1 && !isRaw; j++ {
		isRaw = j != c.label && j != c.id && j != c.group && t.isText(j)
	}
	have, placeOf := naming.SetOf(t.names), map[string]int{}
	for _, name := range options.Features {
		source, value := name, ""
		for at := 1; at < len(name)-1 && !have[name]; at++ {
			if name[at] == '=' && (have[name[:at]] || t.names == nil && (isRaw || name[0] == 'x' && isDigits(name[1:at]))) {
				source, value = name[:at], name[at+1:]
				break
			}
		}
		if _, known := placeOf[source]; !known {
			placeOf[source], sources = len(sources), append(sources, source)
		}
		c.wanted = append(c.wanted, feature{name, placeOf[source], value})
	}
	return sources
}

func (c *columns) applyTextPolicy(t *table, options Options, isSource map[string]bool) {
	if options.Text == TextRefuse {
		return
	}
	c.features = slices.DeleteFunc(c.features, func(j int) bool {
		if c.oneHot[j] || isSource[c.names[j]] || !t.isText(j) && !t.isPartlyText(j, options) {
			return false
		}
		if c.oneHot[j] = options.Text == TextOneHot; !c.oneHot[j] {
			c.notes = append(c.notes, fmt.Sprintf("dropped %q, which holds text", c.names[j]))
		}
		return !c.oneHot[j]
	})
}

// nameFeatures narrows the features to the sources of the wanted ones, if any, and names them.
func (c *columns) nameFeatures(t *table, sources []string) error {
	c.featureNames = naming.NumberedFeatures(len(c.features))
	if t.names != nil {
		for place, j := range c.features {
			c.featureNames[place] = c.names[j]
		}
	}
	c.numberRepeats()
	if sources == nil {
		return nil
	}
	matches, err := naming.MatchColumns(c.featureNames, t.names != nil, sources)
	if err != nil {
		return err
	}
	ignored := slices.Clone(c.featureNames)
	for place, from := range matches {
		matches[place], ignored[from] = c.features[from], ""
	}
	if ignored = slices.DeleteFunc(ignored, func(name string) bool { return name == "" }); len(ignored) > 0 {
		c.notes = append(c.notes, "ignored, as they are not among the features: "+naming.QuoteList(ignored))
	}
	c.features, c.featureNames = matches, sources
	for _, f := range c.wanted {
		c.oneHot[c.features[f.place]] = f.value != ""
	}
	return nil
}

// numberRepeats tells features of one name apart as pandas does: len, len.1, len.2.
func (c *columns) numberRepeats() {
	first, found := naming.FirstRepeat(c.featureNames)
	if !found {
		return
	}
	isTaken, repeats := naming.SetOf(c.featureNames), map[string]int{}
	for place, name := range c.featureNames {
		for isRepeat := repeats[name] > 0; isRepeat && isTaken[c.featureNames[place]]; repeats[name]++ {
			c.featureNames[place] = name + "." + strconv.Itoa(repeats[name])
		}
		isTaken[c.featureNames[place]], repeats[name] = true, max(1, repeats[name])
	}
	c.notes = append(c.notes, doubt.RepeatedName.Note(first))
}
