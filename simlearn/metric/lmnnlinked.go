package metric

import (
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// beginLinked is LMNN on the data's own triplets, which leaves no impostors to look for.
func (s LMNNSettings) beginLinked(ctx context.Context, t *solving.Training) (fit.Algorithm, error) {
	triplets, err := links.Triplets(t.Linked, t.Method)
	if err != nil {
		return nil, err
	}
	var c comparisons
	c.addTriplets(triplets)
	targets, isPulled := make([][]simlearn.Neighbor, len(t.Linked.Y)), make([]bool, len(c.pairs))
	for _, claim := range c.claims {
		if pair := c.pairs[claim[0]]; !isPulled[claim[0]] {
			targets[pair[0]], isPulled[claim[0]] = append(targets[pair[0]], simlearn.Neighbor{Row: pair[1]}), true
		}
	}
	units := startingUnits(t, targets)
	rows, start, err := s.start(ctx, t, units, targets)
	if err != nil {
		return nil, err
	}
	return pairLoss{
		x: rows.Coordinates, start: start, pairs: c.pairs,
		loss: func(distances, slopes []float64) float64 { return s.pullAndPush(isPulled, c.claims, distances, slopes) },
		onFeatures: func(ctx context.Context, t *solving.Training, l linalg.Map) (linalg.Map, error) {
			return s.onFeatures(ctx, t, l, rows, units)
		},
	}.begin(ctx, t, s, s.K, s.Tolerance)
}

func (s LMNNSettings) pullAndPush(isPulled []bool, claims [][2]int, distances, slopes []float64) (value float64) {
	const rounding = 0.01
	for at, distance := range distances {
		if isPulled[at] {
			value += (1 - s.Mu) * distance
			slopes[at] += 1 - s.Mu
		}
	}
	for _, claim := range claims {
		shortfall := 1 + distances[claim[0]] - distances[claim[1]]
		slope := max(0, min(1, shortfall/rounding))
		value += s.Mu * slope * (shortfall - slope*rounding/2)
		slopes[claim[0]] += s.Mu * slope
		slopes[claim[1]] -= s.Mu * slope
	}
	return value
}
