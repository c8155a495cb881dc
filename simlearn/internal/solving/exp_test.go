package solving

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
)

func TestExponentiateAgreesWithTheStandardLibrary(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		x := rapid.Float64Range(-800, 690).Draw(r, "x")
		got := []float64{x, math.Inf(-1)}
		Exponentiate(got, 0)
		if want := math.Exp(x); !(math.Abs(got[0]-want) <= 1e-15*want+3e-300) || got[1] != 0 {
			r.Fatalf("got %v, want %v and 0", got, want)
		}
	})
}
