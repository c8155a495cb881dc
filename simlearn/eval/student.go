package eval

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

func sum[T int | float64](values []T) (total T) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

// standardError is that of the mean of independent values, and NaN for fewer than two.
func standardError(values []float64) float64 {
	n, center, squares := float64(len(values)), mean(values), 0.0
	for _, value := range values {
		squares += (value - center) * (value - center)
	}
	return math.Sqrt(squares / (n - 1) / n)
}

// meanAndCI95 also returns half the width of the mean's 95% Student interval.
func meanAndCI95(values []float64) (float64, float64) {
	if len(values) < 2 {
		return mean(values), math.NaN()
	}
	return mean(values), studentAbove(0.025, float64(len(values)-1)) * standardError(values)
}

// studentTail returns P(T > t), for Student's T with ν degrees of freedom.
func studentTail(t, ν float64) float64 { return distuv.StudentsT{Sigma: 1, Nu: ν}.Survival(t) }

// studentAbove returns the t with P(T > t) = tail.
func studentAbove(tail, ν float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: ν}.Quantile(1 - tail)
}
