// Package offload lets the learners' matrix products run on the backend that a context carries.
package offload

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Product asks that Dst be set to A·B. Each entry is one chain of terms, in index order.
type Product struct {
	Dst       *mat.Dense
	A, B      mat.Matrix
	Adds      bool // the chains start from Dst's entries, and not from zero
	Unfused   bool // each term is rounded before it is added
	UpperOnly bool // any values may be left below the diagonal
}

// Terms is the number of multiplications.
func (p Product) Terms() float64 {
	rows, depth := p.A.Dims()
	_, columns := p.B.Dims()
	terms := float64(rows) * float64(depth) * float64(columns)
	if p.UpperOnly {
		return terms / 2
	}
	return terms
}

// Multiplier is a backend that computes products.
type Multiplier interface {
	// Multiply may decline a product. After that, or an error, the entries that it was to add to are as they were.
	Multiply(ctx context.Context, p Product) (taken bool, err error)
}

type key struct{}

// With returns a context whose products are offered to the backend, if that is a [Multiplier].
func With(ctx context.Context, backend any) context.Context {
	return context.WithValue(ctx, key{}, backend)
}

// Offer hands a large product to the backend of ctx.
func Offer(ctx context.Context, p Product) (taken bool, err error) {
	const fewestTerms = 1 << 24 // about a millisecond on one thread
	if p.Terms() < fewestTerms {
		return false, nil
	}
	if backend, ok := ctx.Value(key{}).(Multiplier); ok {
		return backend.Multiply(ctx, p)
	}
	return false, nil
}
