package eval

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

const (
	// fewestHeldOut labels tell an accuracy to within about 0.2, and enoughHeldOut to within 0.03.
	fewestHeldOut, enoughHeldOut = 20, 1000
)

// Calibrated returns a learner that fits the given one, and then calls [Calibrate].
// Its model is of the same type, and predicts the same. Put it outside [Tuned] and [PCA].
func Calibrated(learner simlearn.Learner) simlearn.Learner {
	if check.IsNil(learner) {
		return nil
	}
	return calibrated{learner}
}

type calibrated struct{ base simlearn.Learner }

func (c calibrated) Name() string { return c.base.Name() }

func (c calibrated) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	ctx = objects.Remember(ctx, nil)
	model, err := c.base.Fit(ctx, train)
	if err == nil {
		err = Calibrate(ctx, model, c.base, train)
	}
	if err != nil {
		return nil, err
	}
	return model, nil
}

// Calibrate changes the probabilities of a model that the learner has fitted on train, so that its mean confidence is its
// accuracy on held-out labels. For those it fits again with a fifth of the labels hidden: five times, or until it has 1000.
//
// With under 20, or if such a fit fails, it only records why in the model's [simlearn.Calibration].
//
// If the model has a threshold for pairs, it also sets that anew, on pairs of rows that four more fits do not see.
func Calibrate(ctx context.Context, model simlearn.Model, learner simlearn.Learner, train *dataset.Data) error {
	if err := train.Check(); err != nil {
		return err
	}
	if check.IsNil(model) || check.IsNil(learner) {
		return errors.New("calibration needs a model, and the learner that fitted it")
	}
	scoring, gives := model.(simlearn.ScoringModel)
	if !gives {
		return fmt.Errorf("the model of %s gives only labels; to be calibrated it must be a simlearn.ScoringModel", learner.Name())
	}
	ctx = objects.Remember(ctx, nil)
	c := scoring.Info().Calibration
	if c.Pairs > 0 {
		if threshold, pairs, err := heldOutThreshold(ctx, learner, train); err == nil {
			c.Threshold, c.Pairs, c.PairsAreSeen = threshold, pairs, false
		}
	}
	if !isOnlyLinked(train) {
		var held heldOutScores
		c.Sharpness, c.Rows, c.Refusal = 0, 0, ""
		if err := held.gather(ctx, learner, train); err != nil {
			c.Refusal = err.Error()
		} else {
			c.Sharpness, c.Rows = held.sharpness(), len(held.scores)
		}
	}
	if ctx.Err() == nil {
		scoring.SetCalibration(c)
	}
	return ctx.Err()
}

// heldOutScores are those of labeled rows under fits that did not see their labels.
type heldOutScores struct {
	scores [][]float64
	right  int
}

func (h *heldOutScores) gather(ctx context.Context, learner simlearn.Learner, train *dataset.Data) error {
	folds, count := innerFolds(train), 0
	for at, rows := range folds {
		count += len(rows)
		if count >= enoughHeldOut {
			folds = folds[:at+1]
			break
		}
	}
	if count < fewestHeldOut {
		return fmt.Errorf("that takes %d labels which can be held out, and there are %d", fewestHeldOut, count)
	}
	tally := newTally(ctx, "calibrating "+learner.Name(), "calibrating", len(folds), featuresSeen(learner, len(train.Features)))
	defer tally.stop()
	for _, rows := range folds {
		model, held, err := fitWithout(tally.quiet(), learner, train, rows)
		if err != nil {
			return fmt.Errorf("a fit on four fifths of the labels failed: %w", err)
		}
		classes, scores, err := classScores(tally.quiet(), model, held, infoOf(model).Classes)
		if err != nil {
			return err
		}
		for i, class := range held.Y {
			h.scores = append(h.scores, scores.RawRowView(i))
			if classes[floats.MaxIdx(scores.RawRowView(i))] == held.Classes[class] {
				h.right++
			}
		}
		tally.add()
	}
	return nil
}

// sharpness bisects for the one at which the mean confidence is the accuracy.
// That counts half an error more, so that a few right answers make no model certain.
func (h *heldOutScores) sharpness() float64 {
	accuracy := (float64(h.right) + 0.5) / float64(len(h.scores)+1)
	low, high := 0x1p-30, 0x1p14 // any sharper, and the hair that breaks a tie would count
	for range 40 {
		middle, confidence := math.Sqrt(low*high), 0.0
		for _, scores := range h.scores {
			probabilities := make([]float64, len(scores))
			softmax(probabilities, scores, middle)
			confidence += floats.Max(probabilities) / float64(len(h.scores))
		}
		if confidence < accuracy {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
