// Package linalg is the dense linear algebra of every learner: one matrix product, and what is built on it.
//
// Each entry of a product is one chain of fused multiply-adds, in index order. So its bits depend on
// neither the blocking, the threads, the processor, nor the other rows, and a large one may run on the context's
// backend. All work stops soon after its context ends.
// gonum's product is a tenth as fast, and its factorisations cannot be interrupted.
package linalg

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Mul sets dst to a·b. A factor that is a [mat.Dense], or the transpose of one, is not copied.
// Nor are sparse rows, whose products round otherwise. Neither may overlap dst.
// Shapes that disagree are a fault of the caller, and a panic.
func Mul(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	return multiply(ctx, offload.Product{Dst: dst, A: a, B: b})
}

// MulAdd adds a·b to dst, whose entries start the chains.
func MulAdd(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	return multiply(ctx, offload.Product{Dst: dst, A: a, B: b, Adds: true})
}

// MulUnfused is [Mul] with each term rounded before it is added, as in the reference of package search.
func MulUnfused(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	return multiply(ctx, offload.Product{Dst: dst, A: a, B: b, Unfused: true})
}

// MulAddUnfused is [MulAdd] with the rounding of [MulUnfused].
func MulAddUnfused(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	return multiply(ctx, offload.Product{Dst: dst, A: a, B: b, Adds: true, Unfused: true})
}

// Product returns a·b.
func Product(ctx context.Context, a, b mat.Matrix) (*mat.Dense, error) {
	rows, _ := a.Dims()
	_, columns := b.Dims()
	dst := mat.NewDense(rows, columns, nil)
	return dst, Mul(ctx, dst, a, b)
}

// Gram returns xᵀx, for half the work of a product.
func Gram(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	_, size := x.Dims()
	dst := mat.NewDense(size, size, nil)
	err := multiply(ctx, offload.Product{Dst: dst, A: x.T(), B: x, UpperOnly: true})
	Mirror(dst)
	return dst, err
}

// MulAddUpper is [MulAdd] for a result that is symmetric. Below the diagonal it leaves any values.
func MulAddUpper(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) error {
	return multiply(ctx, offload.Product{Dst: dst, A: a, B: b, Adds: true, UpperOnly: true})
}

func multiply(ctx context.Context, wanted offload.Product) error {
	if taken, err := multiplySparse(ctx, wanted); taken {
		return err
	}
	p := planProduct(wanted)
	if taken, err := offload.Offer(ctx, wanted); taken {
		return err
	}
	return p.run(ctx)
}

// MulOnCPU computes a product without offering it to the backend.
func MulOnCPU(ctx context.Context, wanted offload.Product) error { return planProduct(wanted).run(ctx) }

func planProduct(wanted offload.Product) product {
	tiles := best.fused
	if wanted.Unfused {
		tiles = best.unfused
	}
	p := newProduct(wanted.Dst, wanted.A, wanted.B, tiles)
	p.adds, p.upperOnly = wanted.Adds, wanted.UpperOnly
	return p
}

// Mirror copies the upper triangle of a square matrix over the lower.
func Mirror(a *mat.Dense) {
	const band = 8 // rows whose entries in a column fill a cache line when mirrored
	raw := a.RawMatrix()
	for first := 0; first < raw.Rows; first += band {
		for j := first + 1; j < raw.Rows; j++ {
			for i := first; i < min(first+band, j); i++ {
				raw.Data[j*raw.Stride+i] = raw.Data[i*raw.Stride+j]
			}
		}
	}
}

// view is a matrix whose entry (i, j) is values[i·down + j·across].
type view struct {
	values                      []float64
	rows, columns, down, across int
}

func viewOf(m mat.Matrix) view {
	switch m := m.(type) {
	case *mat.Dense:
		raw := m.RawMatrix()
		return view{raw.Data, raw.Rows, raw.Cols, raw.Stride, 1}
	case mat.Transpose:
		v := viewOf(m.Matrix)
		return view{v.values, v.columns, v.rows, v.across, v.down}
	}
	return viewOf(mat.DenseCopyOf(m))
}

// from returns the values that start at entry (i, j).
func (v view) from(i, j int) []float64 { return v.values[i*v.down+j*v.across:] }

type product struct {
	dst, a, b       view
	tiles           tiles
	adds, upperOnly bool
}

func newProduct(dst *mat.Dense, a, b mat.Matrix, t tiles) product {
	p := product{dst: viewOf(dst), a: viewOf(a), b: viewOf(b), tiles: t}
	if p.a.columns != p.b.rows || p.dst.rows != p.a.rows || p.dst.columns != p.b.columns {
		panic(mat.ErrShape)
	}
	return p
}

// run cuts dst into blocks, which threads compute apart.
func (p product) run(ctx context.Context) error {
	const leastSharedTerms = 1 << 21 // fewer take about as long as waking a thread
	rows, columns := p.dst.rows, p.dst.columns
	across, down := ceilDiv(columns, blockColumns), ceilDiv(rows, blockRows)
	if rows*columns*p.a.columns >= leastSharedTerms {
		for down*across%parallel.Workers() != 0 && down*across < 4*parallel.Workers() && (down+1)*2*tileRows <= rows {
			down++
		}
	}
	if down*across == 1 {
		return p.block(ctx, 0, rows, 0, columns)
	}
	return p.share(ctx, down, across)
}

// share takes a copy, so that only a product which is shared is put on the heap.
func (p product) share(ctx context.Context, down, across int) error {
	rows, columns := p.dst.rows, p.dst.columns
	height := ceilDiv(rows, down*tileRows) * tileRows
	return parallel.For(ctx, ceilDiv(rows, height)*across, func(i int) error {
		top, left := i/across*height, i%across*blockColumns
		return p.block(ctx, top, min(rows, top+height), left, min(columns, left+blockColumns))
	})
}

func ceilDiv(count, size int) int { return (count + size - 1) / size }
