package metric

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

func checkRank(rank int) error { return check.Between("rank", rank, 0, math.MaxInt) }

// checkForm takes the symmetric form for the full one, as a distance's matrix is symmetric anyway.
func checkForm(form simlearn.Form, rank int) error {
	if rank > 0 && form == simlearn.Diagonal {
		return fmt.Errorf("rank is %d, but a diagonal map keeps every feature; set form=full, or rank=0", rank)
	}
	return cmp.Or(checkRank(rank), check.OneOf("form", form, simlearn.Diagonal, simlearn.Symmetric, simlearn.Full))
}

// possibleRank returns the rank that was asked for, or with a note as much as the rows have.
func possibleRank(t *solving.Training, rank int) int {
	rows, features := t.Centred.Dims()
	switch {
	case rank > features && features <= rows:
		t.Notes = append(t.Notes, doubt.RankOverFeatures.Note(rank, features))
	case rank > rows:
		t.Notes = append(t.Notes, doubt.RankOverRows.Note(rank, rows))
	}
	return min(rank, rows, features)
}

// principalAxes returns those of x, which has the rows to learn from, for a map of low rank to start from. It also maps x.
func principalAxes(ctx context.Context, t *solving.Training, x *mat.Dense, rank int) (l linalg.Dense, z *mat.Dense, err error) {
	l.Dense, err = linalg.Components(ctx, x, nil, min(possibleRank(t, rank), x.RawMatrix().Cols))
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
