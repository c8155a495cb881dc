package linalg

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// TopEigen returns the count eigenvalues of largest size of a symmetric matrix, in that order, and
// their vectors as rows. The count is from 1 to the matrix's size.
//
// It is subspace iteration on about twice as many vectors, and ends once each has |Av − λv| ≤ 10⁻⁷|λ|.
// Where the spectrum is too flat for that, it ends after 64 products, with orthonormal vectors that
// mix eigenvectors of nearly equal value.
func TopEigen(ctx context.Context, a *mat.Dense, count int) (values []float64, vectors *mat.Dense, err error) {
	size, _ := a.Dims()
	if isWholeCheaper(size, count) {
		values, vectors, err = Eigen(ctx, a)
		if err != nil {
			return nil, nil, err
		}
		values, vectors = firstBy(values, vectors, count, math.Abs)
		return values, vectors, nil
	}
	a, unit, err := inUnits(a)
	if err != nil {
		return nil, nil, err
	}
	values, vectors, err = iterate(ctx, func(ctx context.Context, basis *mat.Dense) (*mat.Dense, error) {
		// A is symmetric, and as the left factor it is read in place.
		transposed, err := Product(ctx, a, basis.T())
		return mat.DenseCopyOf(transposed.T()), err
	}, size, count)
	floats.Scale(unit, values)
	return values, vectors, err
}

func carriedFor(count int) int { return 2*count + 8 }

// isWholeCheaper reports whether the whole decomposition costs less than the iteration.
func isWholeCheaper(size, count int) bool { return size <= max(96, 3*carriedFor(count)) }

// operator returns the image of each row under a symmetric matrix.
type operator func(ctx context.Context, rows *mat.Dense) (*mat.Dense, error)

func iterate(ctx context.Context, a operator, size, count int) (values []float64, vectors *mat.Dense, err error) {
	const rounds, productsARound = 16, 4
	s := subspace{a: a, image: mat.NewDense(carriedFor(count), size, nil)}
	for round := 0; round < rounds && err == nil && !s.hasConverged(count); round++ {
		for i := 0; i < productsARound && err == nil; i++ {
			err = s.multiply(ctx)
		}
		if err == nil {
			err = s.align(ctx)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	values, vectors = firstBy(s.values, s.basis, count, math.Abs)
	return values, vectors, nil
}

// subspace is orthonormal rows, and their image under A.
type subspace struct {
	a            operator
	basis, image *mat.Dense
	values       []float64
}

// multiply moves the basis to its image. The first image is zero, which gives a random basis.
func (s *subspace) multiply(ctx context.Context) (err error) {
	s.basis = s.image
	if err := Orthonormalize(ctx, s.basis); err != nil {
		return err
	}
	s.image, err = s.a(ctx, s.basis)
	return err
}

// align is the Rayleigh–Ritz step: it turns the basis to the best eigenvectors within its span.
func (s *subspace) align(ctx context.Context) error {
	small, err := Product(ctx, s.image, s.basis.T())
	if err != nil {
		return err
	}
	values, turn, err := Eigen(ctx, small)
	if err != nil {
		return err
	}
	s.values, turn = firstBy(values, turn, len(values), math.Abs)
	basis, basisErr := Product(ctx, turn, s.basis)
	image, imageErr := Product(ctx, turn, s.image)
	s.basis, s.image = basis, image
	return cmp.Or(basisErr, imageErr)
}

func (s *subspace) hasConverged(count int) bool {
	if s.values == nil {
		return false
	}
	residual := make([]float64, s.basis.RawMatrix().Cols)
	for i, value := range s.values[:count] {
		floats.AddScaledTo(residual, s.image.RawRowView(i), -value, s.basis.RawRowView(i))
		if floats.Norm(residual, 2) > 1e-7*math.Abs(value)+1e-13*math.Abs(s.values[0]) {
			return false
		}
	}
	return true
}

// Orthonormalize makes the rows orthonormal, in order, by Gram–Schmidt. A row that depends on the earlier
// ones gives way to a fixed random one. There must be no more rows than columns.
func Orthonormalize(ctx context.Context, rows *mat.Dense) error {
	random := rand.New(rand.NewPCG(1, 0x6f7274686f))
	for i := range rows.RawMatrix().Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		row := rows.RawRowView(i)
		for !makeOrthonormal(row, rows, i) {
			for j := range row {
				row[j] = random.NormFloat64()
			}
		}
	}
	return nil
}

// makeOrthonormal takes the first count rows out of v, and reports whether more than rounding was left.
func makeOrthonormal(v []float64, rows *mat.Dense, count int) bool {
	length := floats.Norm(v, 2)
	for range 2 {
		for k := range count {
			floats.AddScaled(v, -floats.Dot(v, rows.RawRowView(k)), rows.RawRowView(k))
		}
		left := floats.Norm(v, 2)
		if !(1e-290 < left && left <= math.MaxFloat64) {
			return false
		}
		floats.Scale(1/left, v)
		if left > length/2 { // little has cancelled, so rounding has left it orthogonal
			return true
		}
		length = 1
	}
	return false
}
