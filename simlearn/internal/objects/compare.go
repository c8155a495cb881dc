package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Compare returns a new matrix of each of x against each of y, which are of one kind. Strings give their
// edit distance, series that of time warping within a band, and the other kinds their similarity.
func Compare(ctx context.Context, x, y *Set, band int) (_ *mat.Dense, err error) {
	if x.kind != y.kind {
		return nil, fmt.Errorf("%s cannot be compared with %s", Describe(x.kind), Describe(y.kind))
	}
	var c comparison[float64]
	switch {
	case x.kind == Similarities, x.kind == Values && y.own == nil && y.saved == nil:
		return lookUp(x, y)
	case x.kind == Strings:
		c = comparison[float64]{key: Strings, isSymmetric: true, row: editRow, block: editMatrix}
	case x.kind == Series:
		c = comparison[float64]{key: band, isSymmetric: true, row: warpRow(band)}
	default:
		y, err = y.live(x)
		if err != nil {
			return nil, err
		}
		c = comparison[float64]{key: y.own, row: y.own.row}
	}
	values, err := c.all(ctx, x.items, y.items)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(x.items), len(y.items), values), nil
}

func (f *function) row(ctx context.Context, dst []float64, x *item, ys []*item) (err error) {
	for j := 0; j < len(ys) && err == nil; j++ {
		if err = ctx.Err(); err == nil {
			dst[j], err = f.between(x, ys[j])
		}
	}
	return err
}

func lookUp(x, y *Set) (*mat.Dense, error) {
	if slices.ContainsFunc(y.items, func(it *item) bool { return it.column == noColumn }) {
		return nil, errors.New("the matrix has the similarities of new rows to the training rows, and none to the new rows themselves")
	}
	k := mat.NewDense(len(x.items), len(y.items), nil)
	for i, left := range x.items {
		row := k.RawRowView(i)
		for j, right := range y.items {
			if right.column >= len(left.numbers) {
				return nil, errors.New("the rows are of different matrices of similarities")
			}
			row[j] = left.numbers[right.column]
		}
	}
	return k, nil
}

// comparison is a costly function of two objects.
type comparison[T any] struct {
	key         any // tells it from the others in a memory
	isSymmetric bool
	size        int // about the bytes that a result points to
	row         func(ctx context.Context, dst []T, x *item, ys []*item) error
	// block, if not nil, is a quicker way to all pairs.
	block func(ctx context.Context, xs, ys []*item) ([]T, error)
}

// all returns the result for every pair, row by row. It uses the context's memory, if there is one.
func (c comparison[T]) all(ctx context.Context, xs, ys []*item) ([]T, error) {
	if m := memoryOf(ctx); m != nil {
		return tableOf(m, c).all(ctx, xs, ys)
	}
	if c.block != nil {
		return c.block(ctx, xs, ys)
	}
	results := make([]T, len(xs)*len(ys))
	return results, parallel.For(ctx, len(xs), func(i int) error { return c.row(ctx, results[i*len(ys):][:len(ys)], xs[i], ys) })
}
