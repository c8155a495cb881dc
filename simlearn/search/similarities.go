package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// Kernel is a similarity in closed form. It takes rows as they are, with no scaling.
// A [dataset.Data] that is sparse stays so, and one of objects takes the measure of its kind. The CPU computes both.
type Kernel struct {
	Measure  simlearn.Measure
	A        mat.Matrix // nil is the identity; a [mat.Diagonal] costs O(features)
	Variance float64    // σ², for the gaussian measure only
	// Band, unless it is 0, is how far dtw may shift a point, beyond the two series' difference in length.
	Band int
	// Width, unless it is 0, bounds a measure of objects. A distance d then scores
	// 2·exp(−d/Width) − 1, as the theory needs, and any other similarity is divided by it.
	Width float64
}

// matrixBackend is a backend that also computes similarity matrices.
type matrixBackend interface {
	Similarities(ctx context.Context, k Kernel, x, y mat.Matrix) (*mat.Dense, error)
}

// Similarities returns K(x_i, y_j). It runs on the backend of ctx if that has a
// method like the function [Similarities], and otherwise on the CPU.
func (k Kernel) Similarities(ctx context.Context, x, y mat.Matrix) (*mat.Dense, error) {
	if backend, ok := BackendOf(ctx).(matrixBackend); ok && k.isDense(x, y) {
		return backend.Similarities(ctx, k, x, y)
	}
	return Similarities(ctx, k, x, y)
}

var errNoRows = errors.New("there are no rows to compare")

// Check reports what keeps a backend from comparing the rows of x with those of y.
// For sparse rows and objects that is an [errors.ErrUnsupported].
func (k Kernel) Check(x, y mat.Matrix) error {
	if !k.isDense(x, y) {
		return errNotDense
	}
	_, _, _, err := k.checked(x, y)
	return err
}

func (k Kernel) checkMeasure() error {
	if k.Measure == simlearn.Gaussian {
		return check.Positive("variance", k.Variance)
	}
	return check.OneOf("measure", k.Measure,
		simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean, simlearn.Bilinear, simlearn.Mahalanobis, simlearn.Gaussian)
}

func (k Kernel) checked(x, y mat.Matrix) (left, right *mat.Dense, a exact.Matrix, err error) {
	err = k.checkMeasure()
	if left, right = denseOf(x), denseOf(y); err != nil || left == nil || right == nil {
		return nil, nil, a, cmp.Or(err, errNoRows)
	}
	rows, features := left.Dims()
	columns, others := right.Dims()
	if features != others {
		return nil, nil, a, fmt.Errorf("rows of %d features cannot be compared with rows of %d", features, others)
	}
	if err := check.RoomForSimilarities(rows, columns); err != nil {
		return nil, nil, a, err
	}
	a, err = checkMatrix(k.A, k.Measure, features)
	return left, right, a, cmp.Or(err, checkRows("query", left), checkRows("row", right))
}

// denseOf returns m, or a copy if it is of another type. An empty matrix gives nil.
func denseOf(m mat.Matrix) *mat.Dense {
	if check.IsEmpty(m) {
		return nil
	}
	if dense, isDense := m.(*mat.Dense); isDense {
		return dense
	}
	return mat.DenseCopyOf(m)
}

// Similarities returns K(x_i, y_j), computed on the CPU. Where the measure can be
// searched by, each entry has the very bits of that pair's score in a search.
func Similarities(ctx context.Context, k Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	return tuned{kernels: bestKernels()}.Similarities(ctx, k, x, y)
}

