package baseline

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

func checkRank(rank int) error { return check.Between("rank", rank, 0, math.MaxInt) }

// principalStart returns the first L of a low rank: the principal axes of x, which has the labeled rows,
// in units that put some neighbours so far apart. Nil stands for each row's nearest under those axes.
func (t *training) principalStart(ctx context.Context, x *mat.Dense, rank int, neighbours [][]simlearn.Neighbor, apart float64) (linalg.Dense, error) {
	rows, features := x.Dims()
	switch {
	case rank > features && features <= rows:
		t.note("rank is %d but there are only %d features, so the map has that many dimensions", rank, features)
	case rank > rows:
		t.note("rank is %d but there are only %d labeled rows, so the map has that many dimensions", rank, rows)
	}
	axes, err := linalg.Components(ctx, x, nil, min(rank, rows, features))
	if err != nil {
		return linalg.Dense{}, err
	}
	l := linalg.Dense{Dense: axes}
	z, err := mapped(ctx, x, l)
	if err == nil && neighbours == nil {
		neighbours, err = ownNeighbours(ctx, z, nil, 1, simlearn.AllRows)
	}
	if err == nil {
		axes.Scale(apart/typicalDistance(z, ones(z.RawMatrix().Cols), neighbours), axes)
	}
	return l, err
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

// bestFirst turns L so that the labeled rows vary most along its first output.
func (t *training) bestFirst(ctx context.Context, l *mat.Dense) (linalg.Dense, error) {
	if err := t.checkFinite(0, l.RawMatrix().Data); err != nil {
		return linalg.Dense{}, err
	}
	z, err := mapped(ctx, t.centred, linalg.Dense{Dense: l})
	if err == nil {
		l, err = linalg.BestFirst(ctx, l, z)
	}
	return linalg.Dense{Dense: l}, err
}
