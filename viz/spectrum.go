package viz

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// squareOf returns a square matrix as a dense or a diagonal one, less any feature that a method has added.
func squareOf(a mat.Matrix) (simlearn.NamedMatrix, error) {
	m, err := namedOf(a)
	if err != nil {
		return m, err
	}
	size, columns := m.Dims()
	if size != columns {
		return m, fmt.Errorf("the matrix is %d x %d, and this figure needs a square one", size, columns)
	}
	if m.ColumnNames != nil {
		m.ColumnNames = ownFeatures(m.ColumnNames)
		size = len(m.ColumnNames)
	}
	if m.RowNames != nil {
		m.RowNames = m.RowNames[:size]
	}
	switch matrix := m.Matrix.(type) {
	case mat.Diagonal:
		m.Matrix = mat.NewDiagDense(size, diagonalOf(matrix)[:size])
	case *mat.Dense:
		m.Matrix = matrix.Slice(0, size, 0, size)
	default:
		m.Matrix = mat.DenseCopyOf(matrix).Slice(0, size, 0, size)
	}
	return m, nil
}

func diagonalOf(a mat.Matrix) []float64 {
	size, _ := a.Dims()
	diagonal := make([]float64, size)
	for i := range diagonal {
		diagonal[i] = a.At(i, i)
	}
	return diagonal
}

// LessIdentity returns a square matrix less the nearest multiple of the identity, which would otherwise take the
// whole colour scale. It is for a model, which does not know where its A started. If that multiple is under a
// quarter of the matrix's squared norm, as at a low rank, the matrix stays as it is; so does any other shape.
func LessIdentity(a simlearn.NamedMatrix) simlearn.NamedMatrix {
	m, err := squareOf(a)
	if err != nil {
		return a
	}
	diagonal := diagonalOf(m)
	size := float64(len(diagonal))
	mean := floats.Sum(diagonal) / size
	if !(math.Abs(mean)*math.Sqrt(size) > mat.Norm(m.Matrix, 2)/2) {
		return m
	}
	if floats.Min(diagonal) == floats.Max(diagonal) { // so that no rounding is left to draw
		mean = diagonal[0]
	}
	floats.AddConst(-mean, diagonal)
	m.Title = fmt.Sprintf("%s, less %s I", cmp.Or(m.Title, "A"), short(mean, 3))
	if _, isDiagonal := m.Matrix.(mat.Diagonal); isDiagonal {
		m.Matrix = mat.NewDiagDense(len(diagonal), diagonal)
		return m
	}
	rest := mat.DenseCopyOf(m.Matrix)
	for i, value := range diagonal {
		rest.Set(i, i, value)
	}
	m.Matrix = rest
	return m
}

// Diagonal draws the diagonal of a square matrix: as an image if its features are pixels, else by its largest entries.
func Diagonal(a mat.Matrix) *Figure {
	m, err := squareOf(a)
	if err != nil {
		return &Figure{err: err}
	}
	return byFeature(diagonalRow(m, "the diagonal"))
}

func diagonalRow(m simlearn.NamedMatrix, title string) simlearn.NamedMatrix {
	diagonal := diagonalOf(m)
	return simlearn.NamedMatrix{Matrix: mat.NewDense(1, len(diagonal), diagonal), Title: title, ColumnNames: m.ColumnNames}
}

// spectrum is a matrix's eigenvalues of largest size, and their vectors as rows.
type spectrum struct {
	values   []float64
	vectors  *mat.Dense
	features []string
	share    float64 // of the squared norm of the matrix's symmetric part
}

const mostEigenvalues, mostEigenvectors = 12, 6

func spectrumOf(ctx context.Context, a mat.Matrix) (s spectrum, err error) {
	m, err := squareOf(a)
	if err != nil {
		return s, err
	}
	s.features = m.ColumnNames
	s.values, s.vectors, err = simlearn.Spectrum(ctx, m, mostEigenvalues)
	if err != nil || s.values[0] == 0 {
		return s, err
	}
	size, _ := m.Dims()
	total, unit := 0.0, math.Abs(s.values[0])
	for i := range size {
		total += math.Pow(m.At(i, i)/unit, 2)
	}
	if dense, isDense := m.Matrix.(*mat.Dense); isDense {
		raw := dense.RawMatrix()
		for i := range size {
			for j, value := range dense.RawRowView(i)[:i] {
				both := (value/2 + raw.Data[j*raw.Stride+i]/2) / unit
				total += 2 * both * both
			}
		}
	}
	s.share = math.Pow(floats.Norm(s.values, 2)/unit, 2) / total
	return s, nil
}

// Spectrum draws the twelve eigenvalues of largest size of a square matrix's symmetric part.
// Of a change in A, a positive one is a direction that now counts for more, and a negative one for less.
func Spectrum(ctx context.Context, a mat.Matrix) *Figure {
	s, err := spectrumOf(ctx, a)
	if err != nil {
		return &Figure{err: err}
	}
	return s.valuesFigure()
}

func (s spectrum) valuesFigure() *Figure {
	_, size := s.vectors.Dims()
	ch := chart.New(fmt.Sprintf("%d of %d, with %.0f%% of the squared norm", len(s.values), size, 100*s.share), "eigenvalue")
	ch.X.Whole = true
	for k, value := range s.values {
		x, tip := float64(k+1), fmt.Sprintf("eigenvalue %d is %s", k+1, short(value, 4))
		ch.Add(chart.Bar{Shade: chart.SignColor(value), From: spot{X: x - 0.38, Y: 0}, To: spot{X: x + 0.38, Y: value}, Tip: tip})
	}
	ch.Add(chart.Rule{Style: chart.ThinLine})
	return panelFigure("the spectrum", ch).Sized(thirdWidth, thirdHeight)
}

// Eigenvectors draws the first six vectors of the [Spectrum]: as images if the features are pixels, else by
// their largest entries. An eigenvector's sign means nothing.
func Eigenvectors(ctx context.Context, a mat.Matrix) *Figure {
	s, err := spectrumOf(ctx, a)
	if err != nil {
		return &Figure{err: err}
	}
	return s.vectorsFigure()
}

func (s spectrum) vectorsFigure() *Figure {
	m := simlearn.NamedMatrix{Title: "the first eigenvectors", ColumnNames: s.features}
	for _, value := range s.values[:min(len(s.values), mostEigenvectors)] {
		if math.Abs(value) > 1e-9*math.Abs(s.values[0]) { // past the rank, any vector would do
			m.RowNames = append(m.RowNames, "λ = "+short(value, 3))
		}
	}
	if m.RowNames == nil {
		return remark("every eigenvalue is 0")
	}
	_, size := s.vectors.Dims()
	m.Matrix = s.vectors.Slice(0, len(m.RowNames), 0, size)
	return byFeature(m)
}
