package cudaops

import (
	"context"
	"errors"
	"math"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// onEither runs a helper on the GPU, whatever the size of the work, or else its twin, which also words the error for bad input.
func onEither[T any](isValid bool, onGPU func(accelerator) (T, error), twin func() (T, error)) (result T, err error) {
	backend, err := Backend("")
	if err != nil {
		return result, err
	}
	gpu, _ := backend.(accelerator)
	auto, isAuto := backend.(*chooser)
	if isAuto {
		gpu = auto.gpuWorth(math.Inf(1))
	}
	if gpu == nil || !isValid {
		return twin()
	}
	result, err = onGPU(gpu)
	if isAuto && auto.fallsBack(err) {
		return twin()
	}
	return result, err
}

// Similarities is [search.Similarities] on the GPU. Like the other helpers, it runs
// on the CPU if there is no GPU, unless GOODSIM_BACKEND is gpu.
func Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	return onEither(k.Check(x, y) == nil,
		func(gpu accelerator) (*mat.Dense, error) { return gpu.Similarities(ctx, k, x, y) },
		func() (*mat.Dense, error) { return search.Similarities(ctx, k, x, y) })
}

// SortByKey is [search.SortByKey] on the GPU.
func SortByKey(ctx context.Context, keys mat.Vector, order search.Order) ([]simlearn.Neighbor, error) {
	return onEither(order.Check(keys) == nil,
		func(gpu accelerator) ([]simlearn.Neighbor, error) {
			lists, err := gpu.rank(ctx, mat.NewDense(1, keys.Len(), flat(dense(keys))), order, math.MaxInt)
			if err != nil {
				return nil, err
			}
			return lists[0], nil
		},
		func() ([]simlearn.Neighbor, error) { return search.SortByKey(ctx, keys, order) })
}

type neighborLists = [][]simlearn.Neighbor

// SortRows is [search.SortRows] on the GPU.
func SortRows(ctx context.Context, keys mat.Matrix, order search.Order) ([][]simlearn.Neighbor, error) {
	return onEither(order.Check(keys) == nil,
		func(gpu accelerator) (neighborLists, error) { return gpu.rank(ctx, dense(keys), order, math.MaxInt) },
		func() (neighborLists, error) { return search.SortRows(ctx, keys, order) })
}

// TopK is [search.TopK] on the GPU.
func TopK(ctx context.Context, scores mat.Matrix, k int) ([][]simlearn.Neighbor, error) {
	return onEither(k > 0 && search.Descending.Check(scores) == nil,
		func(gpu accelerator) (neighborLists, error) {
			return gpu.rank(ctx, dense(scores), search.Descending, k)
		},
		func() (neighborLists, error) { return search.TopK(ctx, scores, k) })
}

// Nearest is [search.Nearest] on the GPU.
func Nearest(ctx context.Context, kernel search.Kernel, x, y mat.Matrix, k int) ([][]simlearn.Neighbor, error) {
	return onEither(!errors.Is(kernel.Check(x, y), errors.ErrUnsupported) && isFilled(x),
		func(gpu accelerator) (neighborLists, error) {
			index, err := gpu.Index(ctx, simlearn.Corpus{Rows: dense(y), Measure: kernel.Measure})
			if err != nil {
				return nil, err
			}
			lists, err := index.Search(ctx, simlearn.Query{Rows: dense(x), A: kernel.A, K: k})
			return lists, errors.Join(err, index.Close())
		},
		func() (neighborLists, error) { return search.Nearest(ctx, kernel, x, y, k) })
}

func isFilled(m mat.Matrix) bool {
	rows, columns := dims(m)
	return rows > 0 && columns > 0
}

// dense returns m, or a copy if it is of another type. An empty matrix gives nil.
func dense(m mat.Matrix) *mat.Dense {
	if rows, columns := dims(m); rows == 0 || columns == 0 {
		return nil
	}
	if same, isDense := m.(*mat.Dense); isDense {
		return same
	}
	return mat.DenseCopyOf(m)
}

func dims(m mat.Matrix) (rows, columns int) {
	if value := reflect.ValueOf(m); m == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return 0, 0
	}
	return m.Dims()
}

// flat returns the entries of m by rows, copied only if it is a view with gaps.
func flat(m *mat.Dense) []float64 {
	raw := m.RawMatrix()
	if raw.Stride != raw.Cols {
		raw = mat.DenseCopyOf(m).RawMatrix()
	}
	return raw.Data[:raw.Rows*raw.Cols]
}
