package linalg

import (
	"math"
	"unsafe"
)

const (
	tileRows   = 6
	widestTile = 32
)

// tile is a kernel for tileRows × width entries of a product. For each k below depth, in order, it adds
// a[i·aRow + k·aStep] · b[k·width + j] to c[i·cRow + j].
type tile struct {
	width int
	run   func(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)
}

// tiles are one kernel in several widths, narrowest first. Each width divides the next.
type tiles []tile

// covering returns the narrowest tile that covers so many columns, or else the widest.
func (ts tiles) covering(columns int) tile {
	for _, t := range ts {
		if t.width >= columns {
			return t
		}
	}
	return ts[len(ts)-1]
}

// kernels are those of one instruction set. All sets give the same bits.
type kernels struct {
	name           string
	fused, unfused tiles
	addPairs       pairKernel
}

var best = usableKernels()[0]

// usableKernels returns those that the processor can run, the best first.
func usableKernels() []kernels { return append(vectorKernels(), portableKernels()) }

func portableKernels() kernels {
	return kernels{name: "go", fused: tiles{{4, fused4}}, unfused: tiles{{4, unfused4}}, addPairs: addPairs}
}

func fused4(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int) {
	left, right, sums := tileSlices(depth, a, aRow, aStep, b, c, cRow)
	for i := range tileRows {
		sum := (*[4]float64)(sums[i*cRow:])
		s0, s1, s2, s3 := sum[0], sum[1], sum[2], sum[3]
		for k := range depth {
			x, y := left[i*aRow+k*aStep], (*[4]float64)(right[4*k:])
			s0, s1 = math.FMA(x, y[0], s0), math.FMA(x, y[1], s1)
			s2, s3 = math.FMA(x, y[2], s2), math.FMA(x, y[3], s3)
		}
		*sum = [4]float64{s0, s1, s2, s3}
	}
}

func unfused4(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int) {
	left, right, sums := tileSlices(depth, a, aRow, aStep, b, c, cRow)
	for i := range tileRows {
		sum := (*[4]float64)(sums[i*cRow:])
		s0, s1, s2, s3 := sum[0], sum[1], sum[2], sum[3]
		for k := range depth {
			x, y := left[i*aRow+k*aStep], (*[4]float64)(right[4*k:])
			s0, s1 = s0+float64(x*y[0]), s1+float64(x*y[1])
			s2, s3 = s2+float64(x*y[2]), s3+float64(x*y[3])
		}
		*sum = [4]float64{s0, s1, s2, s3}
	}
}

// tileSlices returns what a tile of four columns may touch.
func tileSlices(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int) (left, right, sums []float64) {
	const lastRow = tileRows - 1
	return unsafe.Slice(a, lastRow*aRow+(depth-1)*aStep+1), unsafe.Slice(b, 4*depth), unsafe.Slice(c, lastRow*cRow+4)
}
