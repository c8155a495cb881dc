package linalg

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestACholeskyFactorGivesGonumsInverse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{1, 2, 48, 49, 110} {
		a := testkit.Must(Gram(t.Context(), testkit.Gaussian(random, 2*size, size)))
		u, _, _ := Cholesky(t.Context(), a)
		var want mat.Dense
		testkit.Must(0, want.Inverse(a))
		if got := testkit.Must(Gram(t.Context(), testkit.Must(InverseRoot(t.Context(), u)))); !mat.EqualApprox(got, &want, 1e-10) {
			t.Errorf("size %d: LᵀL is not the inverse", size)
		}
		v := Identity(size).RawRowView(size / 2)
		SolveCholesky(u, v)
		if !floats.EqualApprox(v, want.RawRowView(size/2), 1e-10) {
			t.Errorf("size %d: the solution is not the inverse's row", size)
		}
	}
}
