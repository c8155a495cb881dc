// Package threshold gives a model that was learned from pairs or triplets its first threshold.
package threshold

import (
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// Set takes it from an even sample of the pairs that the model has learned from. With nil
// data it does nothing, and neither does it with pairs of only one kind.
func Set(ctx context.Context, model simlearn.ScoringModel, linked *dataset.Data) error {
	const most = 1000 // of each kind, since every snapshot of a run pays for this
	if linked == nil {
		return nil
	}
	sample, byKind := *linked, map[bool][]dataset.Pair{}
	sample.Pairs, sample.Triplets = nil, nil
	pairs := links.Pairs(linked)
	for _, p := range pairs {
		byKind[p.Same] = append(byKind[p.Same], p)
	}
	if len(byKind) < 2 {
		return nil
	}
	step := 1 + len(pairs)/(2*most+1)
	for _, isSame := range []bool{true, false} {
		for i := 0; i < len(byKind[isSame]); i += step {
			sample.Pairs = append(sample.Pairs, byKind[isSame][i])
		}
	}
	if err := retrieval.Calibrate(ctx, model, &sample); err != nil {
		return err
	}
	c := model.Info().Calibration
	c.PairsAreSeen = true
	model.SetCalibration(c)
	return nil
}
