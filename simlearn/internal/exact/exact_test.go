package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestOutOfRangeMatchesItsDefinition(t *testing.T) {
	edges := []float64{0, 1, Largest, math.Nextafter(Largest, math.Inf(1)), Smallest, math.Nextafter(Smallest, 0), 5e-324, math.Inf(1), math.NaN()}
	property.Check(t, func(r *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom(edges), 1, 4).Draw(r, "sizes")
		row := slices.Clone(sizes)
		for j := range row {
			row[j] = math.Copysign(row[j], rapid.SampledFrom([]float64{-1, 1}).Draw(r, "sign"))
		}
		want := slices.IndexFunc(sizes, func(size float64) bool { return math.IsNaN(size) || size > Largest })
		if largest := slices.Max(sizes); 0 < largest && largest < Smallest {
			want = slices.Index(sizes, largest)
		}
		if got := OutOfRange(row); got != want {
			r.Fatalf("OutOfRange(%v) is %d, want %d", row, got, want)
		}
	})
}

func TestAProjectionSumsInTheOrderOfTheFeatures(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := 1; size < 20; size++ {
		x, a := testkit.Gaussian(random, 1, size).RawRowView(0), testkit.Gaussian(random, size, size)
		want := make([]float64, size)
		for j := range want {
			for m, value := range x {
				want[j] += float64(value * a.At(m, j))
			}
		}
		var q Query
		if q.Set(x, MatrixOf(a)); !slices.Equal(q.Projected, want) {
			t.Errorf("got %v, want %v", q.Projected, want)
		}
	}
}
