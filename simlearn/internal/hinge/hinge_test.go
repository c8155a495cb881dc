package hinge

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// awkwardMatrix has ties, repeated rows and empty columns, on which a simplex method cycles.
func awkwardMatrix(random *rand.Rand, rows, columns int) *mat.Dense {
	onGrid, repeats := random.IntN(2) == 0, OneOf(random, 0, 0, 0.3)
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(int, int, float64) float64 {
		if onGrid {
			return float64(random.IntN(5)-2) / 2
		}
		return random.NormFloat64()
	}, x)
	for i := range rows {
		if random.Float64() < repeats {
			x.SetRow(i, x.RawRowView(random.IntN(rows)))
		}
	}
	if random.IntN(4) == 0 {
		x.SetCol(random.IntN(columns), make([]float64, rows))
	}
	return x
}

func randomBudgetProblem(random *rand.Rand) (Factored, float64) {
	rows, columns, rank := OneOf(random, 1, 2, 10, 40, 150), OneOf(random, 1, 3, 15, 60, 400), OneOf(random, 1, 2, 6, 20)
	m := Factored{Left: awkwardMatrix(random, rows, min(columns, 60))}
	if random.IntN(3) > 0 {
		m = Factored{Left: awkwardMatrix(random, rows, rank), Right: awkwardMatrix(random, columns, rank)}
	}
	if random.IntN(2) == 0 { // a constant term with unbalanced signs, as in one-vs-all
		for i := range rows {
			m.Left.Set(i, 0, OneOf(random, -3.0, -3, -3, 3))
		}
	}
	scale := OneOf(random, 1, 1, 1e-3, 1e4)
	m.Left.Scale(scale, m.Left)
	return m, OneOf(random, 0.1, 1, 10, 1e3, 1e4) / scale
}

