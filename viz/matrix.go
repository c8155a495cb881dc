package viz

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Matrix draws a heat map on a colour scale centred on zero. A
// [simlearn.NamedMatrix] brings its title and names. With more than 200 rows or
// columns, each cell shows the entry of largest size in its block, and a page zooms in to the rest.
func Matrix(m mat.Matrix) *Figure {
	named, err := namedOf(m)
	if err != nil {
		return &Figure{err: err}
	}
	return figureOf(chart.HeatMap(named.Title, named.Matrix, named.RowNames, named.ColumnNames))
}

// namedOf checks a matrix, and returns it with the title and names that it has.
func namedOf(m mat.Matrix) (simlearn.NamedMatrix, error) {
	named, isNamed := m.(simlearn.NamedMatrix)
	if data, isData := m.(*dataset.Data); isData && data != nil {
		if areObjects(data.Kind()) && data.Kind() != dataset.KindSimilarities {
			return named, fmt.Errorf("%s holds %s, which are no matrix; draw their similarities", data.Name, data.Kind())
		}
		named = simlearn.NamedMatrix{Matrix: data, Title: data.Name, ColumnNames: data.Features}
	} else if !isNamed {
		named.Matrix = m
	}
	rows, columns := dimsOf(named.Matrix)
	switch {
	case rows == 0 || columns == 0:
		return named, errors.New("the matrix is empty")
	case named.RowNames != nil && len(named.RowNames) != rows, named.ColumnNames != nil && len(named.ColumnNames) != columns:
		return named, fmt.Errorf("the matrix is %d x %d, but has %d row names and %d column names",
			rows, columns, len(named.RowNames), len(named.ColumnNames))
	case isUnformed(named):
		return formed(named)
	}
	return named, nil
}

func dimsOf(m mat.Matrix) (rows, columns int) {
	if dense, isDense := m.(*mat.Dense); m == nil || isDense && dense == nil {
		return 0, 0
	}
	return m.Dims()
}
