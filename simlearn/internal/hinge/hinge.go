// Package hinge solves JSL's two convex steps exactly. Both minimise a sum of
// hinge losses, so both walk from kink to kink, passing as many kinks in one move
// as the objective keeps falling for.
//
// Ties between kinks could make such a walk cycle. They are broken by raising each
// row's target by its own tiny amount, which moves the optimum by about as little.
//
// On many coordinates a walk would take too many moves, and [Box.SolveWide] takes its place.
package hinge

import (
	"errors"
	"math"
)

// ErrPrecision is the error for a problem too ill-conditioned for float64.
var ErrPrecision = errors.New("the solver lost precision; put the features on one scale, for example with scale=ball")

// side says where a row's residual stands against its kink.
type side int8

const (
	met   side = -1 // no loss
	tight side = 0  // held at the kink
	short side = 1  // in the loss
)

// nudge returns row i's own number between size and twice that.
func nudge(i int, size float64) float64 {
	h := uint64(i+1) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return size * (1 + float64((h^h>>32)>>11)*0x1p-53)
}

// kink is a point along a move at which the objective's slope rises.
type kink struct {
	step, rise float64
	id         int
}

// kinks is a heap with the nearest kink on top. A move passes few of them, so a sort would be wasted.
type kinks []kink

func (h kinks) arrange() {
	for at := len(h)/2 - 1; at >= 0; at-- {
		h.sink(at)
	}
}

func (h kinks) sink(at int) {
	for child := 2*at + 1; child < len(h); at, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].step < h[child].step {
			child++
		}
		if h[at].step <= h[child].step {
			return
		}
		h[at], h[child] = h[child], h[at]
	}
}

func (h *kinks) pop() kink {
	nearest, last := (*h)[0], len(*h)-1
	(*h)[0], *h = (*h)[last], (*h)[:last]
	h.sink(0)
	return nearest
}

// rowKink returns where a residual that falls at the given rate reaches zero.
// A residual that rounding has put just past its kink is taken to be on it.
func rowKink(id int, s side, residual, rate, floor, height float64) (kink, bool) {
	if toward := float64(s) * rate; toward > floor {
		return kink{step: max(0, residual/rate), rise: height * toward, id: id}, true
	}
	return kink{}, false
}

func resized(v []float64, size int) []float64 { return append(v[:0], make([]float64, size)...) }

func removeAt[T any](v []T, at int) []T {
	v[at] = v[len(v)-1]
	return v[:len(v)-1]
}

func largestSize(v []float64) (largest float64) {
	for _, value := range v {
		if size := math.Abs(value); size > largest {
			largest = size
		}
	}
	return largest
}
