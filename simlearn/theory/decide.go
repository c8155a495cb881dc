package theory

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Similarity returns the similarity that was measured.
func (g *Goodness) Similarity() simlearn.Similarity {
	if g == nil || g.vote == nil {
		return nil
	}
	return g.vote.similarity
}

// Decide returns, for each raw row, the class that wins the vote and its lead over the
// next. A tie goes to the class whose first labeled voter comes first.
func (g *Goodness) Decide(ctx context.Context, rows mat.Matrix) (classes []string, leads []float64, err error) {
	if g == nil || g.vote == nil {
		return nil, nil, errEmpty
	}
	_, err = g.vote.tally(ctx, rows, false, func(_ int, tallies, _ []float64) {
		winner := slices.Index(tallies, slices.Max(tallies))
		classes, leads = append(classes, g.vote.names[winner]), append(leads, lead(tallies, winner))
	})
	if err != nil {
		return nil, nil, err
	}
	return classes, leads, nil
}

// Predict returns the class that wins the vote on each raw row.
func (g *Goodness) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	classes, _, err := g.Decide(ctx, rows)
	return classes, err
}

// Votes returns what each of g.Voters casts for its own class on one of g.Rows: its weight times
// its similarity. A class's votes sum to its tally, and the margin is the lead of the row's class.
func (g *Goodness) Votes(ctx context.Context, row int) ([]float64, error) {
	if g == nil || g.vote == nil {
		return nil, errEmpty
	}
	judged, err := g.Rows.Rows([]int{row})
	if err != nil {
		return nil, err
	}
	judged, err = dataset.AlignAs(judged, g.Voters.Kind(), g.Voters.Features)
	if err != nil {
		return nil, err
	}
	votes := g.vote.voices()
	if !g.HeldOut {
		votes[row] = 0
	}
	mass := floats.Sum(votes)
	reasonable := slices.DeleteFunc(span(0, len(votes)), func(voter int) bool { return votes[voter] == 0 })
	for voters := range slices.Chunk(reasonable, blockSide) {
		k, _, err := similarities(ctx, g.vote.similarity, judged, g.Voters, voters)
		if err != nil {
			return nil, err
		}
		for at, voter := range voters {
			votes[voter] *= k.At(0, at) / mass
		}
	}
	return votes, nil
}
