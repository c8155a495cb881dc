package theory

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

func TestGoodnessBlamesAnOffsetOnlyWhereItIsToBlame(t *testing.T) {
	for _, c := range []struct {
		offset, signal float64
		rare           int
		isBlamed       bool
	}{{0.8, 0.2, 10, true}, {-0.8, 0.2, 10, true}, {0.8, 0.2, 50, false}, {0, 0.2, 10, false}} {
		classes := make([]int, 100)
		for row := range c.rare {
			classes[row] = 1
		}
		data := Must(dataset.NewValues(classes, classes, func(x, y int) float64 { return c.offset + c.signal*float64(1-2*(x^y)) }))
		g := Must(Assess(t.Context(), search.Kernel{Measure: simlearn.Function}, data, 0.1))
		if got := strings.Contains(fmt.Sprint(doubt.Among(g.Notes)), "ε is 0 and 0% are wrong"); got != c.isBlamed || got != (g.Epsilon > 0.1) {
			t.Errorf("%+v: ε is %v, and the notes are %q", c, g.Epsilon, g.Notes)
		}
	}
}

func TestEigenvaluesTellAKernelFromWhatIsNone(t *testing.T) {
	// The shortest paths of the graph K(2,3) are known to be no squared distances.
	sides := []int{0, 1, 10, 11, 12}
	graph := Must(dataset.NewValues(sides, []int(nil), func(x, y int) float64 { return -float64(min(1, x^y) * (2 - (x/10 ^ y/10))) }))
	s := Must(Eigenvalues(t.Context(), search.Kernel{Measure: simlearn.Function}, graph))
	if !floats.EqualApprox(s.Values, []float64{2, 2, 2, 0, -0.4}, 1e-12) || s.Negative != 1 || math.Abs(s.NegativeShare-1.0/16) > 1e-12 {
		t.Errorf("got %+v", s)
	}
	if s := Must(Eigenvalues(t.Context(), search.Kernel{Measure: simlearn.Euclidean}, Must(dataset.Load("iris")))); s.Negative != 0 {
		t.Errorf("minus a squared distance has %d negative eigenvalues", s.Negative)
	}
}
