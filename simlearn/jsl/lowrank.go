package jsl

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
)

// factors returns the matrix of y_i K_A(x_i, u_j) for the bilinear or mahalanobis
// similarity. Its rank is at most d + 2, so it is never formed.
func (k kernel) factors(x *mat.Dense, y, a []float64) hinge.Factored {
	rows, d := x.Dims()
	if k.similarity == Bilinear {
		left := mat.NewDense(rows, d, nil)
		for i := range rows {
			floats.Scale(y[i], k.times(left.RawRowView(i), a, x.RawRowView(i)))
		}
		return hinge.Factored{Left: left, Right: k.landmarks}
	}
	// K = 2 xᵀAu + (1 − xᵀAx)·1 + 1·(−uᵀAu). Distances are the same from any origin,
	// and one amid the rows keeps the three terms from cancelling.
	origin := make([]float64, d)
	for i := range rows {
		floats.AddScaled(origin, 1/float64(rows), x.RawRowView(i))
	}
	left, right := mat.NewDense(rows, d+2, nil), mat.NewDense(k.count(), d+2, nil)
	v, av := make([]float64, d), make([]float64, d)
	for i := range rows {
		row := left.RawRowView(i)
		k.times(av, a, floats.SubTo(v, x.RawRowView(i), origin))
		row[d], row[d+1] = 1-sumOfProducts(av, v), 1
		floats.ScaleTo(row[:d], 2, av)
		floats.Scale(y[i], row)
	}
	for j := range k.count() {
		row := right.RawRowView(j)
		k.times(av, a, floats.SubTo(row[:d], k.landmarks.RawRowView(j), origin))
		row[d], row[d+1] = 1, -sumOfProducts(av, row[:d])
	}
	return hinge.Factored{Left: left, Right: right}
}

// times writes Aᵀv.
func (k kernel) times(dst, a, v []float64) []float64 {
	if !k.full {
		return floats.MulTo(dst, a, v)
	}
	clear(dst)
	for m, value := range v {
		floats.AddScaled(dst, value, a[m*len(v):][:len(v)])
	}
	return dst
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
		s.offset, s.origin = floats.Sum(alpha.values), k.landmarks.RawRowView(alpha.landmarks[0])
	}
	for at, j := range alpha.landmarks {
		for f, value := range k.landmarks.RawRowView(j) {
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
