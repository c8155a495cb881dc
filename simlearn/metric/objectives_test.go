package metric

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/internal/testkit/waves"
)

func prepared(t *testing.T, data *dataset.Data) *solving.Training {
	_, training, err := solving.Prepare(t.Context(), NCA(), data, dataset.ScaleStandard)
	return Must(training, err)
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		d := 2 + random.IntN(4)
		data := prepared(t, clouds(seed, OneOf(random, 7, 40, 300), d, 2+random.IntN(2), 1))
		targets := Must(ownNeighbours(t.Context(), data.Centred, data.Y, 3, simlearn.SameClass))
		margins := func(l linalg.Map) *triplets {
			loss := newTriplets(data.Centred, l, data.Y, targets, 0.4)
			loss.rounding = 0.5
			Must(0, loss.findImpostors(t.Context(), solving.Entries(l)))
			return loss
		}
		square, low := linalg.Dense{Dense: linalg.Identity(d)}, linalg.Dense{Dense: Gaussian(random, 1+random.IntN(d-1), d)}
		near := func(l linalg.Map) []float64 {
			moved := slices.Clone(solving.Entries(l))
			floats.AddScaled(moved, 0.1, Gaussian(random, 1, len(moved)).RawMatrix().Data)
			return moved
		}
		upper := func(values []float64) []float64 {
			for j := range d {
				clear(values[j*d:][:j])
			}
			return values
		}
		start := mat.NewDense(d, d, upper(near(square)))
		for _, c := range []struct {
			name string
			at   func(ctx context.Context, x, gradient []float64) (float64, error)
			x    []float64
		}{
			{"nca", newSoftErrors(data.Centred, square, data.Y, 0.3).at, near(square)},
			{"nca with a rank", newSoftErrors(data.Centred, low, data.Y, 0.3).at, near(low)},
			{"lmnn", margins(square).at, near(square)},
			{"lmnn with a rank", margins(low).at, near(low)},
			{"lmnn-diag", margins(solving.Ones(d)).at, near(solving.Ones(d))},
			{"itml", Must(newLogDet(t.Context(), data.Centred, start, Must(constraints(t.Context(), data, 50, seed)), 2)).at, upper(near(square))},
		} {
			gradient, scratch := make([]float64, len(c.x)), make([]float64, len(c.x))
			Must(c.at(t.Context(), c.x, gradient))
			direction := Gaussian(random, 1, len(c.x)).RawMatrix().Data
			if c.name == "itml" {
				upper(direction)
			}
			along := func(step float64) float64 {
				return Must(c.at(t.Context(), floats.AddScaledTo(slices.Clone(c.x), c.x, step, direction), scratch))
			}
			const step = 1e-4
			got, want := floats.Dot(gradient, direction), (along(step)-along(-step))/(2*step)
			if !(math.Abs(got-want) <= 1e-3*max(1, floats.Norm(gradient, 2))) {
				t.Errorf("seed %d, %s: the slope is %v, want %v", seed, c.name, got, want)
			}
		}
	}
}

func TestImpostorListsStayShortWhereEveryRowIsOne(t *testing.T) {
	const rows, most = 160, 70
	x, y := mat.NewDense(rows, 2, nil), slices.Repeat([]int{0, 1}, rows/2)
	loss := newTriplets(x, solving.Ones(2), y, Must(ownNeighbours(t.Context(), x, y, 1, simlearn.SameClass)), 0.5)
	loss.MostDepth = most
	for range freshLooks + 2 {
		Must(0, loss.findImpostors(t.Context(), solving.Ones(2)))
	}
	if len(loss.Lists[0]) != most || loss.Crowded != rows || loss.WillDeepen {
		t.Errorf("a list has %d rows, %d rows are crowded, and willDeepen is %v", len(loss.Lists[0]), loss.Crowded, loss.WillDeepen)
	}
}

func TestDrawnPairsAreDistinctAndOfTheirKind(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		y := append(rapid.SliceOfN(rapid.IntRange(0, 3), 0, 20).Draw(r, "y"), 0, 1)
		data := prepared(t, Must(dataset.New(mat.NewDense(len(y), 1, nil), y)))
		count, random := rapid.IntRange(1, 200).Draw(r, "count"), rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 1))
		for _, same := range []bool{true, false} {
			left := map[[2]int]bool{}
			for i := range y {
				for j := range i {
					if (y[i] == y[j]) == same {
						left[[2]int{i, j}] = true
					}
				}
			}
			pairs := drawPairs(data, random, map[bool]pairKind{true: similarPairs, false: dissimilarPairs}[same], count)
			if len(pairs) != min(count, len(left)) {
				r.Fatalf("drew %d of %d pairs", len(pairs), len(left))
			}
			for _, pair := range pairs {
				if pair = [2]int{max(pair[0], pair[1]), min(pair[0], pair[1])}; !left[pair] {
					r.Fatalf("%v is of the other kind, or came twice", pair)
				}
				delete(left, pair)
			}
		}
	})
}

func TestNCAWithARankHasScikitLearnsLossGradientAndStart(t *testing.T) {
	for _, c := range waves.Cases(t, "nca", 2) {
		data, l := prepared(t, c.Data()), linalg.Dense{Dense: waves.Table(c.Rank, c.Shape[1])}
		floats.Scale(0.5, solving.Entries(l))
		gradient := make([]float64, len(c.Gradient))
		got := Must(newSoftErrors(data.Centred, l, data.Y, 0).at(t.Context(), solving.Entries(l), gradient))
		if math.Abs(got-c.Objective) > 1e-7*c.Objective || floats.Distance(gradient, c.Gradient, 2) > 1e-5*floats.Norm(c.Gradient, 2) {
			t.Errorf("%v: the loss is %v, want %v, or the gradient differs", c.Shape, got, c.Objective)
		}
		// Under a huge λ the map stays at its start.
		s := NCA()
		s.Lambda, s.Rank = 1e12, c.Rank
		a := mat.DenseCopyOf(Must(s.Fit(t.Context(), c.Data())).(*Model).A())
		a.Scale(float64(c.Rank)/a.Trace(), a)
		if off := gap(a, Must(linalg.Gram(t.Context(), Dense(c.Axes)))); !(off < 1e-6) {
			t.Errorf("%v: the start is off the principal axes by %v", c.Shape, off)
		}
	}
}

func TestBatchesOfProjectionsEqualOneAfterAnother(t *testing.T) {
	const d, count = 5, 12
	data := prepared(t, clouds(1, 40, d, 2, 1))
	constraints, order := Must(constraints(t.Context(), data, count/2, 1)), rand.New(rand.NewPCG(1, 1)).Perm(count)
	projected := func(batch int) *mat.Dense {
		b := newBregman(data.Centred, constraints, 2, batch)
		for some := range slices.Chunk(slices.Repeat(order, 2), batch) {
			Must(0, b.project(t.Context(), some))
		}
		return b.a
	}
	if off := gap(projected(count), projected(1)); off > 1e-12 || gap(projected(1), linalg.Identity(d)) < 0.1 {
		t.Errorf("A is off by %v, or has not moved", off)
	}
}

// clouds are Gaussian classes, each moved along an axis.
func clouds(seed uint64, rows, features, classes int, shift float64) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(seed, 2)), rows, features), make([]int, rows)
	for i := range labels {
		labels[i] = i % classes
		x.Set(i, labels[i]%features, x.At(i, labels[i]%features)+shift)
	}
	return Must(dataset.New(x, labels))
}

// gap is the distance between two matrices, as a share of the size of the wanted one.
func gap(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / max(1e-3, mat.Norm(want, 2))
}
