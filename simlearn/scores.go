package simlearn

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// ScoringModel is a model that says how sure it is, and so gives probabilities to eval.Predict. All of goodsim's are.
type ScoringModel interface {
	DescribedModel
	// ClassScores has a column for each class of the model's Info, and the predicted class scores highest.
	// A row's probabilities are the softmax of its scores times the sharpness of the calibration.
	ClassScores(ctx context.Context, rows mat.Matrix) (*mat.Dense, error)
	// SetCalibration changes the calibration in the model's Info, and in its file. It changes no prediction.
	SetCalibration(Calibration)
}

// Calibration says how far a model's probabilities can be taken at their word. Its zero value means that none was tried.
type Calibration struct {
	Sharpness float64 `json:"sharpness"`         // 0 stands for 1
	Rows      int     `json:"rows"`              // the held-out labels that set it
	Refusal   string  `json:"refusal,omitempty"` // why there were none, if it was tried
	// Threshold is the score from which on two rows count as the same. It holds only if some Pairs have set it.
	Threshold    float64 `json:"threshold,omitempty"`
	Pairs        int     `json:"pairs,omitempty"`
	PairsAreSeen bool    `json:"pairs_are_seen,omitempty"` // the fit learned from them, and so does better on them than on others
}

// String says how the probabilities were calibrated, or why they were not.
func (c Calibration) String() string {
	if c.Rows > 0 {
		return fmt.Sprintf("the probabilities are calibrated on %d held-out labels", c.Rows)
	}
	const wayOut = "fit with eval.Calibrated(learner) or goodsim fit to have that done"
	return "the probabilities are not calibrated, so take them only as a ranking; " + cmp.Or(c.Refusal, wayOut)
}

// SupportedModel is a model whose scores come from training rows, which eval.Explain then shows.
type SupportedModel interface {
	ScoringModel
	// Support takes one raw row, and the data that the model was fitted on.
	Support(ctx context.Context, row mat.Matrix, train *dataset.Data) (Support, error)
}

// Support is the training rows behind one prediction. It is empty if the model has none.
type Support struct {
	AreNeighbors bool       // they are the row's nearest, and not landmarks that score every row
	Rows         []int      // in the training data; one may come twice
	Votes        *mat.Dense // what each adds for each class
}
