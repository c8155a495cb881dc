package solving

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Gaussians returns exp(−γ|x_i − y_j|²), by one matrix product. The rows should lie about the origin, or its terms cancel.
func Gaussians(ctx context.Context, x, y mat.Matrix, gamma float64) (*mat.Dense, error) {
	k, err := linalg.Product(ctx, x, y.T())
	squares := squaresOf(y)
	for i, square := range squaresOf(x) {
		row := k.RawRowView(i)
		for j, product := range row {
			row[j] = gamma * (2*product - square - squares[j])
			if row[j] > 0 {
				row[j] = 0
			}
		}
		Exponentiate(row, 0)
	}
	return k, err
}

func squaresOf(rows mat.Matrix) []float64 {
	if x, isSparse := rows.(*sparse.Rows); isSparse {
		return x.Squares()
	}
	x := rows.(*mat.Dense)
	squares := make([]float64, x.RawMatrix().Rows)
	for i := range squares {
		squares[i] = floats.Dot(x.RawRowView(i), x.RawRowView(i))
	}
	return squares
}
