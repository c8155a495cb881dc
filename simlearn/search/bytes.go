package search

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
)

// Wide points are filtered as bytes, which take a quarter of the memory and multiply two to four times as fast.
// docs/search.md proves the bounds.
//
// A block's line holds four coordinates for each of its rows, as unsigned bytes offset by 128. A query's
// weights hold them as signed ones. These lines of float32s follow, with these weights:
const (
	scaleLine  = iota // the row's scale, and twice the query's
	squareLine        // |y|², and −1
	lengthLine        // a bound on |ŷ|, and 2|z − ẑ|
	errorLine         // |y − ŷ|, and 2|z|
	tailLines         // only in the weights: the whole number that takes the offsets back out
)

const (
	rowLevels  = 127
	byteOffset = 0x80808080
	// leastByteSlack covers the few float32 operations that follow the exact sum of bytes.
	leastByteSlack = 0x1p-18
)

func (x *index) byteLines() int { return (x.features + 3) / 4 }

// words views float32s as their bits.
func words(values []float32) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// bytesPay judges from a sample. Where the rows lie along a curve or in tight clusters, many are within the
// rounding error of a query's nearest, or pruning skips nearly all. Then float32 serves better.
func (x *index) bytesPay(queries int) bool {
	const fewestFeatures, mostFeatures, probes, sampleSize = 96, 1 << 16, 8, 512
	if x.features < fewestFeatures || x.features > mostFeatures {
		return false
	}
	if x.count < 2*sampleSize {
		return true
	}
	points, scratch := make([][]float64, sampleSize), make([]uint32, x.byteLines())
	squares, misses := make([]float64, sampleSize), make([]float64, sampleSize)
	for i, row := range evenSample(x.count, sampleSize) {
		points[i] = x.newPoint()
		squares[i] = x.place(points[i], x.RawRowView(row), x.Squares[row])
		_, misses[i], _ = x.quantize(scratch, 1, 0, points[i], rowLevels)
	}
	var doubtful, near int
	gaps := make([]float64, sampleSize) // squared
	for _, z := range evenSample(sampleSize, probes) {
		for y := range gaps {
			gaps[y] = squares[z] + squares[y] - 2*floats.Dot(points[z], points[y])
		}
		gaps[z] = math.Inf(1)
		nearest, queryMiss := slices.Min(gaps), misses[z]*rowLevels/x.kernels.bytes.levels
		for y, gap := range gaps {
			if gap-2*queryMiss*math.Sqrt(squares[y])-2*math.Sqrt(squares[z])*misses[y] < nearest {
				doubtful++
			}
			if gap <= 4*nearest {
				near++
			}
		}
	}
	const pairs = probes * sampleSize
	return doubtful < pairs/16 && (near > pairs/16 || !x.pruningPays(queries))
}

// newPoint returns room for a point, with zeros past its end that fill its last word.
func (x *index) newPoint() []float64 { return make([]float64, x.features, 4*x.byteLines()) }

// quantize rounds a point from newPoint to whole multiples of a scale, from −levels to levels, and writes
// them as roundToBytes does. It returns the length of the error, and their sum.
func (x *index) quantize(dst []uint32, stride int, flipped uint32, point []float64, levels float64) (scale float32, miss float64, sum int32) {
	point = point[:cap(point)]
	scale = float32(max(0x1p-50, x.kernels.bytes.largestSize(point)/levels))
	missSquare, sum := x.kernels.bytes.roundToBytes(dst[:(x.byteLines()-1)*stride+1], stride, flipped, point, 1/float64(scale))
	return scale, float64(scale) * math.Sqrt(missSquare), sum
}

// tail returns the lines of float32s that end a leaf's block.
func (x *index) tail(leaf int) []float32 {
	return x.points[((leaf+1)*x.pointFeatures()-tailLines)*blockRows:][:tailLines*blockRows]
}

// fillLeafInBytes is fillLeaf for a block of bytes.
func (x *index) fillLeafInBytes(l int, point []float64) {
	leaf, block, tail := x.leaves[l], words(x.points[l*blockRows*x.pointFeatures():]), x.tail(l)
	for slot, row := range x.order[leaf.first:][:leaf.size] {
		square := x.place(point, x.RawRowView(row), x.Squares[row])
		scale, miss, _ := x.quantize(block[slot:], blockRows, byteOffset, point, rowLevels)
		tail[scaleLine*blockRows+slot] = scale
		tail[squareLine*blockRows+slot] = float32(square * (1 - 2*x.slack))
		tail[lengthLine*blockRows+slot] = float32(math.Sqrt(square) + miss)
		tail[errorLine*blockRows+slot] = float32(miss)
		x.leafOf[row] = int32(l)
	}
	for slot := leaf.size; slot < blockRows; slot++ {
		tail[squareLine*blockRows+slot] = paddingSquare
	}
}

