package linalg

import (
	"context"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Pair is an update of rank 1 or 2. Weight is that of the matrix before it, in a sum of the matrices.
type Pair struct {
	X, V   []float64
	Weight float64
}

const pairColumns = 16

// pairKernel takes pairColumns entries of row m through count updates. For each update the panel holds those
// columns of v and then of x, and scalars holds x_m, v_m and the weight. With each term rounded:
//
//	sum += weight·a, and then a += x_m·v + v_m·x.
//
// The sum may be nil.
type pairKernel func(count int, panel, scalars, a, sum *float64)

// Shape says what an update adds, and to what.
type Shape int

// The shapes of an update.
const (
	OneSided      Shape = iota // xvᵀ
	TwoSided                   // xvᵀ + vxᵀ
	StaySymmetric              // the same, to matrices that are symmetric, which halves the work
)

// AddPairs adds each pair to A in turn. Before each, it adds Weight·A to sum, unless that is nil.
// No term is fused, so the bits are those of one update after another, in one pass over A.
func AddPairs(a, sum *mat.Dense, pairs []Pair, shape Shape) {
	pairUpdate{kernel: best.addPairs, a: a, sum: sum, pairs: pairs, shape: shape}.runAll()
}

type pairUpdate struct {
	kernel    pairKernel
	a, sum    *mat.Dense
	pairs     []Pair
	shape     Shape
	upperOnly bool
}

func (u pairUpdate) runAll() {
	const together = 32 // whose columns stay in the L1 cache
	const fewest = 12   // that repay the pass that restores symmetry
	u.upperOnly = u.shape == StaySymmetric && len(u.pairs) >= fewest
	for some := range slices.Chunk(u.pairs, together) {
		u.pairs = some
		u.run()
	}
	if u.upperOnly {
		Mirror(u.a)
	}
	if u.upperOnly && u.sum != nil {
		Mirror(u.sum)
	}
}

// IsSymmetric reports whether a square matrix equals its transpose.
func IsSymmetric(a *mat.Dense) bool {
	const band = 8
	raw := a.RawMatrix()
	for first := 0; first+1 < raw.Rows; first += band {
		for j := first + 1; j < raw.Rows; j++ {
			for i, entry := range raw.Data[j*raw.Stride+first : j*raw.Stride+min(first+band, j)] {
				if entry != raw.Data[(first+i)*raw.Stride+j] {
					return false
				}
			}
		}
	}
	return true
}

func (u pairUpdate) run() {
	const band = 8
	size, _ := u.a.Dims()
	panels := make([]float64, 0, ceilDiv(size, pairColumns)*len(u.pairs)*2*pairColumns)
	for left := 0; left < size; left += pairColumns {
		for _, pair := range u.pairs {
			var v, x [pairColumns]float64
			copy(v[:], pair.V[left:])
			copy(x[:], pair.X[left:])
			panels = append(append(panels, v[:]...), x[:]...)
		}
	}
	rowsATask := band * ceilDiv(1<<20, band*size*len(u.pairs))
	_ = parallel.Ranges(context.Background(), size, rowsATask, func(from, to int) error {
		scalars, scratch := make([]float64, 3*band*len(u.pairs)), make([]float64, 2*pairColumns)
		for top := from; top < to; top += band {
			u.band(top, min(to, top+band), panels, scalars[:0], scratch)
		}
		return nil
	})
}

// band updates a few rows, which share each panel while it is in the cache.
func (u pairUpdate) band(top, bottom int, panels, scalars, scratch []float64) {
	for m := top; m < bottom; m++ {
		for _, pair := range u.pairs {
			scalars = append(scalars, pair.X[m], 0, pair.Weight)
			if u.shape != OneSided {
				scalars[len(scalars)-2] = pair.V[m]
			}
		}
	}
	a, count, first := viewOf(u.a), len(u.pairs), 0
	if u.upperOnly {
		first = top / pairColumns * pairColumns
	}
	var sums view
	if u.sum != nil {
		sums = viewOf(u.sum)
	}
	for left := first; left < a.columns; left += pairColumns {
		width := min(pairColumns, a.columns-left)
		for m := top; m < bottom; m++ {
			panel, own := &panels[2*left*count], &scalars[3*(m-top)*count]
			entries, sum := a.from(m, left)[:width], []float64(nil)
			if u.sum != nil {
				sum = sums.from(m, left)[:width]
			}
			if width == pairColumns {
				u.kernel(count, panel, own, &entries[0], unsafe.SliceData(sum))
				continue
			}
			edge, edgeSum := scratch[:pairColumns], scratch[pairColumns:]
			copy(edge, entries)
			copy(edgeSum, sum)
			u.kernel(count, panel, own, &edge[0], &edgeSum[0])
			copy(entries, edge)
			copy(sum, edgeSum)
		}
	}
}

func addPairs(count int, panel, scalars, a, sum *float64) {
	columns, factors := unsafe.Slice(panel, 2*pairColumns*count), unsafe.Slice(scalars, 3*count)
	entries, sums := (*[pairColumns]float64)(unsafe.Pointer(a)), (*[pairColumns]float64)(unsafe.Pointer(sum))
	for ; len(factors) > 0; factors, columns = factors[3:], columns[2*pairColumns:] {
		xm, vm, weight := factors[0], factors[1], factors[2]
		v, x := (*[pairColumns]float64)(columns), (*[pairColumns]float64)(columns[pairColumns:])
		for l, entry := range entries {
			if sums != nil {
				sums[l] += float64(weight * entry)
			}
			entries[l] = entry + (float64(xm*v[l]) + float64(vm*x[l]))
		}
	}
}
