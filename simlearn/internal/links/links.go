// Package links turns pairs into triplets and back, for the methods and measures that take one kind.
package links

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Methods names those that learn from pairs and triplets.
const Methods = "gcosla, itml, lmnn, lrml, lsml, mmc, oasis, rca, scml, sdml and seraph"

// Count is the number of pairs and triplets. Nil data has none.
func Count(d *dataset.Data) int {
	if d == nil {
		return 0
	}
	return len(d.Pairs) + len(d.Triplets)
}

// Pairs returns d's pairs, and two for each triplet: the anchor is the same as the positive, and different from the negative.
func Pairs(d *dataset.Data) []dataset.Pair {
	pairs := append(make([]dataset.Pair, 0, len(d.Pairs)+2*len(d.Triplets)), d.Pairs...)
	for _, t := range d.Triplets {
		pairs = append(pairs, dataset.Pair{A: t.Anchor, B: t.Positive, Same: true}, dataset.Pair{A: t.Anchor, B: t.Negative})
	}
	return pairs
}

// Rows lists those of each pair and triplet.
func Rows(d *dataset.Data) (rows [][]int) {
	for _, p := range d.Pairs {
		rows = append(rows, []int{p.A, p.B})
	}
	for _, t := range d.Triplets {
		rows = append(rows, []int{t.Anchor, t.Positive, t.Negative})
	}
	return rows
}

// Triplets returns d's triplets, and those of two pairs that share a row, one same and one different. Each such
// pair is in one triplet at least, and a row with many pairs is the anchor of as many, not of their square.
func Triplets(d *dataset.Data, method string) ([]dataset.Triplet, error) {
	partners := map[bool][][]int{true: make([][]int, len(d.Y)), false: make([][]int, len(d.Y))}
	for _, p := range d.Pairs {
		of := partners[p.Same]
		of[p.A], of[p.B] = append(of[p.A], p.B), append(of[p.B], p.A)
	}
	triplets := append([]dataset.Triplet(nil), d.Triplets...)
	for row, same := range partners[true] {
		different := partners[false][row]
		for i := 0; min(len(same), len(different)) > 0 && i < max(len(same), len(different)); i++ {
			triplets = append(triplets, dataset.Triplet{Anchor: row, Positive: same[i%len(same)], Negative: different[i%len(different)]})
		}
	}
	if len(triplets) == 0 {
		return nil, fmt.Errorf("%s learns from triplets, and no row of %s is in both a same pair and a different one; give triplets, or use rca, itml or lsml", method, d.Name)
	}
	return triplets, nil
}

// Random returns that many pairs of two different rows.
func Random(random *rand.Rand, rows, count int) (pairs [][2]int) {
	pairs = slices.Grow(pairs, count)
	for rows > 1 && len(pairs) < count {
		first := random.IntN(rows)
		pairs = append(pairs, [2]int{first, (first + 1 + random.IntN(rows-1)) % rows})
	}
	return pairs
}