// weighInBytes sets lane i's weights from the team's point. Its values are then upper bounds on 2z·y − |y|².
func (t *team) weighInBytes(i int) {
	scale, miss, sum := t.index.quantize(words(t.weights[i:]), wideLanes, 0, t.point, t.index.kernels.bytes.levels)
	tail := t.weights[t.index.byteLines()*wideLanes+i:]
	tail[scaleLine*wideLanes] = 2 * scale
	tail[squareLine*wideLanes] = -1
	tail[lengthLine*wideLanes] = float32(2 * miss)
	tail[errorLine*wideLanes] = float32(2 * math.Sqrt(t.lanes[i].pointSquare))
	words(tail)[tailLines*wideLanes] = uint32(-128 * sum)
}

// candidate is a row that waits to be scored, with the value that passed the test.
type candidate struct {
	row   int
	value float32
}

// postpone lists the rows of a leaf that passed lane i's test. Their lower bounds raise its threshold.
func (t *team) postpone(i, leaf int, passed uint32) {
	x, l := t.index, &t.lanes[i]
	for ; passed != 0; passed &= passed - 1 {
		slot := bits.TrailingZeros32(passed) % blockRows
		row, value := x.order[x.leaves[leaf].first+slot], t.values[i][slot]
		if row == l.self || value < t.cuts[i] {
			continue
		}
		l.waiting = append(l.waiting, candidate{row, value})
		least := t.leastScore(i, leaf, slot)
		// A zero row's cosine is 0, whatever the distance to its point.
		isBounded := x.Squares[row] > 0 && least > l.threshold
		if isBounded && l.sure.offer(simlearn.Neighbor{Row: row, Score: least}) && l.sure.full() {
			t.raise(i, max(l.threshold, l.sure.heap[0].Score))
		}
	}
	const mostWaiting = 1024 // beyond k, which keeps memory small where the test rules little out
	if len(l.waiting) > 4*l.best.k+mostWaiting {
		t.scoreWaiting(i)
	}
}

// leastScore bounds from below the score of a row in the block that lane i has just been tested on.
func (t *team) leastScore(i, leaf, slot int) float64 {
	x, l := t.index, &t.lanes[i]
	tail, weights := x.tail(leaf)[slot:], t.weights[x.byteLines()*wideLanes+i:]
	term := func(line int) float64 { return float64(tail[line*blockRows]) * float64(weights[line*wideLanes]) }
	rowSquare := -term(squareLine)
	rounding := 2*x.slack*(l.pointSquare+3*rowSquare) + float32Underflow
	leastValue := float64(t.values[i][slot]) - 2*(term(lengthLine)+term(errorLine)) - rounding
	distanceSquare := l.pointSquare - leastValue
	if x.Measure == simlearn.Cosine {
		return (1 - distanceSquare/2 - x.float64Error()) * (l.projectedNorm / l.query.Norm)
	}
	return -distanceSquare/x.unit/x.unit - 1e-300
}

// scoreWaiting scores lane i's waiting rows in order of promise, until the threshold rules out the rest.
func (t *team) scoreWaiting(i int) {
	l := &t.lanes[i]
	if len(l.waiting) == 0 {
		return
	}
	rest := slices.DeleteFunc(l.waiting, func(c candidate) bool { return c.value < t.cuts[i] })
	slices.SortFunc(rest, func(a, b candidate) int { return cmp.Compare(b.value, a.value) })
	for some := range slices.Chunk(rest, 4) {
		if some[0].value < t.cuts[i] {
			break
		}
		var rows [4]int
		for at := range rows {
			rows[at] = some[at%len(some)].row
		}
		scores := t.index.ScoreFour(&l.query, rows)
		for at, c := range some {
			t.offer(i, simlearn.Neighbor{Row: c.row, Score: scores[at]})
		}
	}
	l.waiting = l.waiting[:0]
}
