package metric

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
)

// startingUnits gives the features one spread, and the targets a mean squared distance of 1.
// A margin much wider than that makes impostors of most rows.
func startingUnits(t *solving.Training, targets [][]simlearn.Neighbor) linalg.Diagonal {
	units := make(linalg.Diagonal, len(t.Features))
	for j, spread := range t.Spread {
		units[j] = 1 / cmp.Or(spread, 1)
	}
	floats.Scale(1/typicalDistance(t.Centred, units, targets), units)
	return units
}

// typicalDistance is the root mean square distance of rows from their neighbours, in some units. It is 1 if those are copies.
func typicalDistance(x *mat.Dense, units []float64, neighbours [][]simlearn.Neighbor) float64 {
	var total, count float64
	gap := make([]float64, len(units))
	for i, list := range neighbours {
		for _, neighbour := range list {
			floats.Mul(floats.SubTo(gap, x.RawRowView(i), x.RawRowView(neighbour.Row)), units)
			total, count = total+floats.Dot(gap, gap), count+1
		}
	}
	if total <= 1e-8*count {
		return 1
	}
	return math.Sqrt(total / count)
}

// start returns the rows to learn on, which are in the starting units, and the first L for them.
func (s LMNNSettings) start(ctx context.Context, t *solving.Training, units linalg.Diagonal, targets [][]simlearn.Neighbor,
) (span.Span, linalg.Map, error) {
	x, err := solving.Mapped(ctx, t.Centred, units)
	switch {
	case err != nil:
		return span.Span{}, nil, err
	case s.Form == simlearn.Diagonal:
		return span.Span{Coordinates: x}, solving.Ones(len(units)), nil
	case s.Rank > 0:
		l, z, err := principalAxes(ctx, t, x, s.Rank)
		if err == nil {
			floats.Scale(1/typicalDistance(z, solving.Ones(z.RawMatrix().Cols), targets), solving.Entries(l))
		}
		return span.Span{Coordinates: x}, l, err
	}
	rows, err := span.Of(ctx, x)
	if err != nil {
		return rows, nil, err
	}
	return rows, linalg.Dense{Dense: linalg.Identity(rows.Coordinates.RawMatrix().Cols)}, nil
}

// onFeatures turns an L for the rows that start gave into one for the scaled features.
func (s LMNNSettings) onFeatures(ctx context.Context, t *solving.Training, l linalg.Map, rows span.Span, units linalg.Diagonal,
) (linalg.Map, error) {
	dense, ok := l.(linalg.Dense)
	if !ok {
		floats.Mul(solving.Entries(l), units)
		return l, nil
	}
	whole, err := rows.Map(ctx, dense.Dense)
	if err == nil {
		err = units.Apply(ctx, whole, whole)
	}
	if err != nil || s.Rank == 0 {
		return linalg.Dense{Dense: whole}, err
	}
	return bestFirst(ctx, t, whole)
}
