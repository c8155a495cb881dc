package linalg

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestMulAddUnfusedRoundsEachTermAndStartsFromTheDestination(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	a, b, got := mat.NewDense(7, 300, nil), mat.NewDense(300, 11, nil), mat.NewDense(7, 11, nil)
	for _, m := range []*mat.Dense{a, b, got} {
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
	}
	var want mat.Dense
	want.Apply(func(i, j int, sum float64) float64 {
		for k, value := range a.RawRowView(i) {
			sum += float64(value * b.At(k, j))
		}
		return sum
	}, got)
	if err := MulAddUnfused(t.Context(), got, a, b); err != nil || !mat.Equal(got, &want) {
		t.Errorf("got %v and %v, want %v", got.RawRowView(0), err, want.RawRowView(0))
	}
}
