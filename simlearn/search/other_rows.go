package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// This file takes sparse rows and objects to package compare. No backend computes on them.

var errNotDense = fmt.Errorf("%w: only the CPU compares sparse rows and objects", errors.ErrUnsupported)

func (k Kernel) isDense(x, y mat.Matrix) bool {
	return compare.KindOf(k.Measure) == dataset.KindDense && compare.IsDense(x) && compare.IsDense(y)
}

// other checks the kernel and both sides, and returns them in the terms of package compare.
func (k Kernel) other(x, y mat.Matrix) (kernel compare.Kernel, left, right mat.Matrix, err error) {
	if check.IsEmpty(x) || check.IsEmpty(y) {
		return kernel, nil, nil, errNoRows
	}
	kernel = compare.Kernel{Measure: k.Measure, A: k.A, Variance: k.Variance, Band: k.Band, Width: k.Width}
	if kind := compare.KindOf(k.Measure); kind != dataset.KindDense {
		left, right, err = k.objectSides(x, y, kind)
		return kernel, left, right, cmp.Or(kernel.CheckObjects(kind), err)
	}
	queries, leftErr := k.sparseSide("query", x)
	rows, rightErr := k.sparseSide("row", y)
	if err := cmp.Or(leftErr, rightErr, k.checkMeasure()); err != nil {
		return kernel, nil, nil, err
	}
	if queries.Columns != rows.Columns {
		return kernel, nil, nil, fmt.Errorf("rows of %d features cannot be compared with rows of %d", queries.Columns, rows.Columns)
	}
	kernel.A, err = k.sparseMatrix(rows.Columns)
	return kernel, queries, rows, err
}

func (k Kernel) objectSides(x, y mat.Matrix, kind dataset.Kind) (left, right mat.Matrix, err error) {
	features := []string{string(kind)}
	if d, isData := y.(*dataset.Data); isData && d.Kind() == kind {
		features = d.Features
	}
	queries, leftErr := dataset.AlignAs(x, kind, features)
	rows, rightErr := dataset.AlignAs(y, kind, features)
	return queries, rows, cmp.Or(rightErr, leftErr)
}

func (k Kernel) sparseSide(what string, m mat.Matrix) (*sparse.Rows, error) {
	_, columns := m.Dims()
	d, isData := m.(*dataset.Data)
	if objects.Are(d.Kind()) {
		_, err := compare.RowsFor(k.Measure, d)
		return nil, err
	}
	var features []string
	if isData && len(d.Features) == columns {
		features = d.Features
	} else {
		features = naming.NumberedFeatures(columns)
	}
	aligned, err := dataset.AlignAs(m, dataset.KindSparse, features)
	if err != nil {
		return nil, err
	}
	rows := compare.SparseOf(aligned)
	for i := range rows.Len() {
		indices, values := rows.Row(i)
		if at := exact.OutOfRange(values); at >= 0 {
			return nil, fmt.Errorf("%s %d, column %d: %v is too extreme to compute with; rescale the column", what, i, indices[at], values[at])
		}
	}
	return rows, nil
}

// sparseMatrix returns A in a form that package compare takes.
func (k Kernel) sparseMatrix(features int) (mat.Matrix, error) {
	a := k.A
	if named, isNamed := a.(simlearn.NamedMatrix); isNamed {
		a = named.Matrix
	}
	_, isDiagonal := a.(mat.Diagonal)
	if a != nil && !isDiagonal && (k.Measure == simlearn.Mahalanobis || k.Measure == simlearn.Gaussian) {
		return nil, fmt.Errorf("on sparse rows, %s takes only a diagonal A", k.Measure)
	}
	outer, isOuter := a.(*sparse.Outer)
	if !isOuter || k.Measure == simlearn.Euclidean {
		checked, err := checkMatrix(a, k.Measure, features)
		return checked.Gonum(), err
	}
	if outer.Rows.Columns != features || outer.Rows.Blank != nil {
		return nil, errors.New("this A was learned on other features, or on centred rows; use its model as the similarity")
	}
	return outer, nil
}

func (k Kernel) otherSimilarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	kernel, left, right, err := k.other(x, y)
	if err != nil {
		return nil, err
	}
	scores, err := kernel.Similarities(ctx, left, right)
	if err != nil {
		return nil, err
	}
	return scores, nil
}

func (k Kernel) otherNearest(ctx context.Context, x, y mat.Matrix, count int) ([][]simlearn.Neighbor, error) {
	kernel, left, right, err := k.other(x, y)
	if err = cmp.Or(err, check.Between("k", count, 1, math.MaxInt)); err != nil {
		return nil, err
	}
	lists, err := kernel.Nearest(ctx, compare.Search{Among: right, K: count}, left, nil)
	if err != nil {
		return nil, err
	}
	return lists, nil
}
