package sila

import (
	"cmp"
	"fmt"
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
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func identity(size int) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDiagDense(size, slices.Repeat([]float64{1}, size)))
}

func eigenOf(a mat.Matrix) (values []float64, vectors *mat.Dense) {
	size, _ := a.Dims()
	var e mat.EigenSym
	e.Factorize(mat.NewSymDense(size, mat.DenseCopyOf(a).RawMatrix().Data), true)
	vectors = &mat.Dense{}
	e.VectorsTo(vectors)
	return e.Values(nil), vectors
}

// raised rebuilds a symmetric matrix from its eigenvalues, none of them below floor.
func raised(a mat.Matrix, floor float64) *mat.Dense {
	values, vectors := eigenOf(a)
	for j := range values {
		values[j] = max(values[j], floor)
	}
	var rebuilt mat.Dense
	rebuilt.Product(vectors, mat.NewDiagDense(len(values), values), vectors.T())
	return &rebuilt
}

func nearestByClass(classes []int, row, k int, similarity func(int) float64) (same, others []int) {
	order, scores := make([]int, len(classes)), make([]float64, len(classes))
	for j := range order {
		order[j], scores[j] = j, similarity(j)
	}
	slices.SortStableFunc(order, func(j, l int) int { return cmp.Compare(scores[l], scores[j]) })
	for _, j := range order {
		if classes[j] != classes[row] {
			others = append(others, j)
		} else if j != row {
			same = append(same, j)
		}
	}
	return same[:min(k, len(same))], others[:min(k, len(others))]
}

func unit(data *dataset.Data, row int) *mat.VecDense {
	x := mat.VecDenseCopyOf(data.X.RowView(row))
	x.ScaleVec(1/mat.Norm(x, 2), x)
	return x
}

func randomOfRapid(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
}

// P is the projection of A on the cone exactly if P and P − A are PSD and orthogonal.
func TestClipMeetsTheConditionsOfAProjection(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 9).Draw(t, "size")
		g := Gaussian(randomOfRapid(t), size, size)
		var a, gap mat.Dense
		a.Scale(rapid.SampledFrom([]float64{0, 1, 8}).Draw(t, "shift"), identity(size))
		a.Add(&a, g)
		a.Add(&a, g.T())
		p := exact.MatrixOf(&a)
		changed := Must(clip(t.Context(), p, 0))
		gap.Sub(p.Gonum(), &a)
		inside, _ := eigenOf(p.Gonum())
		outside, _ := eigenOf(&gap)
		if inside[0] < -1e-12 || outside[0] < -1e-12 || math.Abs(floats.Dot(p.Values, gap.RawMatrix().Data)) > 1e-11 || changed != (mat.Norm(&gap, 2) > 0) {
			t.Fatalf("eigenvalues %v and %v, changed %v", inside, outside, changed)
		}
	})
}

func TestESiLAIsSiLAWithAProjection(t *testing.T) {
	projected := 0
	for seed := range Cases(40) {
		random := rand.New(rand.NewPCG(seed, 5))
		s := ESiLA()
		s.Scale, s.Seed, s.Epochs, s.K, s.Rate = dataset.ScaleNone, seed, 3, OneOf(random, 1, 3), OneOf(random, 0.1, 1)
		s.Form, s.Project = OneOf(random, simlearn.Symmetric, simlearn.Symmetric, simlearn.Diagonal), OneOf(random, EachUpdate, EachUpdate, AtEnd)
		plain := plainSiLA{Settings: s.sila(), data: noisyClasses(random, 40)}
		left := false
		for epoch := range s.Epochs {
			for _, row := range randomOf(seed, epoch).Perm(40) {
				plain.visit(row)
				last := &plain.matrices[len(plain.matrices)-1]
				if values, _ := eigenOf(*last); s.Project == EachUpdate && values[0] < -1e-12 {
					*last, left = raised(*last, 0), true
				}
			}
		}
		if left {
			projected++
		}
		want := raised(plain.sum(), 0)
		want.Scale(1.0/120, want)
		model := Must(s.Fit(t.Context(), plain.data)).(*PSDModel)
		wantMatrix(t, fmt.Sprintf("seed %d: the mean", seed), model.A(), want)
		wantInts(t, "updates", []int{model.Updates()}, []int{len(plain.matrices) - 1})
	}
	if projected == 0 {
		t.Error("no case left the cone")
	}
}

// plainHalfSpace returns gCosLA's constraint on a pair as w·(A, b) ≥ γ, over A's entries and then b.
func plainHalfSpace(a mat.Matrix, x, y *mat.VecDense, sign float64) (w []float64) {
	// Of the two stand-ins for the denominator, the safe one gives the smaller margin.
	n, xy := mat.Inner(x, a, x), mat.Inner(x, a, y)
	if other := mat.Inner(y, a, y); sign*xy/other < sign*xy/n {
		n = other
	}
	var v mat.Dense
	v.Outer(sign/(2*n), x, y)
	v.RankOne(&v, sign/(2*n), y, x)
	return append(v.RawMatrix().Data, -sign)
}

