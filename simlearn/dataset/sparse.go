package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/grams"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Sparse is rows that are mostly 0, laid out as SciPy's CSR matrices are.
type Sparse struct {
	Starts  []int // row i has the entries from Starts[i] up to Starts[i+1]
	Indices []int // the feature of each entry, from 0, and rising within a row
	Values  []float64
	// Counts is [KindWords] or [KindCharacters] if the features are n-grams of text, and else empty.
	// An n-gram that is not among the features then counts 0, where another feature would be missing.
	Counts Kind
}

// NewSparse copies sparse rows into a data set with features named x1, x2, …, and labels as in [New].
// Here a row's indices may come in any order, and the values at a repeated one are added up.
func NewSparse[L string | int | float64](rows Sparse, features int, labels []L) (*Data, error) {
	if err := check.Between("the number of features", features, 1, Limits{}.WithDefaults().Cells); err != nil {
		return nil, err
	}
	if len(rows.Starts) == 0 || rows.Starts[0] != 0 || !slices.IsSorted(rows.Starts) || slices.Max(rows.Starts) != len(rows.Values) {
		return nil, fmt.Errorf("the rows' starts must rise from 0 to the number of values, %d, with one more entry than there are rows", len(rows.Values))
	}
	if len(rows.Indices) != len(rows.Values) {
		return nil, fmt.Errorf("there are %d indices for %d values", len(rows.Indices), len(rows.Values))
	}
	copied := sparse.New(features)
	for row := range len(rows.Starts) - 1 {
		for at := rows.Starts[row]; at < rows.Starts[row+1]; at++ {
			if index := rows.Indices[at]; index < 0 || index >= features {
				return nil, fmt.Errorf("row %d has the index %d, but the %d features are numbered from 0", row, index, features)
			}
			copied.Add(rows.Indices[at], rows.Values[at])
		}
		copied.EndRow()
	}
	return labeled(&Data{Sparse: sparseOf(copied, rows.Counts), Features: naming.NumberedFeatures(features)}, labels, nil)
}

func sparseOf(rows *sparse.Rows, kind Kind) *Sparse {
	if kind == KindSparse {
		kind = ""
	}
	return &Sparse{rows.Starts, rows.Indices, rows.Values, kind}
}

// sparseRows returns a view.
func (d *Data) sparseRows() *sparse.Rows {
	return &sparse.Rows{Columns: len(d.Features), Starts: d.Sparse.Starts, Indices: d.Sparse.Indices, Values: d.Sparse.Values}
}

func (d *Data) checkSparse() error {
	rows := d.sparseRows()
	if !rows.IsSound() {
		return fmt.Errorf("the Starts and Indices of %s make no sparse rows of %d features; build them with dataset.NewSparse", d.Name, rows.Columns)
	}
	if at := column.FirstNotFinite(rows.Values); at >= 0 {
		after, _ := slices.BinarySearch(rows.Starts, at+1)
		return notFinite(d.Name+" ", after-1, d.Features[rows.Indices[at]], rows.Values[at])
	}
	if d.Sparse.Counts == "" {
		return nil
	}
	return check.OneOf("Counts", d.Sparse.Counts, KindWords, KindCharacters)
}

// CountWords returns strings as sparse counts of their runs of shortest to longest words. A word
// is a run of letters and digits, in lower case. A model that is fitted on them also takes strings.
func (d *Data) CountWords(shortest, longest int) (*Data, error) {
	return d.count(KindWords, shortest, longest)
}

// CountCharacters is [Data.CountWords] for runs of characters, in lower case, in which any white space is one space.
func (d *Data) CountCharacters(shortest, longest int) (*Data, error) {
	return d.count(KindCharacters, shortest, longest)
}

func (d *Data) count(kind Kind, shortest, longest int) (*Data, error) {
	err := cmp.Or(
		d.Check(),
		check.Between("the shortest n-gram", shortest, 1, grams.MostUnits),
		check.Between("the longest n-gram", longest, shortest, grams.MostUnits),
	)
	if err != nil {
		return nil, err
	}
	if d.Kind() != KindStrings {
		return nil, fmt.Errorf("%s holds %s, and only strings have %s to count", d.Name, objects.Describe(d.Kind()), kind)
	}
	counter, texts := grams.Counter{Characters: kind == KindCharacters, Shortest: shortest, Longest: longest}, d.texts()
	counted := d.withRows(nil, slices.Clone(d.Y))
	counted.Features, err = counter.Vocabulary(texts, d.Limits.WithDefaults().Features)
	if err == nil && len(counted.Features) == 0 {
		err = errors.New("no text is long enough to have an n-gram")
	}
	if err != nil {
		return nil, err
	}
	counted.Sparse = sparseOf(counter.Count(texts, counted.Features), kind)
	return counted, nil
}

func (d *Data) texts() []string {
	texts := make([]string, objects.Len(d.Objects))
	for row := range texts {
		texts[row] = string(objects.Letters(d.Objects, row))
	}
	return texts
}
