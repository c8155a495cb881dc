package mixture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// between returns the similarity of each row of x to each landmark, for a part that is no diffusion.
func (p *part) between(ctx context.Context, x, landmarks mat.Matrix) (*mat.Dense, error) {
	switch p.Similarity {
	case linear:
		return linalg.Product(ctx, x, landmarks.T())
	case gaussian:
		return solving.Gaussians(ctx, x, landmarks, 0.5/p.Width)
	}
	k, err := manhattanDistances(ctx, x.(*mat.Dense), landmarks.(*mat.Dense))
	floats.Scale(-1/p.Width, k.RawMatrix().Data)
	solving.Exponentiate(k.RawMatrix().Data, 0)
	return k, err
}

func manhattanDistances(ctx context.Context, x, y *mat.Dense) (*mat.Dense, error) {
	rows, columns := x.Dims()
	count := y.RawMatrix().Rows
	distances := mat.NewDense(rows, count, nil)
	return distances, parallel.Ranges(ctx, rows, 1+1<<20/(count*columns), func(from, to int) error {
		for i := from; i < to; i++ {
			row, others := distances.RawRowView(i), y.RawMatrix().Data
			for j := range row {
				other, sum := others[j*columns:][:columns], 0.0
				for k, value := range x.RawRowView(i)[:columns] {
					sum += math.Abs(value - other[k])
				}
				row[j] = sum
			}
		}
		return nil
	})
}

func firstRows(x *mat.Dense, count int) *mat.Dense {
	return x.Slice(0, count, 0, x.RawMatrix().Cols).(*mat.Dense)
}

// widthOf is the total variance for the gaussian, and the mean distance among some rows for the manhattan.
func widthOf(ctx context.Context, similarity string, panel mat.Matrix) (width float64, err error) {
	rows := compare.Count(panel)
	switch x, isSparse := panel.(*sparse.Rows); {
	case similarity == gaussian && isSparse:
		width = solving.Sum(lessCenter(x, meanOf(x)).Squares()) / float64(rows)
	case similarity == gaussian:
		mean := meanOf(panel)
		for i := range rows {
			width += exact.SquaredDistance(panel.(*mat.Dense).RawRowView(i), mean) / float64(rows)
		}
	case similarity == manhattan:
		sample := compare.Span(panel, max(0, rows-200), rows).(*mat.Dense)
		var distances *mat.Dense
		distances, err = manhattanDistances(ctx, sample, sample)
		width = solving.Sum(distances.RawMatrix().Data) / float64(len(distances.RawMatrix().Data))
	}
	if width < 1e-20 {
		width = 1
	}
	return width, err
}

func (m *mixture) fitKernel(ctx context.Context, f *fitted) error {
	p := &f.Part
	panel, err := m.panelIn(ctx, p.ViewNumber)
	if err != nil {
		return err
	}
	p.Width, err = widthOf(ctx, p.Similarity, panel)
	if err != nil {
		return err
	}
	landmarks := compare.Span(panel, 0, m.landmarks)
	k, err := p.between(ctx, landmarks, landmarks)
	if err != nil {
		return err
	}
	ridge, err := m.judge(ctx, f, k)
	if err != nil {
		return err
	}
	if len(m.labeled) > m.landmarks {
		p.Alpha, p.Offsets, err = m.regressOnLandmarks(ctx, p, k, landmarks, ridge)
	} else {
		p.Alpha, p.Offsets, err = m.regress(ctx, k, ridge)
	}
	if err == nil {
		f.Scores, err = p.sums(ctx, panel, landmarks)
	}
	return err
}

// sums returns Σ_j K(x, x_j)·Alpha_j for each row. It takes a few at a time, which bounds the memory.
func (p *part) sums(ctx context.Context, x, landmarks mat.Matrix) (*mat.Dense, error) {
	rows := compare.Count(x)
	classes, atOnce := p.Alpha.RawMatrix().Cols, 1<<19/compare.Count(landmarks)
	sums := mat.NewDense(rows, classes, nil)
	for from := 0; from < rows; from += atOnce {
		to := min(rows, from+atOnce)
		k, err := p.between(ctx, compare.Span(x, from, to), landmarks)
		if err == nil {
			err = linalg.Mul(ctx, sums.Slice(from, to, 0, classes).(*mat.Dense), k, p.Alpha)
		}
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}
