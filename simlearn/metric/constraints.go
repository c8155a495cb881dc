package metric

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

func rowsByClass(t *solving.Training) [][]int {
	rows := make([][]int, len(t.Classes))
	for i, class := range t.Y {
		rows[class] = append(rows[class], i)
	}
	// In the order of their first rows, so that renaming the classes changes nothing.
	slices.SortFunc(rows, func(a, b []int) int { return a[0] - b[0] })
	return rows
}

// countPairs counts the pairs of labeled rows of one class, and of two.
func countPairs(t *solving.Training) (similar, dissimilar int) {
	for _, size := range t.Sizes {
		similar += size * (size - 1) / 2
	}
	return similar, len(t.Y)*(len(t.Y)-1)/2 - similar
}

// pairKind is a set of pairs. With the rows in order of class, it gives the places [from, to)
// of those that go with the row at a place, whose class ends at classEnd, among n.
type pairKind func(place, classEnd, n int) (from, to int)

func similarPairs(place, classEnd, _ int) (from, to int) { return place + 1, classEnd }
func dissimilarPairs(_, classEnd, n int) (from, to int)  { return classEnd, n }
func allPairs(place, _, n int) (from, to int)            { return place + 1, n }

// drawPairs returns so many different pairs of labeled rows, each as likely as any other, or all that there are.
func drawPairs(t *solving.Training, random *rand.Rand, kind pairKind, count int) [][2]int {
	var order, starts []int
	before := []int{0} // how many pairs the earlier places have
	for _, rows := range rowsByClass(t) {
		classEnd := len(order) + len(rows)
		for _, row := range rows {
			from, to := kind(len(order), classEnd, len(t.Y))
			order, starts, before = append(order, row), append(starts, from), append(before, before[len(order)]+to-from)
		}
	}
	// Floyd's algorithm draws without replacement.
	total := before[len(order)]
	count = min(count, total)
	drawn, pairs := make(map[int]bool, count), make([][2]int, 0, count)
	for top := total - count; top < total; top++ {
		number := random.IntN(top + 1)
		if drawn[number] {
			number = top
		}
		drawn[number] = true
		place := sort.SearchInts(before, number+1) - 1
		pairs = append(pairs, [2]int{order[place], order[starts[place]+number-before[place]]})
	}
	return pairs
}

// constraint asks that a pair's squared distance be at most a bound (sign +1), or at least it (−1).
type constraint struct {
	i, j        int
	sign, bound float64
}

// constraints returns ITML's, in the order of their first rows. The bounds are the 5th and 95th
// percentiles of the squared distances. Equal rows are left out, as no matrix moves them.
func constraints(ctx context.Context, t *solving.Training, count int, seed uint64) (constraints []constraint, err error) {
	const sample = 10_000
	random := rand.New(rand.NewPCG(seed, 0x69746d6c))
	tiny := 1e-20 * exact.Dot(t.Spread, t.Spread)
	unequal := func(drawn [][2]int) (pairs [][2]int, distances []float64) {
		pairs = drawn[:0]
		for _, pair := range drawn {
			if ctx.Err() != nil {
				return nil, nil
			}
			distance := exact.SquaredDistance(t.Centred.RawRowView(pair[0]), t.Centred.RawRowView(pair[1]))
			if distance > tiny {
				pairs, distances = append(pairs, pair), append(distances, distance)
			}
		}
		return pairs, distances
	}
	var sampled [][2]int
	if t.Linked != nil {
		sampled = links.Random(random, len(t.Linked.Y), sample)
	} else {
		sampled = drawPairs(t, random, allPairs, sample)
	}
	_, distances := unequal(sampled)
	if distances == nil {
		return nil, ctx.Err()
	}
	slices.Sort(distances)
	add := func(drawn [][2]int, sign, share float64) {
		pairs, _ := unequal(drawn)
		for _, pair := range pairs {
			constraints = append(constraints, constraint{pair[0], pair[1], sign, quantile(distances, share)})
		}
	}
	const bytesForAPair = 150
	same, different, err := pairsOf(t, count, random, bytesForAPair)
	if err != nil {
		return nil, err
	}
	constraints = make([]constraint, 0, len(same)+len(different))
	add(same, 1, 0.05)
	add(different, -1, 0.95)
	slices.SortStableFunc(constraints, func(a, b constraint) int { return a.i - b.i })
	return constraints, ctx.Err()
}

// quantile interpolates between sorted values.
func quantile(sorted []float64, share float64) float64 {
	place := share * float64(len(sorted)-1)
	below := int(place)
	return sorted[below] + (place-float64(below))*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}
