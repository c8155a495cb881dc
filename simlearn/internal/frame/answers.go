package frame

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
)

// DoubtAnswers returns a note if a model, which scores scaled rows, gives every labeled row one class.
func (t *Training) DoubtAnswers(score func(rows mat.Matrix) (*mat.Dense, error)) ([]string, error) {
	if len(t.Y) < doubt.FewestAnswers {
		return nil, nil
	}
	order := t.TieOrder()
	samples := []int{slices.Index(t.Y, order[0]), slices.Index(t.Y, order[1])} // these two clear most models
	var winners []int
	for _, rows := range []mat.Matrix{compare.Pick(t.AnyLabeled, samples), t.AnyLabeled} {
		scores, err := score(rows)
		if err != nil {
			return nil, err
		}
		winners = Winners(scores, order)
		if slices.Min(winners) != slices.Max(winners) {
			return nil, nil
		}
	}
	return []string{doubt.SameAnswer.Note(t.Classes[winners[0]])}, nil
}
