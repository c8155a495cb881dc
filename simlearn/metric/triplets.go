package metric

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// triplets is LMNN's objective as a function of L, over the rows listed as possible impostors.
// An optimum at which no other row is an impostor is the true one.
type triplets struct {
	*pairSum
	y        []int
	mu       float64
	rounding float64 // the hinge is a parabola from 0 to here
	squares  []float64

	targets [][]simlearn.Neighbor
	*impostors
}

func newTriplets(x *mat.Dense, shape linalg.Map, y []int, targets [][]simlearn.Neighbor, mu float64) *triplets {
	return &triplets{
		pairSum: newPairSum(x, shape, 256), impostors: newImpostors(y),
		y: y, mu: mu, squares: make([]float64, len(y)), targets: targets,
	}
}

func (t *triplets) moveTo(ctx context.Context, l []float64) error {
	err := t.pairSum.moveTo(ctx, l)
	for i := range t.squares {
		t.squares[i] = floats.Dot(t.z.RawRowView(i), t.z.RawRowView(i))
	}
	return err
}

func (t *triplets) distance(i, j int) float64 {
	return max(0, t.squares[i]+t.squares[j]-2*floats.Dot(t.z.RawRowView(i), t.z.RawRowView(j)))
}

func (t *triplets) at(ctx context.Context, l, gradient []float64) (float64, error) {
	if err := t.moveTo(ctx, l); err != nil {
		return 0, err
	}
	value, err := t.gather(ctx, func(p *solving.Part) error {
		for i := p.From; i < p.To; i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			t.addRow(p, i)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return value, t.gradient(ctx, gradient, l)
}

func (t *triplets) addRow(p *solving.Part, i int) {
	k := len(t.targets[i])
	p.Scratch = slices.Grow(p.Scratch[:0], 2*k)
	margins, pulls, reach := p.Scratch[:k], p.Scratch[k:2*k], 0.0
	for at, target := range t.targets[i] {
		d := t.distance(i, target.Row)
		margins[at], pulls[at], reach = 1+d, 1-t.mu, max(reach, 1+d)
		p.Value += (1 - t.mu) * d
	}
	for _, l := range t.Lists[i] {
		d, push := t.distance(i, int(l)), 0.0
		if d >= reach {
			continue
		}
		for at, margin := range margins {
			if inside := margin - d; inside > 0 {
				slope := 1.0
				if inside < t.rounding {
					slope = inside / t.rounding
				}
				p.Value += t.mu * slope * (inside - slope*t.rounding/2)
				pulls[at] += t.mu * slope
				push += t.mu * slope
			}
		}
		t.add(p, i, int(l), -push)
	}
	for at, target := range t.targets[i] {
		t.add(p, i, target.Row, pulls[at])
	}
}
