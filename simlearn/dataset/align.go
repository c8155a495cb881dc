package dataset

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// Align returns a copy of rows with exactly the given features as its columns.
// The columns of a [Data] are matched by name, and extra ones are ignored.
// Those of any other matrix are matched by position, as they are when either
// side has only the automatic names x1, x2, …, or both are images of one shape.
func Align(rows mat.Matrix, features []string) (*mat.Dense, error) {
	if check.IsEmpty(rows) {
		return nil, errors.New("the data has no rows")
	}
	if len(features) == 0 {
		return nil, errors.New("no features were asked for")
	}
	count, columns := rows.Dims()
	names, isNamed := make([]string, columns), false
	if d, ok := rows.(*Data); ok && len(d.Features) == columns {
		names, rows = d.Features, d.X
		isNamed = naming.AreOwnNames(names, features)
	}
	source, err := naming.MatchColumns(names, isNamed, features)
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
		return nil, fmt.Errorf("row %d, column %q: %v is not a finite number; fix or remove the row", i, features[j], aligned.At(i, j))
	}
	return aligned, nil
}
