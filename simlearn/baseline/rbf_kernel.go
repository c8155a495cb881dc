package baseline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// kernelRows returns a row of the kernel matrix of two classes.
type kernelRows = func(i int) ([]float64, error)

// pairKernel keeps the matrix within each class, which all its pairs share, while those are small.
type pairKernel struct {
	x      *mat.Dense
	gamma  float64
	rows   [][]int // by class
	within []func() (*mat.Dense, error)
}

const mostWhole, mostKept = 1500, 1 << 24 // rows of a pair whose matrix is made whole; entries in a cache

func newPairKernel(ctx context.Context, t *solving.Training, gamma float64) *pairKernel {
	k := &pairKernel{x: t.Centred, gamma: gamma, rows: make([][]int, len(t.Classes))}
	for i, class := range t.Y {
		k.rows[class] = append(k.rows[class], i)
	}
	for class := range k.rows {
		within := func() (*mat.Dense, error) { return k.between(ctx, class, class) }
		if len(k.rows[class])*len(t.Y) <= mostKept {
			within = sync.OnceValues(within)
		}
		k.within = append(k.within, within)
	}
	return k
}

func (k *pairKernel) between(ctx context.Context, first, second int) (*mat.Dense, error) {
	return solving.Gaussians(ctx, frame.Select(k.x, k.rows[first]), frame.Select(k.x, k.rows[second]), k.gamma)
}

func (k *pairKernel) of(ctx context.Context, first, second int) kernelRows {
	split, count := len(k.rows[first]), len(k.rows[first])+len(k.rows[second])
	if count > mostWhole {
		return cachedRows(ctx, frame.Select(k.x, slices.Concat(k.rows[first], k.rows[second])), k.gamma)
	}
	top, topErr := k.within[first]()
	bottom, bottomErr := k.within[second]()
	across, err := k.between(ctx, first, second)
	whole := mat.NewDense(count, count, nil)
	whole.Copy(top)
	whole.Slice(0, split, split, count).(*mat.Dense).Copy(across)
	whole.Slice(split, count, split, count).(*mat.Dense).Copy(bottom)
	linalg.Mirror(whole)
	return func(i int) ([]float64, error) { return whole.RawRowView(i), cmp.Or(topErr, bottomErr, err) }
}

// cachedRows makes rows as they are asked for, and keeps the latest.
func cachedRows(ctx context.Context, x *mat.Dense, gamma float64) kernelRows {
	count, features := x.Dims()
	kept, lastUse, clock := map[int][]float64{}, make([]int, count), 0
	squares := make([]float64, count)
	for j := range squares {
		squares[j] = floats.Dot(x.RawRowView(j), x.RawRowView(j))
	}
	values := x.RawMatrix().Data
	return func(i int) ([]float64, error) {
		clock++
		lastUse[i] = clock
		if kept[i] != nil {
			return kept[i], nil
		}
		var row []float64
		if len(kept) > max(2, mostKept/count) {
			oldest := i
			for j := range kept {
				if lastUse[j] < lastUse[oldest] {
					oldest = j
				}
			}
			row = kept[oldest][:0]
			delete(kept, oldest)
		}
		row = slices.Grow(row, count)
		for j, square := range squares {
			row = append(row, min(0, gamma*(2*floats.Dot(x.RawRowView(i), values[j*features:][:features])-square-squares[i])))
		}
		solving.Exponentiate(row, 0)
		kept[i] = row
		return row, ctx.Err()
	}
}
