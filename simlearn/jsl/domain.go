package jsl

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// A diagonal A lies in the box |A_kk| ≤ 1. A full one lies in the smallest ball
// around that box, ‖A‖_F ≤ √d. Under the gaussian, either is positive semidefinite.

// size is the number of entries that A has on d features.
func (k kernel) size(d int) int {
	if k.full {
		return d * d
	}
	return d
}

// lowest is the least that an entry of a diagonal A may be.
func (k kernel) lowest() float64 {
	if k.similarity == Gaussian {
		return 0
	}
	return -1
}

func radius(d int) float64 { return math.Sqrt(float64(d)) }

// ball returns the constraints on a full A. Once ctx has ended, its projections are wrong.
func (k kernel) ball(ctx context.Context, d int) hinge.Ball {
	ball := hinge.Ball{Radius: radius(d)}
	if k.similarity == Gaussian {
		ball.OnCone = func(a []float64) { dropNegativePart(ctx, mat.NewDense(d, d, a)) }
	}
	return ball
}

// nearest returns the feasible A that is nearest to a diagonal matrix.
func (k kernel) nearest(diagonal []float64) []float64 {
	a := slices.Clone(diagonal)
	if !k.full {
		k.clip(a)
		return a
	}
	for f := 0; k.similarity == Gaussian && f < len(a); f++ {
		a[f] = max(0, a[f]) // these are the eigenvalues
	}
	a = spread(a)
	hinge.Ball{Radius: radius(len(diagonal))}.Project(a)
	return a
}

// project moves A to the nearest point within its constraints.
func (k kernel) project(ctx context.Context, a []float64) {
	if k.full {
		k.ball(ctx, k.dense().RawMatrix().Cols).Project(a)
	} else {
		k.clip(a)
	}
}

func (k kernel) clip(a []float64) {
	for f, weight := range a {
		a[f] = max(k.lowest(), min(1, weight))
	}
}

// allows reports whether matrices read from a file have the sizes that their constraints allow.
func (k kernel) allows(matrices []float64, d int) bool {
	for a := range slices.Chunk(matrices, k.size(d)) {
		if k.full && floats.Norm(a, 2) > (1+1e-9)*radius(d) || !k.full && (slices.Min(a) < k.lowest() || slices.Max(a) > 1) {
			return false
		}
	}
	return true
}

// dropNegativePart sets the negative eigenvalues of a symmetric matrix to 0. It leaves
// one that is not finite, which a line search may try and will turn down.
func dropNegativePart(ctx context.Context, a *mat.Dense) {
	_, positive, err := linalg.Cholesky(ctx, a)
	if positive || err != nil {
		return
	}
	linalg.Mirror(a)
	values, vectors, err := linalg.Eigen(ctx, a)
	first := slices.IndexFunc(values, func(value float64) bool { return value < 0 })
	if err != nil || first < 0 {
		return
	}
	for e := first; e < len(values); e++ {
		floats.Scale(math.Sqrt(-values[e]), vectors.RawRowView(e))
	}
	negative := vectors.Slice(first, len(values), 0, len(values))
	if linalg.MulAddUpper(ctx, a, negative.T(), negative) == nil {
		linalg.Mirror(a)
	}
}

// spread returns the full matrix with the given diagonal.
func spread(diagonal []float64) []float64 {
	d := len(diagonal)
	a := make([]float64, d*d)
	for k, weight := range diagonal {
		a[k*d+k] = weight
	}
	return a
}
