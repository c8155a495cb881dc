package search

import (
	"math"
	"math/bits"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
)

// interval is the numbers from one up to, but not including, another.
type interval struct{ from, to int }

// mask has a bit for each of the 64 numbers from base that lie in the interval.
func (v interval) mask(base int) uint64 {
	below := func(end int) uint64 { return 1<<max(0, end-base) - 1 }
	return below(v.to) &^ below(v.from)
}

// team is up to six queries that pass over the leaves together.
type team struct {
	filter
	index   *index
	kernel  kernel
	lanes   []lane
	wanted  interval // of leaves
	skipped interval
	homes   []int // leaves scanned ahead of their turn
	point   []float64
	near    []nearGroups
	helpers []*team // copies that share the work between threads

	searches, leavesSwept int // over the team's life
}

func (x *index) newTeam() *team {
	lines := x.ballFeatures()
	if x.inBytes {
		lines = x.pointFeatures() + 1
	}
	return &team{
		filter: filter{weights: make([]float32, lines*wideLanes)},
		index:  x, lanes: make([]lane, wideLanes), point: x.newPoint(),
	}
}

// reset readies the team for size queries of a class. Their lanes are still to be aimed.
func (t *team) reset(size int, scope simlearn.Scope, class int) {
	x := t.index
	narrow, wide := x.kernels.narrow, x.kernels.wide
	if x.inBytes {
		narrow, wide = x.kernels.bytes.narrow, x.kernels.bytes.wide
	}
	t.lanes, t.homes, t.kernel = t.lanes[:size], t.homes[:0], wide
	if size == 1 {
		t.kernel = narrow
	}
	for i := size; i < wideLanes; i++ {
		t.cuts[i] = float32(math.Inf(1))
	}
	t.wanted, t.skipped = interval{0, len(x.leaves)}, interval{}
	switch scope {
	case simlearn.SameClass:
		t.wanted = x.classLeaves(class)
	case simlearn.OtherClasses:
		t.skipped = x.classLeaves(class)
	}
}

func (t *team) allowed(base int) uint64 { return t.wanted.mask(base) &^ t.skipped.mask(base) }

// findHomes returns for each lane the allowed leaf with the nearest centre, or none.
// It leaves the lanes unaimed.
func (t *team) findHomes() (homes [wideLanes]int) {
	x := t.index
	for i := range t.lanes {
		homes[i], t.cuts[i] = none, float32(math.Inf(-1))
	}
	blocks := interval{t.wanted.from / blockRows, (t.wanted.to + blockRows - 1) / blockRows}
	for i := range t.lanes {
		t.weights[(x.features+1)*wideLanes+i], t.weights[(x.features+2)*wideLanes+i] = 0, 0
	}
	for base := blocks.from; base < blocks.to; base += 64 {
		balls := x.balls[base*blockRows*x.ballFeatures():]
		for pending := blocks.mask(base); ; pending &= pending - 1 {
			if pending = t.kernel.scan(&t.filter, balls, x.ballFeatures(), pending); pending == 0 {
				break
			}
			first := (base + bits.TrailingZeros64(pending)) * blockRows
			allowed := uint32(t.allowed(first))
			for i := range t.lanes {
				if passed := t.passed[i] & allowed; passed != 0 {
					slot := largestOf(&t.values[i], passed)
					homes[i], t.cuts[i] = first+slot, t.values[i][slot]
				}
			}
		}
	}
	return homes
}

func largestOf(values *[blockRows]float32, among uint32) int {
	best := bits.TrailingZeros32(among) % blockRows
	for among &= among - 1; among != 0; among &= among - 1 {
		if slot := bits.TrailingZeros32(among) % blockRows; values[slot] > values[best] {
			best = slot
		}
	}
	return best
}

// visitHome scans a leaf first, so that the thresholds start high.
func (t *team) visitHome(leaf int) {
	if leaf != none && !slices.Contains(t.homes, leaf) {
		t.homes = append(t.homes, leaf)
		t.scan(leaf, 1)
	}
}

func (x *index) spans() int { return (len(x.leaves) + x.spanLeaves - 1) / x.spanLeaves }

// sweep scans those leaves of a span whose balls come within reach of any lane.
func (t *team) sweep(span int) {
	x := t.index
	base := span * x.spanLeaves
	pending := t.allowed(base) & (1<<x.spanLeaves - 1)
	for _, home := range t.homes {
		pending &^= interval{home, home + 1}.mask(base)
	}
	if pending == 0 {
		return
	}
	if x.balls != nil {
		// |z − c| ≤ ρ + r is 2z·c − |c|² + r² + 2ρr ≥ |z|² − ρ², so rows and balls share a cut.
		for i := range t.lanes {
			t.weights[(x.features+2)*wideLanes+i] = float32(2 * math.Sqrt(t.lanes[i].reachSquare))
		}
		first, last := bits.TrailingZeros64(pending)/blockRows, (bits.Len64(pending)-1)/blockRows
		balls := x.balls[(base+first*blockRows)*x.ballFeatures():]
		pending &= t.kernel.mark(&t.filter, balls, x.ballFeatures(), last-first+1) << (first * blockRows)
	}
	t.leavesSwept += bits.OnesCount64(pending)
	t.scan(base, pending)
}

// scan filters the leaves base+b for each bit b of pending, and scores the rows that pass.
func (t *team) scan(base int, pending uint64) {
	x := t.index
	points := x.points[base*blockRows*x.pointFeatures():]
	for ; pending != 0; pending &= pending - 1 {
		if pending = t.kernel.scan(&t.filter, points, x.pointFeatures(), pending); pending == 0 {
			return
		}
		number := base + bits.TrailingZeros64(pending)
		leaf := &x.leaves[number]
		for i := range t.lanes {
			switch passed := t.passed[i] & (1<<leaf.size - 1); {
			case passed == 0 || leaf.class == t.lanes[i].shunned:
			case x.inBytes && t.lanes[i].filtered:
				t.postpone(i, number, passed)
			default:
				t.score(i, x.order[leaf.first:], passed)
			}
		}
	}
}

// score takes the rows that passed lane i's test in order of promise, since each
// one that is kept can rule out the rest.
func (t *team) score(i int, rows []int, passed uint32) {
	x, l := t.index, &t.lanes[i]
	for valuesHold := x.isBallShaped(); passed != 0; {
		slot := largestOf(&t.values[i], passed)
		if valuesHold && t.values[i][slot] < t.cuts[i] {
			return
		}
		passed &^= 1 << slot
		if row := rows[slot]; row != l.self {
			t.offer(i, simlearn.Neighbor{Row: row, Score: x.Score(&l.query, row)})
		}
	}
}

func (t *team) offer(i int, n simlearn.Neighbor) {
	if l := &t.lanes[i]; n.Score >= l.threshold && l.best.offer(n) && l.best.full() {
		t.raise(i, max(l.threshold, l.best.heap[0].Score))
	}
}

// ranked writes what lane i has found over dst, best first.
func (t *team) ranked(i int, dst []simlearn.Neighbor) []simlearn.Neighbor {
	t.scoreWaiting(i)
	return t.lanes[i].best.ranked(dst)
}
