package simlearn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// FeaturePair is an entry of a matrix that is off its diagonal.
type FeaturePair struct {
	Left, Right string
	Value       float64
}

// StrongestPairs returns the count largest entries off the diagonal of a square matrix, which join two features, and the
// count most negative, which part them. Each list starts with the strongest, and has two features once, in their stronger order.
//
// It never forms a matrix that was learned on sparse rows. Where going over all its entries would take over a
// few seconds, as when centring has made them all nonzero, it looks among the 2000 features that most rows have.
func StrongestPairs(a NamedMatrix, count int) (joined, parted []FeaturePair, err error) {
	if check.IsEmpty(a.Matrix) {
		return nil, nil, errors.New("the matrix is empty")
	}
	size, columns := a.Dims()
	if size != columns || a.ColumnNames != nil && len(a.ColumnNames) != size {
		return nil, nil, fmt.Errorf("the matrix is %d x %d, with %d names; pairs need a square one, with a name for each column or none", size, columns, len(a.ColumnNames))
	}
	if err := check.Between("the number of pairs", count, 1, 10_000); err != nil {
		return nil, nil, err
	}
	positive, negative := leaders{most: count}, leaders{most: count}
	eachEntry(a.Matrix, func(i, j int, value float64) {
		if i != j && value > positive.floor {
			positive.insert(entry{i, j, value})
		} else if i != j && -value > negative.floor {
			negative.insert(entry{i, j, value})
		}
	})
	return positive.named(a.ColumnNames), negative.named(a.ColumnNames), nil
}

func eachEntry(a mat.Matrix, take func(i, j int, value float64)) {
	const mostWork, mostFeatures = 1e9, 2000
	if outer, isOuter := a.(*sparse.Outer); isOuter && outer.Work() > mostWork {
		columns := outer.Rows.Commonest(mostFeatures)
		outer.Among(columns).DoNonZero(func(i, j int, value float64) { take(columns[i], columns[j], value) })
		return
	}
	if doer, isSparse := a.(mat.NonZeroDoer); isSparse {
		doer.DoNonZero(take)
		return
	}
	size, _ := a.Dims()
	_, isDiagonal := a.(mat.Diagonal)
	for i := 0; i < size && !isDiagonal; i++ {
		for j := range size {
			take(i, j, a.At(i, j))
		}
	}
}

type entry struct {
	i, j  int
	value float64
}

// leaders keeps the entries of largest size, in that order.
type leaders struct {
	most    int
	floor   float64
	entries []entry
}

func (l *leaders) insert(e entry) {
	if at := slices.IndexFunc(l.entries, func(other entry) bool { return other.i == e.j && other.j == e.i }); at >= 0 {
		if math.Abs(e.value) <= math.Abs(l.entries[at].value)*(1+1e-9) { // a symmetric matrix may differ by rounding
			return
		}
		l.entries = slices.Delete(l.entries, at, at+1)
	}
	at, _ := slices.BinarySearchFunc(l.entries, e, func(a, b entry) int {
		return cmp.Or(cmp.Compare(math.Abs(b.value), math.Abs(a.value)), a.i-b.i, a.j-b.j)
	})
	l.entries = slices.Insert(l.entries, at, e)
	if len(l.entries) >= l.most {
		l.entries, l.floor = l.entries[:l.most], math.Abs(l.entries[l.most-1].value)
	}
}

func (l *leaders) named(names []string) (pairs []FeaturePair) {
	for _, e := range l.entries {
		pair := FeaturePair{strconv.Itoa(e.i), strconv.Itoa(e.j), e.value}
		if names != nil {
			pair.Left, pair.Right = names[e.i], names[e.j]
		}
		pairs = append(pairs, pair)
	}
	return pairs
}
