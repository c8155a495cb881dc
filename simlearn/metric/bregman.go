package metric

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// project makes a few sweeps of Bregman projections from A = I, and returns the upper triangular L with LᵀL = A.
func project(ctx context.Context, x *mat.Dense, constraints []constraint, gamma float64, report func(share float64)) (*mat.Dense, error) {
	const sweeps = 30
	d, random := x.RawMatrix().Cols, rand.New(rand.NewPCG(1, 1))
	// The corrections within a batch cost its size times the features, and must stay small beside the products.
	batch := 6 * min(16, 1+d/24)
	b := newBregman(x, constraints, gamma, batch)
	for sweep := range sweeps {
		report(float64(sweep) / sweeps)
		b.change = 0
		for some := range slices.Chunk(random.Perm(len(constraints)), batch) {
			if err := b.project(ctx, some); err != nil {
				return nil, err
			}
		}
		if sweep > 0 && b.change <= 1e-3*solving.Sum(b.duals) {
			break
		}
	}
	root, ok, err := linalg.Cholesky(ctx, b.a)
	if !ok || !solving.IsModerate(root.RawMatrix().Data) {
		return linalg.Identity(d), err // rounding spoilt this start, and any other will do
	}
	return root, nil
}

// bregman projects A on one constraint after another. With v a pair's difference, each adds β(Av)(Av)ᵀ.
type bregman struct {
	x           *mat.Dense
	constraints []constraint
	gamma       float64
	a           *mat.Dense
	duals       []float64
	change      float64 // in the duals, over this sweep

	gaps, images, steps []float64 // a batch's v, Av and βAv
}

func newBregman(x *mat.Dense, constraints []constraint, gamma float64, batch int) *bregman {
	d := x.RawMatrix().Cols
	return &bregman{
		x: x, constraints: constraints, gamma: gamma, a: linalg.Identity(d), duals: make([]float64, len(constraints)),
		gaps: make([]float64, batch*d), images: make([]float64, batch*d), steps: make([]float64, batch*d),
	}
}

// project reads and writes A only once for a batch. In between, each Av is corrected for the steps before it.
func (b *bregman) project(ctx context.Context, batch []int) error {
	d := b.x.RawMatrix().Cols
	rows := func(values []float64, count int) *mat.Dense { return mat.NewDense(count, d, values[:count*d]) }
	row := func(values []float64, k int) []float64 { return values[k*d:][:d] }
	for k, at := range batch {
		c := b.constraints[at]
		floats.SubTo(row(b.gaps, k), b.x.RawRowView(c.i), b.x.RawRowView(c.j))
	}
	if err := linalg.Mul(ctx, rows(b.images, len(batch)), rows(b.gaps, len(batch)), b.a); err != nil {
		return err
	}
	taken := 0
	for k, at := range batch {
		c, v, av := b.constraints[at], row(b.gaps, k), row(b.images, k)
		for m := range taken {
			floats.AddScaled(av, floats.Dot(row(b.images, m), v), row(b.steps, m))
		}
		distance, inverseSlack := floats.Dot(v, av), 1/c.bound-c.sign*b.duals[at]/b.gamma
		alpha := min(b.duals[at], c.sign*b.gamma/(b.gamma+1)*(1/distance-inverseSlack))
		if alpha == 0 {
			continue
		}
		b.duals[at] -= alpha
		b.change += math.Abs(alpha)
		beta := c.sign * alpha / (1 - c.sign*alpha*distance)
		copy(row(b.images, taken), av)
		floats.ScaleTo(row(b.steps, taken), beta, av)
		taken++
	}
	if taken == 0 {
		return nil
	}
	return linalg.MulAdd(ctx, b.a, rows(b.steps, taken).T(), rows(b.images, taken))
}
