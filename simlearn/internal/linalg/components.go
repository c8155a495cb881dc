package linalg

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
)

// Components returns, as rows, the count axes along which the rows of x lie farthest from a centre, in
// the mean square. A nil centre is the origin. The count is from 1 to the smaller side of x.
func Components(ctx context.Context, x *mat.Dense, centre []float64, count int) (axes *mat.Dense, err error) {
	rows, features := x.Dims()
	side := min(rows, features)
	held := 2 * side * side // the scatter, and its copy in other units
	if rows < features {
		held += rows * features
	}
	if err := checkRoomForComponents(rows, features, count, held); err != nil {
		return nil, err
	}
	unit, err := unitOf(x)
	if err != nil {
		return nil, err
	}
	if centre == nil {
		centre = make([]float64, features)
	}
	if rows < features {
		return componentsOfFewRows(ctx, centred(mat.NewDense(rows, features, nil), x, centre, unit), count)
	}
	// The scatter is summed over chunks, so that no centred copy of x is held.
	chunk := min(rows, 4*blockDepth)
	scatter, scratch := mat.NewDense(features, features, nil), mat.NewDense(chunk, features, nil)
	for from := 0; from < rows; from += chunk {
		part := centred(scratch, x.Slice(from, min(rows, from+chunk), 0, features).(*mat.Dense), centre, unit)
		if err := MulAddUpper(ctx, scatter, part.T(), part); err != nil {
			return nil, err
		}
	}
	Mirror(scatter)
	_, axes, err = TopEigen(ctx, scatter, count)
	return axes, err
}

// checkRoomForComponents counts the numbers that the caller holds, the eigenvectors' work, and the axes and the rows along them.
func checkRoomForComponents(rows, features, count, held int) error {
	side := min(rows, features)
	vectors := carriedFor(count)
	if isWholeCheaper(side, count) {
		vectors = side
	}
	numbers := held + 4*vectors*side + count*(2*features+rows)
	what := fmt.Sprintf("finding %d principal components of %d rows × %d features", count, rows, features)
	return memory.Check(8*float64(numbers), what, "ask for fewer, or fit on a part of the rows")
}

// componentsOfFewRows works on the rows' products with one another, which have the scatter's eigenvalues.
func componentsOfFewRows(ctx context.Context, x *mat.Dense, count int) (*mat.Dense, error) {
	products, err := Gram(ctx, x.T())
	if err != nil {
		return nil, err
	}
	_, mixes, err := TopEigen(ctx, products, count)
	if err != nil {
		return nil, err
	}
	return axesOf(ctx, mixes, x)
}

// axesOf makes orthonormal axes of mixes of the rows.
func axesOf(ctx context.Context, mixes *mat.Dense, x mat.Matrix) (*mat.Dense, error) {
	axes, err := Product(ctx, mixes, x)
	if err == nil {
		err = Orthonormalize(ctx, axes)
	}
	fixSigns(axes)
	return axes, err
}

// centred writes (x − centre)/unit over the first rows of dst, and returns those.
func centred(dst, x *mat.Dense, centre []float64, unit float64) *mat.Dense {
	rows, features := x.Dims()
	for i := range rows {
		floats.ScaleTo(dst.RawRowView(i), 1/unit, x.RawRowView(i))
		floats.AddScaled(dst.RawRowView(i), -1/unit, centre)
	}
	return dst.Slice(0, rows, 0, features).(*mat.Dense)
}

// BestFirst turns a map L so that its outputs are uncorrelated, the one with the largest variance first.
// Mapped holds some rows under L. Lengths and angles stay as they are, and so does LᵀL.
func BestFirst(ctx context.Context, l, mapped *mat.Dense) (*mat.Dense, error) {
	rows, outputs := mapped.Dims()
	unit, err := unitOf(mapped)
	if err != nil {
		return nil, err
	}
	mean := make([]float64, outputs)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), mapped.RawRowView(i))
	}
	scatter, err := Gram(ctx, centred(mat.NewDense(rows, outputs, nil), mapped, mean, unit))
	if err != nil {
		return nil, err
	}
	_, turn, err := Eigen(ctx, scatter)
	if err != nil {
		return nil, err
	}
	turned, err := Product(ctx, turn, l)
	fixSigns(turned)
	return turned, err
}
