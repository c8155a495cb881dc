package viz

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// isUnformed knows a matrix that was learned on sparse rows, whose entries are costly.
func isUnformed(m mat.Matrix) bool {
	if named, isNamed := m.(simlearn.NamedMatrix); isNamed {
		m = named.Matrix
	}
	_, isSparse := m.(interface{ Work() float64 })
	return isSparse
}

// formed returns such a matrix whole, if it is small enough to draw.
func formed(m simlearn.NamedMatrix) (simlearn.NamedMatrix, error) {
	const widest = 5000
	size, _ := m.Dims()
	if size > widest {
		return m, fmt.Errorf("the matrix has %d features, too many to draw whole; viz.Pairs draws its strongest entries", size)
	}
	whole := mat.NewDense(size, size, nil)
	m.Matrix.(mat.NonZeroDoer).DoNonZero(whole.Set)
	m.Matrix = whole
	return m, nil
}

// joinedAndParted draws the largest entries of each sign that are off the diagonal.
func joinedAndParted(m simlearn.NamedMatrix) *Figure {
	joined, parted, err := simlearn.StrongestPairs(m, mostBars)
	if err != nil {
		return &Figure{err: err}
	}
	bars := func(title string, pairs []simlearn.FeaturePair) *Figure {
		var entries []entry
		for at, pair := range pairs {
			entries = append(entries, entry{i: at, value: pair.Value})
		}
		name := func(e entry) string { return pairs[e.i].Left + " · " + pairs[e.i].Right }
		return rankedBars(title, "entry", entries, name).Sized(3.6, 2.8)
	}
	return Column(figureOf(chart.Heading(cmp.Or(m.Title, "A"))), Row(bars("the pairs that it joins most", joined), bars("and those that it parts", parted)))
}
