package search

import (
	"slices"

	"github.com/goodsim/goodsim/simlearn"
)

// ranksBefore is the one order of neighbours: by score, then by the lower row.
func ranksBefore(a, b simlearn.Neighbor) bool {
	return a.Score > b.Score || a.Score == b.Score && a.Row < b.Row
}

// topK keeps the k best neighbours offered so far, in a heap with the worst on top.
type topK struct {
	k    int
	heap []simlearn.Neighbor
}

func (t *topK) reset(k int) { t.k, t.heap = k, t.heap[:0] }

func (t *topK) full() bool { return len(t.heap) == t.k }

// offer reports whether n was kept.
func (t *topK) offer(n simlearn.Neighbor) bool {
	if !t.full() {
		at := len(t.heap)
		t.heap = append(t.heap, n)
		for parent := (at - 1) / 2; at > 0 && ranksBefore(t.heap[parent], n); at, parent = parent, (parent-1)/2 {
			t.heap[at] = t.heap[parent]
		}
		t.heap[at] = n
		return true
	}
	if t.k == 0 || !ranksBefore(n, t.heap[0]) {
		return false
	}
	replaceWorst(t.heap, n)
	return true
}

func replaceWorst(heap []simlearn.Neighbor, n simlearn.Neighbor) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && ranksBefore(heap[child], heap[child+1]) {
			child++
		}
		if !ranksBefore(n, heap[child]) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = n
}

// ranked writes the neighbours over dst, best first.
func (t *topK) ranked(dst []simlearn.Neighbor) []simlearn.Neighbor {
	dst = append(dst[:0], t.heap...)
	for last := len(dst) - 1; last > 0; last-- {
		worst := dst[0]
		replaceWorst(dst[:last], dst[last])
		dst[last] = worst
	}
	return dst
}

func rowsOf(neighbors []simlearn.Neighbor) []int {
	rows := slices.Grow([]int(nil), len(neighbors))
	for _, n := range neighbors {
		rows = append(rows, n.Row)
	}
	return rows
}
