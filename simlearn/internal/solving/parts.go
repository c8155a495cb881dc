package solving

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Part is a fixed share of the rows with sums of its own, so that a total does not depend on the threads.
type Part struct {
	From, To      int
	Value         float64
	Sums, Scratch []float64
}

// NewParts divides the rows into up to 16 parts.
func NewParts(rows, leastRows, sums int) []Part {
	parts := make([]Part, max(1, min(16, rows/leastRows)))
	for p := range parts {
		parts[p] = Part{From: p * rows / len(parts), To: (p + 1) * rows / len(parts), Sums: make([]float64, sums)}
	}
	return parts
}

// AddParts has each part work out its value and sums, and adds them up.
func AddParts(ctx context.Context, parts []Part, total []float64, work func(*Part) error) (value float64, err error) {
	err = parallel.For(ctx, len(parts), func(p int) error {
		parts[p].Value = 0
		clear(parts[p].Sums)
		return work(&parts[p])
	})
	clear(total)
	for _, p := range parts {
		value += p.Value
		floats.Add(total, p.Sums)
	}
	return value, err
}

// Sum adds in one order. That of floats.Sum depends on the slice's address.
func Sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
