package nearest

import (
	"cmp"
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Space is the classifier's similarity, divided by the size of its matrix.
func (c *Classifier) Space() simlearn.Space {
	if !c.isDense() {
		return c.otherSpace()
	}
	s := simlearn.Space{Measure: simlearn.Cosine, A: c.A.Gonum()}
	s.Scale = func(_ context.Context, rows mat.Matrix) (*mat.Dense, error) { return c.Input(rows) }
	if c.Rows == nil { // Scale then says that the model is empty
		return s
	}
	s.Measure = c.Rows.Measure
	if c.Map != nil {
		s.Map = c.Map.Place
	}
	if size := c.size(); size > 0 && size != 1 {
		s.Score = func(value float64) float64 { return value / size }
	}
	return s
}

func (c *Classifier) otherSpace() simlearn.Space {
	s := simlearn.Space{Measure: c.Kernel.Measure, Take: c.Take, Between: c.Kernel}
	if c.Kernel.A == nil {
		return s
	}
	size := sync.OnceValue(func() float64 { // it takes about as long as an epoch
		if outer, isOuter := c.Kernel.A.(*sparse.Outer); isOuter {
			return c.sizeOf(outer.Norm())
		}
		return c.sizeOf(floats.Norm(c.Kernel.A.(*mat.DiagDense).RawBand().Data, 2))
	})
	s.Score = func(value float64) float64 { return value / cmp.Or(size(), 1) }
	return s
}

// sizeOf takes the Frobenius norm of A.
func (c *Classifier) sizeOf(norm float64) float64 {
	size := norm / math.Sqrt(float64(len(c.Features)))
	if c.Rows.Measure == simlearn.Dice {
		return size / 2
	}
	return size
}

// size is 1 for the matrix of the plain measure, and grows in proportion to the scores.
func (c *Classifier) size() float64 {
	if c.A.Values != nil {
		return c.sizeOf(floats.Norm(c.A.Values, 2))
	}
	l, isLinear := c.Map.(Linear)
	if !isLinear || c.Rows.Measure != simlearn.Euclidean {
		return 1
	}
	entries, isDiagonal := l.Map.(linalg.Diagonal)
	if !isDiagonal {
		entries = l.Map.(mat.RawMatrixer).RawMatrix().Data
	}
	outputs, _ := l.Dims()
	return floats.Dot(entries, entries) / float64(outputs)
}

// Angular places each row x at L(x − center), with length 1.
type Angular struct {
	linalg.Map
	Center []float64
}

// Place leaves a row at the center 0.
func (a Angular) Place(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	centred := mat.DenseCopyOf(x)
	for i := range centred.RawMatrix().Rows {
		floats.Sub(centred.RawRowView(i), a.Center)
	}
	z, err := Linear{a.Map}.Place(ctx, centred)
	Normalize(z)
	return z, err
}

// Normalize gives each row that is not 0 the length 1.
func Normalize(x *mat.Dense) {
	for i := range x.RawMatrix().Rows {
		if length := floats.Norm(x.RawRowView(i), 2); length > 0 {
			floats.Scale(1/length, x.RawRowView(i))
		}
	}
}
