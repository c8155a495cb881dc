package tableio

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// finish applies the policy for missing values, expands the one-hot columns and numbers the classes.
func (b *body) finish() (d *Rows, err error) {
	b.noteRemarks()
	if b.options.Features != nil && len(b.labels) > 0 {
		b.doubtBlankRows()
	}
	d = &Rows{}
	hasMissing := b.remarks[missingValue].count > 0
	if hasMissing && b.options.Missing == MissingDrop {
		if d.DroppedRows = b.dropIncompleteRows(); len(b.labels) == 0 {
			return nil, errors.New("every row has a missing value; drop the columns that lack most, " +
				"or fill in means with dataset.Options{Missing: dataset.MissingMean}")
		}
	}
	b.keys.giveTo(d)
	if err := b.giveFeatures(d); err != nil {
		return nil, err
	}
	if name, found := naming.FirstRepeat(d.Features); found {
		return nil, fmt.Errorf("two features are called %q; rename a column", name)
	}
	if hasMissing && b.options.Missing == MissingMean {
		if err := b.fillMeans(d); err != nil {
			return nil, err
		}
	}
	if d.Y, d.Classes = b.numberClasses(); len(d.Classes) > b.options.Limits.Classes {
		return nil, tooManyClasses(len(d.Classes), b.options.Limits.Classes)
	}
	return d, nil
}

func (b *body) giveFeatures(d *Rows) (err error) {
	c := b.columns
	if c.text != noColumn {
		d.Features = []string{c.names[c.text]}
		return nil
	}
	e := b.expansion()
	for _, f := range e.features {
		d.Features = append(d.Features, f.name)
	}
	if c.isSparse() {
		d.Sparse, err = b.expandEntries(e)
	} else {
		d.X, err = b.expand(e)
	}
	if err == nil && b.options.Objects == objects.Series {
		err = d.cutSeries(b.table.unit)
	}
	return err
}

func (b *body) dropIncompleteRows() (dropped []int) {
	rows := len(b.labels)
	if b.columns.isSparse() {
		dropped = b.dropIncompleteEntries()
	} else {
		dropped = b.dropIncompleteValues()
	}
	b.notes = append(b.notes, fmt.Sprintf("dropped the rows with a missing value: %d of %d", len(dropped), rows))
	return dropped
}

func (b *body) dropIncompleteValues() (dropped []int) {
	width, kept := len(b.columns.features), 0
	for i, label := range b.labels {
		if row := b.values[i*width:][:width]; slices.ContainsFunc(row, math.IsNaN) {
			dropped = append(dropped, i)
		} else {
			copy(b.values[kept*width:], row)
			b.labels[kept] = label
			kept++
		}
	}
	b.values, b.labels = b.values[:kept*width], b.labels[:kept]
	return dropped
}

func (b *body) fillMeans(d *Rows) error {
	if b.options.Means != nil {
		b.notes = append(b.notes, "each missing value took the training mean of its column")
	} else {
		b.notes = append(b.notes, "each missing value took the mean of its column in this file")
	}
	if d.Sparse != nil {
		return fillEntries(d.Sparse, d.Features, b.options.Means)
	}
	x, means := d.X.RawMatrix(), slices.Repeat([]float64{math.NaN()}, len(d.Features))
	copy(means, b.options.Means)
	var present []float64
	for at, value := range x.Data {
		if !math.IsNaN(value) {
			continue
		}
		j := at % x.Cols
		if math.IsNaN(means[j]) {
			present = slices.DeleteFunc(mat.Col(slices.Grow(present[:0], x.Rows)[:x.Rows], j, d.X), math.IsNaN)
			if len(present) == 0 {
				return errNoMean(d.Features[j])
			}
			means[j] = column.Moments(mat.NewDense(len(present), 1, present))[0].Mean
		}
		x.Data[at] = means[j]
	}
	return nil
}

// expansion makes features of the places, with a 0/1 feature for each value of a one-hot column.
type expansion struct {
	features []feature
	outputs  [][]int // the features made from each place
	targets  [][]int // for a one-hot place, the feature of each code
}

func (b *body) expansion() expansion {
	c := b.columns
	e := expansion{c.wanted, make([][]int, len(c.features)), make([][]int, len(c.features))}
	if e.features == nil {
		e.features = b.featuresFound()
	}
	for k, f := range e.features {
		e.outputs[f.place] = append(e.outputs[f.place], k)
	}
	for place, j := range c.features {
		if c.oneHot[j] {
			e.targets[place] = b.oneHotTargets(place, e.outputs[place], e.features)
		}
	}
	return e
}

// each passes on the features that a place's value sets.
func (e *expansion) each(place int, value float64, set func(feature int, value float64)) {
	if e.targets[place] == nil || math.IsNaN(value) {
		for _, k := range e.outputs[place] {
			set(k, value)
		}
	} else if k := e.targets[place][int(value)]; k != noColumn {
		set(k, 1)
	}
}

