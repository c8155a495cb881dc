package solving

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// Gaussians returns exp(−γ|x_i − y_j|²), by one matrix product. The rows should lie about the origin, or its terms cancel.
func Gaussians(ctx context.Context, x, y *mat.Dense, gamma float64) (*mat.Dense, error) {
	k, err := linalg.Product(ctx, x, y.T())
	squares := make([]float64, y.RawMatrix().Rows)
	for j := range squares {
		squares[j] = floats.Dot(y.RawRowView(j), y.RawRowView(j))
	}
	for i := range x.RawMatrix().Rows {
		row, square := k.RawRowView(i), floats.Dot(x.RawRowView(i), x.RawRowView(i))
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
