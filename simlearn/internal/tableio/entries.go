package tableio

import (
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// This file reads rows as their entries. A body then has the place of each of its values, and where each row ends.

// addEntries is [part.addRow] for sparse rows.
func (p *part) addEntries(r *record) error {
	if len(p.labels) == cap(p.labels) {
		return errChanged
	}
	columns := r.filled
	if columns == nil {
		columns = p.columns.features
	}
	for _, j := range columns {
		place := p.columns.places[j]
		if place == noColumn {
			continue
		}
		value, ok := p.plainNumber(r, j)
		if !ok {
			var err error
			value, err = p.otherValue(r, place, j)
			if err != nil {
				return err
			}
		}
		if value != 0 || p.columns.oneHot[j] {
			p.values, p.places = append(p.values, value), append(p.places, place)
		}
	}
	p.ends = append(p.ends, len(p.values))
	p.keys.add(r, p.columns)
	p.labels = append(p.labels, p.classes.code(p.labelOf(r)))
	return nil
}

// holdSparse says so, and finds each column's place.
func (c *columns) holdSparse() {
	c.places = slices.Repeat([]int{noColumn}, len(c.names))
	for place, j := range c.features {
		c.places[j] = place
	}
}

func (c *columns) isSparse() bool { return c.places != nil }

func (b *body) takeEntries(next *body) {
	codes := map[int][]int{}
	for place, values := range next.categories {
		codes[place] = b.category(place).codesOf(values)
	}
	for at := 0; len(codes) > 0 && at < len(next.values); at++ {
		if own := codes[next.places[at]]; own != nil && !math.IsNaN(next.values[at]) {
			next.values[at] = float64(own[int(next.values[at])])
		}
	}
	for _, end := range next.ends {
		b.ends = append(b.ends, len(b.values)+end)
	}
	b.values, b.places = append(b.values, next.values...), append(b.places, next.places...)
}

// dropIncompleteEntries leaves out the rows that have a missing value, and returns their numbers.
func (b *body) dropIncompleteEntries() (dropped []int) {
	from, kept, entries := 0, 0, 0
	for i, end := range b.ends {
		if slices.ContainsFunc(b.values[from:end], math.IsNaN) {
			dropped = append(dropped, i)
		} else {
			copy(b.places[entries:], b.places[from:end])
			entries += copy(b.values[entries:], b.values[from:end])
			b.labels[kept], b.ends[kept] = b.labels[i], entries
			kept++
		}
		from = end
	}
	b.values, b.places, b.labels, b.ends = b.values[:entries], b.places[:entries], b.labels[:kept], b.ends[:kept]
	return dropped
}

// expandEntries is [body.expand].
func (b *body) expandEntries(e expansion) (*sparse.Rows, error) {
	if err := b.options.Limits.checkSparse(len(b.labels), len(e.features)); err != nil {
		return nil, err
	}
	rows, from := sparse.New(len(e.features)), 0
	for _, end := range b.ends {
		for at := from; at < end; at++ {
			e.each(b.places[at], b.values[at], rows.Add)
		}
		rows.EndRow()
		from = end
	}
	return rows, nil
}

// fillEntries gives each missing value its column's mean, in which a row with no entry counts as 0.
func fillEntries(rows *sparse.Rows, features []string, means []float64) error {
	sums, missing := make([]float64, rows.Columns), make([]int, rows.Columns)
	for at, j := range rows.Indices {
		if math.IsNaN(rows.Values[at]) {
			missing[j]++
		} else {
			sums[j] += rows.Values[at] / float64(rows.Len())
		}
	}
	for at, j := range rows.Indices {
		switch {
		case !math.IsNaN(rows.Values[at]):
		case means != nil:
			rows.Values[at] = means[j]
		case missing[j] == rows.Len():
			return errNoMean(features[j])
		default:
			rows.Values[at] = sums[j] * (float64(rows.Len()) / float64(rows.Len()-missing[j]))
		}
	}
	return nil
}

func errNoMean(feature string) error {
	return fmt.Errorf("column %q has no value to take the mean of; drop it", feature)
}