func (b *body) expand(e expansion) (*mat.Dense, error) {
	rows, width := len(b.labels), len(b.columns.features)
	if !slices.Contains(b.columns.oneHot, true) && len(e.features) == width {
		return mat.NewDense(rows, width, slices.Clip(b.values)), nil
	}
	if err := b.options.Limits.checkTable(rows, len(e.features)); err != nil {
		return nil, fmt.Errorf("after one-hot encoding %w", err)
	}
	x := mat.NewDense(rows, len(e.features), nil)
	for i := range rows {
		row := x.RawRowView(i)
		for place, value := range b.values[i*width:][:width] {
			e.each(place, value, func(k int, value float64) { row[k] = value })
		}
	}
	return x, nil
}

// featuresFound lists the features in the order of the columns, and of each one-hot column's sorted values.
func (b *body) featuresFound() (features []feature) {
	for place, name := range b.columns.featureNames {
		if !b.columns.oneHot[b.columns.features[place]] {
			features = append(features, feature{name: name, place: place})
			continue
		}
		var used []string
		texts := b.category(place).texts
		for code, isUsed := range b.codesInUse(place) {
			if isUsed {
				used = append(used, texts[code])
			}
		}
		_, values := naming.EncodeLabels(used)
		if len(values) == 0 {
			features = append(features, feature{name: name, place: place}) // all are missing, which is reported later
		}
		for _, value := range values {
			features = append(features, feature{name: name + "=" + value, place: place, value: value})
		}
	}
	return features
}

func (b *body) codesInUse(place int) []bool {
	used := make([]bool, len(b.category(place).texts))
	first, stride := place, len(b.columns.features)
	if b.columns.isSparse() {
		first, stride = 0, 1
	}
	for at := first; at < len(b.values); at += stride {
		if code := b.values[at]; !math.IsNaN(code) && (b.places == nil || b.places[at] == place) {
			used[int(code)] = true
		}
	}
	return used
}

// oneHotTargets returns the feature that each code of a column sets to 1.
func (b *body) oneHotTargets(place int, outputs []int, features []feature) []int {
	featureOf := map[string]int{}
	for _, k := range outputs {
		featureOf[naming.ClassKey(features[k].value)] = k
	}
	var targets []int
	var unknown []string
	used := b.codesInUse(place)
	for code, text := range b.category(place).texts {
		k, known := featureOf[naming.ClassKey(text)]
		if !known {
			if k = noColumn; used[code] {
				unknown = append(unknown, text)
			}
		}
		targets = append(targets, k)
	}
	name := b.columns.names[b.columns.features[place]]
	b.notes = append(b.notes, fmt.Sprintf("one-hot encoded %q as %d features", name, len(outputs)))
	if unknown != nil {
		b.notes = append(b.notes, doubt.NewValues.Note(name, naming.QuoteList(unknown)))
	}
	return targets
}

// numberClasses turns the labels' codes into places among the sorted classes.
func (b *body) numberClasses() (y []int, classes []string) {
	labels := make([]string, len(b.classes.texts))
	for _, code := range b.labels {
		labels[code] = b.classes.texts[code]
	}
	marker := naming.ClassKey(b.options.Unlabeled)
	for code, text := range b.classes.texts {
		if naming.ClassKey(text) == marker {
			labels[code] = ""
		} else if labels[code] != text {
			b.notes = append(b.notes, doubt.LostClass.Note(text))
		}
	}
	b.notes = append(b.notes, relabel(labels, b.options.Relabel)...)
	classOf, classes := naming.EncodeLabels(labels)
	for i, code := range b.labels {
		b.labels[i] = classOf[code]
	}
	return slices.Clip(b.labels), classes
}

// relabel renames each of the distinct labels at most once, so two names can be swapped.
func relabel(labels []string, names map[string]string) (notes []string) {
	if len(names) == 0 || !slices.ContainsFunc(labels, func(label string) bool { return label != "" }) {
		return nil
	}
	keyOf := func(label string) string { return naming.ClassKey(naming.Composed(strings.TrimSpace(label))) }
	places := map[string][]int{}
	for i, label := range labels {
		places[keyOf(label)] = append(places[keyOf(label)], i)
	}
	delete(places, "")
	for _, from := range slices.Sorted(maps.Keys(names)) {
		to, found := naming.Composed(strings.TrimSpace(names[from])), places[keyOf(from)]
		for _, i := range found {
			labels[i] = to
		}
		switch {
		case found == nil:
			notes = append(notes, doubt.IdleRelabel.Note(from))
		case to == "":
			notes = append(notes, fmt.Sprintf("rows with the label %q are unlabeled, as asked", from))
		default:
			notes = append(notes, fmt.Sprintf("relabeled %q as %q", from, to))
		}
	}
	return notes
}