func TestGCosLAProjectsOnTheHalfSpaceAndThenOnTheCone(t *testing.T) {
	for seed := range Cases(20) {
		random := rand.New(rand.NewPCG(seed, 6))
		s := GCosLA()
		s.Scale, s.Seed, s.Epochs, s.K, s.Gamma = dataset.ScaleNone, seed, 1, OneOf(random, 1, 3), OneOf(random, 0.01, 0.1)
		s.Slack = OneOf(random, 0.0, 0, 5)
		data := noisyClasses(random, 15)
		var pairs []pair
		state := append(identity(3).RawMatrix().Data, 0)
		a, b := mat.NewDense(3, 3, state[:9]), &state[9]
		cosine := func(i, j int) float64 {
			x, y := unit(data, i), unit(data, j)
			return mat.Inner(x, a, y) / math.Sqrt(mat.Inner(x, a, x)*mat.Inner(y, a, y))
		}
		for row := range data.Y {
			same, others := nearestByClass(data.Y, row, s.K, func(j int) float64 { return cosine(row, j) })
			for i, other := range slices.Concat(same, others) {
				pairs, *b = append(pairs, pair{row, other, math.Copysign(1, float64(len(same)-1-i))}), *b+cosine(row, other)
			}
		}
		*b /= float64(len(pairs))
		sum, updates := mat.NewDense(3, 3, nil), 0
		for _, at := range randomOf(seed, 0).Perm(len(pairs)) {
			if p := pairs[at]; p.sign*(cosine(p.row, p.other)-*b) < s.Gamma {
				w := plainHalfSpace(a, unit(data, p.row), unit(data, p.other), p.sign)
				floats.AddScaled(state, (s.Gamma-floats.Dot(w, state))/(floats.Dot(w, w)+s.Slack), w)
				a.Copy(raised(a, 0))
				updates++
			}
			sum.Add(sum, a)
		}
		sum.Scale(1/float64(len(pairs)), sum)
		model := Must(s.Fit(t.Context(), data)).(*PSDModel)
		wantMatrix(t, fmt.Sprintf("seed %d: the mean", seed), model.A(), sum)
		wantInts(t, "updates", []int{model.Updates()}, []int{updates})
	}
}

// The objective is convex, so a point that no neighbour improves on is its minimum.
func TestOASISStepMinimisesItsObjective(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		random, size := randomOfRapid(t), rapid.IntRange(1, 5).Draw(t, "size")
		c := rapid.SampledFrom([]float64{0.001, 0.1, 100}).Draw(t, "c")
		before, rows := Gaussian(random, size, size), Gaussian(random, 3, size)
		objective := func(a mat.Matrix) float64 {
			var gap mat.Dense
			gap.Sub(a, before)
			loss := 1 - mat.Inner(rows.RowView(0), a, rows.RowView(1)) + mat.Inner(rows.RowView(0), a, rows.RowView(2))
			return math.Pow(mat.Norm(&gap, 2), 2)/2 + c*max(0, loss)
		}
		after := exact.MatrixOf(before)
		gap := floats.SubTo(make([]float64, size), rows.RawRowView(1), rows.RawRowView(2))
		Must(triplets{mat.NewDense(1, size, rows.RawRowView(0)), mat.NewDense(1, size, gap)}.moveMatrix(t.Context(), after.Dense(), c))
		best := objective(after.Gonum())
		for i := range 100 {
			near := Gaussian(random, size, size)
			if i%2 == 0 { // along the step, where a wrong length shows
				near.Sub(after.Gonum(), before)
			}
			near.Scale(1e-3*random.NormFloat64(), near)
			near.Add(near, after.Gonum())
			if objective(near) < best-1e-11*(1+best) {
				t.Fatalf("%v is lower than the step's %v", objective(near), best)
			}
		}
	})
}

func TestOASISTakesItsTripletsInTurn(t *testing.T) {
	s, data := OASIS(), noisyClasses(rand.New(rand.NewPCG(1, 7)), 30)
	s.Scale, s.C, s.Epochs = dataset.ScaleNone, 0.5, 4
	a, partners := identity(3), newPartners(Must(frame.Prepare("", data, s.Scale)))
	for epoch := range s.Epochs {
		random := randomOf(s.Seed, epoch)
		for _, row := range random.Perm(30) {
			if same, other, ok := partners.draw(random, row); ok {
				var gap mat.VecDense
				gap.SubVec(unit(data, same), unit(data, other))
				loss := max(0, 1-mat.Inner(unit(data, row), a, &gap))
				a.RankOne(a, min(s.C, loss/mat.Dot(&gap, &gap)), unit(data, row), &gap)
			}
		}
	}
	model := Must(s.Fit(t.Context(), data)).(*Model)
	wantMatrix(t, "A", model.A(), a)
	scores := Must(model.Similarities(t.Context(), data.X, data.X))
	if want := mat.Inner(unit(data, 3), a, unit(data, 4)); math.Abs(scores.At(3, 4)-want) > 1e-12 || math.Abs(scores.At(4, 3)-want) < 1e-3 {
		t.Errorf("got %v, and reversed %v; want %v with the query on the left", scores.At(3, 4), scores.At(4, 3), want)
	}
}

func TestOASISDrawsEveryPartnerEquallyOften(t *testing.T) {
	classes, random := []int{1, 0, 1, 2, 0, 1, 1}, rand.New(rand.NewPCG(1, 8))
	partners := newPartners(&frame.Training{Y: classes, Sizes: []int{2, 4, 1}})
	const draws = 6000
	counts := make([]float64, len(classes))
	for range draws {
		same, other, _ := partners.draw(random, 2)
		if classes[same] != 1 || classes[other] == 1 {
			t.Fatalf("drew %d and %d", same, other)
		}
		counts[same] += 3.0 / draws
		counts[other] += 3.0 / draws
	}
	if _, _, ok := partners.draw(random, 3); ok || !floats.EqualApprox(counts, []float64{1, 1, 0, 1, 1, 1, 1}, 0.07) {
		t.Errorf("the shares are %v, and a lone row has a partner: %v", counts, ok)
	}
}
