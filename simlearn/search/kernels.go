package search

import "math/bits"

const (
	// blockRows is the number of rows in a block. A block holds their first
	// feature, then their second, and so on: one cache line a feature.
	blockRows = 16
	// wideLanes is how many queries the wide kernels take. With two vectors a
	// query, that fills twelve of AVX2's sixteen registers.
	wideLanes = 6
)

// filter is the float32 test of up to six queries: a row passes a lane's test if
// its dot product with the lane's weights is at least the lane's cut.
// The assembly kernels depend on this layout.
type filter struct {
	cuts    [wideLanes]float32
	passed  [wideLanes]uint32             // out: a bit for each row of the block that scan stopped at
	values  [wideLanes][blockRows]float32 // out: that block's dot products
	weights []float32                     // feature by feature, wideLanes to a feature
}

// kernel runs a filter over blocks with the given number of features.
type kernel struct {
	// scan tests the blocks whose bits are set in pending, from the lowest up, and
	// stops at the first in which a row passes. It returns the bits from that one
	// on, or 0 if there is none.
	scan func(f *filter, blocks []float32, features int, pending uint64) uint64
	// mark tests up to four consecutive blocks, and returns a bit for each row
	// that passes in any lane.
	mark func(f *filter, blocks []float32, features, count int) uint64
}

type kernels struct {
	name   string
	narrow kernel // lane 0 only
	wide   kernel
	panel  panelKernels
	bytes  byteKernels // missing where bytes would be no faster
}

// byteKernels make and scan blocks of bytes. The length of a point is a multiple of four.
type byteKernels struct {
	narrow, wide kernel  // they have no mark
	levels       float64 // the largest size of a query's byte
	largestSize  func(point []float64) float64
	// roundToBytes rounds factor·point to whole numbers, and writes them four to a word, every stride words,
	// with the given bits flipped. It returns the squared length of the error, and their sum.
	roundToBytes func(dst []uint32, stride int, flipped uint32, point []float64, factor float64) (missSquare float64, sum int32)
}

func usableKernels() []*kernels { return append([]*kernels{portableKernels()}, vectorKernels()...) }

func bestKernels() *kernels {
	usable := usableKernels()
	return usable[len(usable)-1]
}

func portableKernels() *kernels {
	return &kernels{name: "go", narrow: portableKernel(1), wide: portableKernel(wideLanes), panel: portablePanelKernels()}
}

func portableKernel(lanes int) kernel {
	return kernel{
		scan: func(f *filter, blocks []float32, features int, pending uint64) uint64 {
			for size := features * blockRows; pending != 0; pending &= pending - 1 {
				if f.testBlock(blocks[bits.TrailingZeros64(pending)*size:][:size], lanes) != 0 {
					break
				}
			}
			return pending
		},
		mark: func(f *filter, blocks []float32, features, count int) (marks uint64) {
			size := features * blockRows
			for b := range count {
				marks |= uint64(f.testBlock(blocks[b*size:][:size], lanes)) << (b * blockRows)
			}
			return marks
		},
	}
}

func (f *filter) testBlock(block []float32, lanes int) (inAnyLane uint32) {
	for lane := range lanes {
		// Eight rows at a time, so that the sums stay in registers.
		for half := 0; half < blockRows; half += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			for at, w := half, lane; at < len(block); at, w = at+blockRows, w+wideLanes {
				weight, y := f.weights[w], (*[8]float32)(block[at:])
				s0, s1, s2, s3 = s0+weight*y[0], s1+weight*y[1], s2+weight*y[2], s3+weight*y[3]
				s4, s5, s6, s7 = s4+weight*y[4], s5+weight*y[5], s6+weight*y[6], s7+weight*y[7]
			}
			*(*[8]float32)(f.values[lane][half:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
		f.passed[lane] = 0
		for row, value := range &f.values[lane] {
			if value >= f.cuts[lane] {
				f.passed[lane] |= 1 << row
			}
		}
		inAnyLane |= f.passed[lane]
	}
	return inAnyLane
}
