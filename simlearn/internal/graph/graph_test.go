package graph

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

// denseWalk returns T and D⁻¹ by their definitions.
func denseWalk(x *mat.Dense, k int) (walk, inverseDegrees *mat.Dense) {
	count := x.RawMatrix().Rows
	v := mat.NewDense(count, count, nil)
	for i := range count {
		distances := make([]float64, count)
		for j := range distances {
			distances[j] = floats.Distance(x.RawRowView(i), x.RawRowView(j), 2)
		}
		last := slices.Sorted(slices.Values(distances))[k]
		for j, distance := range distances {
			if j != i && distance <= last {
				v.Set(i, j, math.Exp(-4*distance*distance/last/last)/2)
			}
		}
	}
	walk, inverseDegrees = mat.NewDense(count, count, nil), mat.NewDense(count, count, nil)
	walk.Add(v, v.T())
	for i := range count {
		inverseDegrees.Set(i, i, 1/floats.Sum(walk.RawRowView(i)))
		floats.Scale(inverseDegrees.At(i, i), walk.RawRowView(i))
	}
	return walk, inverseDegrees
}

func TestDiffusionIsASymmetricKernelWithinATenthOfTheInverse(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		count, k, chance := 12+random.IntN(40), 1+random.IntN(10), OneOf(random, 0.5, 0.9, 0.99)
		x, rows := Gaussian(random, count, 1+random.IntN(5)), make([]int, count)
		for i := range rows {
			rows[i] = i
		}
		got := Must(Must(Of(x, k).Graph(t.Context())).Diffuse(t.Context(), rows, linalg.Identity(count), chance))
		walk, inverseDegrees := denseWalk(x, k)
		var system, want mat.Dense
		system.Scale(-chance, walk)
		system.Add(&system, linalg.Identity(count))
		Must(0, system.Inverse(&system))
		want.Product(walk, walk, &system, inverseDegrees)
		if !mat.EqualApprox(got, got.T(), 1e-9) {
			t.Errorf("seed %d: it is not symmetric", seed)
		}
		for range 20 {
			v := Gaussian(random, count, 1).ColView(0)
			if ratio := mat.Inner(v, got, v) / mat.Inner(v, &want, v); !(math.Abs(ratio-1) <= 0.1) {
				t.Errorf("seed %d: a quadratic form is %v times the exact one", seed, ratio)
			}
		}
	}
}

func TestPiecesAndCopies(t *testing.T) {
	rows := Of(mat.NewDense(8, 1, []float64{0, 0, 0, 50, 51, 53, 900, 901}), 1)
	g := Must(rows.Graph(t.Context()))
	if pieces, count := g.Pieces(); count != 3 || !slices.Equal(pieces, []int{0, 0, 0, 1, 1, 1, 2, 2}) || g.Unreached([]int{1, 7}) != 3 {
		t.Errorf("the pieces are %v", pieces)
	}
	if floats.HasNaN(g.Degrees) || floats.Min(g.Degrees) <= 0 {
		t.Errorf("the degrees are %v", g.Degrees)
	}
	values := mat.NewDense(8, 1, []float64{1, 1, 1, 2, 4, 8, 16, 32})
	got := Must(Of(rows.Rows, 2).Extend(t.Context(), mat.NewDense(2, 1, []float64{0, 50}), values))
	if far := math.Exp(-4); !floats.EqualApprox(got.RawMatrix().Data, []float64{1, (2 + 4*far) / (1 + far)}, 1e-12) {
		t.Errorf("new rows get %v", got.RawMatrix().Data)
	}
}