func (b tuned) Similarities(ctx context.Context, k Kernel, x, y mat.Matrix) (*mat.Dense, error) {
	if !k.isDense(x, y) {
		return k.otherSimilarities(ctx, x, y)
	}
	left, right, a, err := k.checked(x, y)
	if err != nil {
		return nil, err
	}
	rows, features := left.Dims()
	columns, _ := right.Dims()
	p, err := newPairing(ctx, k, a, right)
	if err != nil {
		return nil, err
	}
	p.panelKernels = b.kernels.panel
	projected, err := p.projection.Project(ctx, left)
	if err != nil {
		return nil, err
	}
	scores := mat.NewDense(rows, columns, nil)
	// A task's queries pass over one stripe of y after another, which so stays in the cache.
	stripe := panelRows * max(1, 1<<14/(panelRows*features))
	err = parallel.Ranges(ctx, rows, min(64, max(1, 1<<26/(columns*features))), func(from, to int) error {
		queries := make([]exact.Query, to-from)
		for i := range queries {
			queries[i].SetRow(left, from+i, p.projection, projected)
		}
		scratch := make([]float64, 2*min(stripe, columns+panelRows))
		for first := 0; first < columns; first += stripe {
			for i := range queries {
				p.score(scores.RawRowView(from + i)[first:min(columns, first+stripe)], &queries[i], first, scratch)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// pairing is a kernel and its right-hand rows, laid out in panels.
type pairing struct {
	Kernel
	panelKernels
	features   int
	projection exact.Matrix // A, unless it is in weights
	weights    []float64    // the diagonal of A in a distance; nil where A is dense or absent
	rows       panels
	projected  panels // Aᵀy, for a distance under a dense A
	squares    []float64
}

func newPairing(ctx context.Context, k Kernel, a exact.Matrix, y *mat.Dense) (*pairing, error) {
	count, features := y.Dims()
	p := &pairing{Kernel: k, features: features, projection: a, rows: newPanels(count, features, y.RawRowView), squares: exact.NewRows(y, k.Measure).Squares}
	switch isDistance := k.Measure == simlearn.Euclidean || k.Measure == simlearn.Mahalanobis || k.Measure == simlearn.Gaussian; {
	case isDistance && a.Values == nil:
		p.weights = exact.ScaledIdentity(1, features, simlearn.Diagonal).Values
	case isDistance && a.Diagonal:
		p.weights, p.projection = a.Values, exact.Matrix{}
	case isDistance:
		projected, err := a.Project(ctx, y)
		if err != nil {
			return nil, err
		}
		var q exact.Query
		p.projected = newPanels(count, features, func(j int) []float64 {
			q.SetRow(y, j, a, projected)
			return q.Projected
		})
	case k.Measure == simlearn.Cosine:
		for j, square := range p.squares {
			p.squares[j] = math.Sqrt(square)
		}
	}
	return p, nil
}

// score writes a query's scores for the rows from first on, which starts a panel.
func (p *pairing) score(dst []float64, q *exact.Query, first int, scratch []float64) {
	padded := (len(dst) + panelRows - 1) / panelRows * panelRows
	sums, plain := scratch[:padded], scratch[padded:][:padded]
	rows, squares := p.rows[first*p.features:], p.squares[first:]
	switch {
	case p.weights != nil:
		p.weightedGaps(sums, q.X, p.weights, rows)
	case p.projected != nil:
		p.projectedGaps(sums, q.X, q.Projected, rows, p.projected[first*p.features:])
	default:
		p.dots(sums, q.Projected, rows)
	}
	switch sums = sums[:len(dst)]; p.Measure {
	case simlearn.Cosine:
		for j, sum := range sums {
			dst[j] = quotient(sum, q.Norm*squares[j])
		}
	case simlearn.Dice:
		for j, sum := range sums {
			dst[j] = quotient(sum, q.Square+squares[j])
		}
	case simlearn.Jaccard:
		p.dots(plain, q.X, rows)
		for j, sum := range sums {
			dst[j] = quotient(sum, q.Square+squares[j]-plain[j])
		}
	case simlearn.Euclidean:
		for j, sum := range sums {
			dst[j] = 0 - sum
		}
	case simlearn.Bilinear:
		copy(dst, sums)
	case simlearn.Mahalanobis:
		for j, sum := range sums {
			dst[j] = 1 - sum
		}
	case simlearn.Gaussian:
		p.exponentials(scratch[:padded], -0.5/p.Variance)
		copy(dst, sums)
	}
}

func quotient(numerator, denominator float64) float64 {
	if denominator == 0 {
		return 0
	}
	return numerator / denominator
}
