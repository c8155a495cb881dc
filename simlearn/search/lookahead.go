package search

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// lookahead spares SiLA a pass over a large A for each row and each update. It finds Aᵀx for a block
// of rows in one product, corrects those after each update, and applies the updates to A together.
// The scores then differ from the reference's by rounding, which doubt bounds; docs/search.md has the proof.
type lookahead struct {
	a       exact.Matrix // lacks the pending updates
	form    simlearn.Form
	pending []linalg.Pair

	rows, projected *mat.Dense
	block           interval // of places in the stretch

	size    float64 // bounds the Frobenius norm of |A| with every term since the block began at its full size
	updates int     // since then
}

const (
	fewestLookaheadFeatures = 64
	lookaheadRows           = 20 * wideLanes
)

func newLookahead(a exact.Matrix, form simlearn.Form, rows int) *lookahead {
	rows = min(rows, lookaheadRows)
	a.Symmetric = form == simlearn.Symmetric && linalg.IsSymmetric(a.Dense())
	return &lookahead{a: a, form: form, rows: mat.NewDense(rows, a.Size, nil), projected: mat.NewDense(rows, a.Size, nil)}
}

// settle brings A up to date.
func (h *lookahead) settle(ctx context.Context) error {
	for len(h.pending) > 0 && ctx.Err() == nil {
		count := min(len(h.pending), h.a.PairsAtOnce())
		h.a.AddPairs(h.form, h.pending[:count], exact.Matrix{})
		h.pending = h.pending[count:]
	}
	return ctx.Err()
}

// begin starts a block at a place in the stretch's rows.
func (h *lookahead) begin(ctx context.Context, corpus *corpus, rows []int, place int) error {
	if err := h.settle(ctx); err != nil {
		return err
	}
	count := min(len(rows)-place, lookaheadRows)
	for i, row := range rows[place:][:count] {
		h.rows.SetRow(i, corpus.RawRowView(row))
	}
	h.block = interval{place, place + count}
	h.size, h.updates = length(h.a.Values), 0
	return linalg.Mul(ctx, h.projected.Slice(0, count, 0, h.a.Size).(*mat.Dense), h.rows.Slice(0, count, 0, h.a.Size), h.a.Gonum())
}

// length is the Euclidean norm, raised by more than its squares can lose to underflow.
func length(v []float64) float64 { return math.Sqrt(floats.Dot(v, v) + 1e-300) }

// set points a query at the row in a place.
func (h *lookahead) set(q *exact.Query, place int) {
	q.SetRow(h.rows, place-h.block.from, h.a, h.projected)
}

// update takes in the update at a place.
func (h *lookahead) update(pair linalg.Pair, place int) {
	for i := place + 1 - h.block.from; i < h.block.to-h.block.from; i++ {
		x, projected := h.rows.RawRowView(i), h.projected.RawRowView(i)
		floats.AddScaled(projected, floats.Dot(x, pair.X), pair.V)
		if h.form == simlearn.Symmetric {
			floats.AddScaled(projected, floats.Dot(x, pair.V), pair.X)
		}
	}
	h.pending = append(h.pending, pair)
	h.size += 2 * length(pair.X) * length(pair.V)
	h.updates++
}

// doubt bounds how far a score lies from the reference's, with its share of the rounding of a sum of k.
func (h *lookahead) doubt(k int) float64 {
	const underflow = 1e-50
	return float64(h.a.Size+h.updates+k+8)*0x1p-50*h.size + underflow
}
