package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Order is the direction of a sort. Either way, equal keys keep their order.
type Order string

// The orders.
const (
	Ascending  Order = "ascending"
	Descending Order = "descending"
)

// Check reports what keeps the rows of keys from being sorted in this order.
func (o Order) Check(keys mat.Matrix) error {
	_, err := o.checked(keys)
	return err
}

func (o Order) checked(keys mat.Matrix) (*mat.Dense, error) {
	dense := denseOf(keys)
	if dense == nil {
		return nil, errors.New("there are no keys to sort")
	}
	for i := range dense.RawMatrix().Rows {
		if j := slices.IndexFunc(dense.RawRowView(i), math.IsNaN); j >= 0 {
			return nil, fmt.Errorf("key %d of row %d is NaN, which has no place in an order", j, i)
		}
	}
	return dense, check.OneOf("order", o, Ascending, Descending)
}

// SortByKey sorts the places of a vector by their keys, stably. Each result has a
// place as its Row, by which to fetch whatever goes with it, and the key as its Score.
func SortByKey(ctx context.Context, keys mat.Vector, order Order) ([]simlearn.Neighbor, error) {
	var row mat.Matrix = keys
	if !check.IsEmpty(keys) && rowCount(keys) > 1 {
		row = keys.T()
	}
	lists, err := SortRows(ctx, row, order)
	if err != nil {
		return nil, err
	}
	return lists[0], nil
}

func rowCount(m mat.Matrix) int {
	rows, _ := m.Dims()
	return rows
}

// SortRows does [SortByKey] for each row of a matrix.
func SortRows(ctx context.Context, keys mat.Matrix, order Order) ([][]simlearn.Neighbor, error) {
	return rankRows(ctx, keys, order, math.MaxInt)
}

// TopK returns the columns of the k largest entries of each row, largest first,
// with equal entries in the order of their columns.
func TopK(ctx context.Context, scores mat.Matrix, k int) ([][]simlearn.Neighbor, error) {
	if err := check.Between("k", k, 1, math.MaxInt); err != nil {
		return nil, err
	}
	return rankRows(ctx, scores, Descending, k)
}

// Nearest returns the k rows of y most similar to each row of x, best first. It is
// the [TopK] of [Similarities] without that matrix, for the measures that can be searched by.
func Nearest(ctx context.Context, kernel Kernel, x, y mat.Matrix, k int) ([][]simlearn.Neighbor, error) {
	if !kernel.isDense(x, y) {
		return kernel.otherNearest(ctx, x, y, k)
	}
	queries := denseOf(x)
	if queries == nil {
		return nil, errNoRows
	}
	index, err := CPU().Index(ctx, simlearn.Corpus{Rows: denseOf(y), Measure: kernel.Measure})
	if err != nil {
		return nil, err
	}
	return index.Search(ctx, simlearn.Query{Rows: queries, A: kernel.A, K: k})
}

func rankRows(ctx context.Context, keys mat.Matrix, order Order, k int) ([][]simlearn.Neighbor, error) {
	dense, err := order.checked(keys)
	if err != nil {
		return nil, err
	}
	rows, columns := dense.Dims()
	k = min(k, columns)
	if err := check.RoomForNeighbours(rows, k, 16); err != nil {
		return nil, err
	}
	lists := slices.Collect(slices.Chunk(make([]simlearn.Neighbor, rows*k), k))
	err = parallel.Ranges(ctx, rows, max(1, 1<<16/columns), func(from, to int) error {
		var s sorter
		for i := from; i < to; i++ {
			s.rank(lists[i], dense.RawRowView(i), order)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lists, nil
}

// sorter keeps its buffers from one row to the next.
type sorter struct {
	best         topK
	items, spare []sortItem
}

// sortItem is a key as an integer that ascends in the wanted order, and its place.
type sortItem struct {
	code  uint64
	place int
}

// rank fills dst with the first of the keys in order.
func (s *sorter) rank(dst []simlearn.Neighbor, keys []float64, order Order) {
	if order == Descending && len(dst) <= len(keys)/16 {
		s.best.reset(len(dst))
		for place, key := range keys {
			if !s.best.full() || key > s.best.heap[0].Score {
				s.best.offer(simlearn.Neighbor{Row: place, Score: key})
			}
		}
		s.best.ranked(dst)
		return
	}
	s.items = slices.Grow(s.items[:0], len(keys))
	for place, key := range keys {
		code := math.Float64bits(key + 0) // −0 equals 0
		if code ^= uint64(int64(code)>>63) | 1<<63; order == Descending {
			code = ^code
		}
		s.items = append(s.items, sortItem{code, place})
	}
	s.spare = slices.Grow(s.spare[:0], len(keys))[:len(keys)]
	radixSort(s.items, s.spare)
	for i := range dst {
		dst[i] = simlearn.Neighbor{Row: s.items[i].place, Score: keys[s.items[i].place]}
	}
}

// radixSort deals the items into buckets that divide the range of their codes evenly, and sorts each bucket in turn.
func radixSort(items, spare []sortItem) {
	const buckets, fewItems = 256, 48
	if len(items) <= fewItems {
		slices.SortStableFunc(items, func(a, b sortItem) int { return cmp.Compare(a.code, b.code) })
		return
	}
	low, high := items[0].code, items[0].code
	for _, item := range items {
		low, high = min(low, item.code), max(high, item.code)
	}
	if low == high {
		return
	}
	shift := 0
	for (high-low)>>shift >= buckets {
		shift++
	}
	var ends [buckets + 1]int
	for _, item := range items {
		ends[(item.code-low)>>shift+1]++
	}
	for b := range buckets {
		ends[b+1] += ends[b]
	}
	for _, item := range items {
		b := (item.code - low) >> shift
		spare[ends[b]] = item
		ends[b]++
	}
	copy(items, spare)
	from := 0
	for _, to := range ends[:buckets] {
		if to-from > 1 {
			radixSort(items[from:to], spare[from:to])
		}
		from = to
	}
}
