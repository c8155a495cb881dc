//go:build cuda

package cudaops

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

func (g gpu) rank(ctx context.Context, keys *mat.Dense, order search.Order, k int) ([][]simlearn.Neighbor, error) {
	rows, columns := keys.Dims()
	if columns > mostRows {
		return nil, fmt.Errorf("%w: it sorts at most %d keys together; use package search", ErrOutOfMemory, mostRows)
	}
	k = min(k, columns)
	ranked := make([]simlearn.Neighbor, rows*k)
	err := g.use(ctx, func(c *call) error {
		selects := order == search.Descending && k <= c.largestSelect && k < columns
		rowBytes := columns * (8 + 2*neighborBytes)
		if selects {
			rowBytes = columns*8 + 2*k*neighborBytes
		}
		height := c.chunk(rows, rowBytes, fmt.Sprintf("ranking %d keys", columns))
		for top := 0; top < rows && c.goesOn(); top += height {
			c.scoped(func() {
				count := min(height, rows-top)
				onDevice, lists := upload(c, flat(keys.Slice(top, top+count, 0, columns).(*mat.Dense))...), ranked[top*k:][:count*k]
				if selects {
					best := reserve[simlearn.Neighbor](c, count*k)
					c.launch("topOfRows", count, blockThreads, onDevice, columns, k, best, reserve[simlearn.Neighbor](c, count*k))
					read(c, lists, best)
					return
				}
				sorted := c.sortRows(onDevice, count, columns, order)
				if k == columns {
					read(c, lists, sorted)
				}
				for i := 0; i < count && k < columns; i++ {
					read(c, lists[i*k:][:k], sorted+pointer(i*columns*neighborBytes))
				}
			})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(ranked, k)), nil
}

// sortRows returns the keys of each row as sorted neighbours.
func (c *call) sortRows(keys pointer, rows, columns int, order search.Order) pointer {
	sign := map[search.Order]float64{search.Ascending: -1, search.Descending: 1}[order]
	width := min(runSize, 1<<bits.Len(uint(columns-1)))
	sorted := reserve[simlearn.Neighbor](c, rows*columns)
	c.launch("sortRuns", divideUp(rows*roundUp(columns, width), runSize), runSize/2, keys, rows, columns, width, sign, sorted)
	for other := reserve[simlearn.Neighbor](c, rows*columns*flag(width < columns)); width < columns; width *= 2 {
		c.launchEach("mergeRuns", rows*columns, sorted, rows, columns, width, sign, other)
		sorted, other = other, sorted
	}
	return sorted
}
