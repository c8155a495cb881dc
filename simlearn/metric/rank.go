package metric

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

func checkRank(rank int) error { return check.Between("rank", rank, 0, math.MaxInt) }

// principalAxes returns those of x, which has the labeled rows, for a map of low rank to start from. It also maps x.
func principalAxes(ctx context.Context, t *solving.Training, x *mat.Dense, rank int) (l linalg.Dense, z *mat.Dense, err error) {
	rows, features := x.Dims()
	switch {
	case rank > features && features <= rows:
		t.Notes = append(t.Notes, doubt.RankOverFeatures.Note(rank, features))
	case rank > rows:
		t.Notes = append(t.Notes, doubt.RankOverRows.Note(rank, rows))
	}
	l.Dense, err = linalg.Components(ctx, x, nil, min(rank, rows, features))
	if err == nil {
		z, err = solving.Mapped(ctx, x, l)
	}
	return l, z, err
}

// bestFirst turns L so that the labeled rows vary most along its first output.
func bestFirst(ctx context.Context, t *solving.Training, l *mat.Dense) (linalg.Dense, error) {
	if err := t.CheckFinite(0, l.RawMatrix().Data); err != nil {
		return linalg.Dense{}, err
	}
	z, err := solving.Mapped(ctx, t.Centred, linalg.Dense{Dense: l})
	if err == nil {
		l, err = linalg.BestFirst(ctx, l, z)
	}
	return linalg.Dense{Dense: l}, err
}
