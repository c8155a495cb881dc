package tableio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
)

// array is a NumPy array seen as rows. Any further dimensions are flattened.
type array struct {
	*npy.Header
	content                *io.SectionReader
	rows, columns, rowSize int
}

// checkShape refuses an array that is no table, or too large, from its header alone.
func checkShape(h *npy.Header, limits Limits) error {
	switch {
	case len(h.Shape) == 0:
		return errors.New("the array is a single value; save a matrix with a row for each example")
	case h.Shape[0] == 0 || h.Items() == 0:
		return errNoRows
	case h.IsStructured() && h.Items() > 1:
		return errors.New("the array has fields and several dimensions; save it with one dimension")
	case h.IsFortran && len(h.Shape) > 2:
		return errors.New("the array has over two dimensions in Fortran order; save it after numpy.ascontiguousarray")
	}
	if size := float64(h.Shape[0]) * float64(h.Items()) * float64(h.ItemSize); size > float64(limits.Bytes) {
		return overLimit(fmt.Sprintf("its header claims an array of shape %v and %.3g GB", h.Shape, size/1e9), "bytes", limits.Bytes)
	}
	return limits.checkWidth(h.Items() * len(h.Fields))
}

func openArray(content *io.SectionReader, limits Limits) (*array, error) {
	h, err := readNPYHeader(fromStart(content), limits)
	if err == nil {
		err = checkShape(h, limits)
	}
	if err != nil {
		return nil, err
	}
	return newArray(h, content)
}

func flatteningNote(h *npy.Header) []string {
	if len(h.Shape) <= 2 {
		return nil
	}
	return []string{fmt.Sprintf("flattened each example of shape %v into a row", h.Shape[1:])}
}

func newArray(h *npy.Header, content *io.SectionReader) (*array, error) {
	a := &array{Header: h, content: content, rows: h.Shape[0], columns: h.Items() * len(h.Fields), rowSize: h.Items() * h.ItemSize}
	switch have, want := content.Size()-h.Start, h.End()-h.Start; {
	case have < want:
		return nil, fmt.Errorf("it is cut short: the shape %v takes %d bytes, but %d follow the header; copy it again", h.Shape, want, have)
	case have > want:
		return nil, fmt.Errorf("%d bytes follow the array, as when several are saved to one file; save one, or use numpy.savez", have-want)
	}
	return a, nil
}

// field returns the type of a column, and its place in a row.
func (a *array) field(column int) (f *npy.Field, offset int) {
	if len(a.Fields) == 1 {
		return &a.Fields[0], column * a.ItemSize
	}
	return &a.Fields[column], a.Fields[column].Offset
}

// read returns the bytes of some rows, one row after the other.
func (a *array) read(from, count int) ([]byte, error) {
	rows := make([]byte, count*a.rowSize)
	if !a.IsFortran {
		return rows, a.readAt(rows, from*a.rowSize)
	}
	column := make([]byte, count*a.ItemSize)
	for j := range a.Items() {
		if err := a.readAt(column, (j*a.rows+from)*a.ItemSize); err != nil {
			return nil, err
		}
		for i := range count {
			copy(rows[i*a.rowSize+j*a.ItemSize:], column[i*a.ItemSize:][:a.ItemSize])
		}
	}
	return rows, nil
}

func (a *array) readAt(into []byte, offset int) error {
	n, err := a.content.ReadAt(into, a.Start+int64(offset))
	switch {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return errChanged
	}
	return err
}

// fill puts a row into r from a column on. Only what is not simply a number gets a text.
func (a *array) fill(r *record, first int, row []byte, c *columns) {
	for j := range a.columns {
		f, offset := a.field(j)
		value, cell := f.Number(row[offset:]), ""
		isLabel := first+j == c.label || first+j == c.id || first+j == c.group
		if isLabel && (f.IsText() || !math.IsNaN(value)) || !isLabel && !column.IsFinite(value) {
			cell = cellText(f, row[offset:])
		}
		r.cells[first+j], r.numbers[first+j] = cell, value
	}
}

