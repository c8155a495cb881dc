package jsl

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Prior names the diagonal matrix R that A starts from and is drawn to.
type Prior string

// The priors. Both KL priors are clipped to [−1, 1].
const (
	Identity Prior = "identity"
	// KL weighs a feature by the divergence of its two classes, taken as Gaussians:
	// log(σ₂/σ₁) + (σ₁² + Δμ²)/2σ₂² − ½. Class 1 is the one set against the rest or,
	// of two classes, that of the first labeled row, so that class names play no part.
	KL Prior = "kl"
	// KLPrinted is the formula that the paper prints in its place, which is often negative:
	// log(σ₁/σ₂) + ½(σ₁²/σ₂² − σ₂²/σ₁² + Δμ²/σ₂²).
	KLPrinted Prior = "kl-printed"
)

// Given returns a prior with one weight a feature. It is used as given, also outside [−1, 1].
func Given(diagonal ...float64) Prior {
	weights := make([]string, len(diagonal))
	for k, weight := range diagonal {
		weights[k] = strconv.FormatFloat(weight, 'g', -1, 64)
	}
	return Prior(strings.Join(weights, ","))
}

// given returns the weights of a prior made by Given, or nil for a named one.
func (p Prior) given() (weights []float64, err error) {
	if p == Identity || p == KL || p == KLPrinted {
		return nil, nil
	}
	for text := range strings.SplitSeq(string(p), ",") {
		weight, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(math.Abs(weight) <= 1e9) {
			return nil, fmt.Errorf("prior is %q; it must be one of identity, kl, kl-printed, or a list such as 1,0.5,0 with a weight of at most 1e9 for each feature", p)
		}
		weights = append(weights, weight)
	}
	return weights, nil
}

// diagonal returns R for labeled rows x with their signs y and moments. Past its features, x may
// have a column that a shape has added, whose weight in a given prior is 1.
func (p Prior) diagonal(x mat.Matrix, y []float64, pooled *moments, features int) ([]float64, error) {
	_, columns := x.Dims()
	weights, err := p.given()
	switch {
	case err != nil:
		return nil, err
	case weights != nil && len(weights) != features:
		return nil, fmt.Errorf("prior has %d weights, but the data has %d features", len(weights), features)
	case weights != nil:
		return append(weights, slices.Repeat([]float64{1}, columns-features)...), nil
	}
	weights = slices.Repeat([]float64{1}, columns)
	if p == Identity || pooled == nil {
		return weights, nil
	}
	first, second := momentsOfSide(x, y, 1), momentsOfSide(x, y, -1)
	for k := range weights {
		weights[k] = p.divergence(first.of(k), second.of(k), pooled.of(k))
	}
	return clipped(weights), nil
}

// bell is a normal distribution.
type bell struct{ mean, variance float64 }

func (p Prior) divergence(first, second, pooled bell) float64 {
	// A class with one row, or a feature constant within it, has no variance of its own.
	floor := 1e-3 * pooled.variance
	if floor < 1e-300 {
		return 0
	}
	var1, var2 := max(first.variance, floor), max(second.variance, floor)
	gap := (first.mean - second.mean) * (first.mean - second.mean)
	if p == KLPrinted {
		return (math.Log(var1/var2) + var1/var2 - var2/var1 + gap/var2) / 2
	}
	return (math.Log(var2/var1) + (var1+gap)/var2 - 1) / 2
}

// moments is Welford's method on every column at once. A constant column has a variance of exactly 0.
type moments struct {
	count          float64
	means, squares []float64
}

func newMoments(columns int) *moments {
	return &moments{means: make([]float64, columns), squares: make([]float64, columns)}
}

func momentsOf(x mat.Matrix) *moments { return momentsOfSide(x, solving.Ones(compare.Count(x)), 1) }

// momentsOfSide takes the rows that have one sign. Objects have no moments.
func momentsOfSide(x mat.Matrix, signs []float64, side float64) *moments {
	var rows []int
	for i, sign := range signs {
		if sign == side {
			rows = append(rows, i)
		}
	}
	switch x := x.(type) {
	case *sparse.Rows:
		return sparseMoments(x.Pick(rows))
	case *mat.Dense:
		m := newMoments(x.RawMatrix().Cols)
		for _, i := range rows {
			m.add(x.RawRowView(i))
		}
		return m
	}
	return nil
}

func (m *moments) add(row []float64) {
	m.count++
	count, means, squares := m.count, m.means[:len(row)], m.squares[:len(row)]
	for k, value := range row {
		before := value - means[k]
		mean := means[k] + before/count
		means[k], squares[k] = mean, squares[k]+before*(value-mean)
	}
}

func (m *moments) of(column int) bell { return bell{m.means[column], m.squares[column] / m.count} }

// clipped returns the nearest point of the box |A_kk| ≤ 1.
func clipped(diagonal []float64) []float64 {
	result := make([]float64, len(diagonal))
	for k, weight := range diagonal {
		result[k] = max(-1, min(1, weight))
	}
	return result
}
