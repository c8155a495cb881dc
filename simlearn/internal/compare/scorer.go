package compare

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Scorer scores one sparse query at a time against some sparse rows. It is for one goroutine.
type Scorer struct {
	Kernel
	rows     *sparse.Rows
	diagonal []float64 // of A, if it is diagonal
	squares  []float64 // of the rows: under a distance less their blank and weighted, and under the cosine their roots

	plain, projected, dots, weights []float64
}

// NewScorer sees later changes to the entries of a diagonal or outer A, unless the measure is a distance.
func (k Kernel) NewScorer(rows *sparse.Rows) *Scorer {
	s := &Scorer{Kernel: k, rows: rows, squares: rows.Squares()}
	if diagonal, isDiagonal := k.A.(*mat.DiagDense); isDiagonal {
		s.diagonal = diagonal.RawBand().Data
	}
	if k.Measure == simlearn.Cosine || s.isDistance() {
		s.squares = make([]float64, rows.Len())
	}
	for j := range s.squares {
		if k.Measure == simlearn.Cosine {
			s.squares[j] = math.Sqrt(rows.Squares()[j])
		} else if s.isDistance() {
			s.squares[j], _ = s.weightedSquare(rows.Gaps(), j)
		}
	}
	return s
}

// Clone returns a scorer for another goroutine.
func (s *Scorer) Clone() *Scorer {
	return &Scorer{Kernel: s.Kernel, rows: s.rows, diagonal: s.diagonal, squares: s.squares}
}

// rowsAtOnce repays the buffers of a clone.
const rowsAtOnce = 64

func (s *Scorer) isDistance() bool {
	return s.Measure == simlearn.Euclidean || s.Measure == simlearn.Mahalanobis || s.Measure == simlearn.Gaussian
}

// weightedSquare returns Σ a_k x_k², and the same with |a_k|.
func (s *Scorer) weightedSquare(x *sparse.Rows, i int) (sum, size float64) {
	if s.diagonal == nil {
		return x.Squares()[i], x.Squares()[i]
	}
	columns, values := x.Row(i)
	for at, column := range columns {
		term := float64(s.diagonal[column] * values[at] * values[at])
		sum, size = sum+term, size+math.Abs(term)
	}
	return sum, size
}

// zeros returns a buffer of that many.
func zeros(buffer *[]float64, size int) []float64 {
	if *buffer == nil {
		*buffer = make([]float64, size)
	}
	clear(*buffer)
	return *buffer
}

// Scores writes those of row i of x. Under the Euclidean measure they are only a hair above the true ones.
func (s *Scorer) Scores(dst []float64, x *sparse.Rows, i int) {
	clear(dst)
	if s.isDistance() {
		s.distances(dst, x, i)
		return
	}
	s.addProducts(dst, x, i)
	square, plain := x.Squares()[i], dst
	if s.Measure == simlearn.Jaccard && s.A != nil {
		plain = zeros(&s.plain, len(dst))
		s.rows.AddDots(plain, 1, x, i)
	}
	norm := math.Sqrt(square)
	for j, product := range dst {
		if product == 0 {
			continue
		}
		switch s.Measure {
		case simlearn.Cosine:
			dst[j] = quotient(product, norm*s.squares[j])
		case simlearn.Dice:
			dst[j] = quotient(product, square+s.squares[j])
		case simlearn.Jaccard:
			dst[j] = quotient(product, square+s.squares[j]-plain[j])
		}
	}
}

func quotient(numerator, denominator float64) float64 {
	if denominator == 0 {
		return 0
	}
	return numerator / denominator
}

// exactScores is Scores with the true Euclidean ones.
func (s *Scorer) exactScores(dst []float64, x *sparse.Rows, i int) {
	if s.Measure != simlearn.Euclidean {
		s.Scores(dst, x, i)
		return
	}
	for j := range dst {
		dst[j] = 0 - sparse.SquaredDistance(x, i, s.rows, j)
	}
}

// distances multiplies (x − y)ᵀA(x − y) out, and takes it term by term where that would cancel.
func (s *Scorer) distances(dst []float64, x *sparse.Rows, i int) {
	if s.diagonal == nil {
		s.rows.Gaps().AddDots(dst, 1, x.Gaps(), i)
	} else {
		s.rows.Gaps().AddWeightedDots(dst, s.diagonal, x.Gaps(), i)
	}
	square, size := s.weightedSquare(x.Gaps(), i)
	for j, product := range dst {
		distance := square + s.squares[j] - 2*product
		if s.Measure == simlearn.Euclidean {
			dst[j] = 1e-9*(square+s.squares[j]+x.Squares()[i]) - distance
			continue
		}
		if math.Abs(distance) < 1e-3*size {
			distance = s.weightedDistance(x, i, j)
		}
		dst[j] = 1 - distance
		if s.Measure == simlearn.Gaussian {
			dst[j] = exact.Exp(-0.5 / s.Variance * distance)
		}
	}
}

func (s *Scorer) weightedDistance(x *sparse.Rows, i, j int) (sum float64) {
	if s.diagonal == nil {
		return sparse.SquaredDistance(x, i, s.rows, j)
	}
	sparse.Merge(x, i, s.rows, j, func(column int, u, v float64) { sum += float64(s.diagonal[column] * (u - v) * (u - v)) })
	return sum
}

// addProducts adds xᵀAy for each row y.
func (s *Scorer) addProducts(dst []float64, x *sparse.Rows, i int) {
	outer, isOuter := s.A.(*sparse.Outer)
	switch {
	case s.A == nil:
		s.rows.AddDots(dst, 1, x, i)
	case isOuter:
		s.addOuterProducts(dst, outer, x, i)
	case s.diagonal != nil && x.Blank == nil:
		s.rows.AddWeightedDots(dst, s.diagonal, x, i)
	default:
		projected := zeros(&s.projected, x.Columns)
		for column, value := range x.Expand(make([]float64, x.Columns), i) {
			if s.diagonal != nil {
				projected[column] = value * s.diagonal[column]
			} else if value != 0 {
				exact.AddScaled(projected, value, s.A.(*mat.Dense).RawRowView(column))
			}
		}
		s.rows.AddTimes(dst, projected)
	}
}

// addOuterProducts finds Aᵀx as a mix of A's own rows.
func (s *Scorer) addOuterProducts(dst []float64, a *sparse.Outer, x *sparse.Rows, i int) {
	dots, weights := zeros(&s.dots, a.Rows.Len()), zeros(&s.weights, a.Rows.Len())
	a.Rows.AddDots(dots, 1, x, i)
	a.Pull(weights, dots)
	if a.Rows == s.rows {
		exact.AddScaled(dst, a.Identity, dots)
	} else {
		s.rows.AddDots(dst, a.Identity, x, i)
	}
	mixed := 0
	for _, weight := range weights {
		if weight != 0 {
			mixed++
		}
	}
	if mixed == 0 {
		return
	}
	projected := zeros(&s.projected, x.Columns)
	a.Rows.AddCombination(projected, weights)
	if x.Blank == nil && 4*mixed < len(weights) {
		s.rows.AddTimesFew(dst, projected)
	} else {
		s.rows.AddTimes(dst, projected)
	}
}
