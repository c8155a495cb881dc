package linalg

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// withSpectrum returns a symmetric matrix with the given eigenvalues, by gonum's QR.
func withSpectrum(random *rand.Rand, values []float64) *mat.Dense {
	var qr mat.QR
	var q, a mat.Dense
	qr.Factorize(testkit.Gaussian(random, len(values), len(values)))
	qr.QTo(&q)
	a.Product(&q, mat.NewDiagDense(len(values), values), q.T())
	Mirror(&a)
	return &a
}

func wantEigenpairs(t *testing.T, a *mat.Dense, want, values []float64, vectors *mat.Dense, tolerance float64) {
	t.Helper()
	var image, scaled, overlaps mat.Dense
	image.Mul(vectors, a)
	scaled.Mul(mat.NewDiagDense(len(values), values), vectors)
	image.Sub(&image, &scaled)
	overlaps.Mul(vectors, vectors.T())
	allowed := tolerance * floats.Norm(want, math.Inf(1))
	if !(floats.Distance(values, want, math.Inf(1)) <= allowed && mat.Norm(&image, 2) <= allowed) {
		t.Fatalf("got %v with a residual of %g\nwant %v", values, mat.Norm(&image, 2), want)
	}
	if !mat.EqualApprox(&overlaps, Identity(len(values)), 1e-12) {
		t.Fatal("the vectors are not orthonormal")
	}
}

func TestEigenFindsAPlantedSpectrum(t *testing.T) {
	for seed := range testkit.Cases(200) {
		random := rand.New(rand.NewPCG(seed, 4))
		scale, kind := testkit.OneOf(random, 1, 1, 1e-200, 1e200, 0), random.IntN(4)
		want := make([]float64, testkit.OneOf(random, 1, 2, 3, 17, 40))
		for i := range want {
			want[i] = scale * []float64{random.NormFloat64(), float64(random.IntN(2)), math.Pow(0.1, float64(i)), 1 + 1e-14*random.Float64()}[kind]
		}
		a := withSpectrum(random, want)
		if seed%7 == 0 {
			a = mat.DenseCopyOf(mat.NewDiagDense(len(want), want))
		}
		values, vectors, err := Eigen(t.Context(), a)
		if err != nil {
			t.Fatal(seed, err)
		}
		slices.SortFunc(want, func(a, b float64) int { return cmp.Compare(b, a) })
		wantEigenpairs(t, a, want, values, vectors, 1e-13)
	}
	if _, _, err := Eigen(t.Context(), mat.NewDense(1, 1, []float64{math.NaN()})); !errors.Is(err, ErrNoEigenvalues) {
		t.Errorf("NaN gave %v", err)
	}
}

func TestTopEigenFindsTheLargestOfEitherSign(t *testing.T) {
	for seed := range testkit.Cases(30) {
		random := rand.New(rand.NewPCG(seed, 5))
		want, count := make([]float64, testkit.OneOf(random, 12, 110)), testkit.OneOf(random, 1, 3, 9)
		decay, scale := testkit.OneOf(random, 0.9, 0.5, 1e-3), testkit.OneOf(random, 1, 1e-150, 1e150)
		for i := range testkit.OneOf(random, 0, 2, len(want), len(want)) {
			want[i] = testkit.OneOf(random, -scale, scale) * math.Pow(decay, float64(i))
		}
		a := withSpectrum(random, want)
		values, vectors, err := TopEigen(t.Context(), a, count)
		if err != nil {
			t.Fatal(seed, err)
		}
		wantEigenpairs(t, a, want[:count], values, vectors, 1e-6)
	}
}

func TestCholeskyAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	for _, size := range []int{1, 5, 24, 77} {
		a := testkit.Must(Gram(t.Context(), testkit.Gaussian(random, size+3, size)))
		var oracle mat.Cholesky
		oracle.Factorize(mat.NewSymDense(size, a.RawMatrix().Data))
		if u, ok, _ := Cholesky(t.Context(), a); !ok || !mat.EqualApprox(u, oracle.RawU(), 1e-10) {
			t.Errorf("the factor of size %d differs", size)
		}
		a.Set(size-1, size-1, 0)
		if _, ok, _ := Cholesky(t.Context(), a); ok {
			t.Errorf("an indefinite matrix of size %d has a factor", size)
		}
	}
}

func TestComponentsAndBestFirstAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	for _, shape := range [][2]int{{1100, 100}, {100, 130}, {5, 4}} {
		x, mean := testkit.Gaussian(random, shape[0], shape[1]), make([]float64, shape[1])
		x.Apply(func(_, j int, value float64) float64 { return 1e6 + value*math.Pow(0.8, float64(j)) }, x)
		for j := range mean {
			mean[j] = stat.Mean(mat.Col(nil, j, x), nil)
		}
		var oracle stat.PC
		var want mat.Dense
		oracle.PrincipalComponents(x, nil)
		oracle.VectorsTo(&want)
		axes := testkit.Must(Components(t.Context(), x, mean, 3))
		mixed := testkit.Must(Product(t.Context(), withSpectrum(random, []float64{1, -1, 1}), axes))
		sorted := testkit.Must(BestFirst(t.Context(), mixed, testkit.Must(Mapped(t.Context(), Dense{mixed}, x))))
		for k := range 3 {
			if overlap := math.Abs(mat.Dot(axes.RowView(k), want.ColView(k))); math.Abs(overlap-1) > 1e-9 {
				t.Errorf("%v: axis %d overlaps gonum's by %v", shape, k, overlap)
			}
		}
		if !mat.EqualApprox(sorted, axes, 1e-6) {
			t.Errorf("%v: BestFirst did not undo a turn of the axes", shape)
		}
	}
}

func BenchmarkEigen(b *testing.B) {
	a := testkit.Must(Gram(b.Context(), testkit.Gaussian(rand.New(rand.NewPCG(1, 8)), 1000, 784)))
	for b.Loop() {
		_, _, _ = Eigen(b.Context(), a)
	}
}
