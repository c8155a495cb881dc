package frame

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Problems is the number of scores that a row gets, one for each class against the rest. Two classes are one problem.
func (f *Frame) Problems() int {
	if len(f.Classes) == 2 {
		return 1
	}
	return len(f.Classes)
}

// ProblemNames names the problems for a figure.
func (f *Frame) ProblemNames() []string {
	if len(f.Classes) == 2 {
		return []string{f.Classes[1] + " vs " + f.Classes[0]}
	}
	return slices.Clone(f.Classes)
}

// Signs returns +1 for the labeled rows of a problem's class, and −1 for the rest. Of two classes the second is +1.
func (t *Training) Signs(problem int) []float64 {
	positive := problem + len(t.Classes) - t.Problems()
	y := slices.Repeat([]float64{-1}, len(t.Y))
	for i, class := range t.Y {
		if class == positive {
			y[i] = 1
		}
	}
	return y
}

// TieOrder lists the classes by their first labeled row. They win ties in that order, so their names play no part.
func (t *Training) TieOrder() (order []int) {
	seen := make([]bool, len(t.Classes))
	for _, class := range t.Y {
		if !seen[class] {
			order, seen[class] = append(order, class), true
		}
	}
	return order
}

// IsTieOrder reports whether a list from a file has each class once.
func (f *Frame) IsTieOrder(order []int) bool {
	for place, class := range slices.Sorted(slices.Values(order)) {
		if class != place {
			return false
		}
	}
	return len(order) == len(f.Classes)
}

// Winners returns the class with the largest score in each row. A lone score is the second class's, against 0.
func Winners(scores *mat.Dense, tieOrder []int) []int {
	classes := slices.Repeat(tieOrder[:1], scores.RawMatrix().Rows)
	for i := range classes {
		byClass := scores.RawRowView(i)
		if len(byClass) == 1 {
			byClass = []float64{0, byClass[0]}
		}
		for _, class := range tieOrder[1:] {
			if byClass[class] > byClass[classes[i]] {
				classes[i] = class
			}
		}
	}
	return classes
}

// HingeSharpness turns scores with a margin of 1 into rough log-odds.
const HingeSharpness = 2

// ClassScores gives scores by problem, times a factor, a column for each class. It may overwrite them.
func ClassScores(scores *mat.Dense, tieOrder []int, factor float64) *mat.Dense {
	winners := Winners(scores, tieOrder)
	if rows, problems := scores.Dims(); problems == 1 {
		second := mat.Col(nil, 0, scores)
		scores = mat.NewDense(rows, 2, nil)
		scores.SetCol(1, second)
	}
	scores.Scale(factor, scores)
	for i, winner := range winners {
		Favour(scores.RawRowView(i), winner)
	}
	return scores
}

// Favour raises the winner's score a hair above all others, unless it is there already.
func Favour(scores []float64, winner int) {
	for class, score := range scores {
		if class != winner {
			scores[winner] = max(scores[winner], score+1e-9*(1+math.Abs(score)))
		}
	}
}
