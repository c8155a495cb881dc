package svm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// variables are the weights, and for each row its loss ξ, its surplus s = y w·x + ξ − 1,
// and their multipliers ν and a. At the optimum w = Σ a y x, a + ν = C and a s = ν ξ = 0.
type variables struct{ w, xi, s, nu, a []float64 }

// interior is Mehrotra's predictor-corrector method. Its few dozen steps hardly
// depend on C or on the features' units, unlike those of coordinate descent.
type interior struct {
	problem
	variables
	step variables
	rows *mat.Dense // their coordinates in their span

	weights  []float64  // of the rows in the normal equations: 1/(ξ/ν + s/a)
	factor   *mat.Dense // the upper Cholesky factor of I + Σ weight·xxᵀ
	dropS    []float64  // the change wanted in a s, over a
	dropLoss []float64  // the change wanted in ν ξ, over ν
}

func newInterior(p problem) *interior {
	n, d := p.span.Coordinates.Dims()
	filled := func(value float64) []float64 { return slices.Repeat([]float64{value}, n) }
	half := func() []float64 { return floats.ScaleTo(make([]float64, n), p.c/2, p.weights) }
	return &interior{
		problem: p, rows: p.span.Coordinates,
		variables: variables{make([]float64, d), filled(2), filled(1), half(), half()},
		step:      variables{make([]float64, d), filled(0), filled(0), filled(0), filled(0)},
		weights:   filled(0), dropS: filled(0), dropLoss: filled(0),
	}
}

func (p *interior) solve(ctx context.Context) (w []float64, converged bool, err error) {
	const iterations = 200
	infeasible := 1.0 // the share that is left of the start's w − Σ a y x
	for range iterations {
		gap := floats.Dot(p.a, p.s) + floats.Dot(p.nu, p.xi)
		objective := floats.Dot(p.w, p.w)/2 + p.c*floats.Norm(floats.MulTo(p.dropLoss, p.xi, p.Rows.weights), 1)
		if p.isSolved(max(gap, infeasible*objective), objective, tolerance) {
			return p.w, true, nil
		}
		if err := p.factorise(ctx); err != nil {
			return nil, false, err
		}
		if p.factor == nil {
			break
		}
		floats.ScaleTo(p.dropS, -1, p.s)
		floats.ScaleTo(p.dropLoss, -1, p.xi)
		length := p.aim()
		// The predicted step's gap is (1 − t)·gap + t²·(Δa·Δs + Δν·Δξ).
		shrink := 1 - length + length*length*(floats.Dot(p.step.a, p.step.s)+floats.Dot(p.step.nu, p.step.xi))/gap
		target := math.Pow(max(0, min(1, shrink)), 3) * gap / float64(2*len(p.y))
		for i := range p.y {
			p.dropS[i] += (target - p.step.a[i]*p.step.s[i]) / p.a[i]
			p.dropLoss[i] += (target - p.step.nu[i]*p.step.xi[i]) / p.nu[i]
		}
		length = 0.995 * p.aim()
		if !(length > 0) || floats.HasNaN(p.step.w) {
			break
		}
		floats.AddScaled(p.w, length, p.step.w)
		floats.AddScaled(p.xi, length, p.step.xi)
		floats.AddScaled(p.s, length, p.step.s)
		floats.AddScaled(p.nu, length, p.step.nu)
		floats.AddScaled(p.a, length, p.step.a)
		infeasible *= 1 - length
	}
	return p.w, false, nil
}

// factorise forms the normal equations and their factor. Where rounding has swallowed
// a pivot, it raises the diagonal, which leaves that direction out of the step.
func (p *interior) factorise(ctx context.Context) error {
	weighted := mat.DenseCopyOf(p.rows)
	for i := range p.weights {
		p.weights[i] = p.nu[i] * p.a[i] / (p.xi[i]*p.a[i] + p.s[i]*p.nu[i])
		floats.Scale(p.weights[i], weighted.RawRowView(i))
	}
	normal := linalg.Identity(len(p.w))
	err := linalg.MulAddUpper(ctx, normal, weighted.T(), p.rows)
	for raise, ok := 1e-15, false; !ok && err == nil && raise < 1; raise *= 10 {
		p.factor, ok, err = linalg.Cholesky(ctx, normal)
		for j := range p.w {
			normal.Set(j, j, (1+raise)*normal.At(j, j))
		}
	}
	return err
}

// aim finds the Newton step, and returns how much of it keeps every variable positive.
func (p *interior) aim() float64 {
	step := p.step
	floats.ScaleTo(step.w, -1, p.w)
	for i, y := range p.y {
		floats.AddScaled(step.w, y*(p.a[i]+p.weights[i]*(p.dropS[i]-p.dropLoss[i])), p.rows.RawRowView(i))
	}
	linalg.SolveCholesky(p.factor, step.w)
	fastest := 1.0 // the largest share of itself that a variable loses
	for i, y := range p.y {
		change := p.weights[i] * (p.dropS[i] - p.dropLoss[i] - y*floats.Dot(step.w, p.rows.RawRowView(i)))
		ofA, ofNu := change/p.a[i], change/p.nu[i]
		step.a[i], step.nu[i] = change, -change
		step.s[i], step.xi[i] = p.dropS[i]-p.s[i]*ofA, p.dropLoss[i]+p.xi[i]*ofNu
		if -ofA > fastest || ofNu > fastest || -step.s[i] > fastest*p.s[i] || -step.xi[i] > fastest*p.xi[i] {
			fastest = max(fastest, -ofA, ofNu, -step.s[i]/p.s[i], -step.xi[i]/p.xi[i])
		}
	}
	return 1 / fastest
}
