package linalg

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNoEigenvalues is the error for a matrix that is not finite.
var ErrNoEigenvalues = errors.New("the matrix holds values that are too large, or no numbers, so it has no eigenvalues")

// Eigen returns all eigenvalues of a symmetric matrix, largest first, and their vectors as rows.
// Each vector's entry of largest size is positive.
func Eigen(ctx context.Context, a *mat.Dense) (values []float64, vectors *mat.Dense, err error) {
	work, unit, err := inUnits(a)
	if err != nil {
		return nil, nil, err
	}
	t, err := tridiagonalize(ctx, work)
	if err == nil {
		vectors, err = t.basis(ctx)
	}
	if err == nil {
		err = t.diagonalize(ctx, vectors)
	}
	if err != nil {
		return nil, nil, err
	}
	floats.Scale(unit, t.diagonal)
	values, vectors = firstBy(t.diagonal, vectors, len(t.diagonal), func(value float64) float64 { return value })
	return values, vectors, nil
}

// inUnits returns a copy of a, over a power of two that brings its largest entry near 1.
func inUnits(a *mat.Dense) (scaled *mat.Dense, unit float64, err error) {
	scaled = mat.DenseCopyOf(a)
	unit, err = unitOf(scaled)
	floats.Scale(1/unit, scaled.RawMatrix().Data)
	return scaled, unit, err
}

func unitOf(a *mat.Dense) (float64, error) {
	var bits uint64 // sizes are ordered as their bits are, with NaN last
	for i := range a.RawMatrix().Rows {
		for _, value := range a.RawRowView(i) {
			bits = max(bits, math.Float64bits(value)<<1)
		}
	}
	largest := math.Float64frombits(bits >> 1)
	if !(largest <= math.MaxFloat64) {
		return 1, ErrNoEigenvalues
	}
	_, exponent := math.Frexp(largest)
	return math.Ldexp(1, max(-1000, exponent-1)), nil
}

// firstBy returns the count eigenpairs with the largest keys, in that order and with their signs fixed.
func firstBy(values []float64, vectors *mat.Dense, count int, key func(float64) float64) ([]float64, *mat.Dense) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(key(values[j]), key(values[i])) })
	kept, keptVectors := make([]float64, count), mat.NewDense(count, vectors.RawMatrix().Cols, nil)
	for place, i := range order[:count] {
		kept[place] = values[i]
		keptVectors.SetRow(place, vectors.RawRowView(i))
	}
	fixSigns(keptVectors)
	return kept, keptVectors
}

// fixSigns makes each row's entry of largest size positive.
func fixSigns(rows *mat.Dense) {
	for i := range rows.RawMatrix().Rows {
		row := rows.RawRowView(i)
		if floats.Max(row)+floats.Min(row) < 0 {
			floats.Scale(-1, row)
		}
	}
}
