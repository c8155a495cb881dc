package linalg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// inside returns a random matrix amid NaNs, which spoil whatever reads past its edge.
func inside(random *rand.Rand, rows, columns int) (part, whole *mat.Dense) {
	whole = mat.NewDense(rows+2, columns+2, nil)
	whole.Apply(func(int, int, float64) float64 { return math.NaN() }, whole)
	part = whole.Slice(1, rows+1, 1, columns+1).(*mat.Dense)
	part.Copy(testkit.Gaussian(random, rows, columns))
	return part, whole
}

func factor(random *rand.Rand, rows, columns int) mat.Matrix {
	if random.IntN(2) == 0 {
		part, _ := inside(random, columns, rows)
		return part.T()
	}
	part, _ := inside(random, rows, columns)
	return part
}

func chains(start *mat.Dense, a, b mat.Matrix, add func(x, y, sum float64) float64) *mat.Dense {
	left, right, result := mat.DenseCopyOf(a), mat.DenseCopyOf(b.T()), mat.DenseCopyOf(start)
	result.Apply(func(i, j int, sum float64) float64 {
		column := right.RawRowView(j)
		for k, x := range left.RawRowView(i) {
			sum = add(x, column[k], sum)
		}
		return sum
	}, result)
	return result
}

func TestEveryKernelGivesTheBitsOfOneChain(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range testkit.Cases(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		runtime.GOMAXPROCS(testkit.OneOf(random, 1, 3, 8))
		rows, terms := testkit.OneOf(random, 1, 5, 6, 13, 55, 100), testkit.OneOf(random, 1, 2, 17, 257, 520)
		columns := testkit.OneOf(random, 1, 4, 7, 10, 16, 26, 33, 75, 130)
		if seed%25 == 0 {
			rows, terms, columns = blockRows+7, 3, blockColumns+9
		}
		a, b, adds := factor(random, rows, terms), factor(random, terms, columns), random.IntN(2) == 0
		before, start := testkit.Gaussian(random, rows, columns), mat.NewDense(rows, columns, nil)
		if adds {
			start = before
		}
		fused := chains(start, a, b, math.FMA)
		unfused := chains(start, a, b, func(x, y, sum float64) float64 { return sum + float64(x*y) })
		for _, k := range usableKernels() {
			for want, tiles := range map[*mat.Dense]tiles{fused: k.fused, unfused: k.unfused} {
				dst, whole := inside(random, rows, columns)
				dst.Copy(before)
				p := newProduct(dst, a, b, tiles)
				p.adds = adds
				if err := p.run(t.Context()); err != nil || !mat.Equal(dst, want) {
					t.Fatalf("seed %d, %s: %d x %d x %d differs, or failed with %v", seed, k.name, rows, terms, columns, err)
				}
				numbers := 0
				for _, value := range whole.RawMatrix().Data {
					if !math.IsNaN(value) {
						numbers++
					}
				}
				if numbers != rows*columns {
					t.Fatalf("seed %d, %s: wrote outside the result", seed, k.name)
				}
			}
		}
	}
}

func TestGramIsTheProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 7, 50, 263} {
		x := factor(random, 40, size)
		var want mat.Dense
		want.Mul(x.T(), x)
		got := testkit.Must(Gram(t.Context(), x))
		if !mat.Equal(got, testkit.Must(Product(t.Context(), x.T(), x))) || !mat.EqualApprox(got, &want, 1e-12) {
			t.Errorf("the Gram matrix of %d columns differs", size)
		}
	}
}

func TestAllWorkStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a := Identity(100)
	_, _, choleskyErr := Cholesky(ctx, a)
	_, _, eigenErr := Eigen(ctx, a)
	_, _, topErr := TopEigen(ctx, a, 2)
	for i, err := range []error{testkit.ErrorOf(Product(ctx, a, a)), choleskyErr, eigenErr, topErr, testkit.ErrorOf(Components(ctx, a, nil, 2))} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 3))
	x, l, square := testkit.Gaussian(random, 5000, 784), testkit.Gaussian(random, 64, 784), testkit.Gaussian(random, 1000, 1000)
	for name, factors := range map[string][2]mat.Matrix{
		"square": {square, square}, "map": {x, l.T()}, "scatter": {x.T(), x}, "block": {x.Slice(0, 128, 0, 784), square.Slice(0, 784, 0, 784)},
	} {
		b.Run(name, func(b *testing.B) {
			dst := testkit.Must(Product(b.Context(), factors[0], factors[1]))
			for b.Loop() {
				_ = Mul(b.Context(), dst, factors[0], factors[1])
			}
			_, terms := factors[0].Dims()
			b.ReportMetric(2e-9*float64(b.N*terms*len(dst.RawMatrix().Data))/b.Elapsed().Seconds(), "GFLOP/s")
		})
	}
}
