package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/hint"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

type tuned struct {
	kernels *kernels
	// Tests and benchmarks set these to take a path whatever the data.
	alwaysPrune, neverPrune, alwaysShare, alwaysBytes, alwaysLookAhead bool
}

func (b tuned) Name() string { return "cpu/" + b.kernels.name }

// index holds the rows as float32 points, in leaves of one block and one class each.
// docs/search.md derives the tests that use them.
type index struct {
	*corpus
	tuned

	// A row's point is (row − center)·unit, after division by its norm under the cosine.
	center []float64
	unit   float64
	// slack bounds the float32 error of a dot product, relative to the sum of its terms' sizes.
	slack float64
	// inBytes says that the points are rounded to bytes, in the blocks that bytes.go describes.
	inBytes bool

	leaves    []leaf
	firstLeaf []int     // of each class, and then the number of leaves
	order     []int     // the rows, leaf by leaf
	leafOf    []int32   // for each row
	points    []float32 // a block for each leaf: the coordinates, then |y|²
	// balls has a row for each leaf: the coordinates of a centre c, then |c|², r² and r.
	// It is nil where pruning would not pay.
	balls []float32
	// groups has such a row for each block of balls, around all the points of its leaves.
	groups []float32
	// spanLeaves is how many leaves are swept together: as many as stay in the L2 cache.
	spanLeaves int
}

type leaf struct {
	first, size int // in order
	class       int
}

func (x *index) Backend() string { return x.Name() }

func (x *index) Close() error { return nil }

func (x *index) pointFeatures() int {
	if x.inBytes {
		return x.byteLines() + tailLines
	}
	return x.features + 1
}

func (x *index) ballFeatures() int { return x.features + 3 }

func blocksFor(rows int) int { return (rows + blockRows - 1) / blockRows }

func (x *index) groupCount() int { return blocksFor(len(x.leaves)) }

