package tableio

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"path/filepath"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// isSciPy knows the arrays that scipy.sparse.save_npz writes.
func isSciPy(files []*zip.File) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(files, func(file *zip.File) bool { return file.Name == name+".npy" })
	}
	return has("shape") && has("data") && (has("format") || has("indptr") && has("indices"))
}

// openSciPy makes the rows sparse, unless they are to be objects.
func (z *npz) openSciPy(options *Options) (*table, error) {
	rows, format, err := z.readSciPy()
	if err != nil {
		return nil, err
	}
	labels, labelName, err := z.sciPyLabels(rows.Len(), options)
	if err != nil {
		return nil, err
	}
	options.Sparse = options.Objects == objects.Dense
	t := &table{width: rows.Columns + 1, unit: "row", endsWithLabel: true, labelName: labelName, notes: []string{"format: SciPy .npz, " + format}}
	options.NoLabel = labels == nil
	if labels == nil {
		t.notes = append(t.notes, `the matrix has no labels; dataset.Options{LabelFile: "FILE"} takes them from an .npy file`)
		labels = make([]string, rows.Len())
	}
	t.isText = func(int) bool { return false }
	t.sample = func(column int) []string {
		if column < rows.Columns {
			return nil
		}
		return labels[:min(len(labels), sampleRows)]
	}
	t.pieces = []piece{{rows.Len(), func(p *part) error { return addSciPyRows(p, rows, labels) }}}
	return t, nil
}

func addSciPyRows(p *part, rows *sparse.Rows, labels []string) error {
	r := &record{cells: make([]string, rows.Columns+1), numbers: make([]float64, rows.Columns+1), filled: []int{}}
	for i, label := range labels {
		for _, j := range r.filled {
			r.numbers[j] = 0
		}
		columns, values := rows.Row(i)
		for at, j := range columns {
			r.numbers[j] = values[at]
		}
		r.line, r.filled = i+1, append(r.filled[:0], columns...)
		r.cells[rows.Columns], r.numbers[rows.Columns] = label, math.NaN()
		if err := p.addRow(r); err != nil {
			return err
		}
	}
	return nil
}

// sciPyLabels returns nil if there are none.
func (z *npz) sciPyLabels(rows int, options *Options) (labels []string, name string, err error) {
	var y *array
	found := z.matching(calledOneOf("y", "label", "labels", "target", "targets", "class"))
	switch {
	case options.LabelFile != "":
		name = filepath.Base(options.LabelFile)
		y, err = readLabelFile(options.LabelFile, z.limits)
	case options.Label != "" && z.files[options.Label] == nil:
		return nil, "", fmt.Errorf("there is no array %q; the arrays are %s", options.Label, naming.QuoteList(z.names))
	case options.Label != "", len(found) > 0 && !options.NoLabel:
		name, options.Label = cmp.Or(options.Label, append(found, "")[0]), ""
		y, err = z.open(name)
	default:
		return nil, "", nil
	}
	var content []byte
	if err == nil && (y.columns != 1 || y.rows != rows) {
		err = fmt.Errorf("they have the shape %v, but the matrix has %d rows", y.Shape, rows)
	}
	if err == nil {
		content, err = y.read(0, rows)
	}
	if err != nil { // not wrapped: a missing file of labels must not pass for a missing file of rows
		return nil, "", fmt.Errorf("the labels in %s: %s", name, err.Error())
	}
	labels = make([]string, rows)
	for i := range labels {
		if item := content[i*y.rowSize:]; y.Fields[0].IsText() || !math.IsNaN(y.Fields[0].Number(item)) {
			labels[i] = cellText(&y.Fields[0], item)
		}
	}
	return labels, name, nil
}

// sciPyReader keeps the first fault.
type sciPyReader struct {
	*npz
	err error
}

var errSciPy = errors.New("its arrays make no sparse matrix; save it again with scipy.sparse.save_npz")

// items returns all of an array, of any shape.
func (r *sciPyReader) items(name string) (*npy.Field, iter.Seq[[]byte]) {
	none := slices.Values([][]byte(nil))
	file := r.files[name]
	if r.err != nil || file == nil || r.headers[name] == nil || r.headers[name].IsStructured() || r.headers[name].ItemSize == 0 {
		r.err = cmp.Or(r.err, errSciPy)
		return nil, none
	}
	h := r.headers[name]
	content, err := inflate(func() (io.Reader, error) { return file.Open() }, int64(min(file.CompressedSize64, 1<<40)), r.limits)
	if err != nil || content.Size() < h.Start || len(h.Shape) > 1 {
		r.err = cmp.Or(err, errSciPy)
		return nil, none
	}
	all := make([]byte, content.Size()-h.Start)
	if _, err := content.ReadAt(all, h.Start); len(all) > 0 && err != nil && !errors.Is(err, io.EOF) || len(all)%h.ItemSize != 0 {
		r.err = errSciPy
		return nil, none
	}
	return &h.Fields[0], slices.Chunk(all, h.ItemSize)
}

func (r *sciPyReader) numbers(name string) (values []float64) {
	field, items := r.items(name)
	for item := range items {
		values = append(values, field.Number(item))
	}
	return values
}

// indices are whole numbers from 0 to below a bound.
func (r *sciPyReader) indices(name string, bound int) (indices []int) {
	for _, value := range r.numbers(name) {
		if !(0 <= value && value < float64(bound)) || value != math.Trunc(value) {
			r.err = errSciPy
			return nil
		}
		indices = append(indices, int(value))
	}
	return indices
}

// spread returns the row or column of each entry of a compressed matrix.
func (r *sciPyReader) spread(lines, entries int) (owners []int) {
	starts := r.indices("indptr", entries+1)
	if r.err != nil || len(starts) != lines+1 || starts[0] != 0 || !slices.IsSorted(starts) {
		r.err = cmp.Or(r.err, errSciPy)
		return nil
	}
	for line, end := range starts[1:] {
		for len(owners) < end {
			owners = append(owners, line)
		}
	}
	return owners
}

func (z *npz) readSciPy() (_ *sparse.Rows, format string, err error) {
	r, format := sciPyReader{npz: z}, "csr"
	if z.files["format"] != nil {
		field, items := r.items("format")
		for item := range items {
			format = field.Text(item)
		}
	}
	shape, values := r.indices("shape", math.MaxInt32), r.numbers("data")
	switch {
	case !slices.Contains([]string{"csr", "csc", "coo"}, format):
		return nil, "", fmt.Errorf("it is a SciPy matrix in the format %s; save it after tocsr()", naming.Quoted(format))
	case r.err != nil || len(shape) != 2:
		return nil, "", cmp.Or(r.err, errSciPy)
	case shape[0] == 0 || shape[1] == 0:
		return nil, "", errNoRows
	}
	if err := z.limits.checkSparse(shape[0], shape[1]); err != nil {
		return nil, "", err
	}
	var rows, columns []int
	switch format {
	case "csr":
		rows, columns = r.spread(shape[0], len(values)), r.indices("indices", shape[1])
	case "csc":
		rows, columns = r.indices("indices", shape[0]), r.spread(shape[1], len(values))
	default:
		rows, columns = r.indices("row", shape[0]), r.indices("col", shape[1])
	}
	if r.err != nil || len(rows) != len(values) || len(columns) != len(values) {
		return nil, "", cmp.Or(r.err, errSciPy)
	}
	return sparse.FromEntries(shape[0], shape[1], rows, columns, values), format, nil
}
