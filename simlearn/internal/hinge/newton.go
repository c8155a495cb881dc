package hinge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// newtonSystem is the equations
//
//	(stiffness − axis·axisᵀ)·x − gᵀ·y = force
//	g·x + compliance·y = fall
//
// with a diagonal stiffness and compliance. It eliminates the longer of x and y,
// so with few rows its cost grows only in proportion to the coordinates.
type newtonSystem struct {
	g                           Factored
	stiffness, compliance, axis []float64
	scaled, upper               *mat.Dense
	axisX, axisY                []float64 // the solution without the axis, for the axis as the force
}

func (s *newtonSystem) hasFewerRows() bool { return len(s.compliance) <= len(s.stiffness) }

// factor reports whether the equations could be solved.
func (s *newtonSystem) factor(ctx context.Context, g *mat.Dense, stiffness, compliance, axis []float64) (bool, error) {
	s.g, s.stiffness, s.compliance, s.axis = Factored{Left: g}, stiffness, compliance, axis
	normal, err := s.normalMatrix(ctx)
	if err != nil {
		return false, err
	}
	// Near the optimum, rounding can leave the matrix indefinite. Refinement makes up for the ridge.
	for ridge := 1e-14; ridge < 1e-7; ridge *= 100 {
		for i := range normal.RawMatrix().Rows {
			normal.RawRowView(i)[i] *= 1 + ridge
		}
		upper, ok, err := linalg.Cholesky(ctx, normal)
		if err != nil {
			return false, err
		}
		if ok {
			s.upper = upper
			s.axisX, s.axisY = s.solveDiagonal(axis, make([]float64, len(compliance)))
			return true, nil
		}
	}
	return false, nil
}

// normalMatrix is the upper half of compliance + g·stiffness⁻¹·gᵀ, or stiffness + gᵀ·compliance⁻¹·g if that is smaller.
func (s *newtonSystem) normalMatrix(ctx context.Context) (*mat.Dense, error) {
	if s.scaled == nil {
		s.scaled = mat.NewDense(len(s.compliance), len(s.stiffness), nil)
	}
	var factor mat.Matrix = s.scaled
	diagonal := s.stiffness
	if s.hasFewerRows() {
		factor, diagonal = s.scaled.T(), s.compliance
		roots := make([]float64, len(s.stiffness))
		for k, stiffness := range s.stiffness {
			roots[k] = 1 / math.Sqrt(stiffness)
		}
		for i := range s.compliance {
			floats.MulTo(s.scaled.RawRowView(i), roots, s.g.Left.RawRowView(i))
		}
	} else {
		for i, compliance := range s.compliance {
			floats.ScaleTo(s.scaled.RawRowView(i), 1/math.Sqrt(compliance), s.g.Left.RawRowView(i))
		}
	}
	normal := mat.NewDense(len(diagonal), len(diagonal), nil)
	for i, value := range diagonal {
		normal.RawRowView(i)[i] = value
	}
	return normal, linalg.MulAddUpper(ctx, normal, factor.T(), factor)
}

// solve makes a second pass over what rounding left of the first.
func (s *newtonSystem) solve(force, fall []float64) (x, y []float64) {
	x, y = s.solveOnce(force, fall)
	forceLeft, fallLeft := s.g.TransposeTimes(y), s.g.Times(x)
	along := floats.Dot(s.axis, x)
	for k := range forceLeft {
		forceLeft[k] += force[k] - s.stiffness[k]*x[k] + along*s.axis[k]
	}
	for i, fallen := range fallLeft {
		fallLeft[i] = fall[i] - fallen - s.compliance[i]*y[i]
	}
	dx, dy := s.solveOnce(forceLeft, fallLeft)
	floats.Add(x, dx)
	floats.Add(y, dy)
	return x, y
}

// solveOnce brings in the axis by the formula of Sherman and Morrison.
func (s *newtonSystem) solveOnce(force, fall []float64) (x, y []float64) {
	x, y = s.solveDiagonal(force, fall)
	along := floats.Dot(s.axis, x) / max(1e-15, 1-floats.Dot(s.axis, s.axisX))
	floats.AddScaled(x, along, s.axisX)
	floats.AddScaled(y, along, s.axisY)
	return x, y
}

// solveDiagonal leaves the axis out.
func (s *newtonSystem) solveDiagonal(force, fall []float64) (x, y []float64) {
	if s.hasFewerRows() {
		y = s.g.Times(quotients(force, s.stiffness))
		linalg.SolveCholesky(s.upper, floats.SubTo(y, fall, y))
		x = s.g.TransposeTimes(y)
		return quotients(floats.AddTo(x, force, x), s.stiffness), y
	}
	x = s.g.TransposeTimes(quotients(fall, s.compliance))
	linalg.SolveCholesky(s.upper, floats.AddTo(x, force, x))
	y = s.g.Times(x)
	return x, quotients(floats.SubTo(y, fall, y), s.compliance)
}

func quotients(numerators, denominators []float64) []float64 {
	return floats.DivTo(make([]float64, len(numerators)), numerators, denominators)
}
