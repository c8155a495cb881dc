package eval

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

// keepPairs leaves a split's training rows so many pairs or triplets, and no labels. Fewer are the first of more.
func (r recipe) keepPairs(s *dataset.Split) (err error) {
	train := s.Train
	if links.Count(train) == 0 {
		s.Train, err = train.DrawPairs(r.Pairs, r.Seed+uint64(r.Fold))
		return err
	}
	if r.Pairs > links.Count(train) {
		return fmt.Errorf("%d pairs or triplets were asked for, but a split leaves %d of %s for training; ask for fewer", r.Pairs, links.Count(train), train.Name)
	}
	pairs, triplets := train.Pairs, train.Triplets
	train.Pairs, train.Triplets = nil, nil
	random := rand.New(rand.NewPCG(r.Seed+uint64(r.Fold), budgetStream))
	for _, number := range random.Perm(len(pairs) + len(triplets))[:r.Pairs] {
		if number < len(pairs) {
			train.Pairs = append(train.Pairs, pairs[number])
		} else {
			train.Triplets = append(train.Triplets, triplets[number-len(pairs)])
		}
	}
	train.Y = slices.Repeat([]int{dataset.Unlabeled}, len(train.Y))
	return nil
}

// isOnlyLinked knows data that has pairs or triplets in place of labels.
func isOnlyLinked(data *dataset.Data) bool { return links.Count(data) > 0 && !frame.HasLabels(data) }

// holdouts stand in for folds where rows must leave the fit whole, and take their pairs along.
// Each tests on a quarter of the rows. One whose test rows have no pairs of both kinds is left out.
func holdouts(train *dataset.Data) (splits []*dataset.Split, err error) {
	const count = 4
	for seed := range uint64(count) {
		split, err := train.Split(dataset.Plan{Test: 1.0 / count, Seed: seed + 1})
		if err != nil {
			return nil, err
		}
		if split.Test != nil && (links.Count(train) == 0 || hasBothKinds(split.Test) && hasBothKinds(split.Train)) {
			splits = append(splits, split)
		}
	}
	if splits == nil {
		return nil, errors.New("there are too few pairs to hold out some of both kinds")
	}
	return splits, nil
}

func hasBothKinds(data *dataset.Data) bool {
	pairs := links.Pairs(data)
	return slices.ContainsFunc(pairs, func(p dataset.Pair) bool { return p.Same != pairs[0].Same })
}

// heldOutThreshold returns the one that is best for pairs of rows which the learner's fits did not see.
func heldOutThreshold(ctx context.Context, learner simlearn.Learner, train *dataset.Data) (threshold float64, pairs int, err error) {
	splits, err := holdouts(train)
	if err != nil {
		return 0, 0, err
	}
	tally := newTally(ctx, "calibrating "+learner.Name(), "calibrating", len(splits), featuresSeen(learner, len(train.Features)))
	defer tally.stop()
	var all retrieval.Matches
	for _, split := range splits {
		model, err := learner.Fit(tally.quiet(), split.Train)
		if err != nil {
			return 0, 0, fmt.Errorf("a fit on three quarters of the rows failed: %w", err)
		}
		m, err := retrieval.Match(tally.quiet(), model, split.Test)
		if err != nil {
			return 0, 0, err
		}
		all.Pairs, all.Scores = append(all.Pairs, m.Pairs...), append(all.Scores, m.Scores...)
		tally.add()
	}
	return all.BestThreshold(), len(all.Pairs), nil
}
