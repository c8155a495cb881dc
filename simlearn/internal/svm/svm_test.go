package svm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func objective(p problem, w []float64) float64 {
	value := floats.Dot(w, w) / 2
	for i := range p.y {
		value += p.c * max(0, 1-p.y[i]*floats.Dot(w, p.x.RawRowView(i)))
	}
	return value
}

func randomProblem(random *rand.Rand, rows, features int, c float64) problem {
	p := problem{Rows: New(Gaussian(random, rows, features), nil), c: c, report: func(float64) {}}
	for i := range rows {
		p.y = append(p.y, math.Copysign(1, p.x.At(i, 0)+random.NormFloat64()))
	}
	return p
}

// The methods share none of their steps, and each proves its own duality gap.
func TestNewtonsMethodAndTheInteriorMethodReachOneOptimum(t *testing.T) {
	for seed := range Cases(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := randomProblem(random, 1+random.IntN(200), 1+random.IntN(60), OneOf(random, 1e-4, 0.03, 1, 100))
		w, converged, _ := newLagrangian(p, make([]float64, len(p.y))).solve(t.Context())
		other, alsoConverged, _ := p.solveInterior(t.Context())
		if !converged || !alsoConverged {
			t.Fatalf("seed %d: Newton's converged: %v; the interior: %v", seed, converged, alsoConverged)
		}
		if got, want := objective(p, w), objective(p, other); math.Abs(got-want) > 2e-8*want {
			t.Errorf("seed %d: %v against %v", seed, got, want)
		}
	}
}

func TestWideRowsReachTheOptimumWithDescentAloneOrNot(t *testing.T) {
	for c, enough := range map[float64]bool{1e-4: true, 1e4: false} {
		p := randomProblem(rand.New(rand.NewPCG(1, 1)), 400, narrow+1, c)
		_, descended, _ := p.descend(t.Context(), make([]float64, len(p.y)))
		w, converged, _ := p.Solve(t.Context(), p.y, c, p.report)
		other, _, _ := p.solveInterior(t.Context())
		if got, want := objective(p, w), objective(p, other); descended != enough || !converged || math.Abs(got-want) > 1e-6*want {
			t.Errorf("C = %v: %v against %v; descent converged: %v; the whole solver: %v", c, got, want, descended, converged)
		}
	}
}

func TestTheInteriorMethodTakesOverAtAHugeC(t *testing.T) {
	p := randomProblem(rand.New(rand.NewPCG(1, 1)), 100, 5, 1e25)
	_, enough, _ := newLagrangian(p, make([]float64, len(p.y))).solve(t.Context())
	if _, converged, _ := p.Solve(t.Context(), p.y, p.c, p.report); enough || !converged {
		t.Errorf("Newton's method converged: %v; the whole solver: %v", enough, converged)
	}
}

func TestKeptProductsSolveTheSystemOfAnyFreeRows(t *testing.T) {
	const rows, features, sigma = 30, 8, 0.7
	random := rand.New(rand.NewPCG(1, 1))
	h, isFree := hessian{x: Gaussian(random, rows, features)}, make([]bool, rows)
	for step := range 200 {
		isFree[random.IntN(rows)] = random.IntN(4) == 0 // so the free rows are now more than the features, now fewer
		var free []int
		whole := linalg.Identity(features)
		for i := range rows {
			if isFree[i] {
				free = append(free, i)
				whole.RankOne(whole, sigma, h.x.RowView(i), h.x.RowView(i))
			}
		}
		want := Gaussian(random, features, 1)
		solution := mat.DenseCopyOf(want)
		ok := Must(h.solve(t.Context(), free, sigma, solution.RawMatrix().Data))
		solution.Mul(whole, solution)
		if !ok || !mat.EqualApprox(solution, want, 1e-10) {
			t.Fatalf("step %d: the solution for the rows %v is wrong", step, free)
		}
	}
	if h.kernel == nil || h.scatter == nil {
		t.Error("one form of the system was never used")
	}
}

// One row in ten is positive, a little more often to the right, so the optimum is the bias alone.
func TestAClassThatNoHyperplaneSetsApartStillRanksTheRows(t *testing.T) {
	for seed := range Cases(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		x, y := Gaussian(random, 1000, 2), slices.Repeat([]float64{-1}, 1000)
		for i := range y {
			x.Set(i, 1, 1)
			if random.Float64() < 0.1+0.04*x.At(i, 0) {
				y[i] = 1
			}
		}
		w, _, _ := New(x, nil).Solve(t.Context(), y, 1, func(float64) {})
		if !(tolerance < w[0] && w[0] < 1e-7) || math.Abs(w[1]+1) > 1e-7 {
			t.Errorf("seed %d: w is %v", seed, w)
		}
	}
}
