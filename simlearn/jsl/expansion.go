package jsl

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// expansion is the gaussian or mahalanobis similarity to groups of landmarks, each under a diagonal
// A of its own. It multiplies (x−u)ᵀA(x−u) out, so that one matrix product does nearly all the work.
// A pair's bits depend on neither the other rows nor the other landmarks.
type expansion struct {
	kernel
	diagonals [][]float64
	columns   []expandedLandmark
	weighted  *mat.Dense // Au for each column
}

type expandedLandmark struct {
	group  int
	u      []float64
	square float64 // uᵀAu
	// Below this distance the terms cancel, as for a row at its landmark or rows far from the origin.
	near float64
}

// expand takes a diagonal and a list of landmarks for each group. Some list must have a landmark.
func (k kernel) expand(diagonals [][]float64, landmarks [][]int) *expansion {
	e := &expansion{kernel: k, diagonals: diagonals}
	for group, list := range landmarks {
		for _, j := range list {
			e.columns = append(e.columns, expandedLandmark{group: group, u: k.dense().RawRowView(j)})
		}
	}
	e.weighted = mat.NewDense(len(diagonals[0]), len(e.columns), nil)
	weighted := e.weighted.RawMatrix()
	for j := range e.columns {
		column := &e.columns[j]
		for f, weight := range diagonals[column.group] {
			au := weight * column.u[f]
			weighted.Data[f*weighted.Stride+j] = au
			column.square += float64(au * column.u[f])
			column.near += float64(1e-3 * math.Abs(au*column.u[f]))
		}
	}
	return e
}

// each passes on every row's similarities, from several threads.
func (e *expansion) each(ctx context.Context, x *mat.Dense, use func(row int, similarities []float64)) error {
	const blockRows = 240 // which are still in the cache after their product
	rows, d := x.Dims()
	return parallel.Ranges(ctx, rows, blockRows, func(from, to int) error {
		products, err := linalg.Product(ctx, x.Slice(from, to, 0, d), e.weighted)
		if err != nil {
			return err
		}
		squares := make([]float64, len(e.diagonals))
		for i := from; i < to; i++ {
			for group, a := range e.diagonals {
				squares[group] = weightedSquare(a, x.RawRowView(i))
			}
			use(i, e.similarities(products.RawRowView(i-from), x.RawRowView(i), squares))
		}
		return nil
	})
}

// similarities overwrites the products xᵀAu, given xᵀAx for each group.
func (e *expansion) similarities(products, x, squares []float64) []float64 {
	for j := range e.columns {
		column := &e.columns[j]
		products[j] = squares[column.group] + column.square - 2*products[j]
		if math.Abs(products[j]) < column.near {
			gap := floats.SubTo(make([]float64, len(x)), x, column.u)
			products[j] = weightedSquare(e.diagonals[column.group], gap)
		}
	}
	isGaussian, exponent := e.similarity == Gaussian, -0.5/e.variance
	for j, distance := range products {
		products[j] = 1 - distance
		if isGaussian {
			products[j] = exact.Exp(exponent * distance)
		}
	}
	return products
}

// weightedSquare returns Σ a_k x_k², in four sums that do not wait for one another.
func weightedSquare(a, x []float64) float64 {
	var s0, s1, s2, s3 float64
	x, k := x[:len(a)], 0
	for ; k+4 <= len(a); k += 4 {
		a, x := a[k:k+4:k+4], x[k:k+4:k+4]
		s0 += float64(a[0] * x[0] * x[0])
		s1 += float64(a[1] * x[1] * x[1])
		s2 += float64(a[2] * x[2] * x[2])
		s3 += float64(a[3] * x[3] * x[3])
	}
	for ; k < len(a); k++ {
		s0 += float64(a[k] * x[k] * x[k])
	}
	return s0 + s1 + s2 + s3
}

// expandedMatrix returns K_A(x_i, u_j) for some landmarks.
func (k kernel) expandedMatrix(ctx context.Context, x mat.Matrix, a []float64, landmarks []int) (*mat.Dense, error) {
	if k.isSparse() {
		return k.between(ctx, a, x, compare.Pick(k.landmarks, landmarks))
	}
	similarities := mat.NewDense(compare.Count(x), len(landmarks), nil)
	return similarities, k.expand([][]float64{a}, [][]int{landmarks}).each(ctx, x.(*mat.Dense), similarities.SetRow)
}

// expandedScores returns f(x) for each row of x, with a column for each pair of A and α.
func (k kernel) expandedScores(ctx context.Context, x *mat.Dense, diagonals [][]float64, alphas []weights) (*mat.Dense, error) {
	var landmarks [][]int
	var values []float64
	for _, alpha := range alphas {
		landmarks, values = append(landmarks, alpha.landmarks), append(values, alpha.values...)
	}
	scores := mat.NewDense(x.RawMatrix().Rows, len(alphas), nil)
	if len(values) == 0 {
		return scores, nil
	}
	e := k.expand(diagonals, landmarks)
	return scores, e.each(ctx, x, func(i int, similarities []float64) {
		sums := scores.RawRowView(i)
		for j, similarity := range similarities {
			sums[e.columns[j].group] += float64(values[j] * similarity)
		}
	})
}
