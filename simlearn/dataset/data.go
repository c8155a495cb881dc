// Package dataset reads, describes, splits and scales tables of numeric features
// in which some or all rows carry a class label.
//
// [Load] gives a built-in set or a file, and [New] wraps a gonum matrix. [ReadFile] reads delimited
// text, ARFF, LIBSVM, IDX, .npy and .npz, with [Options] for what a file leaves open; package xlsx adds
// workbooks. [Blobs], [Moons], [Circles], [XOR] and [NoisyFeatures] draw toy data.
//
// [Data.Split] makes seeded, stratified splits that can hide most labels. Learners scale rows
// themselves, by their [Scale] setting, so give them raw rows.
package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Unlabeled is the value of [Data.Y] for a row with no label.
const Unlabeled = -1

// Data is a table of raw rows. It is also a [mat.Matrix] of its features.
type Data struct {
	Name     string
	X        *mat.Dense // one example a row
	Y        []int      // for each row, an index into Classes or Unlabeled
	Features []string
	Classes  []string // sorted: by value if all are numbers, else as text
	Credit   string   // whom to cite
	Notes    []string // how the data was read, and anything left out; see also [Data.Warnings]
	Limits   Limits   // on what learners allocate for this data and its parts
	// DroppedRows are the file's rows of data, counted from 0, that [MissingDrop] left out.
	DroppedRows []int
}

// New copies x and its labels into a data set with features named x1, x2, ….
// An empty string or a NaN marks an unlabeled row; nil labels mark them all.
func New[L string | int | float64](x mat.Matrix, labels []L) (*Data, error) {
	if check.IsEmpty(x) {
		return nil, errors.New("the data has no rows")
	}
	rows, columns := x.Dims()
	if labels != nil && len(labels) != rows {
		return nil, fmt.Errorf("the matrix has %d rows but there are %d labels; give one label a row", rows, len(labels))
	}
	names := make([]string, rows)
	for i, label := range labels {
		names[i] = labelText(label)
	}
	d := &Data{Name: "data", X: mat.DenseCopyOf(x), Features: naming.NumberedFeatures(columns)}
	d.Y, d.Classes = naming.EncodeLabels(names)
	if err := d.Check(); err != nil {
		return nil, err
	}
	return d, nil
}

func labelText(label any) string {
	value, isFloat := label.(float64)
	switch {
	case !isFloat:
		return fmt.Sprint(label)
	case math.IsNaN(value):
		return ""
	}
	return strconv.FormatFloat(value+0, 'f', -1, 64) // −0 is class 0
}

// Dims returns the numbers of rows and features. Nil data has none.
func (d *Data) Dims() (rows, features int) {
	if d == nil || d.X == nil {
		return 0, 0
	}
	return d.X.Dims()
}

// At returns feature j of row i.
func (d *Data) At(i, j int) float64 { return d.X.At(i, j) }

// T returns the transposed features.
func (d *Data) T() mat.Matrix { return d.X.T() }

// Check reports the first thing that makes d unusable. Every learner calls it.
func (d *Data) Check() error {
	rows, columns := d.Dims()
	switch {
	case rows == 0 || columns == 0:
		return errors.New("the data has no rows")
	case len(d.Y) != rows:
		return fmt.Errorf("%s has %d rows but %d labels", d.Name, rows, len(d.Y))
	case len(d.Features) != columns:
		return fmt.Errorf("%s has %d features but %d feature names", d.Name, columns, len(d.Features))
	}
	if err := d.Limits.Check(); err != nil {
		return err
	}
	if name, found := naming.FirstRepeat(d.Features); found {
		return fmt.Errorf("%s has two features called %q; rename one", d.Name, name)
	}
	if name, found := naming.FirstRepeat(d.Classes); found {
		return fmt.Errorf("%s has two classes called %q; rename one", d.Name, name)
	}
	for i, class := range d.Y {
		if class < Unlabeled || class >= len(d.Classes) {
			return fmt.Errorf("%s row %d has class number %d, but there are %d classes", d.Name, i, class, len(d.Classes))
		}
		if j := column.FirstNotFinite(d.X.RawRowView(i)); j >= 0 {
			return fmt.Errorf("%s row %d, column %q: %v is not a finite number; fix or remove the row", d.Name, i, d.Features[j], d.At(i, j))
		}
	}
	return nil
}

