package mixture

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

var errPrecision = errors.New("mixture lost precision; look for columns with extreme values")

// regress is ridge regression of the labels on K, which is among all labeled rows. The offsets have no penalty.
func (t *training) regress(ctx context.Context, k *mat.Dense, ridge float64) (alpha *mat.Dense, offsets []float64, err error) {
	y, weights := t.targets(t.labeled)
	count := len(weights)
	alpha = mat.NewDense(count, len(t.Classes), nil)
	if !math.IsInf(ridge, 1) {
		system, _ := centred(k, count)
		for i, weight := range weights {
			system.Set(i, i, system.At(i, i)+ridge/weight)
		}
		factor, ok, err := linalg.Cholesky(ctx, system)
		if !ok || err != nil {
			return nil, nil, cmp.Or(err, errPrecision)
		}
		ofOnes := slices.Repeat([]float64{1}, count)
		linalg.SolveCholesky(factor, ofOnes)
		for class := range t.Classes {
			column := mat.Col(nil, class, y)
			linalg.SolveCholesky(factor, column)
			floats.AddScaled(column, -solving.Sum(column)/solving.Sum(ofOnes), ofOnes) // so that α sums to 0
			alpha.SetCol(class, column)
		}
	}
	scores, err := linalg.Product(ctx, k, alpha)
	y.Sub(y, scores)
	offsets = meanOf(weighedRows(y, weights))
	floats.Scale(float64(count)/solving.Sum(weights), offsets)
	return alpha, offsets, err
}

// regressOnLandmarks is regress for more labeled rows than landmarks. All of them count in the loss, and only the landmarks have an α.
func (m *mixture) regressOnLandmarks(ctx context.Context, p *part, among *mat.Dense, landmarks mat.Matrix, ridge float64) (alpha *mat.Dense, offsets []float64, err error) {
	count := m.landmarks
	alpha, offsets = mat.NewDense(count, len(m.Classes), nil), make([]float64, len(m.Classes))
	if math.IsInf(ridge, 1) {
		return alpha, offsets, nil
	}
	// The normal equations, with a last variable for the offset. The similarities are centred, or their squares would lose digits.
	system, sides := mat.NewDense(count+1, count+1, nil), mat.NewDense(count+1, len(m.Classes), nil)
	system.Slice(0, count, 0, count).(*mat.Dense).Scale(ridge, among)
	means := meanOf(among)
	err = m.inChunks(ctx, m.labeled, m.views(), p.ViewNumber, func(from int, x mat.Matrix) error {
		k, err := p.between(ctx, x, landmarks)
		y, roots := m.targets(m.labeled[from:][:compare.Count(x)])
		terms := mat.NewDense(len(roots), count+1, nil)
		for i, weight := range roots {
			floats.SubTo(terms.RawRowView(i)[:count], k.RawRowView(i), means)
			terms.Set(i, count, 1)
			roots[i] = math.Sqrt(weight)
		}
		terms, y = weighedRows(terms, roots), weighedRows(y, roots)
		return cmp.Or(err, linalg.MulAddUpper(ctx, system, terms.T(), terms), linalg.MulAdd(ctx, sides, terms.T(), y))
	})
	if err != nil {
		return nil, nil, err
	}
	jitter := 1e-10 * system.Slice(0, count, 0, count).(*mat.Dense).Trace() / float64(count)
	for j := range count {
		system.Set(j, j, system.At(j, j)+jitter)
	}
	factor, ok, err := linalg.Cholesky(ctx, system)
	if !ok || err != nil {
		return nil, nil, cmp.Or(err, errPrecision)
	}
	for class := range offsets {
		column := mat.Col(nil, class, sides)
		linalg.SolveCholesky(factor, column)
		alpha.SetCol(class, column[:count])
		offsets[class] = column[count] - floats.Dot(means, column[:count])
	}
	return alpha, offsets, nil
}
