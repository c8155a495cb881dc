package objects

import (
	"context"
	"math"
	"slices"
)

// warpRow returns dynamic time warping: the root of the least sum of squared differences along a path.
// A band above 0 is Sakoe and Chiba's radius, widened by the difference in length so that a path always exists.
func warpRow(band int) func(ctx context.Context, dst []float64, x *item, ys []*item) error {
	return func(ctx context.Context, dst []float64, x *item, ys []*item) error {
		reversed := slices.Clone(x.numbers)
		slices.Reverse(reversed)
		var scratch []uint64
		for j, y := range ys {
			scratch = slices.Grow(scratch[:0], 3*(len(y.numbers)+2))
			var err error
			dst[j], err = warp(ctx, y.numbers, reversed, band, scratch[:3*(len(y.numbers)+2)])
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// warp fills the table of a against b along its antidiagonals, whose cells do not wait for one another.
// It keeps costs as their bits, which are ordered as they are, and whose least takes no branch.
func warp(ctx context.Context, a, reversedB []float64, band int, scratch []uint64) (float64, error) {
	n, m, infinite := len(a), len(reversedB), math.Float64bits(math.Inf(1))
	if band == 0 || band > n+m {
		band = n + m
	}
	ahead, behind := band+max(0, n-m), band+max(0, m-n) // the bounds on i − j, and on j − i
	for at := range scratch {
		scratch[at] = infinite
	}
	// Cell (i, j) is at place i + 1 of the antidiagonal i + j.
	older, old, now := scratch[:n+2], scratch[n+2:][:n+2], scratch[2*(n+2):]
	older[0] = 0
	for sum := range n + m - 1 {
		if sum%4096 == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		first, last := max(0, sum-m+1, (sum-behind+1)>>1), min(n-1, sum, (sum+ahead)>>1)
		fillDiagonal(now[first+1:last+2], old[first:], older[first:], a[first:], reversedB[m-1-sum+first:])
		now[first], now[last+2] = infinite, infinite
		older, old, now = old, now, older
	}
	return math.Sqrt(math.Float64frombits(old[n])), nil
}

func fillDiagonal(now, old, older []uint64, a, b []float64) {
	above, beside := old[0], old[1:][:len(now)]
	older, a, b = older[:len(now)], a[:len(now)], b[:len(now)]
	for at := range now {
		gap := a[at] - b[at]
		least := min(above, beside[at], older[at])
		above = beside[at]
		now[at] = math.Float64bits(math.Float64frombits(least) + float64(gap*gap))
	}
}
