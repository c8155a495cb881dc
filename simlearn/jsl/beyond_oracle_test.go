package jsl

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	kit "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// beyondCase is an oracle problem under the variants that are not from the paper. The file describes its fields.
type beyondCase struct {
	oracleCase
	FullAStep         float64 `json:"full_a_step"`
	Variance          float64
	GaussianScores    []float64 `json:"gaussian_scores"`
	GaussianAlphaStep float64   `json:"gaussian_alpha_step"`
}

func beyondCases(t *testing.T) []beyondCase {
	var file struct{ Cases []beyondCase }
	kit.Must(0, json.Unmarshal(kit.Must(os.ReadFile("testdata/beyond.json")), &file))
	for i, c := range kit.OracleCases[oracleCase](t, len(file.Cases)) {
		file.Cases[i].oracleCase = c
	}
	return file.Cases[:max(4, kit.Cases(16))]
}

// variant returns the problem under a similarity and form, and a feasible A.
func (c beyondCase) variant(similarity Similarity, full bool) (*problem, []float64) {
	p, a := c.problem(Exact), slices.Clone(c.A)
	p.settings.Iterations, p.kernel.similarity, p.kernel.full, p.kernel.variance = Paper15().Iterations, similarity, full, c.Variance
	for k := 0; similarity == Gaussian && k < len(a); k++ {
		a[k] = math.Abs(a[k])
	}
	if full {
		return p, spread(a)
	}
	return p, a
}

func TestTheFullAStepMatchesAConicSolver(t *testing.T) {
	for _, c := range beyondCases(t) {
		p, a := c.variant(c.Similarity, true)
		from := kit.Must(p.evaluate(t.Context(), a, weightsOf(c.Alpha)))
		wantClose(t, c.Name+": the objective at a diagonal A", from.objective, c.AtFixed.Objective, 1e-6)
		after := kit.Must(p.aStep(t.Context(), from))
		wantClose(t, c.Name+": the objective after the A step", after.objective, c.FullAStep, 1e-6)
		wantClose(t, c.Name+": the loss from the factors", hinge.Loss(kit.Must(p.kernel.factors(t.Context(), p.x.(*mat.Dense), p.y, after.a)).Times(c.Alpha)), after.loss, 1e-6)
		if square := floats.Dot(after.a, after.a); square > float64(len(c.A))+1e-9 {
			t.Errorf("%s: ‖A‖² is %v", c.Name, square)
		}
	}
}

func TestTheGaussianAlphaStepMatchesAnLPSolver(t *testing.T) {
	for _, c := range beyondCases(t) {
		for _, full := range []bool{false, true} {
			p, a := c.variant(Gaussian, full)
			scores := kit.Must(p.kernel.scores(t.Context(), p.x, a, weightsOf(c.Alpha)))
			for i, want := range c.GaussianScores {
				wantClose(t, c.Name+": a score", scores[i], want, 1e-9)
			}
			after := kit.Must(p.alphaStep(t.Context(), kit.Must(p.evaluate(t.Context(), a, weights{})), false))
			wantClose(t, c.Name+": the loss after the α step", after.loss, c.GaussianAlphaStep, 1e-6)
		}
	}
}

// heading returns a random direction in which A can move, symmetric if the similarity sees no other.
func heading(random *rand.Rand, p *problem) []float64 {
	d := len(p.prior)
	if !p.kernel.full {
		return kit.Gaussian(random, 1, d).RawRowView(0)
	}
	direction := kit.Gaussian(random, d, d)
	if p.kernel.similarity != Bilinear {
		direction.Add(direction, mat.DenseCopyOf(direction.T()))
	}
	return direction.RawMatrix().Data
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range beyondCases(t) {
		for _, s := range variants() {
			p, a := c.variant(s.Similarity, s.Form == "full")
			rowWeights, direction := kit.Gaussian(random, 1, len(p.y)).RawRowView(0), heading(random, p)
			along := func(length float64) float64 {
				moved := floats.AddScaledTo(make([]float64, len(a)), a, length, direction)
				return floats.Dot(rowWeights, kit.Must(p.margins(t.Context(), moved, weightsOf(c.Alpha))))
			}
			margins, gradient := p.surface(t.Context(), weightsOf(c.Alpha), new(error))(a)
			wantClose(t, c.Name+": the margins", floats.Dot(rowWeights, margins), along(0), 1e-9)
			wantClose(t, c.Name+": the slope", floats.Dot(gradient(rowWeights), direction), (along(1e-6)-along(-1e-6))/2e-6, 1e-5)
		}
	}
}

func TestGaussianAStepsEndWhereNoNearbyAIsBetter(t *testing.T) {
	random, moved := rand.New(rand.NewPCG(3, 4)), 0
	for _, c := range beyondCases(t) {
		for _, full := range []bool{false, true} {
			if full && len(c.A) > 13 {
				continue
			}
			p, a := c.variant(Gaussian, full)
			p.settings.Tolerance = 0
			start := kit.Must(p.alphaStep(t.Context(), kit.Must(p.evaluate(t.Context(), a, weights{})), false))
			at := start
			for range 5 {
				at = kit.Must(p.aStep(t.Context(), at))
			}
			if at.objective < start.objective-1e-3 {
				moved++
			}
			var eigen mat.EigenSym
			if d := len(c.A); full && (!eigen.Factorize(mat.NewSymDense(d, at.a), false) || eigen.Values(nil)[0] < -1e-12) || !p.kernel.allows(at.a, d) {
				t.Errorf("%s: A left its constraints", c.Name)
			}
			for range 50 {
				near := floats.AddScaledTo(make([]float64, len(a)), at.a, 1e-3, heading(random, p))
				p.kernel.project(t.Context(), near)
				if gain := at.objective - kit.Must(p.evaluate(t.Context(), near, at.alpha)).objective; gain > 1e-6 {
					t.Fatalf("%s, full %v: a nearby A gains %v", c.Name, full, gain)
				}
			}
		}
	}
	if moved < len(beyondCases(t)) {
		t.Errorf("A moved in only %d problems", moved)
	}
}
