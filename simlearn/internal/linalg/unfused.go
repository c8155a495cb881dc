package linalg

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// MulAddUnfused is [MulAdd] with each term rounded before it is added, as in [MulUnfused].
func MulAddUnfused(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	p := newProduct(dst, a, b, best.unfused)
	p.adds = true
	return p.run(ctx)
}
