//go:build cuda

package cudaops

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// mostRows leaves the kernels' 32-bit row numbers and counts room to spare.
const mostRows = 1 << 30

// index is a corpus on the device: its rows in float64, and their points in float32.
type index struct {
	gpu
	checker         search.Checker
	measure         simlearn.Measure
	count, features int
	classOf         []int
	classStarts     []int // among the points, and then their number

	memory []buffer   // nil once closed
	all    searchData // a search, still without queries
}

func (g gpu) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	checker, err := search.NewChecker(ctx, corpus)
	if err != nil {
		return nil, err
	}
	x := &index{gpu: g, checker: checker, measure: corpus.Measure, classOf: corpus.Classes}
	x.count, x.features = corpus.Rows.Dims()
	if x.count > mostRows {
		return nil, fmt.Errorf("%w: it takes at most %d rows; use the cpu backend", ErrOutOfMemory, mostRows)
	}
	if x.classOf == nil {
		x.classOf = make([]int, x.count)
	}
	var byClass []int
	byClass, x.classStarts = groupByClass(x.classOf, slices.Max(x.classOf)+1)
	err = g.use(ctx, func(c *call) error {
		places := roundUp(x.count, tileSize)
		c.require(x.count*(8*x.features+12)+places*(4*x.depth()+8), fmt.Sprintf("an index of %d x %d", x.count, x.features))
		rows := c.side(upload(c, flat(corpus.Rows)...), x.count, x.features, matrix{})
		center, unit := chooseFrame(corpus, read(c, make([]float64, x.count), rows.squares))
		x.all.scoring = scoringData{measure: measureCode(x.measure), features: x.features, rows: rows}
		x.all.points = pointsData{
			rows: uploadInts(c, byClass), center: upload(c, center...), unit: unit,
			coordinates: reserve[float32](c, places*x.depth()), marks: reserve[[2]float32](c, places),
		}
		c.launchEach("placePoints", places*lanes, upload(c, x.all))
		if c.err == nil {
			x.memory = c.keep()
			c.indexes++
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// depth is the features of a point, padded.
func (x *index) depth() int { return roundUp(x.features, tileDepth) }

// groupByClass lists the places of each class in turn, leaving out classes from count on.
func groupByClass(classOf []int, count int) (places, starts []int) {
	starts = make([]int, count+1)
	for _, class := range classOf {
		if class < count {
			starts[class+1]++
		}
	}
	for class := range count {
		starts[class+1] += starts[class]
	}
	places, next := make([]int, starts[count]), slices.Clone(starts)
	for place, class := range classOf {
		if class < count {
			places[next[class]] = place
			next[class]++
		}
	}
	return places, starts
}

// chooseFrame centres the points, which spends float32's digits on what
// tells rows apart, and picks a unit that keeps them no longer than 2.
func chooseFrame(corpus simlearn.Corpus, squares []float64) (center []float64, unit float64) {
	count, features := corpus.Rows.Dims()
	center = make([]float64, features)
	sample := min(count, 256)
	for i := range sample {
		row := i * count / sample
		if corpus.Measure == simlearn.Euclidean {
			floats.AddScaled(center, 1/float64(sample), corpus.Rows.RawRowView(row))
		} else if corpus.Measure == simlearn.Cosine && squares[row] > 0 {
			floats.AddScaled(center, 1/math.Sqrt(squares[row])/float64(sample), corpus.Rows.RawRowView(row))
		}
	}
	if corpus.Measure == simlearn.Cosine {
		return center, 1
	}
	_, exponent := math.Frexp(math.Sqrt(slices.Max(squares)))
	return center, math.Ldexp(1, -exponent)
}

func (x *index) Backend() string { return x.Name() }

func (x *index) Close() error {
	return x.gpu.use(context.Background(), func(c *call) error {
		if x.memory != nil {
			c.scratch, x.memory = x.memory, nil
			c.indexes--
			c.spareBytes = 0
		}
		return nil
	})
}

// use runs work on an index that is still open.
func (x *index) use(ctx context.Context, work func(*call)) error {
	return x.gpu.use(ctx, func(c *call) error {
		if x.memory == nil {
			return errors.New("the index is closed")
		}
		work(c)
		return nil
	})
}

func (x *index) classes() int { return len(x.classStarts) - 1 }

// placesOf returns where a class's points are. A class that no row has is nowhere.
func (x *index) placesOf(class int) span {
	if class >= x.classes() {
		return span{}
	}
	return span{x.classStarts[class], x.classStarts[class+1]}
}
