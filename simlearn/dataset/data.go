// Package dataset reads, describes, splits and scales rows of which some or all carry a class label.
// They are dense or sparse numbers, strings, series, values of your own or precomputed similarities: see [Kind].
//
// [Load] gives a built-in set or a file, and [New] wraps a gonum matrix. [ReadFile] reads delimited
// text, ARFF, LIBSVM, IDX, .npy and .npz, with [Options] for what a file leaves open; package xlsx adds
// workbooks. [Blobs], [Moons], [Circles], [XOR] and [NoisyFeatures] draw toy data.
//
// [Data.Split] makes seeded, stratified splits that can hide most labels. Learners scale rows
// themselves, by their [Scale] setting, so give them raw rows.
package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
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
	DroppedRows  []int
	DroppedIDs   []string // and their ids
	DroppedLines []int    // and lines

	// Each of these is nil, or has an entry for each row, and goes with the rows into every part.
	IDs    []string // see [Data.ID]
	Lines  []int    // in the file, from 1; in an array, the row from 1
	Groups []string // a split keeps each on one side; a row with "" is in none
	IsTest []bool   // see [Data.WithTest]

	// Pairs and Triplets take the place of labels, for the methods that can learn from them.
	// A part of the data has those whose rows are all in it.
	Pairs    []Pair
	Triplets []Triplet

	ClassWeight ClassWeight // what the classes count for, in a fit and in goodness

	// Where X is nil, one of these holds the rows.
	Sparse  *Sparse
	Objects *Objects
}

// New copies x and its labels into a data set with features named x1, x2, ….
// An empty string or a NaN marks an unlabeled row; nil labels mark them all.
func New[L string | int | float64](x mat.Matrix, labels []L) (*Data, error) {
	if check.IsEmpty(x) {
		return nil, errors.New("the data has no rows")
	}
	_, columns := x.Dims()
	if d, isData := x.(*Data); isData && d.X == nil {
		dense, err := Align(d, d.Features)
		return labeled(&Data{X: dense, Features: naming.NumberedFeatures(columns)}, labels, err)
	}
	return labeled(&Data{X: mat.DenseCopyOf(x), Features: naming.NumberedFeatures(columns)}, labels, nil)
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

// Dims returns the numbers of rows and features. Nil data has none, and a string, series or value is one feature.
func (d *Data) Dims() (rows, features int) {
	switch {
	case d.isSparse():
		return max(0, len(d.Sparse.Starts)-1), len(d.Features)
	case d.hasObjects():
		return objects.Len(d.Objects), len(d.Features)
	case d == nil || d.X == nil:
		return 0, 0
	}
	return d.X.Dims()
}

// At returns feature j of row i. That of a string, series or value is NaN.
func (d *Data) At(i, j int) float64 {
	switch {
	case d.isSparse():
		return d.sparseRows().At(i, j)
	case d.hasObjects():
		return d.objectAt(i, j)
	}
	return d.X.At(i, j)
}

// T returns the transposed features.
func (d *Data) T() mat.Matrix {
	if d.X == nil {
		return mat.Transpose{Matrix: d}
	}
	return d.X.T()
}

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
	if err := cmp.Or(d.Limits.Check(), d.checkExtras(), d.checkLinks()); err != nil {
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
	}
	return d.checkRows()
}

func (d *Data) checkRows() error {
	switch {
	case d.isSparse():
		return d.checkSparse()
	case d.hasObjects():
		return d.checkObjects()
	}
	for i := range d.X.RawMatrix().Rows {
		if j := column.FirstNotFinite(d.X.RawRowView(i)); j >= 0 {
			return notFinite(d.Name+" ", i, d.Features[j], d.At(i, j))
		}
	}
	return nil
}

func notFinite(prefix string, row int, feature string, value float64) error {
	return fmt.Errorf("%srow %d, column %q: %v is not a finite number; fix or remove the row", prefix, row, feature, value)
}

// Counts returns the number of rows in each class, and of unlabeled rows.
func (d *Data) Counts() (perClass []int, unlabeled int) {
	perClass = make([]int, len(d.Classes))
	for _, class := range d.Y {
		if class == Unlabeled {
			unlabeled++
		} else if 0 <= class && class < len(perClass) { // Check reports any other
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

// Means returns the mean of each feature over all rows. Objects have none.
func (d *Data) Means() []float64 {
	var means []float64
	for _, column := range d.moments() {
		means = append(means, column.Mean)
	}
	return means
}

func (d *Data) moments() []column.Moment {
	switch {
	case check.IsEmpty(d), d.hasObjects(), d.isSparse() && d.checkSparse() != nil:
		return nil
	case d.isSparse():
		return column.SparseMoments(d.sparseRows())
	}
	return column.Moments(d.X)
}
