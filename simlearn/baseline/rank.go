package baseline

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

func checkRank(rank int) error { return check.Between("rank", rank, 0, math.MaxInt) }

// principalAxes returns those of x, which has the labeled rows, for a map of low rank to start from. It also maps x.
func (t *training) principalAxes(ctx context.Context, x *mat.Dense, rank int) (l linalg.Dense, z *mat.Dense, err error) {
	rows, features := x.Dims()
	switch {
	case rank > features && features <= rows:
		t.Notes = append(t.Notes, doubt.RankOverFeatures.Note(rank, features))
	case rank > rows:
		t.Notes = append(t.Notes, doubt.RankOverRows.Note(rank, rows))
	}
	l.Dense, err = linalg.Components(ctx, x, nil, min(rank, rows, features))
	if err == nil {
		z, err = mapped(ctx, x, l)
	}
	return l, z, err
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
