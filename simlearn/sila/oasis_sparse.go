package sila

import (
	"context"
	"errors"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// sparseOASIS is OASIS on sparse rows. A − I is a sum of outer products of them.
type sparseOASIS struct {
	State struct {
		Terms   [][]sparse.Term
		Updates int
	}

	draws
	settings OASISSettings
	train    *frame.Training
	rows     *sparse.Rows
	inverses []float64 // of their lengths, or 0
}

func (s OASISSettings) beginSparse(train *dataset.Data) (*sparseOASIS, error) {
	t, err := prepare("OASIS", s.Name(), train, s.Scale, frame.Takes{Links: true, Sparse: true})
	if err != nil {
		return nil, err
	}
	if s.Rank > 0 {
		return nil, errors.New("on sparse rows oasis takes no rank; put a PCA first")
	}
	taught := t.AnyLabeled
	if t.Linked != nil {
		taught = t.Any
	}
	o := &sparseOASIS{settings: s, train: t, rows: taught.(*sparse.Rows)}
	o.State.Terms, o.inverses = make([][]sparse.Term, o.rows.Len()), make([]float64, o.rows.Len())
	for i, square := range o.rows.Squares() {
		if square > 0 {
			o.inverses[i] = 1 / math.Sqrt(square)
		}
	}
	o.draws, err = s.newDraws(t)
	return o, err
}

func (o *sparseOASIS) matrix() *sparse.Outer {
	return &sparse.Outer{Rows: o.rows, Identity: 1, Terms: o.State.Terms}
}

// Step draws the triplets that [oasis.Step] does.
func (o *sparseOASIS) Step(ctx context.Context, epoch int) (simlearn.Stop, error) {
	count := o.count(o.rows.Len())
	random, a := randomOf(o.settings.Seed, epoch-1), o.matrix()
	toAnchor, toGap := make([]float64, o.rows.Len()), make([]float64, o.rows.Len())
	for done, number := range random.Perm(count) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if done%64 == 0 {
			simlearn.Report(ctx, simlearn.Progress{Done: done, Total: count})
		}
		if t, ok := o.triplet(random, number); ok {
			o.move(a, t, toAnchor, toGap)
		}
	}
	return "", nil
}

// move overwrites the two buffers with each row's dot product with the anchor x, and with the gap g.
func (o *sparseOASIS) move(a *sparse.Outer, t dataset.Triplet, toAnchor, toGap []float64) {
	x, y, z := o.inverses[t.Anchor], o.inverses[t.Positive], o.inverses[t.Negative]
	clear(toAnchor)
	clear(toGap)
	o.rows.AddDots(toAnchor, x, o.rows, t.Anchor)
	o.rows.AddDots(toGap, y, o.rows, t.Positive)
	o.rows.AddDots(toGap, -z, o.rows, t.Negative)
	loss := 1 - x*toGap[t.Anchor]
	for left, dot := range toAnchor {
		if dot == 0 {
			continue
		}
		var sum float64
		for _, term := range a.Terms[left] {
			sum += float64(term.Weight * toGap[term.Right])
		}
		loss -= float64(dot * sum)
	}
	const rounding = 1e-14 // all that is left of the gap between equal rows
	if size := float64(y*toGap[t.Positive]) - float64(z*toGap[t.Negative]); loss > 0 && size > rounding && x > 0 {
		tau := min(o.settings.C, loss/size)
		a.Add(t.Anchor, t.Positive, tau*x*y)
		a.Add(t.Anchor, t.Negative, -tau*x*z)
		o.State.Updates++
	}
}

func (o *sparseOASIS) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	s, t := o.settings, finished(ctx, o.train)
	classifier := nearest.New(t, compare.Kernel{Measure: simlearn.Cosine, A: o.matrix().Clone()}, s.K)
	classifier.BySum = s.Rule == SkNN
	return withThreshold(ctx, t, &Model{settings: s, updates: o.State.Updates, classifier: classifier})
}