func openNPY(content *io.SectionReader, options Options) (*table, error) {
	a, err := openArray(content, options.Limits)
	if err != nil {
		return nil, err
	}
	t, err := withLabelFile(a, options)
	if err == nil {
		t.notes = slices.Concat([]string{"format: NumPy .npy"}, flatteningNote(a.Header))
	}
	return t, err
}

// arrayTable sets arrays of equal length side by side.
func arrayTable(arrays ...*array) (*table, error) {
	x := arrays[0]
	t := &table{unit: "row", hasNoLabel: len(x.Shape) > 2 && len(arrays) == 1}
	firsts, tops := make([]int, len(arrays)), make([][]byte, len(arrays))
	sampled := min(x.rows, sampleRows, max(1, 16<<20/x.rowSize))
	for k, a := range arrays {
		var err error
		if tops[k], err = a.read(0, sampled); err != nil {
			return nil, err
		}
		firsts[k], t.width = t.width, t.width+a.columns
	}
	for j := 0; x.IsStructured() && j < len(x.Fields); j++ {
		t.names = append(t.names, x.Fields[j].Name)
	}
	arrayOf := func(column int) int { return min(column/x.columns, len(arrays)-1) }
	t.sample = func(column int) (cells []string) {
		k := arrayOf(column)
		f, offset := arrays[k].field(column - firsts[k])
		for i := range sampled {
			cells = append(cells, cellText(f, tops[k][i*arrays[k].rowSize+offset:]))
		}
		return cells
	}
	t.isText = func(column int) bool {
		k := arrayOf(column)
		f, _ := arrays[k].field(column - firsts[k])
		return f.IsText() && looksLikeText(t.sample(column))
	}
	step := max(64, 4*blockSize/x.rowSize)
	for from := 0; from < x.rows; from += step {
		count := min(step, x.rows-from)
		t.pieces = append(t.pieces, piece{count, func(p *part) error { return addArrayRows(p, arrays, from, count) }})
	}
	return t, nil
}

func addArrayRows(p *part, arrays []*array, from, count int) (err error) {
	contents := make([][]byte, len(arrays))
	for k, a := range arrays {
		if contents[k], err = a.read(from, count); err != nil {
			return err
		}
	}
	r := &record{cells: make([]string, p.table.width), numbers: make([]float64, p.table.width)}
	x, isPlain := arrays[0], p.takesAsItIs(arrays[0])
	for i := 0; i < count && err == nil; i++ {
		isDecoded := isPlain && x.Fields[0].Decode(p.nextRow(), contents[0][i*x.rowSize:])
		first := 0
		for k, a := range arrays {
			if k > 0 || !isDecoded {
				a.fill(r, first, contents[k][i*a.rowSize:], p.columns)
			}
			first += a.columns
		}
		r.line = from + i + 1
		if isDecoded {
			p.closeRow(r)
		} else {
			err = p.addRow(r)
		}
	}
	return err
}

// takesAsItIs reports whether the features are just the columns of x, so that its rows can be decoded in place.
func (p *part) takesAsItIs(x *array) bool {
	c := p.columns
	return !c.isSparse() && !x.IsStructured() && len(p.marks) == 0 && !slices.Contains(c.oneHot, true) &&
		len(c.features) == x.columns && naming.CountsUp(c.features)
}

func cellText(f *npy.Field, item []byte) string { return naming.Composed(trimCell(f.Text(item))) }

func readNPYHeader(r io.Reader, limits Limits) (*npy.Header, error) {
	return npy.ReadHeader(r, func(size int64) error {
		if size <= int64(limits.LineBytes) {
			return nil
		}
		return overLimit(fmt.Sprintf("its .npy header claims %d bytes", size), "line_bytes", limits.LineBytes)
	})
}
