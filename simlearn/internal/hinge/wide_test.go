package hinge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

// largeBox has enough rows and coordinates for the first part to leave most of them out.
func largeBox(random *rand.Rand) Box {
	rows, size := OneOf(random, 60, 400), OneOf(random, 70, 110)
	b := Box{G: Gaussian(random, rows, size), Offsets: Gaussian(random, 1, rows).RawRowView(0), Prior: make([]float64, size)}
	common, scale := OneOf(random, 0.0, 3), OneOf(random, 0.003, 0.03, 1)
	b.G.Apply(func(i, _ int, value float64) float64 { return scale * (value + common*float64(1-2*(i%2))) }, b.G)
	for k := range b.Prior {
		b.Prior[k] = random.Float64()
	}
	if random.IntN(2) == 0 {
		b.Low, b.High = make([]float64, size), slices.Repeat([]float64{1}, size)
	}
	*OneOf(random, &b.L1, &b.L2) = OneOf(random, 0, 0.01, 0.1, 3)
	return b
}

func TestPartsOfALargeBoxProveTheWalksMinimum(t *testing.T) {
	for seed := range Cases(40) {
		b := largeBox(rand.New(rand.NewPCG(seed, 8)))
		want := b.Objective(Must(b.Solve(t.Context(), b.Prior)))
		a, proved, err := b.solveInParts(t.Context(), b.Prior)
		if err != nil || !proved || !(math.Abs(b.Objective(a)-want) <= 1e-6*max(1, want)) {
			t.Errorf("seed %d: the objective is %v, want %v; proved: %v, %v", seed, b.Objective(a), want, proved, err)
		}
	}
}

// No point between the centre and the box's minimum may beat a move by more than it allows.
func TestAMoveIsAsGoodAsItPromises(t *testing.T) {
	for seed := range Cases(40) {
		random := rand.New(rand.NewPCG(seed, 9))
		b, mover := largeBox(random), Mover{Ease: OneOf(random, 0, 0.1, 1e4)}
		const gap = 1e-3
		a, gain, err := mover.Move(t.Context(), b, b.Prior, gap)
		if err != nil || math.Abs(b.Objective(b.Prior)-b.Objective(a)-gain) > 1e-9 || largestSize(a) > 1 {
			t.Fatalf("seed %d: %v with a gain of %v, from %v to %v", seed, err, gain, b.Objective(b.Prior), b.Objective(a))
		}
		held := func(a []float64) float64 {
			return b.Objective(a) + math.Pow(floats.Distance(a, b.Prior, 2), 2)/(2*mover.Ease)
		}
		toMinimum := b.deltaOf(Must(b.SolveWide(t.Context(), b.Prior)))
		for _, share := range []float64{0, 0.01, 0.1, 0.5, 1} {
			other := floats.AddScaledTo(make([]float64, len(a)), b.Prior, share, toMinimum)
			if held(a) > held(other)+max(gap, 0.3*gain) {
				t.Errorf("seed %d: the move reaches %v, and %v of the way to the minimum %v", seed, held(a), share, held(other))
			}
		}
	}
}

func TestExchangesInvertABasisAsGonumDoes(t *testing.T) {
	const size = 12
	m := Gaussian(rand.New(rand.NewPCG(1, 10)), size, size)
	m.Set(0, 0, 0)
	var b basis
	for k := range size {
		b.active = append(b.active, activeColumn{index: k, entries: m.RawRowView(k)})
		b.rows, b.edges = append(b.rows, k), append(b.edges, make([]float64, size))
	}
	var want mat.Dense
	Must(0, want.Inverse(m))
	if !b.invertByExchanges(t.Context()) || !mat.EqualApprox(Dense(b.edges), &want, 1e-10) {
		t.Errorf("the first edge is %v, want %v", b.edges[0], want.RawRowView(0))
	}
}
