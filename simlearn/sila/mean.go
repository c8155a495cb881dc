package sila

import (
	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
)

const meanTitle = "mean of the matrices"

// mean averages a matrix that changes only at some steps.
type mean struct {
	Sum, Current exact.Matrix
	Since        int // the first step at which Current stood
}

func newMean(first exact.Matrix) mean {
	m := mean{Sum: first.Clone(), Current: first.Clone()}
	clear(m.Sum.Values)
	return m
}

// change records that A stands from the given step on, counted from 0.
func (m *mean) change(step int, a exact.Matrix) {
	exact.AddScaled(m.Sum.Values, float64(step-m.Since), m.Current.Values)
	copy(m.Current.Values, a.Values)
	m.Since = step
}

// over returns the mean over the given number of steps, or with none the first matrix.
func (m *mean) over(steps int) exact.Matrix {
	if steps == 0 {
		return m.Current.Clone()
	}
	result := m.Sum.Clone()
	exact.AddScaled(result.Values, float64(steps-m.Since), m.Current.Values)
	floats.Scale(1/float64(steps), result.Values)
	return result
}

// averaged is the state of a method that predicts with the mean of its matrices.
type averaged struct {
	A             exact.Matrix
	Mean          mean
	Seen, Updates int // Seen counts rows or pairs
}

// changed records an update at the given row or pair, counted from 0.
func (s *averaged) changed(at int) {
	s.Mean.change(at, s.A)
	s.Updates++
}
