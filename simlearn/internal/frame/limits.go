package frame

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// CheckSquare refuses a features × features matrix beyond the data's limits, or so many of them as a fit holds at its peak
// beyond the memory. Call it before allocating one. The way out, such as "set form=diagonal", may be empty.
func (t *Training) CheckSquare(atPeak float64, wayOut string) error {
	features, limit := len(t.Features), t.limits.WithDefaults().MatrixCells
	if wayOut != "" {
		wayOut += ", "
	}
	if features <= limit/features {
		what := fmt.Sprintf("%s, with its matrices of %d × %[2]d features,", t.Method, features)
		return memory.Check(8*atPeak*float64(features)*float64(features), what, wayOut+"use fewer features, or put a PCA first")
	}
	return fmt.Errorf("%s needs a full matrix of %d × %[2]d features (%.3g GB), which is over the limit matrix_cells=%d; %suse fewer features, or raise the limit",
		t.Method, features, 8e-9*float64(features)*float64(features), limit, wayOut)
}

// CheckScores is [Training.CheckSquare] for matrices of some rows by the classes.
func (t *Training) CheckScores(atPeak float64, rows int) error {
	what := fmt.Sprintf("a score for each of %d rows and %d classes", rows, len(t.Classes))
	return memory.Check(8*atPeak*float64(rows)*float64(len(t.Classes)), what, "check that the label is a class, or use knn or svm")
}

// CheckTargets refuses k targets for each labeled row, if they would not fit in the memory. The largest class bounds k.
func (t *Training) CheckTargets(k int, bytesEach float64) error {
	return check.RoomForNeighbours(len(t.Y), min(k, slices.Max(t.Sizes)), bytesEach)
}

// CheckImpostors is [Training.CheckTargets] for neighbours of other classes.
func (t *Training) CheckImpostors(k int, bytesEach float64) error {
	return check.RoomForNeighbours(len(t.Y), min(k, len(t.Y)-slices.Min(t.Sizes)), bytesEach)
}

// scaleWithin scales the training rows if there is room for them, and for the index or the labeled part that most methods add.
func (t *Training) scaleWithin(x *mat.Dense) (*mat.Dense, error) {
	rows, features := x.Dims()
	what := fmt.Sprintf("has %d rows × %d features, and a fit on them", rows, features)
	if err := memory.Check(2*8*float64(rows)*float64(features), what, "fit on a part of them"); err != nil {
		return nil, err
	}
	return t.scale(x)
}