// Counts returns the number of rows in each class, and of unlabeled rows.
func (d *Data) Counts() (perClass []int, unlabeled int) {
	perClass = make([]int, len(d.Classes))
	for _, class := range d.Y {
		if class == Unlabeled {
			unlabeled++
		} else {
			perClass[class]++
		}
	}
	return perClass, unlabeled
}

// ClassIndex returns the position of a class in d.Classes, or [Unlabeled] if
// there is no such class. As in a file, "1" and "1.0" name the same class.
func (d *Data) ClassIndex(name string) int {
	if class := slices.Index(d.Classes, name); class >= 0 {
		return class
	}
	key := naming.ClassKey(name)
	return slices.IndexFunc(d.Classes, func(class string) bool { return naming.ClassKey(class) == key })
}

// Means returns the mean of each feature over all rows.
func (d *Data) Means() []float64 {
	var means []float64
	for _, column := range column.Moments(d.X) {
		means = append(means, column.Mean)
	}
	return means
}

// Rows returns a copy of the given rows, in the given order.
func (d *Data) Rows(rows []int) (*Data, error) {
	if len(rows) == 0 {
		return nil, errors.New("no rows were selected")
	}
	total, _ := d.Dims()
	for _, row := range rows {
		if row < 0 || row >= total {
			return nil, fmt.Errorf("there is no row %d: the data has %d rows, numbered from 0", row, total)
		}
	}
	return d.subset(rows), nil
}

func (d *Data) subset(rows []int) *Data {
	if len(rows) == 0 {
		return nil
	}
	part := d.withRows(mat.NewDense(len(rows), len(d.Features), nil), make([]int, len(rows)))
	parallel.Lines(len(rows), len(d.Features), func(from, to int) {
		for i := from; i < to; i++ {
			part.X.SetRow(i, d.X.RawRowView(rows[i]))
			part.Y[i] = d.Y[rows[i]]
		}
	})
	return part
}

func (d *Data) withRows(x *mat.Dense, y []int) *Data {
	return &Data{
		Name: d.Name, X: x, Y: y, Credit: d.Credit, Limits: d.Limits,
		Features: slices.Clone(d.Features), Classes: slices.Clone(d.Classes), Notes: slices.Clone(d.Notes),
	}
}

// WithUnlabeled returns a copy of d with rows appended as unlabeled rows.
// Their columns are matched as in [Align].
func (d *Data) WithUnlabeled(rows mat.Matrix) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	extra, err := Align(rows, d.Features)
	if err != nil {
		return nil, err
	}
	var x mat.Dense
	x.Stack(d.X, extra)
	return d.withRows(&x, slices.Concat(d.Y, slices.Repeat([]int{Unlabeled}, extra.RawMatrix().Rows))), nil
}

// Fingerprint returns a hash of the names, rows and labels. It changes whenever they do.
func (d *Data) Fingerprint() string {
	rows, _ := d.Dims()
	if rows == 0 {
		return "empty"
	}
	hash := sha256.New()
	buffer := fmt.Appendf(nil, "%q %q %q %d\n", d.Name, d.Features, d.Classes, rows)
	for _, class := range d.Y {
		buffer = binary.AppendVarint(buffer, int64(class))
	}
	for i := range rows {
		buffer = appendBits(buffer, d.X.RawRowView(i))
		if len(buffer) >= 8<<10 || i == rows-1 {
			hash.Write(buffer)
			buffer = buffer[:0]
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// appendBits appends the values' little-endian bytes, which on nearly all machines is one copy.
func appendBits(buffer []byte, values []float64) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return append(buffer, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values))...)
	}
	buffer, _ = binary.Append(buffer, binary.LittleEndian, values) // it fails only on other types
	return buffer
}
