package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
)

const none = -1

// lane is one query's search. It turns "scores at least the threshold" into a
// float32 test that no such row can fail.
type lane struct {
	query   exact.Query
	best    topK
	self    int // the row that may not be found, or none
	shunned int // the class that may not be found, or none

	threshold float64 // no row that scores less is wanted
	// filtered is false for a query beyond float32's range, for which every row passes.
	filtered      bool
	projectedNorm float64 // |Aᵀx|
	pointSquare   float64 // |z|² for the query's point z
	reachSquare   float64 // ρ²: wanted points lie within ρ of z

	// Rows that pass a test in bytes wait to be scored, since a higher threshold will rule most of them out.
	waiting []candidate
	sure    topK // lower bounds on their scores
}

// aim starts lane i on the k best rows for its query that score at least floor.
func (t *team) aim(i, k int, floor float64) {
	x, l := t.index, &t.lanes[i]
	l.best.reset(k)
	l.sure.reset(k)
	l.waiting = l.waiting[:0]
	square := l.query.Square
	if x.Measure != simlearn.Euclidean {
		square = floats.Dot(l.query.Projected, l.query.Projected)
	}
	l.projectedNorm = math.Sqrt(square)
	l.filtered = x.slack < 0.1 && (x.Measure == simlearn.Euclidean || 1e-280 < square && square < 1e280)
	if l.filtered && x.isBallShaped() {
		l.pointSquare = x.place(t.point, l.query.Projected, square)
		l.filtered = l.pointSquare < 1e30
	}
	weights := t.weights[i:]
	switch {
	case l.filtered && x.inBytes:
		t.weighInBytes(i)
	case l.filtered && x.isBallShaped():
		for j, coordinate := range t.point {
			weights[j*wideLanes] = float32(2 * coordinate)
		}
		weights[x.features*wideLanes], weights[(x.features+1)*wideLanes] = -1, 1
	default:
		for j := 0; j < len(weights); j += wideLanes {
			weights[j] = 0
		}
	}
	t.raise(i, floor)
	if square == 0 && x.Measure != simlearn.Euclidean && !slices.ContainsFunc(l.query.Projected, func(q float64) bool { return q != 0 }) {
		t.takeLowestRows(i)
	}
}

// takeLowestRows settles a lane in which every row scores 0, as under SiLA's first A.
func (t *team) takeLowestRows(i int) {
	x, l := t.index, &t.lanes[i]
	for row := 0; row < x.count && !l.best.full() && l.threshold <= 0; row++ {
		if t.allowed(int(x.leafOf[row]))&1 != 0 && row != l.self && x.classOf[row] != l.shunned {
			t.offer(i, simlearn.Neighbor{Row: row, Score: x.Score(&l.query, row)})
		}
	}
	t.cuts[i] = float32(math.Inf(1))
}

// raise sets lane i's threshold.
func (t *team) raise(i int, threshold float64) {
	l := &t.lanes[i]
	l.threshold, l.reachSquare, t.cuts[i] = threshold, 0, float32(math.Inf(-1))
	switch {
	case !l.filtered || math.IsInf(threshold, -1):
	case t.index.isBallShaped():
		t.cutBall(i)
	default:
		t.cutRatio(i)
	}
}

// float32Underflow covers what products and sums lose below float32's normal range.
const float32Underflow = 0x1p-100

// float64Error covers the rounding of a squared distance between unit vectors, and of the reference's cosine.
func (x *index) float64Error() float64 { return x.slack * 0x1p-25 }

// cutBall tests |z − y|² ≤ ρ² in the form 2z·y − |y|² ≥ |z|² − ρ².
func (t *team) cutBall(i int) {
	x, l := t.index, &t.lanes[i]
	reachSquare := (1e-300 - l.threshold) * x.unit * x.unit
	if x.Measure == simlearn.Cosine {
		// Unit vectors at an angle θ are 2 − 2 cos θ apart, squared.
		reachSquare = 2 - 2*l.threshold*(l.query.Norm/l.projectedNorm) + x.float64Error()
	}
	if reachSquare < 1e32 {
		l.reachSquare = max(0, reachSquare)
		t.cuts[i] = float32((1-2*x.slack)*l.pointSquare - (1+2*x.slack)*l.reachSquare - float32Underflow)
	}
}

// cutRatio clears the denominator of Dice or Jaccard: with q = Aᵀx, a score of
// at least t means (q + j·t·x)·y − t|y|² ≥ t|x|², where j is 1 for Jaccard and 0 for Dice.
func (t *team) cutRatio(i int) {
	x, l := t.index, &t.lanes[i]
	norm := l.query.Norm * x.unit
	size := l.projectedNorm*x.unit + math.Abs(l.threshold)*(1+norm+norm*norm)
	if !(size < 1e300) {
		return
	}
	overlap := 0.0
	if x.Measure == simlearn.Jaccard {
		overlap = l.threshold / size
	}
	weights := t.weights[i:]
	for j, q := range l.query.Projected {
		weights[j*wideLanes] = float32(q*x.unit/size + overlap*(l.query.X[j]*x.unit))
	}
	weights[x.features*wideLanes] = float32(-l.threshold / size)
	t.cuts[i] = float32(l.threshold*norm*norm/size - 4*x.slack)
}
