// Package objects holds rows that are no vectors, and compares them: strings, series,
// the user's own values, and the rows of a precomputed matrix.
package objects

import (
	"encoding/binary"
	"fmt"
	"hash"
	"math"
	"slices"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"
)

// Kind says what the rows of some data are.
type Kind string

// The kinds that package dataset documents.
const (
	Dense        Kind = ""
	Sparse       Kind = "sparse"
	Words        Kind = "words"
	Characters   Kind = "characters"
	Strings      Kind = "strings"
	Series       Kind = "series"
	Values       Kind = "values"
	Similarities Kind = "similarities"
)

// Are reports whether rows of a kind are objects.
func Are(kind Kind) bool {
	return kind == Strings || kind == Series || kind == Values || kind == Similarities
}

// AreSparse reports whether rows of a kind are sparse.
func AreSparse(kind Kind) bool { return kind == Sparse || kind == Words || kind == Characters }

// Describe names rows of a kind for a message.
func Describe(kind Kind) string {
	return map[Kind]string{
		Dense: "dense rows of numbers", Sparse: "sparse rows", Words: "sparse counts of words", Characters: "sparse counts of characters",
		Strings: "strings", Series: "series", Values: "values of your own", Similarities: "precomputed similarities",
	}[kind]
}

// Takers names the methods that take rows of a kind that is not dense.
func Takers(kind Kind) string {
	switch {
	case kind == Strings:
		return "the methods that take them are bbs, knn, mixture and gesl"
	case Are(kind):
		return "the methods that take them are bbs, knn and mixture"
	}
	return "the methods that take them are knn, sila, oasis, bbs, jsl, mixture, svm and logistic, and any other after a PCA"
}

// Set is a list of objects of one kind, which never changes. It has no methods, since package dataset gives it to users.
type Set struct {
	kind  Kind
	items []*item
	own   *function // of values, unless they are from a file
	saved *stored   // of values from a file
}

// item is one object. Every part of some data points at the same, which is how a pair is known again.
type item struct {
	letters []rune
	numbers []float64 // a series, or a row of a matrix of similarities
	column  int       // its own in that matrix, or noColumn

	value  any
	digest []byte
	// The similarity to the next value, which the digest covers, is kept so that it is not asked for again.
	next   *item
	toNext float64
}

const noColumn = -1

// largest keeps sums of squares finite.
const largest = 1e100

func firstExtreme(values []float64) int {
	return slices.IndexFunc(values, func(value float64) bool { return !(math.Abs(value) <= largest) })
}

// NewStrings copies texts.
func NewStrings(texts []string) (*Set, error) {
	s := &Set{kind: Strings}
	for row, text := range texts {
		if !utf8.ValidString(text) {
			return nil, fmt.Errorf("row %d is not valid UTF-8; decode it first", row)
		}
		s.items = append(s.items, &item{letters: []rune(text)})
	}
	return s, nil
}

// NewSeries copies series.
func NewSeries(series [][]float64) (*Set, error) {
	s := &Set{kind: Series}
	for row, points := range series {
		if len(points) == 0 {
			return nil, fmt.Errorf("row %d has no point, and a series needs one", row)
		}
		if at := firstExtreme(points); at >= 0 {
			return nil, fmt.Errorf("row %d, point %d: %v is not finite, or too large to compute with", row, at, points[at])
		}
		s.items = append(s.items, &item{numbers: slices.Clone(points)})
	}
	return s, nil
}

// NewSimilarities keeps k. Columns has the one that stands for each row itself, or is nil if the rows are new.
func NewSimilarities(k *mat.Dense, columns []int) (*Set, error) {
	s := &Set{kind: Similarities}
	for row := range k.RawMatrix().Rows {
		it := &item{numbers: k.RawRowView(row), column: noColumn}
		if at := firstExtreme(it.numbers); at >= 0 {
			return nil, fmt.Errorf("row %d, column %d: %v is not finite, or too large to compute with", row, at, it.numbers[at])
		}
		if columns != nil {
			it.column = columns[row]
		}
		s.items = append(s.items, it)
	}
	return s, nil
}

// KindOf returns that of the objects.
func KindOf(s *Set) Kind { return s.kind }

// Len is the number of objects.
func Len(s *Set) int { return len(s.items) }

// At returns a string, a value, or a copy of a series or a row of similarities.
func At(s *Set, row int) any {
	switch it := s.items[row]; s.kind {
	case Strings:
		return string(it.letters)
	case Values:
		return it.value
	default:
		return slices.Clone(it.numbers)
	}
}

// Numbers returns a series or a row of similarities, which must stay unchanged.
func Numbers(s *Set, row int) []float64 { return s.items[row].numbers }

// Letters returns a string, which must stay unchanged.
func Letters(s *Set, row int) []rune { return s.items[row].letters }

// Pick returns some of the objects.
func Pick(s *Set, rows []int) *Set {
	picked := *s
	picked.items = make([]*item, len(rows))
	for i, row := range rows {
		picked.items[i] = s.items[row]
	}
	return &picked
}

// Join returns the objects of two sets of one kind. Values are compared by the function of the first.
func Join(first, second *Set) *Set {
	joined := *first
	joined.items = slices.Concat(first.items, second.items)
	return &joined
}

// Same reports whether two objects are equal.
func Same(x *Set, i int, y *Set, j int) bool {
	a, b := x.items[i], y.items[j]
	switch x.kind {
	case Values:
		return a == b || slices.Equal(a.digest[:valueDigestSize], b.digest[:valueDigestSize])
	case Similarities:
		return a.column == b.column
	}
	return slices.Equal(a.letters, b.letters) && slices.Equal(a.numbers, b.numbers)
}

// Hash adds the objects to a hash.
func Hash(h hash.Hash, s *Set) {
	h.Write([]byte(s.kind))
	var buffer []byte
	for _, it := range s.items {
		if s.kind == Values {
			h.Write(it.digest)
			continue
		}
		buffer = fmt.Appendf(buffer[:0], "%q %d %d ", string(it.letters), it.column, len(it.numbers))
		for _, number := range it.numbers {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(number))
		}
		h.Write(buffer)
	}
}

// HoldsDistances reports whether most rows of a precomputed matrix are least similar to themselves.
func HoldsDistances(s *Set) bool {
	const most = 200 // rows looked at, since every fit asks
	seen, lowest := 0, 0
	for _, it := range s.items[:min(most, len(s.items))] {
		if s.kind != Similarities || it.column == noColumn || it.numbers == nil {
			continue
		}
		seen++
		if self := it.numbers[it.column]; self == slices.Min(it.numbers) && self < slices.Max(it.numbers) {
			lowest++
		}
	}
	return 2*lowest > seen
}
