package simlearn

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Spectrum returns the count eigenvalues of largest size of a square matrix, in that order, and their
// vectors as rows. It gives as many as there are, and needs no full decomposition. Of an asymmetric
// matrix it takes the symmetric part, (A + Aᵀ)/2, which is all that xᵀAx depends on.
func Spectrum(ctx context.Context, a mat.Matrix, count int) (values []float64, vectors *mat.Dense, err error) {
	if named, isNamed := a.(NamedMatrix); isNamed {
		a = named.Matrix
	}
	if check.IsEmpty(a) {
		return nil, nil, errors.New("the matrix is empty")
	}
	size, columns := a.Dims()
	if size != columns {
		return nil, nil, fmt.Errorf("the matrix is %d x %d; only a square one has eigenvalues", size, columns)
	}
	if count < 1 {
		return nil, nil, fmt.Errorf("%d eigenvalues were asked for; ask for at least 1", count)
	}
	symmetric, err := formed(a)
	if err != nil {
		return nil, nil, err
	}
	entries := symmetric.RawMatrix().Data
	for i := range size {
		for j := i + 1; j < size; j++ {
			entries[i*size+j] = entries[i*size+j]/2 + entries[j*size+i]/2
		}
	}
	linalg.Mirror(symmetric)
	return linalg.TopEigen(ctx, symmetric, min(count, size))
}

// formed returns a dense copy, also of a matrix that was learned on sparse rows if that is small enough.
func formed(a mat.Matrix) (*mat.Dense, error) {
	const widest = 10_000
	outer, isOuter := a.(*sparse.Outer)
	if !isOuter {
		return denseCopy(a)
	}
	size, _ := a.Dims()
	if size > widest {
		return nil, fmt.Errorf("a matrix of %d × %[1]d that was learned on sparse rows is too large to form; see simlearn.StrongestPairs", size)
	}
	dense := mat.NewDense(size, size, nil)
	outer.DoNonZero(dense.Set)
	return dense, nil
}
