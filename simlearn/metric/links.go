package metric

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// prepareLinked checks and scales the rows of a method that learns a full matrix from pairs or triplets.
// Their numbers are those of the rows of t.Centred, whether they are the data's own or drawn from its labels.
func prepareLinked(ctx context.Context, s solving.Settings, train *dataset.Data, scale dataset.Scale) (*solving.Training, error) {
	_, t, err := solving.Prepare(ctx, solving.LinkedSettings{Settings: s}, train, scale)
	if err != nil {
		return nil, err
	}
	return t, t.CheckSquare(3, "")
}

func checkPairs(count int) error { return check.Between("pairs", count, 0, 1e7) }

// pairCount is how many of each kind to draw, with metric-learn's default.
func pairCount(t *solving.Training, asked int) int {
	return cmp.Or(asked, min(20*len(t.Classes)*len(t.Classes), 100_000))
}

func randomOf(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x6c696e6b)) }

// pairsOf returns the data's own pairs, or else draws that many of each kind from the labels, if the method has room for them.
func pairsOf(t *solving.Training, count int, random *rand.Rand, bytesEach float64) (same, different [][2]int, err error) {
	if t.Linked != nil {
		same, different = ownPairs(t.Linked)
		return same, different, nil
	}
	count = pairCount(t, count)
	similar, dissimilar := countPairs(t)
	drawn := min(count, similar) + min(count, dissimilar)
	if err := memory.Check(float64(drawn)*bytesEach, fmt.Sprintf("learning from %d pairs", drawn), "set fewer pairs"); err != nil {
		return nil, nil, err
	}
	return drawPairs(t, random, similarPairs, count), drawPairs(t, random, dissimilarPairs, count), nil
}

func ownPairs(linked *dataset.Data) (same, different [][2]int) {
	for _, p := range links.Pairs(linked) {
		if p.Same {
			same = append(same, [2]int{p.A, p.B})
		} else {
			different = append(different, [2]int{p.A, p.B})
		}
	}
	return same, different
}

// checkBothKinds refuses the data's own pairs if they are all of one kind. Labels may give no same pair, which is only noted.
func checkBothKinds(t *solving.Training, same, different [][2]int) error {
	if t.Linked == nil {
		t.NoteSmallClasses(1, "it gives no pair of one class")
	} else if len(same) == 0 || len(different) == 0 {
		return fmt.Errorf("%s needs both same and different pairs, and %s has %d and %d; rca and itml can do with same pairs alone",
			t.Method, t.Linked.Name, len(same), len(different))
	}
	return nil
}

// tripletsOf returns the data's own triplets, or else joins each labeled row with its nearest targets and impostors.
func tripletsOf(ctx context.Context, t *solving.Training, targets, impostors int) (triplets []dataset.Triplet, err error) {
	if t.Linked != nil {
		return links.Triplets(t.Linked, t.Method)
	}
	const bytesForATriplet = 100 // with the comparison made of it
	if err := t.CheckTargets(targets, float64(impostors)*bytesForATriplet); err != nil {
		return nil, err
	}
	t.NoteSmallClasses(targets, fmt.Sprintf("its rows have fewer than k = %d targets", targets))
	same, sameErr := ownNeighbours(ctx, t.Labeled, t.Y, targets, simlearn.SameClass)
	others, othersErr := ownNeighbours(ctx, t.Labeled, t.Y, impostors, simlearn.OtherClasses)
	if err := cmp.Or(sameErr, othersErr); err != nil {
		return nil, err
	}
	count := 0
	for row := range same {
		count += len(same[row]) * len(others[row])
	}
	triplets = slices.Grow(triplets, count)
	for row := range same {
		for _, target := range same[row] {
			for _, impostor := range others[row] {
				triplets = append(triplets, dataset.Triplet{Anchor: row, Positive: target.Row, Negative: impostor.Row})
			}
		}
	}
	return triplets, nil
}

// comparisons is distinct pairs, and claims that one is nearer than another, by their places among those.
type comparisons struct {
	pairs  [][2]int
	claims [][2]int
	places map[[2]int]int
}

func (c *comparisons) add(near, far [2]int) {
	c.claims = append(c.claims, [2]int{c.place(near), c.place(far)})
}

func (c *comparisons) addTriplets(triplets []dataset.Triplet) {
	c.claims = slices.Grow(c.claims, len(triplets))
	for _, t := range triplets {
		c.add([2]int{t.Anchor, t.Positive}, [2]int{t.Anchor, t.Negative})
	}
}

func (c *comparisons) place(pair [2]int) int {
	if c.places == nil {
		c.places = map[[2]int]int{}
	}
	if _, isKnown := c.places[pair]; !isKnown {
		c.places[pair], c.pairs = len(c.pairs), append(c.pairs, pair)
	}
	return c.places[pair]
}

// meanScatter returns the mean of (x − y)(x − y)ᵀ over some pairs of rows, or 0 if there are none.
func meanScatter(ctx context.Context, x *mat.Dense, pairs [][2]int) (*mat.Dense, error) {
	rows, features := x.Dims()
	if len(pairs) == 0 {
		return mat.NewDense(features, features, nil), nil
	}
	if len(pairs) <= 2*rows {
		return meanSquare(ctx, gaps(x, pairs))
	}
	sum := newWeighedPairs(x, nil, pairs)
	if err := sum.weigh(ctx, slices.Repeat([]float64{1 / float64(len(pairs))}, len(pairs))); err != nil {
		return nil, err
	}
	return sum.scatter(ctx)
}

// gaps returns x − y for each pair.
func gaps(x *mat.Dense, pairs [][2]int) *mat.Dense {
	differences := mat.NewDense(len(pairs), x.RawMatrix().Cols, nil)
	for at, p := range pairs {
		floats.SubTo(differences.RawRowView(at), x.RawRowView(p[0]), x.RawRowView(p[1]))
	}
	return differences
}

// meanSquare returns the mean of xxᵀ over the rows.
func meanSquare(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	square, err := linalg.Gram(ctx, x)
	floats.Scale(1/float64(x.RawMatrix().Rows), square.RawMatrix().Data)
	return square, err
}
