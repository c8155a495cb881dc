package dataset

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/grams"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Align returns a copy of rows with exactly the given features as its columns.
// The columns of a [Data] are matched by name, and extra ones are ignored.
// Those of any other matrix are matched by position, as they are when either
// side has only the automatic names x1, x2, …, or both are images of one shape.
// Sparse rows become dense, within their limit on cells.
func Align(rows mat.Matrix, features []string) (*mat.Dense, error) {
	if err := checkAlignable(rows, features); err != nil {
		return nil, err
	}
	if d, isData := rows.(*Data); isData && d.X == nil {
		return d.alignDense(features)
	}
	count, _ := rows.Dims()
	source, err := sourcesOf(rows, features)
	if err != nil {
		return nil, err
	}
	dense, aligned := denseOf(rows), mat.NewDense(count, len(features), nil)
	if naming.CountsUp(source) {
		aligned.Copy(dense)
	} else {
		for i := range count {
			row, given := aligned.RawRowView(i), dense.RawRowView(i)
			for j, from := range source {
				row[j] = given[from]
			}
		}
	}
	if at := column.FirstNotFinite(aligned.RawMatrix().Data); at >= 0 {
		i, j := at/len(features), at%len(features)
		return nil, notFinite("", i, features[j], aligned.At(i, j))
	}
	return aligned, nil
}

func checkAlignable(rows mat.Matrix, features []string) error {
	if check.IsEmpty(rows) {
		return errors.New("the data has no rows")
	}
	if len(features) == 0 {
		return errors.New("no features were asked for")
	}
	if d, isData := rows.(*Data); isData && d.X == nil {
		return d.checkRows()
	}
	return nil
}

// sourcesOf returns the column of rows that has each feature.
func sourcesOf(rows mat.Matrix, features []string) ([]int, error) {
	_, columns := rows.Dims()
	if d, ok := rows.(*Data); ok && len(d.Features) == columns {
		return naming.MatchColumns(d.Features, naming.AreOwnNames(d.Features, features), features)
	}
	return naming.MatchColumns(make([]string, columns), false, features)
}

// alignDense is for data that has no X.
func (d *Data) alignDense(features []string) (*mat.Dense, error) {
	if !d.isSparse() {
		return nil, d.otherKind(KindDense)
	}
	count, _ := d.Dims()
	if limit := d.Limits.WithDefaults().Cells; count > limit/len(features) {
		return nil, fmt.Errorf("%d × %d dense rows would take %.3g GB, which is over the limit cells=%d",
			count, len(features), 8e-9*float64(count)*float64(len(features)), limit)
	}
	aligned, err := d.alignSparse(features)
	if err != nil {
		return nil, err
	}
	return aligned.Dense(), nil
}

func (d *Data) otherKind(wanted Kind) error {
	return fmt.Errorf("the rows are %s, but %s are needed", objects.Describe(d.Kind()), objects.Describe(wanted))
}

// alignSparse returns a view if the features are the rows' own.
func (d *Data) alignSparse(features []string) (*sparse.Rows, error) {
	rows := d.sparseRows()
	if slices.Equal(d.Features, features) {
		return rows, nil
	}
	targets, err := d.targetsAmong(features)
	if err != nil {
		return nil, err
	}
	aligned := sparse.New(len(features))
	for i := range rows.Len() {
		columns, values := rows.Row(i)
		for at, j := range columns {
			if targets[j] > 0 {
				aligned.Add(targets[j]-1, values[at])
			}
		}
		aligned.EndRow()
	}
	return aligned, nil
}

// targetsAmong returns the place of each of d's features among others, counted from 1, or 0 for none.
func (d *Data) targetsAmong(features []string) ([]int, error) {
	targets := make([]int, len(d.Features))
	if d.Kind() == KindSparse {
		sources, err := sourcesOf(d, features)
		for place, j := range sources {
			targets[j] = place + 1
		}
		return targets, err
	}
	places := make(map[string]int, len(features))
	for place, name := range features {
		places[name] = place + 1
	}
	for j, name := range d.Features {
		targets[j] = places[name]
	}
	if slices.Max(targets) == 0 && naming.CountsFrom(1, features) {
		return nil, errors.New("the rows count n-grams of text, and the features are none")
	}
	return targets, nil
}

// AlignAs is [Align] for any kind. It returns rows as data of that kind and those features, which may
// share memory with them. Any matrix but a [Data] becomes unlabeled rows.
//
// Dense and sparse rows stand for each other, strings for their counts, and dense rows for series or similarities.
func AlignAs(rows mat.Matrix, kind Kind, features []string) (_ *Data, err error) {
	if err := checkAlignable(rows, features); err != nil {
		return nil, err
	}
	count, _ := rows.Dims()
	d, isData := rows.(*Data)
	if !isData {
		d = &Data{Name: "data", Y: slices.Repeat([]int{Unlabeled}, count)}
	}
	aligned := d.withRows(nil, d.Y)
	aligned.Features = slices.Clone(features)
	switch {
	case kind == KindDense:
		aligned.X, err = Align(rows, features)
	case objects.AreSparse(kind):
		aligned.Sparse, err = d.sparseAs(rows, kind, features)
	case objects.Are(kind):
		aligned.Objects, err = d.objectsAs(rows, kind, features)
	default:
		err = fmt.Errorf("there is no kind of rows called %q", kind)
	}
	if err != nil {
		return nil, err
	}
	return aligned, nil
}

// sparseAs takes d to be the rows, or else dense and empty.
func (d *Data) sparseAs(rows mat.Matrix, kind Kind, features []string) (*Sparse, error) {
	switch {
	case d.isSparse() && (d.Kind() == kind || d.Kind() == KindSparse || kind == KindSparse):
		aligned, err := d.alignSparse(features)
		if err != nil {
			return nil, err
		}
		return sparseOf(aligned, kind), nil
	case d.Kind() == KindStrings && kind != KindSparse:
		return sparseOf(grams.CounterOf(features, kind == KindCharacters).Count(d.texts(), features), kind), nil
	case d.Kind() != KindDense:
		return nil, d.otherKind(kind)
	}
	x, err := Align(rows, features)
	if err != nil {
		return nil, err
	}
	return sparseOf(sparse.FromDense(x), kind), nil
}

func (d *Data) objectsAs(rows mat.Matrix, kind Kind, features []string) (*Objects, error) {
	switch {
	case d.Kind() == kind && (kind != KindSimilarities || slices.Equal(d.Features, features)):
		return d.Objects, nil
	case d.Kind() == KindDense && kind == KindSeries:
		x := denseOf(rows)
		series := make([][]float64, x.RawMatrix().Rows)
		for i := range series {
			series[i] = x.RawRowView(i)
		}
		return objects.NewSeries(series)
	case kind != KindSimilarities || d.Kind() != KindDense && d.Kind() != kind:
		return nil, d.otherKind(kind)
	case d.Kind() == kind:
		rows = &Data{X: mat.DenseCopyOf(d), Features: d.Features}
	}
	k, err := Align(rows, features)
	if err != nil {
		return nil, fmt.Errorf("%w: a row needs its similarity to each of the %d rows of the training matrix", err, len(features))
	}
	return objects.NewSimilarities(k, nil)
}
