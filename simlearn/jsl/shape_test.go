package jsl

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	kit "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

var stages = []Shape{Rank, Whiten, Principal, Smooth, Isolation}

func shapeOf(t *testing.T, shape Shape, anchors, x *mat.Dense) *mat.Dense {
	fitted, _, err := shape.fit(t.Context(), anchors)
	kit.Must(0, err)
	return kit.Must(fitted.apply(t.Context(), x)).(*mat.Dense)
}

// wantProportional allows for the factor by which a shape keeps the total variance.
func wantProportional(t *testing.T, what Shape, got, want *mat.Dense) {
	t.Helper()
	want.Scale(mat.Norm(got, 2)/mat.Norm(want, 2), want)
	if mat.Norm(got, 2) == 0 || !mat.EqualApprox(got, want, 1e-9) {
		t.Errorf("%s: got %v, want %v", what, got.RawMatrix().Data, want.RawMatrix().Data)
	}
}

func TestRankByHand(t *testing.T) {
	got := shapeOf(t, Rank, kit.Dense([][]float64{{1}, {2}, {2}, {1000}}), kit.Dense([][]float64{{0}, {1}, {2}, {3}, {1e9}}))
	wantProportional(t, Rank, got, kit.Dense([][]float64{{-4}, {-3}, {0}, {2}, {4}}))
}

// The shapes go by singular values, and this by the covariance's eigenvalues.
func TestStretchesArePowersOfTheCovariance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{3, 40} {
		const d = 5
		anchors, x := kit.Gaussian(random, rows, d), kit.Gaussian(random, 4, d)
		anchors.Mul(mat.DenseCopyOf(anchors), kit.Gaussian(random, d, d))
		centred := func(m *mat.Dense) (c mat.Dense) {
			c.Apply(func(_, k int, v float64) float64 { return v - mat.Sum(anchors.ColView(k))/float64(rows) }, m)
			return c
		}
		var scatter mat.SymDense
		var eigen mat.EigenSym
		var axes mat.Dense
		gaps, queries := centred(anchors), centred(x)
		scatter.SymOuterK(1, gaps.T())
		eigen.Factorize(&scatter, true)
		eigen.VectorsTo(&axes)
		for shape, c := range map[Shape]struct{ power, floor float64 }{Whiten: {-0.5, 0.3}, Principal: {0.25, 0.1}} {
			gains := eigen.Values(nil)
			for e, value := range gains {
				gains[e] = math.Pow(value*d/scatter.Trace()+c.floor, c.power)
			}
			var want mat.Dense
			want.Product(&queries, &axes, mat.NewDiagDense(d, gains), axes.T())
			wantProportional(t, shape, shapeOf(t, shape, anchors, x), &want)
		}
	}
}

func TestSmoothAndIsolationGoByTheNearestAnchors(t *testing.T) {
	line := mat.NewDense(16, 1, floats.Span(make([]float64, 16), 0, 15)) // so two neighbours count
	x := kit.Dense([][]float64{{0.2}, {7.4}, {99}})
	wantProportional(t, Smooth, shapeOf(t, Smooth, line, x), kit.Dense([][]float64{{0.5}, {7.5}, {14.5}}))

	added := mat.Col(nil, 1, shapeOf(t, Isolation, line, x))
	logDistance := func(second, third float64) float64 { return math.Log((second+third)/2 + math.Sqrt(21.25)/1000) }
	first, middle, far := logDistance(0.8, 1.8), logDistance(0.6, 1.4), logDistance(85, 86)
	wantClose(t, "the ratio of two gaps in isolation", (added[2]-added[1])/(added[0]-added[1]), (far-middle)/(first-middle), 1e-9)
}

func TestAShapeTreatsEachRowAloneAndKeepsTheVariance(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		rows, d := rapid.IntRange(1, 30).Draw(r, "rows"), rapid.IntRange(1, 6).Draw(r, "features")
		x := mat.NewDense(rows, d, nil) // of few values, for ties, duplicates and constant columns
		x.Apply(func(int, int, float64) float64 { return float64(rapid.IntRange(0, 2).Draw(r, "value")) / 10 }, x)
		shape := rapid.SampledFrom(stages).Draw(r, "shape")
		all := shapeOf(t, shape, x, x)
		if last := shapeOf(t, shape, x, frame.Select(x, []int{rows - 1})); !slices.Equal(last.RawRowView(0), all.RawRowView(rows-1)) {
			r.Errorf("the last row is %v alone, and %v among the others", last.RawRowView(0), all.RawRowView(rows-1))
		}
		if got, want := totalVariance(all), totalVariance(x); !(math.Abs(got-want) < 1e-12) && (shape != Smooth || got != 0) {
			r.Errorf("the total variance went from %v to %v", want, got)
		}
	})
}

func TestATiltMovesScoresTowardTheCommonerClass(t *testing.T) {
	train := fewLabels("ionosphere", 10, 1).Train
	scoresAt := func(tilt float64) []float64 {
		s := with(Default(), func(s *Settings) { s.Tilt = tilt })
		fitted := kit.Must(kit.Must(s.Fit(t.Context(), train)).(*Model).Scores(train))
		if stepped := kit.Must(kit.Must(s.Start(&dataset.Split{Train: train})).At(t.Context(), 1000)).Model; !mat.Equal(kit.Must(stepped.Scores(train)), fitted) {
			t.Errorf("at a tilt of %v, a run and a fit differ", tilt)
		}
		return mat.Col(nil, 0, fitted)
	}
	level, tilted := scoresAt(0), scoresAt(0.5)
	variance := totalVariance(mat.NewDense(len(level), 1, level))
	positive := floats.Count(func(score float64) bool { return score > 0 }, level)
	floats.AddConst(math.Copysign(0.5*math.Sqrt(variance), float64(2*positive-len(level))), level)
	if !floats.EqualApprox(level, tilted, 1e-9) {
		t.Errorf("the first score is %v, want %v", tilted[0], level[0])
	}
}

func TestTheGaussianThinsLandmarksThatNoCountLimits(t *testing.T) {
	data := kit.Must(kit.Must(dataset.Moons(1024, 0.1, 1)).WithUnlabeled(kit.Must(dataset.Moons(5000, 0.1, 2))))
	for _, c := range []struct {
		similarity Similarity
		landmarks  Landmarks
		want       int
	}{{Gaussian, UnlabeledRows, 4096}, {Gaussian, Random(5000), 5000}, {Mahalanobis, UnlabeledRows, 5000}} {
		s := with(Default(), func(s *Settings) { s.Similarity, s.Landmarks = c.similarity, c.landmarks })
		at := kit.Must(kit.Must(s.Start(&dataset.Split{Train: data})).At(t.Context(), 0))
		noted := strings.Contains(strings.Join(at.Model.Info().Notes, ""), "4096 of the 5000 landmarks")
		if len(at.Landmarks) != c.want || noted != (c.want < 5000) || c.landmarks == UnlabeledRows && at.Landmarks[0] < 1024 {
			t.Errorf("%v: %d landmarks from row %d on, with the notes %q", c, len(at.Landmarks), at.Landmarks[0], at.Model.Info().Notes)
		}
	}
}
