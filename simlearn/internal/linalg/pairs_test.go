package linalg

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestPairsGiveTheBitsOfOneUpdateAfterAnother(t *testing.T) {
	for seed := range testkit.Cases(60) {
		random := rand.New(rand.NewPCG(seed, 9))
		size, symmetric := testkit.OneOf(random, 1, 16, 21, 50), random.IntN(3) > 0
		start, startSum := testkit.Gaussian(random, size, size), testkit.Gaussian(random, size, size)
		for _, m := range []*mat.Dense{start, startSum} {
			if random.IntN(4) > 0 {
				Mirror(m)
			}
		}
		shape := OneSided
		if symmetric {
			shape = TwoSided
		}
		if symmetric && IsSymmetric(start) && IsSymmetric(startSum) {
			shape = StaySymmetric
		}
		want, wantSum := mat.DenseCopyOf(start), mat.DenseCopyOf(startSum)
		pairs := make([]Pair, testkit.OneOf(random, 0, 1, 13, 70))
		for i := range pairs {
			vectors := testkit.Gaussian(random, 2, size)
			x, v, weight := vectors.RawRowView(0), vectors.RawRowView(1), float64(random.IntN(9))
			pairs[i] = Pair{x, v, weight}
			wantSum.Apply(func(m, l int, sum float64) float64 { return sum + float64(weight*want.At(m, l)) }, wantSum)
			want.Apply(func(m, l int, a float64) float64 {
				if symmetric {
					return a + (float64(x[m]*v[l]) + float64(x[l]*v[m]))
				}
				return a + float64(x[m]*v[l])
			}, want)
		}
		for _, k := range usableKernels() {
			a, sum, alone := mat.DenseCopyOf(start), mat.DenseCopyOf(startSum), mat.DenseCopyOf(start)
			pairUpdate{kernel: k.addPairs, a: a, sum: sum, pairs: pairs, shape: shape}.runAll()
			pairUpdate{kernel: k.addPairs, a: alone, pairs: pairs, shape: shape}.runAll()
			if !mat.Equal(a, want) || !mat.Equal(alone, want) || !mat.Equal(sum, wantSum) {
				t.Fatalf("seed %d, %s: the matrices differ", seed, k.name)
			}
		}
	}
}
