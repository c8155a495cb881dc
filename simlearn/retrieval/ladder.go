package retrieval

import (
	"cmp"
	"math"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
)

// ladder finds where a few rows would stand if all were sorted, and sorts only those few. They are its rungs.
// Every other row falls between two, which a table over the range of values finds at once in nearly every case.
type ladder struct {
	rungs  []simlearn.Neighbor // best first
	starts []int32             // the first rung in each bin, or in a later one
	counts []int               // of the rows that come just before each rung, itself included
	shared []int               // the rows that share a bin with a rung

	top, binsInUnit float64
	lastBin         int64 // as the bits of a float
}

const binsToARung = 24

// bin clamps the bits of a place, which are in its order and need no branch. The top rung is in the middle of bin 1.
func (l *ladder) bin(value float64) int {
	place := int64(math.Float64bits((l.top-value)*l.binsInUnit + 1.5))
	return int(math.Float64frombits(uint64(max(0, min(place, l.lastBin)))))
}

func bestFirst(a, b simlearn.Neighbor) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Row-b.Row) }

// ranks returns those of the relevant rows, from 0 and ascending, among all but self. The next call reuses them.
// With a slack above 0, it is not sure if a row lies within that of a rung.
func (l *ladder) ranks(values []float64, relevant []int, self int, slack float64) (_ []int, isSure bool) {
	if len(relevant) == 0 {
		return nil, true
	}
	l.build(values, relevant, slack)
	if slices.ContainsFunc(l.rungs, func(n simlearn.Neighbor) bool { return l.bin(n.Score+slack) != l.bin(n.Score-slack) }) {
		return nil, false // a row that near could be in the next bin, and never meet the rung
	}
	l.counts = append(l.counts[:0], make([]int, len(relevant)+1)...)
	for _, row := range l.sift(values) {
		value := values[row]
		bin := l.bin(value)
		rung, end := int(l.starts[bin]), int(l.starts[bin+1])
		l.counts[rung]--
		for rung < end && row != self {
			middle := (rung + end) / 2
			n := l.rungs[middle]
			if math.Abs(n.Score-value) < slack && n.Row != row {
				return nil, false
			}
			if n.Score > value || n.Score == value && n.Row < row {
				rung = middle + 1
			} else {
				end = middle
			}
		}
		l.counts[rung]++
	}
	if 0 <= self && self < len(values) {
		l.counts[l.starts[l.bin(values[self])]]--
	}
	before := -1
	for rung, count := range l.counts {
		before += count
		l.counts[rung] = before
	}
	return l.counts[:len(relevant)], true
}

// sift counts each row before the first rung of its bin, with no branch. It returns those whose bin has rungs of its own.
func (l *ladder) sift(values []float64) (rows []int) {
	l.shared = slices.Grow(l.shared[:0], len(values))[:len(values)]
	starts, counts, shared, count := l.starts, l.counts, l.shared, 0
	for row, value := range values {
		bin := l.bin(value)
		first := starts[bin]
		counts[first]++
		shared[count] = row
		count += int(uint32(first-starts[bin+1]) >> 31)
	}
	return l.shared[:count]
}

// build sorts the rungs by bin, and then within each.
func (l *ladder) build(values []float64, relevant []int, slack float64) {
	top, bottom := math.Inf(-1), math.Inf(1)
	for _, row := range relevant {
		top, bottom = max(top, values[row]), min(bottom, values[row])
	}
	bins := min(binsToARung*len(relevant)+256, len(values))
	l.top, l.lastBin = top, int64(math.Float64bits(float64(bins+2)))
	l.binsInUnit = max(math.SmallestNonzeroFloat64, min(float64(bins)/(top-bottom), 1e-3/slack, math.MaxFloat64))
	l.starts = append(l.starts[:0], make([]int32, bins+5)...)
	for _, row := range relevant {
		l.starts[l.bin(values[row])+2]++
	}
	for bin := 1; bin < len(l.starts); bin++ {
		l.starts[bin] += l.starts[bin-1]
	}
	// Placing a bin's rungs moves the next entry from that bin's start to its end, which is the next bin's start.
	l.rungs = slices.Grow(l.rungs[:0], len(relevant))[:len(relevant)]
	for _, row := range relevant {
		next := &l.starts[l.bin(values[row])+1]
		l.rungs[*next] = simlearn.Neighbor{Row: row, Score: values[row]}
		*next++
	}
	for from := 0; from < len(l.rungs); {
		to := int(l.starts[l.bin(l.rungs[from].Score)+1])
		if to-from > 1 {
			slices.SortFunc(l.rungs[from:to], bestFirst)
		}
		from = to
	}
}