func (b tuned) Index(ctx context.Context, given simlearn.Corpus) (simlearn.Index, error) {
	c, err := newCorpus(ctx, given)
	if err != nil {
		return nil, err
	}
	x := &index{corpus: c, tuned: b, slack: float64(c.features+8) * 0x1p-23}
	x.chooseFrame()
	x.groupByClass()
	queries := hint.Queries(ctx)
	if x.isBallShaped() && b.kernels.bytes.wide.scan != nil && !b.alwaysPrune {
		x.inBytes = b.alwaysBytes || x.bytesPay(queries)
	}
	if x.inBytes {
		x.slack = max(x.slack, leastByteSlack)
	}
	const cacheFloats = 1 << 16
	x.spanLeaves = blockRows * min(4, max(1, cacheFloats/(blockRows*blockRows*x.pointFeatures())))
	if x.isBallShaped() && !x.inBytes && !b.neverPrune && (b.alwaysPrune || x.pruningPays(queries)) {
		if err := x.clusterClasses(ctx); err != nil {
			return nil, err
		}
		x.balls = make([]float32, x.groupCount()*blockRows*x.ballFeatures())
		x.groups = make([]float32, blocksFor(x.groupCount())*blockRows*x.ballFeatures())
	}
	x.points = make([]float32, len(x.leaves)*blockRows*x.pointFeatures())
	preferHugePages(x.points)
	x.leafOf = make([]int32, x.count)
	err = parallel.Ranges(ctx, x.groupCount(), 8, func(from, to int) error {
		points := make([]float64, min(x.count, x.pointsHeld())*x.features)
		spare := x.newPoint()
		for group := from; group < to; group++ {
			x.fillGroup(group, points, spare)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return x, nil
}

// isBallShaped reports whether the points that score at least some value always form a ball.
func (x *index) isBallShaped() bool {
	return x.Measure == simlearn.Cosine || x.Measure == simlearn.Euclidean
}

// chooseFrame centres the points, which spends float32's digits on what tells
// rows apart, and picks a unit that keeps them far from overflow.
func (x *index) chooseFrame() {
	x.center, x.unit = make([]float64, x.features), 1
	if x.isBallShaped() {
		center, point := make([]float64, x.features), make([]float64, x.features)
		sample := evenSample(x.count, 256)
		for _, row := range sample {
			x.place(point, x.RawRowView(row), x.Squares[row])
			exact.AddScaled(center, 1/float64(len(sample)), point)
		}
		x.center = center
	}
	if x.Measure != simlearn.Cosine {
		_, exponent := math.Frexp(math.Sqrt(slices.Max(x.Squares)))
		x.unit = math.Ldexp(1, -exponent)
	}
}

// evenSample returns at most size evenly spaced numbers below count.
func evenSample(count, size int) []int {
	sample := make([]int, min(count, size))
	for i := range sample {
		sample[i] = i * count / len(sample)
	}
	return sample
}

// place writes the point of a row with the given squared norm, and returns the point's.
func (x *index) place(point, row []float64, square float64) (pointSquare float64) {
	shrink := 1.0
	if x.Measure == simlearn.Cosine && square > 0 {
		shrink = 1 / math.Sqrt(square)
	}
	point, center := point[:len(row)], x.center[:len(row)]
	for j, value := range row {
		point[j] = (value*shrink - center[j]) * x.unit
	}
	return floats.Dot(point, point)
}

func (x *index) groupByClass() {
	next := make([]int, len(x.classSizes))
	first := 0
	for class, size := range x.classSizes {
		next[class] = first
		x.firstLeaf = append(x.firstLeaf, len(x.leaves))
		for done := 0; done < size; done += blockRows {
			x.leaves = append(x.leaves, leaf{first: first + done, size: min(blockRows, size-done), class: class})
		}
		first += size
	}
	x.firstLeaf = append(x.firstLeaf, len(x.leaves))
	x.order = make([]int, x.count)
	for row, class := range x.classOf {
		x.order[next[class]] = row
		next[class]++
	}
}

// classLeaves returns the leaves of a class. A class that the corpus lacks has none.
func (x *index) classLeaves(class int) interval {
	if class >= len(x.classSizes) {
		return interval{}
	}
	return interval{x.firstLeaf[class], x.firstLeaf[class+1]}
}

// pointsHeld is how many float64 points fillGroup needs room for.
func (x *index) pointsHeld() int {
	if x.balls == nil {
		return blockRows
	}
	return blockRows * blockRows
}

// fillGroup writes the blocks of a group's leaves, and their balls and its own if there are balls.
func (x *index) fillGroup(group int, points, spare []float64) {
	held := 0
	for l := group * blockRows; l < min(len(x.leaves), (group+1)*blockRows); l++ {
		own := points[held:][:x.leaves[l].size*x.features]
		if x.inBytes {
			x.fillLeafInBytes(l, spare)
			continue
		}
		x.fillLeaf(l, own)
		if x.balls != nil {
			x.fillBall(x.balls, l, own, spare)
			held += len(own)
		}
	}
	if x.balls != nil {
		x.fillBall(x.groups, group, points[:held], spare)
	}
}

// fillLeaf writes a leaf's block, and leaves its points in scratch. The squared norms
// are stored a little low, which pays in advance for that row's float32 error.
func (x *index) fillLeaf(l int, scratch []float64) {
	p, leaf := x.features, x.leaves[l]
	block := x.points[l*blockRows*x.pointFeatures():][:blockRows*x.pointFeatures()]
	for slot, row := range x.order[leaf.first:][:leaf.size] {
		point := scratch[slot*p:][:p]
		square := x.place(point, x.RawRowView(row), x.Squares[row])
		for j, coordinate := range point {
			block[j*blockRows+slot] = float32(coordinate)
		}
		block[p*blockRows+slot] = float32(square * (1 - 2*x.slack))
		x.leafOf[row] = int32(l)
	}
	for slot := leaf.size; slot < blockRows; slot++ {
		block[p*blockRows+slot] = paddingSquare
	}
}

// fillBall writes the ball around some points as row i of balls.
func (x *index) fillBall(balls []float32, i int, points, center []float64) {
	p := x.features
	clear(center)
	for point := range slices.Chunk(points, p) {
		exact.AddScaled(center, float64(p)/float64(len(points)), point)
	}
	var radiusSquare float64
	for point := range slices.Chunk(points, p) {
		radiusSquare = max(radiusSquare, exact.SquaredDistance(center, point))
	}
	ball := balls[i/blockRows*blockRows*x.ballFeatures()+i%blockRows:]
	for j, coordinate := range center {
		ball[j*blockRows] = float32(coordinate)
	}
	ball[p*blockRows] = float32(exact.Dot(center, center) * (1 - 2*x.slack))
	ball[(p+1)*blockRows] = float32(radiusSquare * (1 + 2*x.slack))
	ball[(p+2)*blockRows] = float32(math.Sqrt(radiusSquare))
}

// paddingSquare makes the empty slots of a leaf look far away, so they seldom stop a scan.
const paddingSquare = 1e6
