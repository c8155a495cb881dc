package mixture

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func begun(t *testing.T, rows int, weight float64) *mixture {
	data := Must(made(rows, 4, 0, blobs).Train.WithClassWeight(dataset.ClassWeight{ByClass: map[string]float64{"1": weight}}))
	m := Must(Default().Begin(t.Context(), data)).(*mixture)
	Must(0, m.open(t.Context()))
	return m
}

// primalRidge fits the labels on x and a free offset, by weighted least squares.
func primalRidge(m *mixture, x *mat.Dense, ridge float64) *mat.Dense {
	y, weights := m.targets(m.labeled)
	var terms, system, sides, solution, fitted mat.Dense
	terms.Augment(x, mat.NewDense(len(weights), 1, floats.Span(make([]float64, len(weights)), 1, 1)))
	system.Product(terms.T(), mat.NewDiagDense(len(weights), weights), &terms)
	sides.Product(terms.T(), mat.NewDiagDense(len(weights), weights), y)
	for j := range x.RawMatrix().Cols {
		system.Set(j, j, system.At(j, j)+ridge)
	}
	Must(0, solution.Solve(&system, &sides))
	fitted.Mul(&terms, &solution)
	return &fitted
}

func TestBothRegressionsOnALinearKernelAreRidgeRegression(t *testing.T) {
	for _, c := range []struct {
		rows   int
		weight float64
	}{{30, 1}, {45, 6}, {1560, 3}} {
		m, ctx := begun(t, c.rows, c.weight), t.Context()
		x := frame.Select(Must(m.everyRow(ctx, m.views(), 0)), m.labeled)
		landmarks := firstRows(x, m.landmarks)
		k := Must(linalg.Product(ctx, x, landmarks.T()))
		regress := func() (*mat.Dense, []float64, error) { return m.regress(ctx, k, 0.7) }
		if len(m.labeled) > m.landmarks {
			regress = func() (*mat.Dense, []float64, error) {
				return m.regressOnLandmarks(ctx, &part{Candidate: Candidate{Similarity: linear}}, firstRows(k, m.landmarks), landmarks, 0.7)
			}
		}
		alpha, offsets, err := regress()
		got := Must(linalg.Product(ctx, k, Must(alpha, err)))
		got.Apply(func(_, class int, score float64) float64 { return score + offsets[class] }, got)
		if !mat.EqualApprox(got, primalRidge(m, x, 0.7), 1e-6) {
			t.Errorf("%+v: the fits differ", c)
		}
	}
}

// The restricted likelihood of a Gaussian process with a free mean needs no centring, and no eigenvectors.
func TestTheEvidenceIsTheRestrictedLikelihood(t *testing.T) {
	m := begun(t, 36, 1)
	count := float64(m.judges)
	y, _ := m.targets(m.labeled)
	ones := mat.NewVecDense(m.judges, floats.Span(make([]float64, m.judges), 1, 1))
	for seed := range Cases(10) {
		x := Gaussian(rand.New(rand.NewPCG(seed, 2)), m.judges, 1+int(seed))
		x.Apply(func(i, _ int, value float64) float64 { return value + float64(seed)*y.At(i, 0) }, x)
		k := Must(linalg.Product(t.Context(), x, x.T()))
		unit, want := mat.Trace(k)/count-mat.Sum(k)/count/count, math.Inf(-1)
		for _, share := range []float64{0.003, 0.01, 0.03, 0.1, 0.3, 1, 3} {
			var covariance, inverse mat.Dense
			covariance.Scale(share*unit, linalg.Identity(m.judges))
			covariance.Add(&covariance, k)
			covariance.Scale(1/unit, &covariance)
			Must(0, inverse.Inverse(&covariance))
			logVolume, _ := mat.LogDet(&covariance)
			misfit := 0.0
			for class := range m.Classes {
				column := y.ColView(class)
				misfit += mat.Inner(column, &inverse, column) - math.Pow(mat.Inner(ones, &inverse, column), 2)/mat.Sum(&inverse)
			}
			want = max(want, -((count-1)*math.Log(misfit)+logVolume+math.Log(mat.Sum(&inverse)/count))/2)
		}
		var f fitted
		Must(m.judge(t.Context(), &f, k))
		if !(math.Abs(f.Evidence-want) < 1e-6) {
			t.Errorf("seed %d: got %v, want %v", seed, f.Evidence, want)
		}
	}
}
