package theory

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestBalancedGoodnessIsThatOfEqualClasses(t *testing.T) {
	x, labels := Gaussian(rand.New(rand.NewPCG(1, 1)), 40, 2), make([]int, 40)
	for i := range 6 {
		labels[i] = 1
		x.Set(i, 0, x.At(i, 0)+2)
	}
	data := Must(Must(dataset.New(x, labels)).WithClassWeight(dataset.ClassWeight{Balanced: true}))
	near := func(x, y []float64) float64 { return math.Exp(-floats.Distance(x, y, 2)) }
	weights, want := []float64{1.0 / 68, 1.0 / 12}, 0.0
	for i, own := range labels {
		var vote, total float64
		for j, other := range labels {
			if j != i {
				vote += weights[other] * float64((2*own-1)*(2*other-1)) * near(x.RawRowView(i), x.RawRowView(j))
				total += weights[other]
			}
		}
		want += weights[own] * max(0, 1-vote/total/0.1)
	}
	if got := Must(Assess(t.Context(), simlearn.SimilarityFunc(near), data, 0.1)).Epsilon; math.Abs(got-want) > 1e-12 {
		t.Errorf("ε is %v, want %v", got, want)
	}
}
