//go:build cuda

package cudaops

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
)

// matrix is an A on the device, by rows or as its diagonal. With no values it is the identity.
type matrix struct {
	values     pointer
	isDiagonal bool
}

// entriesOf returns a's entries by rows, or its diagonal.
func entriesOf(a mat.Matrix) (entries []float64, isDiagonal bool) {
	switch a := a.(type) {
	case nil:
		return nil, false
	case simlearn.NamedMatrix:
		return entriesOf(a.Matrix)
	case mat.Diagonal:
		for j := range a.Diag() {
			entries = append(entries, a.At(j, j))
		}
		return entries, true
	}
	return flat(dense(a)), false
}

func (c *call) uploadMatrix(a mat.Matrix) matrix {
	entries, isDiagonal := entriesOf(a)
	return matrix{upload(c, entries...), isDiagonal}
}

// side completes rows that are on the device with their squares, and their projections under A.
func (c *call) side(values pointer, count, features int, a matrix) sideData {
	s := sideData{count: count, values: values, projected: values, squares: reserve[float64](c, count)}
	c.launch("measureRows", divideUp(count, lanes), blockThreads, values, count, features, s.squares)
	if a.values == 0 {
		return s
	}
	s.projected = reserve[float64](c, count*features)
	if a.isDiagonal {
		c.launchEach("weighRows", count*features, a.values, values, count, features, s.projected)
	} else {
		c.sum("sumProducts", projection(s, features, a.values))
	}
	return s
}

// projection is the product of some rows with a dense A.
func projection(s sideData, features int, a pointer) sumsData {
	return sumsData{
		rows: s.count, columns: features, terms: features,
		x: operandData{s.values, features, 1}, y: operandData{a, 1, features}, entries: s.projected,
	}
}

func (c *call) sum(kernel string, s sumsData) { c.launchSums(kernel, s, upload(c, s)) }

// launchSums queues one of the kernels of tiles.cuh, for sums that are on the device already.
func (c *call) launchSums(kernel string, s sumsData, onDevice pointer) {
	tiles := divideUp(s.rows, tileSide) * divideUp(s.columns, tileSide)
	c.launchSliced(kernel, tiles, tileSide*tileSide*float64(s.terms)*float64Term, onDevice)
}

func isDistance(m simlearn.Measure) bool {
	return m == simlearn.Euclidean || m == simlearn.Mahalanobis || m == simlearn.Gaussian
}

// scoreAll returns the score of each query and row. Weights, unless null, is the diagonal A of a distance.
func (c *call) scoreAll(s scoringData, measure simlearn.Measure, weights pointer, variance float64) pointer {
	pairs := s.queries.count * s.rows.count
	lines := func(values pointer) operandData { return operandData{values, s.features, 1} }
	sums := sumsData{
		rows: s.queries.count, columns: s.rows.count, terms: s.features,
		x: lines(s.queries.values), y: lines(s.rows.values), u: lines(s.queries.projected), v: lines(s.rows.projected),
	}
	if measure == simlearn.Jaccard {
		sums.entries = reserve[float64](c, pairs)
		c.sum("sumProducts", sums)
	}
	plain := sums.entries
	sums.entries = reserve[float64](c, pairs)
	switch {
	case weights != 0:
		sums.u = operandData{weights, 0, 1}
		c.sum("sumWeightedGaps", sums)
	case isDistance(measure):
		c.sum("sumGaps", sums)
	default:
		sums.x = sums.u
		c.sum("sumProducts", sums)
	}
	c.launchEach("finishScores", pairs, upload(c, s), -0.5/variance, plain, sums.entries)
	return sums.entries
}
