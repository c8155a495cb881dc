package metric

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
	"github.com/goodsim/goodsim/simlearn/search"
)

// localBasis returns up to count directions of length 1 for SCML, as rows. Each region is the triplets
// of the anchors nearest to a random one, and gives the few along which its negatives lie farthest beside its positives.
func localBasis(ctx context.Context, t *solving.Training, triplets []dataset.Triplet, count int, random *rand.Rand) (*mat.Dense, error) {
	const anchorsInRegion, tripletsInRegion, mostFromRegion = 30, 60, 8
	features := len(t.Features)
	byAnchor := make([][]dataset.Triplet, t.Centred.RawMatrix().Rows)
	for _, triplet := range triplets {
		byAnchor[triplet.Anchor] = append(byAnchor[triplet.Anchor], triplet)
	}
	var anchors []int
	for row, own := range byAnchor {
		if own != nil {
			anchors = append(anchors, row)
		}
	}
	if anchors == nil {
		return linalg.Identity(features), nil
	}
	fromRegion := min(mostFromRegion, (features+1)/2)
	centres := make([]int, (count+fromRegion-1)/fromRegion)
	for i := range centres {
		centres[i] = anchors[random.IntN(len(anchors))]
	}
	query := simlearn.Query{Rows: frame.Select(t.Centred, centres), K: anchorsInRegion}
	near, err := euclidean(frame.Select(t.Centred, anchors), nil).Search(ctx, search.BackendOf(ctx), query)
	if err != nil {
		return nil, err
	}
	regions := make([][]dataset.Triplet, len(centres))
	for i, list := range near {
		for at := range tripletsInRegion {
			own := byAnchor[anchors[list[at%len(list)].Row]]
			regions[i] = append(regions[i], own[random.IntN(len(own))])
		}
	}
	found := make([][]float64, len(regions))
	err = parallel.For(ctx, len(regions), func(i int) (err error) {
		found[i], err = localDirections(ctx, t, regions[i], fromRegion)
		return err
	})
	if err != nil {
		return nil, err
	}
	values := slices.Concat(found...)
	count = min(count, len(values)/features)
	return mat.NewDense(count, features, values[:count*features]), nil
}

// localDirections returns Fisher's discriminants of some triplets, one after another. It works in the span of their gaps.
func localDirections(ctx context.Context, t *solving.Training, triplets []dataset.Triplet, count int) ([]float64, error) {
	const ridge = 0.1
	pairs := make([][2]int, 2*len(triplets))
	for i, triplet := range triplets {
		pairs[i], pairs[len(triplets)+i] = [2]int{triplet.Anchor, triplet.Positive}, [2]int{triplet.Anchor, triplet.Negative}
	}
	rows, err := span.Of(ctx, gaps(t.Centred, pairs))
	if err != nil {
		return nil, err
	}
	size := rows.Coordinates.RawMatrix().Cols
	within, withinErr := meanSquare(ctx, rows.Coordinates.Slice(0, len(triplets), 0, size).(*mat.Dense))
	between, betweenErr := meanSquare(ctx, rows.Coordinates.Slice(len(triplets), len(pairs), 0, size).(*mat.Dense))
	if err := cmp.Or(withinErr, betweenErr); err != nil {
		return nil, err
	}
	w, err := whitener(ctx, t, within, ridgeOf(t, mat.Trace(within), ridge*float64(len(t.Features))/float64(size)))
	if err != nil {
		return nil, err
	}
	_, directions, err := discriminants(ctx, between, w, min(count, size))
	if err == nil {
		directions, err = rows.Rows(ctx, directions)
	}
	if err != nil {
		return nil, err
	}
	nearest.Normalize(directions)
	return directions.RawMatrix().Data, nil
}
