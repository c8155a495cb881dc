package baseline

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// part is a fixed share of the rows with sums of its own, so that a total does not depend on the threads.
type part struct {
	from, to      int
	value         float64
	sums, scratch []float64
}

func newParts(rows, leastRows, sums int) []part {
	parts := make([]part, max(1, min(16, rows/leastRows)))
	for p := range parts {
		parts[p] = part{from: p * rows / len(parts), to: (p + 1) * rows / len(parts), sums: make([]float64, sums)}
	}
	return parts
}

// addParts has each part work out its value and sums, and adds them up.
func addParts(ctx context.Context, parts []part, total []float64, work func(*part) error) (value float64, err error) {
	err = parallel.For(ctx, len(parts), func(p int) error {
		parts[p].value = 0
		clear(parts[p].sums)
		return work(&parts[p])
	})
	clear(total)
	for _, p := range parts {
		value += p.value
		floats.Add(total, p.sums)
	}
	return value, err
}

// sum adds in one order. That of floats.Sum depends on the slice's address.
func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
