package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func sparseAndDense(random *rand.Rand, rows, features int) (sparse, dense *dataset.Data) {
	x := mat.NewDense(rows, features, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return OneOf(random, 0, 0, 0, 0, 1, 2, -0.3) * float64(min(1, i%7)) }, x)
	dense = Must(dataset.New[string](x, nil))
	return Must(dataset.AlignAs(dense, dataset.KindSparse, dense.Features)), dense
}

func TestSparseRowsHaveTheBitsOfDenseOnes(t *testing.T) {
	for seed := range Cases(100) {
		random := rand.New(rand.NewPCG(seed, 18))
		features := 1 + random.IntN(20)
		x, denseX := sparseAndDense(random, 1+random.IntN(9), features)
		y, denseY := sparseAndDense(random, 1+random.IntN(90), features)
		k := Kernel{Measure: OneOf(random, simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean)}
		diagonal := mat.NewDiagDense(features, Gaussian(random, 1, features).RawRowView(0))
		if k.Measure != simlearn.Euclidean {
			k.A = OneOf[mat.Matrix](random, nil, diagonal, Gaussian(random, features, features))
		}
		count := 1 + random.IntN(12)
		if got, want := Must(Nearest(t.Context(), k, x, y, count)), Must(Nearest(t.Context(), k, denseX, denseY, count)); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d, %s: got %v, want %v", seed, k.Measure, got, want)
		}
		if !mat.Equal(Must(k.Similarities(t.Context(), denseX, y)), Must(k.Similarities(t.Context(), denseX, denseY))) {
			t.Fatalf("seed %d: %s differs", seed, k.Measure)
		}
		k = Kernel{Measure: OneOf(random, simlearn.Bilinear, simlearn.Mahalanobis, simlearn.Gaussian), A: diagonal, Variance: 9}
		if !mat.EqualApprox(Must(k.Similarities(t.Context(), x, y)), Must(k.Similarities(t.Context(), denseX, denseY)), 1e-12) {
			t.Fatalf("seed %d: %s differs", seed, k.Measure)
		}
	}
}

func TestObjectsTakeTheMeasureOfTheirKind(t *testing.T) {
	ctx, words := t.Context(), Must(dataset.NewStrings[string]([]string{"kitten", "", "sitting", "mitten"}, nil))
	want := []simlearn.Neighbor{{Row: 0}, {Row: 3, Score: -1}, {Row: 2, Score: -3}, {Row: 1, Score: -6}}
	if got := Must(Nearest(ctx, Kernel{Measure: simlearn.Edit}, words, words, 9))[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Must(Kernel{Measure: simlearn.Edit, Width: 3}.Similarities(ctx, words, words)); math.Abs(got.At(0, 2)-(2/math.E-1)) > 1e-15 || got.At(1, 1) != 1 {
		t.Errorf("the bounded similarities are %v", got)
	}
	numbers := Gaussian(rand.New(rand.NewPCG(1, 1)), 2, 2)
	WantErrors(t, map[string]error{
		"their measure is edit":              ErrorOf(Similarities(ctx, Kernel{Measure: simlearn.Cosine}, words, words)),
		"strings, but series are needed":     ErrorOf(Similarities(ctx, Kernel{Measure: simlearn.DTW}, words, words)),
		"numbers, but strings are needed":    ErrorOf(Nearest(ctx, Kernel{Measure: simlearn.Edit}, numbers, words, 1)),
		"band is -1":                         ErrorOf(Similarities(ctx, Kernel{Measure: simlearn.DTW, Band: -1}, numbers, numbers)),
		"but dense rows of numbers are need": ErrorOf(simlearn.SimilarityFunc(floats.Dot).Similarities(ctx, words, words)),
	})
}
