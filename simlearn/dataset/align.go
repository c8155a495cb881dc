package dataset

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Align returns a copy of rows with exactly the given features as its columns.
// The columns of a [Data] are matched by name, and extra ones are ignored.
// Those of any other matrix are matched by position, as they are when either
// side has only the automatic names x1, x2, …, or both are images of one shape.
func Align(rows mat.Matrix, features []string) (*mat.Dense, error) {
	if isEmpty(rows) {
		return nil, errors.New("the data has no rows")
	}
	if len(features) == 0 {
		return nil, errors.New("no features were asked for")
	}
	count, columns := rows.Dims()
	names, isNamed := make([]string, columns), false
	if d, ok := rows.(*Data); ok && len(d.Features) == columns {
		names, rows = d.Features, d.X
		isNamed = !countsFrom(1, names) || len(features) == columns && countShared(names, features) == columns
	}
	source, err := matchColumns(names, isNamed, features)
	if err != nil {
		return nil, err
	}
	dense, aligned := denseOf(rows), mat.NewDense(count, len(features), nil)
	if countsUp(source) {
		aligned.Copy(dense)
	} else {
		for i := range count {
			row, given := aligned.RawRowView(i), dense.RawRowView(i)
			for j, from := range source {
				row[j] = given[from]
			}
		}
	}
	if at := firstNotFinite(aligned.RawMatrix().Data); at >= 0 {
		i, j := at/len(features), at%len(features)
		return nil, fmt.Errorf("row %d, column %q: %v is not a finite number; fix or remove the row", i, features[j], aligned.At(i, j))
	}
	return aligned, nil
}

// countsUp reports whether the places are 0, 1, 2, ….
func countsUp(places []int) bool {
	for j, place := range places {
		if place != j {
			return false
		}
	}
	return true
}

// countsFrom reports whether the names are x followed by first, first+1, ….
func countsFrom(first int, names []string) bool { return isNumbered(names, "x", first) }

func countShared(have, want []string) int {
	isHad := setOf(have)
	return countCells(want, func(name string) bool { return isHad[name] })
}

// matchColumns returns the position in have of each wanted feature.
func matchColumns(have []string, isNamed bool, want []string) ([]int, error) {
	source := make([]int, len(want))
	for j := range source {
		source[j] = j
	}
	switch {
	case !isNamed && len(have) != len(want):
		return nil, fmt.Errorf("the rows have %d features, but %d are needed", len(have), len(want))
	case !isNamed, slices.Equal(have, want):
		return source, nil
	case len(have) == len(want) && (countsFrom(1, have) || countsFrom(1, want)):
		// Automatic names say nothing, unless the other side shows that they are real ones.
		if countsFrom(0, have) || countsFrom(0, want) || countShared(have, want) == 0 {
			return source, nil
		}
	}
	same, err := matchImages(have, want)
	if same || err != nil {
		return source, err
	}
	position := make(map[string]int, len(have))
	for j, name := range have {
		position[name] = j
	}
	for j, name := range want {
		var found bool
		if source[j], found = position[name]; !found {
			return nil, fmt.Errorf("column %q is missing; the columns are %s", name, quoteList(have))
		}
	}
	return source, nil
}
