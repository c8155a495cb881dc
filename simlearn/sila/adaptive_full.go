package sila

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// adaptiveForm is what a run learns: a matrix A, or a map L of low rank. Its methods take that as current.
type adaptiveForm interface {
	// factor returns an L with LᵀL = A.
	factor(ctx context.Context, current *mat.Dense) (*mat.Dense, error)
	// stepped returns a copy that has taken a step.
	stepped(ctx context.Context, current *mat.Dense, s batchStep) (*mat.Dense, error)
	model(ctx context.Context, meta psdMeta, t *frame.Training, mean *mat.Dense) (*PSDModel, error)
	// matrix returns a copy of A, and change the difference between two.
	matrix(current *mat.Dense) mat.Matrix
	change(before, after *mat.Dense) mat.Matrix
}

// fullMatrix learns A itself.
type fullMatrix struct{ size int }

func (fullMatrix) factor(ctx context.Context, a *mat.Dense) (*mat.Dense, error) {
	u, ok, err := linalg.Cholesky(ctx, a)
	if err == nil && !ok {
		err = errNoEigenvalues
	}
	return u, err
}

// stepped returns A + size·LᵀHL, kept positive definite and with the trace of the identity.
func (f fullMatrix) stepped(ctx context.Context, a *mat.Dense, s batchStep) (*mat.Dense, error) {
	const lowestEigenvalue = 1e-6
	half, err := linalg.Product(ctx, s.h, s.l)
	if err != nil {
		return nil, err
	}
	floats.Scale(s.size, half.RawMatrix().Data)
	a = mat.DenseCopyOf(a)
	if err := linalg.MulAddUpper(ctx, a, s.l.T(), half); err != nil {
		return nil, err
	}
	linalg.Mirror(a)
	_, err = clip(ctx, square(a), lowestEigenvalue)
	floats.Scale(float64(f.size)/mat.Trace(a), a.RawMatrix().Data)
	return a, err
}

func (fullMatrix) model(ctx context.Context, meta psdMeta, t *frame.Training, mean *mat.Dense) (*PSDModel, error) {
	return newPSDModel(ctx, meta, t, square(mean))
}

func (fullMatrix) matrix(a *mat.Dense) mat.Matrix { return mat.DenseCopyOf(a) }

func (fullMatrix) change(before, after *mat.Dense) mat.Matrix {
	var difference mat.Dense
	difference.Sub(after, before)
	return &difference
}

// limited shortens a step of size·H until its spectral norm is at most the limit, unless that is 0.
func limited(ctx context.Context, size float64, h *mat.Dense, limit float64) (float64, error) {
	if limit == 0 || size*mat.Norm(h, 2) <= limit { // the cheaper norm is the larger
		return size, nil
	}
	values, _, err := linalg.TopEigen(ctx, h, 1)
	if err != nil {
		return 0, withWayOut(err)
	}
	return min(size, limit/math.Abs(values[0])), nil
}
