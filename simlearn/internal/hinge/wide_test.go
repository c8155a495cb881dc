package hinge

import (
	"math"
	"math/rand/v2"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// The walk shares nothing with the interior-point method, and is checked against the oracles itself.
func TestTheWideSolverProvesTheWalksMinimum(t *testing.T) {
	unproved := 0
	for seed := range Cases(1000) {
		b, point := randomBox(rand.New(rand.NewPCG(seed, 7)))
		want := b.Objective(Must(b.Solve(t.Context(), point())))
		a, proved, err := b.solveInParts(t.Context(), point())
		if !proved {
			unproved++
			a, err = b.SolveWide(t.Context(), point())
		}
		if err != nil || largestSize(a) > 1 || !(math.Abs(b.Objective(a)-want) <= 1e-6*max(1, want)) {
			t.Errorf("seed %d: the objective is %v, want %v; %v", seed, b.Objective(a), want, err)
		}
	}
	if unproved > int(Cases(1000))/100 {
		t.Errorf("%d problems were left to the walk", unproved)
	}
}
