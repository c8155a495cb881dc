package frame

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
)

// Weight is what a labeled row of a class counts for.
func (f *Frame) Weight(class int) float64 {
	if f.Weights == nil {
		return 1
	}
	return f.Weights[class]
}

func (f *Frame) hasSoundWeights() bool {
	isBad := func(weight float64) bool { return check.Positive("", weight) != nil }
	return f.Weights == nil || len(f.Weights) == len(f.Classes) && !slices.ContainsFunc(f.Weights, isBad)
}

// RowWeights returns that of each labeled row.
func (t *Training) RowWeights() []float64 {
	weights := make([]float64, len(t.Y))
	for i, class := range t.Y {
		weights[i] = t.Weight(class)
	}
	return weights
}

// Repeated stands in for class weights where a solver takes none. It returns t with each labeled row
// about as many times as its weight is that of the lightest class. A class's total is off by under one row.
func (t *Training) Repeated() (*Training, error) {
	if t.Weights == nil {
		return t, nil
	}
	lightest, total := slices.Min(t.Weights), 0.0
	for class, size := range t.Sizes {
		total += float64(size) * t.Weights[class] / lightest
	}
	if most := float64(max(100_000, len(t.Classes)*len(t.Y))); total > most {
		return nil, fmt.Errorf("%s weighs a class by repeating its rows, and these weights would make %.0f; bring them nearer to each other", t.Method, total)
	}
	repeated, owed := *t, slices.Repeat([]float64{0.5}, len(t.Classes))
	repeated.Y, repeated.Rows = nil, nil
	var places []int
	for i, class := range t.Y {
		for owed[class] += t.Weights[class] / lightest; owed[class] >= 1; owed[class]-- {
			places = append(places, i)
			repeated.Y, repeated.Rows = append(repeated.Y, class), append(repeated.Rows, t.Rows[i])
		}
	}
	repeated.AnyLabeled = compare.Pick(t.AnyLabeled, places)
	repeated.Labeled, _ = repeated.AnyLabeled.(*mat.Dense)
	return &repeated, nil
}
