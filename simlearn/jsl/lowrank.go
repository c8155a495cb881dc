package jsl

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// factors returns the matrix of y_i K_A(x_i, u_j) for the bilinear or mahalanobis
// similarity. Its rank is at most d + 2, so it is never formed.
func (k kernel) factors(ctx context.Context, x *mat.Dense, y, a []float64) (hinge.Factored, error) {
	rows, d := x.Dims()
	if k.similarity == Bilinear {
		left := mat.NewDense(rows, d, nil)
		err := k.times(ctx, left, x, a)
		return hinge.Factored{Left: signRows(left, y), Right: k.dense()}, err
	}
	// K = 2 xᵀAu + (1 − xᵀAx)·1 + 1·(−uᵀAu). Distances are the same from any origin,
	// and one amid the rows keeps the three terms from cancelling.
	origin := make([]float64, d)
	for i := range rows {
		floats.AddScaled(origin, 1/float64(rows), x.RawRowView(i))
	}
	left, right := mat.NewDense(rows, d+2, nil), mat.NewDense(k.count(), d+2, nil)
	leftErr := k.eachCentred(ctx, x, origin, a, func(i int, v, av []float64) {
		row := left.RawRowView(i)
		row[d], row[d+1] = y[i]*(1-sumOfProducts(av, v)), y[i]
		floats.ScaleTo(row[:d], 2*y[i], av)
	})
	rightErr := k.eachCentred(ctx, k.dense(), origin, a, func(j int, v, av []float64) {
		row := right.RawRowView(j)
		row[d], row[d+1] = 1, -sumOfProducts(av, v)
		copy(row, v)
	})
	return hinge.Factored{Left: left, Right: right}, cmp.Or(leftErr, rightErr)
}

func signRows(m *mat.Dense, y []float64) *mat.Dense {
	for i, sign := range y {
		floats.Scale(sign, m.RawRowView(i))
	}
	return m
}

// eachCentred passes on v = x − origin and Aᵀv for each row of x.
func (k kernel) eachCentred(ctx context.Context, x *mat.Dense, origin, a []float64, use func(row int, v, av []float64)) error {
	rows, d := x.Dims()
	block := min(rows, 8) // few enough to stay in the cache
	if k.full {
		block = min(rows, 240) // enough to repay a pass over A
	}
	v, av := mat.NewDense(block, d, nil), mat.NewDense(block, d, nil)
	for from := 0; from < rows; from += block {
		count := min(block, rows-from)
		for i := range count {
			floats.SubTo(v.RawRowView(i), x.RawRowView(from+i), origin)
		}
		if err := k.times(ctx, av, v, a); err != nil {
			return err
		}
		for i := range count {
			use(from+i, v.RawRowView(i), av.RawRowView(i))
		}
	}
	return nil
}

// times sets dst to x·A. A fused product would round otherwise, and lead to other tied optima.
func (k kernel) times(ctx context.Context, dst, x *mat.Dense, a []float64) error {
	rows, d := x.Dims()
	if k.full {
		return linalg.MulUnfused(ctx, dst, x, mat.NewDense(d, d, a))
	}
	for i := range rows {
		floats.MulTo(dst.RawRowView(i), a, x.RawRowView(i))
	}
	return nil
}

// sumOfProducts adds in order, unlike floats.Dot, whose rounding would send the fixed presets to other tied optima.
func sumOfProducts(u, v []float64) (sum float64) {
	for k, value := range v {
		sum += u[k] * value
	}
	return sum
}

// scorer is f(x) at a fixed α where that is affine in a diagonal A: offset + Σ_k A_kk·term_k(x).
// It holds the moments of the landmarks under α, so a score costs O(d).
type scorer struct {
	similarity            Similarity
	offset                float64
	origin, first, second []float64
}

func (k kernel) scorer(alpha weights) scorer {
	_, d := k.landmarks.Dims()
	s := scorer{similarity: k.similarity, origin: make([]float64, d), first: make([]float64, d), second: make([]float64, d)}
	if k.similarity == Mahalanobis && len(alpha.values) > 0 {
		s.offset, s.origin = floats.Sum(alpha.values), k.dense().RawRowView(alpha.landmarks[0])
	}
	for at, j := range alpha.landmarks {
		for f, value := range k.dense().RawRowView(j) {
			u := value - s.origin[f]
			s.first[f] += alpha.values[at] * u
			s.second[f] += alpha.values[at] * u * u
		}
	}
	return s
}

// terms writes Σ_j α_j x_k u_jk for the bilinear similarity, or −Σ_j α_j (x_k − u_jk)².
func (s scorer) terms(dst, x []float64) []float64 {
	if s.similarity == Bilinear {
		return floats.MulTo(dst, x, s.first)
	}
	dst, origin, first, second := dst[:len(x)], s.origin[:len(x)], s.first[:len(x)], s.second[:len(x)]
	for k, value := range x {
		v := value - origin[k]
		dst[k] = v*(2*first[k]-s.offset*v) - second[k]
	}
	return dst
}

// scores returns f(x) for each row of x.
func (s scorer) scores(x *mat.Dense, a []float64) []float64 {
	scores, terms := make([]float64, x.RawMatrix().Rows), make([]float64, len(a))
	for i := range scores {
		scores[i] = s.offset + floats.Dot(a, s.terms(terms, x.RawRowView(i)))
	}
	return scores
}
