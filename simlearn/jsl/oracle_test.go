package jsl

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	kit "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// oracleCase is a problem whose α step was solved by HiGHS and whose A step by Clarabel.
type oracleCase struct {
	Name, Norm     string
	Similarity     Similarity
	Gamma, Lambda  float64
	X, Landmarks   [][]float64
	Y, R, A, Alpha []float64
	AtFixed        struct {
		Scores           []float64
		Hinge, Objective float64
	} `json:"at_fixed"`
	AlphaStep struct {
		Hinge float64
		MinL1 float64 `json:"min_l1"`
	} `json:"alpha_step"`
	AStep struct{ Objective float64 } `json:"a_step"`
}

func (c oracleCase) problem(solver Solver) *problem {
	s := firstDefault()
	s.Gamma, s.Lambda, s.Norm, s.Solver, s.Iterations = c.Gamma, c.Lambda, Norm(strings.ToLower(c.Norm)), solver, 5000
	return &problem{settings: &s, kernel: &kernel{similarity: c.Similarity, landmarks: kit.Dense(c.Landmarks)}, x: kit.Dense(c.X), y: c.Y, prior: c.R}
}

func wantClose(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestOracle(t *testing.T) {
	for _, c := range kit.OracleCases[oracleCase](t, 16) {
		t.Run(c.Name, func(t *testing.T) {
			p := c.problem(Exact)
			fixed := kit.Must(p.evaluate(t.Context(), c.A, weightsOf(c.Alpha)))
			wantClose(t, "the loss", fixed.loss, c.AtFixed.Hinge, 1e-6)
			wantClose(t, "the objective", fixed.objective, c.AtFixed.Objective, 1e-6)
			factored := kit.Must(p.kernel.factors(t.Context(), p.x.(*mat.Dense), p.y, c.A)).Times(c.Alpha)
			for i, margin := range p.inA(fixed.alpha).Margins(c.A) {
				wantClose(t, "a score", margin*c.Y[i], c.AtFixed.Scores[i], 1e-6)
				wantClose(t, "a score from the factors", factored[i]*c.Y[i], c.AtFixed.Scores[i], 1e-6)
			}

			var afterAlpha state
			for _, start := range []weights{{}, fixed.alpha} {
				afterAlpha = kit.Must(p.evaluate(t.Context(), c.A, kit.Must(p.alphaBy(t.Context(), hinge.Refine, c.A, c.Gamma, start))))
				wantClose(t, "the loss after the α step", afterAlpha.loss, c.AlphaStep.Hinge, 1e-6)
				wantClose(t, "‖α‖₁", floats.Norm(afterAlpha.alpha.values, 1), c.AlphaStep.MinL1, 1e-6)
			}

			afterA := kit.Must(p.aStep(t.Context(), fixed))
			wantClose(t, "the objective after the A step", afterA.objective, c.AStep.Objective, 1e-6)
			if floats.Norm(afterA.a, math.Inf(1)) > 1 || floats.Norm(afterAlpha.alpha.values, 1) > 1/c.Gamma {
				t.Error("a step left its constraints")
			}
		})
	}
}

func TestSubgradientComesNearTheOracle(t *testing.T) {
	for _, c := range kit.OracleCases[oracleCase](t, 16) {
		p := c.problem(Subgradient)
		fixed := kit.Must(p.evaluate(t.Context(), c.A, weightsOf(c.Alpha)))
		afterAlpha, afterA := kit.Must(p.alphaStep(t.Context(), fixed, false)), kit.Must(p.aStep(t.Context(), fixed))
		wantClose(t, c.Name+": the loss after the α step", afterAlpha.loss, c.AlphaStep.Hinge, 0.05)
		wantClose(t, c.Name+": the objective after the A step", afterA.objective, c.AStep.Objective, 0.05)
		if floats.Norm(afterA.a, math.Inf(1)) > 1 || floats.Norm(afterAlpha.alpha.values, 1) > (1+1e-12)/c.Gamma {
			t.Errorf("%s: a step left its constraints", c.Name)
		}
	}
}
