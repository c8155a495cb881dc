package sila

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

var errNoEigenvalues = errors.New("the eigenvalues of A cannot be computed; lower the rate, or set scale=standard")

// withWayOut words a failure of linalg for this package's users.
func withWayOut(err error) error {
	if errors.Is(err, linalg.ErrNoEigenvalues) {
		return errNoEigenvalues
	}
	return err
}

// clip raises the eigenvalues of a symmetric A to at least floor, and reports whether any was lower.
// With a floor of 0 that is the projection on the PSD cone, in the Frobenius norm.
func clip(ctx context.Context, a exact.Matrix, floor float64) (changed bool, err error) {
	if a.Diagonal {
		for j, value := range a.Values {
			a.Values[j], changed = max(value, floor), changed || value < floor
		}
		return changed, nil
	}
	dense := a.Dense()
	// This settles most calls, at a small share of the eigenvalues' cost.
	isAbove, err := linalg.IsAbove(ctx, dense, floor)
	if isAbove || err != nil {
		return false, err
	}
	values, vectors, err := linalg.Eigen(ctx, dense)
	if err != nil {
		return false, withWayOut(err)
	}
	first := len(values)
	for first > 0 && values[first-1] < floor {
		first--
		floats.Scale(math.Sqrt(floor-values[first]), vectors.RawRowView(first))
	}
	if first == len(values) {
		return false, nil
	}
	missing := vectors.Slice(first, a.Size, 0, a.Size)
	err = linalg.MulAddUpper(ctx, dense, missing.T(), missing)
	linalg.Mirror(dense)
	return true, err
}

// factor returns L with LᵀL = A, for a PSD A. Unless A is diagonal, the rows of L are its
// eigenvectors times the roots of their eigenvalues, largest first.
func factor(ctx context.Context, a exact.Matrix) (linalg.Map, error) {
	if a.Diagonal {
		l := make(linalg.Diagonal, a.Size)
		for j, value := range a.Values {
			l[j] = math.Sqrt(max(0, value))
		}
		return l, nil
	}
	values, vectors, err := linalg.Eigen(ctx, a.Dense())
	for j, value := range values {
		floats.Scale(math.Sqrt(max(0, value)), vectors.RawRowView(j))
	}
	return linalg.Dense{Dense: vectors}, withWayOut(err)
}

// square views a square gonum matrix that was allocated whole.
func square(a *mat.Dense) exact.Matrix {
	return exact.Matrix{Values: a.RawMatrix().Data, Size: a.RawMatrix().Rows}
}
