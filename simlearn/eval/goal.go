package eval

import (
	"context"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// goal is what tuning goes by: the first of the measures, or with none an accuracy.
type goal struct {
	balanced bool
	measures []Measure
	isUnseen bool // the test rows will be of other classes
}

func (g goal) first() []Measure { return g.measures[:min(1, len(g.measures))] }

func (g goal) isAccuracy() bool {
	return len(g.measures) == 0 || hasMeasure(g.first(), Accuracy(), BalancedAccuracy())
}

func (g goal) isBalanced() bool { return g.balanced || hasMeasure(g.first(), BalancedAccuracy()) }

func (g goal) lead(value float64) float64 {
	if len(g.measures) == 0 {
		return value
	}
	return g.measures[0].lead(value)
}

// validate scores a candidate on the validation rows, or without them on parts of the training rows in turn.
func (g goal) validate(ctx context.Context, c *candidate, train, validation *dataset.Data) (float64, error) {
	score := func(fitted *candidate, fit, held *dataset.Data) (float64, error) {
		if fitted.fit(ctx, fit); fitted.err != nil {
			return 0, fitted.err
		}
		e := newExam(ctx, fitted.model, held)
		e.threshold = (*retrieval.Matches).BestThreshold
		return e.score(g.measures[0])
	}
	if validation != nil {
		return score(c, train, validation)
	}
	inner := holdouts
	if g.isUnseen && !isOnlyLinked(train) {
		inner = classFolds
	}
	splits, err := inner(train)
	scores := make([]float64, len(splits))
	for i := 0; i < len(splits) && err == nil; i++ {
		scores[i], err = score(&candidate{learner: c.learner}, splits[i].Train, splits[i].Test)
	}
	return mean(scores), err
}