// By weak duality, any π in [0, 1]ⁿ proves that no α does better than Σπ − budget·‖Mᵀπ‖∞.
func TestInBudgetMeetsItsDualBound(t *testing.T) {
	for seed := range Cases(1500) {
		m, budget := randomBudgetProblem(rand.New(rand.NewPCG(seed, 1)))
		s := newSimplex(m, budget, 1)
		if err := s.optimise(t.Context()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		pi := s.prices[:s.budgetRow]
		for i := range pi {
			pi[i] = max(0, min(1, pi[i]))
		}
		bound := floats.Sum(pi) - budget*largestSize(m.TransposeTimes(pi))
		alpha, err := InBudget(t.Context(), m, budget, nil)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if loss := Loss(m.Times(alpha)); loss > bound+1e-6*max(1, loss) || floats.Norm(alpha, 1) > budget {
			t.Errorf("seed %d: loss %v against a bound of %v, ‖α‖₁ %v of %v", seed, loss, bound, floats.Norm(alpha, 1), budget)
		}
	}
}

// Features in different units make a matrix ill-conditioned, and a large budget then
// lets rounding error pass for a way down. With a budget that cannot bind, the optimum
// is that of the same rows on one scale.
func TestUnequalScalesChangeNoOptimum(t *testing.T) {
	for seed := range Cases(300) {
		random := rand.New(rand.NewPCG(seed, 6))
		rank := OneOf(random, 3, 8, 13)
		even := Factored{Gaussian(random, OneOf(random, 60, 300), rank), Gaussian(random, OneOf(random, 20, 300), rank)}
		units := make([]float64, rank)
		for k := range units {
			units[k] = math.Pow(10, 3*random.Float64())
		}
		offset := OneOf(random, 0.0, 2)
		even.Right.Apply(func(_, _ int, value float64) float64 { return value + offset }, even.Right)
		uneven := Factored{&mat.Dense{}, &mat.Dense{}}
		uneven.Left.Apply(func(_, k int, value float64) float64 { return value * units[k] }, even.Left)
		uneven.Right.Apply(func(_, k int, value float64) float64 { return value * units[k] }, even.Right)
		want := Loss(even.Times(Must(InBudget(t.Context(), even, 1e3, nil))))
		alpha, err := InBudget(t.Context(), uneven, OneOf(random, 1e3, 1e4, 1e8), nil)
		if err != nil || !scalar.EqualWithinAbsOrRel(Loss(uneven.Times(alpha)), want, 1e-6, 1e-6) {
			t.Errorf("seed %d: loss %v, %v; want %v", seed, Loss(uneven.Times(alpha)), err, want)
		}
	}
}

// If ‖α‖₁ is the smallest among the minimisers, a budget just below it must cost something.
func TestInBudgetSpendsNoMoreThanItMust(t *testing.T) {
	for seed := range Cases(500) {
		m, budget := randomBudgetProblem(rand.New(rand.NewPCG(seed, 2)))
		alpha, err := InBudget(t.Context(), m, budget, nil)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		spent := floats.Norm(alpha, 1)
		if spent == 0 {
			continue
		}
		thrifty, err := InBudget(t.Context(), m, 0.99*spent, nil)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if loss := Loss(m.Times(alpha)); Loss(m.Times(thrifty)) <= loss+1e-11*max(1, loss) {
			t.Errorf("seed %d: spent %v of %v, but 1%% less does as well", seed, spent, budget)
		}
	}
}

func TestAWarmStartReachesTheSameOptimum(t *testing.T) {
	for seed := range Cases(1000) {
		random := rand.New(rand.NewPCG(seed, 4))
		m, budget := randomBudgetProblem(random)
		start := Must(InBudget(t.Context(), m, budget*OneOf(random, 1, 1, 0.1), nil))
		if random.IntN(2) == 0 { // as after an A step
			factors := Gaussian(random, 1, m.rank())
			m.Left.Apply(func(_, k int, value float64) float64 { return value * (1 + 0.2*factors.At(0, k)) }, m.Left)
		}
		if !newSimplex(m, budget, 1).startAt(t.Context(), start) {
			t.Errorf("seed %d: the warm start was given up", seed)
		}
		warm, cold := Must(InBudget(t.Context(), m, budget, start)), Must(InBudget(t.Context(), m, budget, nil))
		if !scalar.EqualWithinAbsOrRel(Loss(m.Times(warm)), Loss(m.Times(cold)), 1e-6, 1e-6) || !scalar.EqualWithinAbsOrRel(floats.Norm(warm, 1), floats.Norm(cold, 1), 1e-6*budget, 1e-5) {
			t.Errorf("seed %d: losses %v and %v, norms %v and %v", seed, Loss(m.Times(warm)), Loss(m.Times(cold)), floats.Norm(warm, 1), floats.Norm(cold, 1))
		}
	}
}

func randomBox(random *rand.Rand) (Box, func() []float64) {
	rows, size := OneOf(random, 1, 3, 10, 40, 150), OneOf(random, 1, 2, 5, 13, 60)
	b := Box{G: awkwardMatrix(random, rows, size), Offsets: make([]float64, rows), Prior: make([]float64, size)}
	b.G.Scale(OneOf(random, 0.01, 1, 1, 1e3), b.G)
	if random.IntN(4) == 0 { // features in different units
		b.G.Apply(func(_, k int, value float64) float64 { return value * math.Pow10(k%7-2) }, b.G)
	}
	kind := random.IntN(4)
	for k := range size {
		b.Prior[k] = []float64{1, 0, random.Float64(), 2 * random.NormFloat64()}[kind]
	}
	*OneOf(random, &b.L1, &b.L2, &b.L2) = OneOf(random, 0, 1e-4, 0.1, 1, 10)
	point := func() []float64 {
		a, atPrior := make([]float64, size), random.IntN(2) == 0
		for k := range a {
			if a[k] = max(-1, min(1, b.Prior[k])); !atPrior {
				a[k] = OneOf(random, -1, 1, 2*random.Float64()-1)
			}
		}
		return a
	}
	// Many rows sit exactly on their kinks, as they do after an α step.
	for i, margin := range b.Margins(point()) {
		b.Offsets[i] = OneOf(random, 1-margin, 1-margin, 1-margin+random.NormFloat64(), 0)
	}
	return b, point
}

// The objective is convex, so a minimum is the same from every start and no nearby point is lower.
func TestBoxFindsOneMinimumFromAnyStart(t *testing.T) {
	for seed := range Cases(1000) {
		random := rand.New(rand.NewPCG(seed, 3))
		b, point := randomBox(random)
		var best []float64
		for range 3 {
			a, err := b.Solve(t.Context(), point())
			if err != nil || largestSize(a) > 1 || floats.HasNaN(a) {
				t.Fatalf("seed %d: %v, %v", seed, a, err)
			}
			if best != nil && math.Abs(b.Objective(a)-b.Objective(best)) > 1e-6*max(1, b.Objective(a)) {
				t.Errorf("seed %d: minima %v and %v", seed, b.Objective(a), b.Objective(best))
			}
			best = a
		}
		for range 20 {
			nearby, share := point(), math.Pow(10, -4*random.Float64())
			floats.Scale(share, nearby)
			floats.AddScaled(nearby, 1-share, best)
			if b.Objective(nearby) < b.Objective(best)-1e-7*max(1, b.Objective(best)) {
				t.Errorf("seed %d: %v is below the minimum %v", seed, b.Objective(nearby), b.Objective(best))
				break
			}
		}
	}
}

// At the prior no single coordinate outweighs the L2 penalty here, but together they do.
func TestBoxLeavesThePriorAlongADiagonal(t *testing.T) {
	b := Box{G: mat.NewDense(1, 4, []float64{-1, -1, -1, -1}), Offsets: []float64{4}, Prior: []float64{1, 1, 1, 1}, L2: 1.5}
	a, err := b.Solve(t.Context(), b.Prior)
	if err != nil || !floats.EqualApprox(a, []float64{0.75, 0.75, 0.75, 0.75}, 1e-8) {
		t.Errorf("got %v, %v", a, err)
	}
}

func TestAScreenOfRowsChangesNoOptimum(t *testing.T) {
	held, tried := 0, 0
	for seed := range Cases(60) {
		random := rand.New(rand.NewPCG(seed, 5))
		rank, drift := OneOf(random, 2, 5, 9), OneOf(random, 0.001, 0.01, 0.5)
		m, budget := Factored{Gaussian(random, 3000, rank), Gaussian(random, 30, rank)}, OneOf(random, 0.5, 100)
		bias := OneOf(random, 0.0, 1, 3, 8) // from hopeless to separable
		m.Left.Apply(func(_, k int, value float64) float64 { return value + bias/float64(k+1) }, m.Left)
		b := Box{G: m.Left, Offsets: Gaussian(random, 1, 3000).RawRowView(0), Prior: make([]float64, rank)}
		*OneOf(random, &b.L1, &b.L2) = OneOf(random, 0.1, 30)
		alpha, a := Must(InBudget(t.Context(), m, budget, nil)), Must(b.Solve(t.Context(), b.Prior))
		m.Left.Apply(func(_, _ int, value float64) float64 { return value + drift*random.NormFloat64() }, m.Left)

		got, want := Must(Refine(t.Context(), m, budget, alpha)), Must(InBudget(t.Context(), m, budget, nil))
		if !scalar.EqualWithinAbsOrRel(Loss(m.Times(got)), Loss(m.Times(want)), 1e-7, 1e-7) || !scalar.EqualWithinAbsOrRel(floats.Norm(got, 1), floats.Norm(want, 1), 1e-5, 1e-5) {
			t.Errorf("seed %d: α is %v, want %v", seed, got, want)
		}
		if got, want := b.Objective(Must(b.Refine(t.Context(), a))), b.Objective(Must(b.Solve(t.Context(), a))); !scalar.EqualWithinAbsOrRel(got, want, 1e-7, 1e-7) {
			t.Errorf("seed %d: the objective is %v, want %v", seed, got, want)
		}
		for _, solution := range [][]float64{refineScreened(t.Context(), m, budget, alpha), b.refineScreened(t.Context(), a)} {
			if tried++; solution != nil {
				held++
			}
		}
	}
	if held < tried/2 || held == tried {
		t.Errorf("%d of %d screens held, which leaves one outcome barely tested", held, tried)
	}
}

func TestSolversHeedCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	random := rand.New(rand.NewPCG(1, 1))
	m, budget := randomBudgetProblem(random)
	b, point := randomBox(random)
	_, alphaErr := InBudget(ctx, m, budget, nil)
	_, boxErr := b.Solve(ctx, point())
	if !errors.Is(alphaErr, context.Canceled) || !errors.Is(boxErr, context.Canceled) {
		t.Errorf("got %v and %v", alphaErr, boxErr)
	}
}
