package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Kind says what the rows of a [Data] are.
type Kind = objects.Kind

// The kinds. The last four are objects, which are known only by how similar they are.
const (
	KindDense        = objects.Dense        // rows of numbers, in X
	KindSparse       = objects.Sparse       // rows of numbers, in Sparse
	KindWords        = objects.Words        // the same, which count n-grams of words
	KindCharacters   = objects.Characters   // or of characters
	KindStrings      = objects.Strings      // compared by edit distance
	KindSeries       = objects.Series       // compared by dynamic time warping
	KindValues       = objects.Values       // compared by a function of the user's
	KindSimilarities = objects.Similarities // rows of a precomputed matrix
)

// Objects holds the rows of a [Data] that are no vectors. [Data.Object] reads them.
type Objects = objects.Set

// Kind returns that of the rows. Data that has X is dense, whatever else it has.
func (d *Data) Kind() Kind {
	switch {
	case d == nil || d.X != nil:
		return KindDense
	case d.Sparse != nil && d.Sparse.Counts != "":
		return d.Sparse.Counts
	case d.Sparse != nil:
		return KindSparse
	case d.Objects != nil:
		return objects.KindOf(d.Objects)
	}
	return KindDense
}

func (d *Data) isSparse() bool { return d != nil && d.X == nil && d.Sparse != nil }

func (d *Data) hasObjects() bool {
	return d != nil && d.X == nil && d.Sparse == nil && d.Objects != nil
}

// Object returns a row's string or value, or its series or similarities as a new []float64.
// It is nil if there is no such row, or the rows are no objects.
func (d *Data) Object(row int) any {
	if !d.hasObjects() || row < 0 || row >= objects.Len(d.Objects) {
		return nil
	}
	return objects.At(d.Objects, row)
}

// NewStrings makes a data set of texts, with labels as in [New]. Edits count Unicode code points, and letter case matters.
func NewStrings[L string | int | float64](texts []string, labels []L) (*Data, error) {
	set, err := objects.NewStrings(texts)
	return labeled(&Data{Objects: set, Features: []string{"string"}}, labels, err)
}

// NewSeries copies series of any lengths into a data set, with labels as in [New]. No learner scales them.
func NewSeries[L string | int | float64](series [][]float64, labels []L) (*Data, error) {
	set, err := objects.NewSeries(series)
	return labeled(&Data{Objects: set, Features: []string{"series"}}, labels, err)
}

// NewValues makes a data set of any values, which must stay unchanged, with labels as in [New].
//
// The similarity is larger for values that are more alike, and need not be symmetric or positive. It gets the row to
// score first, and is called from several goroutines at once. A model saves the values that it needs as JSON.
// Once loaded it takes the function from the rows to predict, and refuses one that gives other similarities.
func NewValues[T any, L string | int | float64](values []T, labels []L, similarity func(x, y T) float64) (*Data, error) {
	set, err := objects.NewValues(values, similarity)
	return labeled(&Data{Objects: set, Features: []string{"value"}}, labels, err)
}

// NewSimilarities copies a square matrix of the rows' similarities into a data set, with labels as in [New].
// Every part of it keeps all the columns. A model takes new rows as any matrix of their similarities to those columns.
func NewSimilarities[L string | int | float64](k mat.Matrix, labels []L) (*Data, error) {
	d, err := New(k, labels)
	if err != nil {
		return nil, err
	}
	return d.asSimilarities()
}

// asSimilarities takes the columns to be in the order of the rows, unless they are named by the rows' ids.
func (d *Data) asSimilarities() (_ *Data, err error) {
	if len(d.Y) != len(d.Features) {
		return nil, fmt.Errorf("a matrix of similarities must be square, and this has %d rows and %d columns beside any labels and ids", len(d.Y), len(d.Features))
	}
	columns := d.columnsByID()
	for row := len(columns); row < len(d.Y); row++ {
		columns = append(columns, row)
	}
	similarities := d.withRows(nil, d.Y)
	similarities.Objects, err = objects.NewSimilarities(d.X, columns)
	return similarities, err
}

// columnsByID returns nil unless each row's id names a column.
func (d *Data) columnsByID() (columns []int) {
	places := make(map[string]int, len(d.Features))
	for j, name := range d.Features {
		places[name] = j
	}
	for _, id := range d.IDs {
		j, isNamed := places[id]
		if !isNamed {
			return nil
		}
		columns = append(columns, j)
		delete(places, id)
	}
	return columns
}

// labeled finishes new data, unless making its rows has failed.
func labeled[L string | int | float64](d *Data, labels []L, err error) (*Data, error) {
	if err != nil {
		return nil, err
	}
	if check.IsEmpty(d) {
		return nil, errors.New("the data has no rows")
	}
	rows, _ := d.Dims()
	if labels != nil && len(labels) != rows {
		return nil, fmt.Errorf("the matrix has %d rows but there are %d labels; give one label a row", rows, len(labels))
	}
	names := make([]string, rows)
	for i, label := range labels {
		names[i] = labelText(label)
	}
	d.Name = "data"
	d.Y, d.Classes = naming.EncodeLabels(names)
	if err := d.Check(); err != nil {
		return nil, err
	}
	return d, nil
}

// objectAt is NaN for an object that has no numbers by feature.
func (d *Data) objectAt(i, j int) float64 {
	if d.Kind() != KindSimilarities {
		return math.NaN()
	}
	return objects.Numbers(d.Objects, i)[j]
}

// checkObjects also refuses a matrix of similarities that has lost or gained columns.
func (d *Data) checkObjects() error {
	if d.Kind() != KindSimilarities {
		return nil
	}
	if width := len(objects.Numbers(d.Objects, 0)); width != len(d.Features) {
		return fmt.Errorf("%s has %d columns of similarities but %d names for them", d.Name, width, len(d.Features))
	}
	return nil
}

// Dense returns a copy of sparse data that has X, for the methods that take nothing else. Dense data comes back as it is.
func (d *Data) Dense() (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if d.X != nil {
		return d, nil
	}
	x, err := Align(d, d.Features)
	if err != nil {
		return nil, err
	}
	return d.withRows(x, slices.Clone(d.Y)), nil
}
