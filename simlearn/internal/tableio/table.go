package tableio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// table is a file of any format, as rows of cells that have yet to be read.
type table struct {
	width int
	names []string // nil if the file has none
	// sample returns the first cells of a column.
	sample func(column int) []string
	// isText reports whether a column holds text, and not numbers or truth values.
	isText func(column int) bool
	// isNominal, if the format has such a thing, reports whether a column's values were declared.
	isNominal func(column int) bool
	// endsWithLabel is set where the format says that the last column is the label and all others are features.
	endsWithLabel   bool
	labelName       string // of that column, if names lacks it
	hasNoLabel      bool   // unless the user names one
	startsWithID    bool
	inputs, outputs []string // the features and the labels, if the file lists them
	// mostEntries bounds the values of a file that leaves out zeros. It is 0 for any other.
	mostEntries int
	unit        string // what a message counts: "line" or "row"
	pieces      []piece
	notes       []string

	delimited *delimited // nil unless the cells are as people type them
}

// piece is consecutive rows that can be read apart from the others.
type piece struct {
	rows int // at most
	read func(into *part) error
}

func (t *table) mostRows() (rows int) {
	for _, p := range t.pieces {
		rows += p.rows
	}
	return rows
}

// plan gives each column its role, and checks the size of the result.
func (t *table) plan(options Options) (*columns, error) {
	c, err := assignColumns(t, options)
	if err != nil {
		return nil, err
	}
	isTooLarge := !options.Sparse && options.Objects == objects.Dense && options.Limits.needsSparse(t.mostRows(), len(c.features), t.mostEntries)
	if isTooLarge {
		c.notes = append(c.notes, "the rows are kept sparse, as dense ones would be too large")
	}
	if (isTooLarge || options.Sparse) && c.text == noColumn {
		c.holdSparse()
		return c, options.Limits.checkSparse(t.mostRows(), len(c.features))
	}
	if err = options.Limits.checkTable(t.mostRows(), len(c.features)); err != nil && t.delimited != nil {
		if err = t.delimited.countRows(t.pieces); err == nil {
			err = options.Limits.checkTable(t.mostRows(), len(c.features))
		}
	}
	return c, err
}

func (t *table) read(options Options) (*Rows, error) {
	c, err := t.plan(options)
	if err != nil {
		return nil, err
	}
	b, err := t.readEitherDecimal(c, options)
	if errors.Is(err, errOpenQuote) && len(t.pieces) > 1 {
		t.pieces = t.delimited.asOnePiece(t.pieces) // the cell may go on in the next piece
		b, err = t.readEitherDecimal(c, options)
	}
	if err != nil {
		return nil, err
	}
	d, err := b.finish()
	if err != nil {
		return nil, err
	}
	if t.delimited != nil && t.names == nil && options.Header == HeaderDetect && !slices.Contains(d.DroppedRows, 0) && startsWithOddLabel(d) {
		return nil, fmt.Errorf("%s %d could be a header, as no other row has the label %q; %s",
			t.unit, t.delimited.firstLine, d.Classes[d.Y[0]], sayIfHeader)
	}
	d.Notes = slices.Concat(t.notes, c.notes, b.notes, doubt.OfClasses(d.Classes), d.doubtsOfMinusOne())
	if options.Features == nil {
		d.doubtLabels()
		d.doubtIDs(b.columns, options)
	}
	return d, nil
}

// startsWithOddLabel reports whether the first row is alone in its class while
// the other classes are well filled, as under a header of wavelengths or years.
func startsWithOddLabel(d *Rows) bool {
	counts := d.counts()
	if d.Y[0] == naming.NoLabel || counts[d.Y[0]] != 1 || len(counts) < 3 {
		return false
	}
	return slices.Min(slices.Delete(counts, d.Y[0], d.Y[0]+1)) >= 3
}

// readEitherDecimal reads with a decimal point unless only a decimal comma fits every cell.
func (t *table) readEitherDecimal(c *columns, options Options) (*body, error) {
	read := func() (*body, error) { return (&reading{table: t, columns: c, options: options}).readBody() }
	if options.Decimal != 0 || t.delimited == nil {
		return read()
	}
	options.Decimal = '.'
	point, pointErr := read()
	pointFault, isFault := errors.AsType[*cellError](pointErr)
	if pointErr != nil && !isFault || pointErr == nil && point.remarks[groupedNumber].count == 0 {
		return point, pointErr
	}
	options.Decimal = ','
	comma, commaErr := read()
	commaFault, _ := errors.AsType[*cellError](commaErr)
	sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	switch {
	case pointErr == nil && errors.Is(commaErr, errOpenQuote):
		return nil, commaErr
	case pointErr == nil && commaErr == nil && !slices.EqualFunc(point.values, comma.values, sameBits):
		return nil, fmt.Errorf("%s could have a decimal comma or a thousands separator; "+
			"say which with the decimal option: dataset.Options{Decimal: ','} or dataset.Options{Decimal: '.'}",
			point.remarks[groupedNumber].first)
	case pointErr == nil:
		return point, nil
	case commaFault == nil || commaFault.isAfter(pointFault):
		return comma, commaErr // the reading that got further knows the real fault
	}
	return nil, pointErr
}

// readBody reads all pieces at once, each into its own stretch of one matrix.
func (r *reading) readBody() (*body, error) {
	r.marks = newMarks(r.options.MissingMarks)
	t := r.table
	width, rows := len(r.columns.features), t.mostRows()
	if r.columns.isSparse() {
		width = 0
	}
	b := newBody(r, make([]float64, rows*width), make([]int, rows))
	parts, from := make([]*part, len(t.pieces)), 0
	for i, p := range t.pieces {
		to := from + p.rows
		parts[i] = &part{body: newBody(b.reading, b.values[from*width:to*width:to*width], b.labels[from:to:to])}
		from = to
	}
	if err := parallel.For(context.Background(), len(parts), func(i int) error { return t.pieces[i].read(parts[i]) }); err != nil {
		return nil, err
	}
	for _, p := range parts {
		if err := b.take(p.body); err != nil {
			return nil, err
		}
	}
	if len(b.labels) == 0 && b.faults == nil {
		return nil, errNoRows
	}
	return b, nil
}

var errNoRows = errors.New("there are no rows")

// doubtsOfMinusOne knows scikit-learn's mark for no label: −1 on most rows, beside two or more classes from 0 or 1 up.
// Only the reader can tell, since a split may hide those labels.
func (d *Rows) doubtsOfMinusOne() []string {
	if len(d.Classes) < 3 || naming.ClassKey(d.Classes[0]) != "-1" || !isDigits(naming.ClassKey(d.Classes[1])) {
		return nil
	}
	if 2*d.counts()[0] <= len(d.Y) {
		return nil
	}
	return []string{doubt.MarkerClass.Note(d.Classes[0])}
}

func (d *Rows) counts() []int {
	counts := make([]int, len(d.Classes))
	for _, class := range d.Y {
		if class != naming.NoLabel {
			counts[class]++
		}
	}
	return counts
}
