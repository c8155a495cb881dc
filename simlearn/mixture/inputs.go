package mixture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// This file brings sparse rows and objects to the views.

const (
	mostReferences = 500 // objects that every row is compared with
	widthShare     = 0.5 // of the mean distance
)

// intake turns raw rows into the input of the views. For an object that is its similarities to some references.
type intake struct {
	frame      *frame.Frame
	kernel     *compare.Kernel // nil unless the rows are objects
	references mat.Matrix
}

func (in intake) of(ctx context.Context, rows mat.Matrix) (mat.Matrix, error) {
	taken, err := in.frame.TakeAs(rows, mostNarrow)
	if err != nil {
		return nil, err
	}
	return in.place(ctx, taken)
}

// place takes rows that the frame has taken.
func (in intake) place(ctx context.Context, taken mat.Matrix) (mat.Matrix, error) {
	if in.kernel == nil {
		return taken, nil
	}
	return in.kernel.Similarities(ctx, taken, in.references)
}

// chooseReferences takes the start of the panel, which has the labeled rows.
func (t *training) chooseReferences(ctx context.Context, band int) error {
	references := compare.Pick(t.data, t.panel[:min(len(t.panel), mostReferences)]).(*dataset.Data)
	kernel, err := compare.Kernel{Measure: compare.MeasureOf(t.Kind), Band: band}.Bounded(ctx, references, widthShare)
	t.intake.kernel, t.intake.references = &kernel, references
	return err
}

// unfolded is the view in which objects' dot products are their centred similarities, as far as a kernel's can be.
// The panel starts with the references. A negative eigenvalue of theirs counts by its size.
func unfolded(ctx context.Context, panel *mat.Dense) (v view, err error) {
	const ridge = 0.01 // of the mean size of an eigenvalue
	count := panel.RawMatrix().Cols
	var symmetric mat.Dense
	symmetric.Add(firstRows(panel, count), firstRows(panel, count).T())
	symmetric.Scale(0.5, &symmetric)
	k, _ := centred(&symmetric, count)
	values, vectors, err := linalg.Eigen(ctx, k)
	if err != nil {
		return v, err
	}
	floor := ridge*floats.Norm(values, 1)/float64(count) + 1e-100
	for i, value := range values {
		values[i] = math.Sqrt(math.Abs(value)) / (math.Abs(value) + floor)
	}
	return view{Name: "similarities", From: input, Center: meanOf(firstRows(panel, count)), Map: weighedRows(vectors, values)}, nil
}

// applySparse is [view.apply] for the views that wide rows have: those that keep zeros, and their components.
func (v *view) applySparse(ctx context.Context, rows *sparse.Rows) (mat.Matrix, error) {
	if v.Map != nil {
		return v.mapSparse(ctx, rows)
	}
	x := rows.WithValues(make([]float64, len(rows.Values)))
	if rows.Blank != nil {
		x.Blank = floats.MulTo(make([]float64, x.Columns), rows.Blank, v.Factors)
	}
	for at, value := range rows.Values {
		if v.Root {
			value = math.Copysign(math.Sqrt(math.Abs(value)), value)
		}
		x.Values[at] = value * v.Factors[x.Indices[at]]
	}
	for i := 0; v.Unit && i < x.Len(); i++ {
		_, values := x.Row(i)
		floats.Scale(1/max(1e-100, math.Sqrt(floats.Dot(values, values))), values)
	}
	return x, ctx.Err()
}

func (v *view) mapSparse(ctx context.Context, rows *sparse.Rows) (*mat.Dense, error) {
	return linalg.Product(ctx, lessCenter(rows, v.Center), v.Map.T())
}

func lessCenter(rows *sparse.Rows, center []float64) *sparse.Rows {
	gaps := rows.Gaps()
	x := gaps.WithValues(make([]float64, len(gaps.Values)))
	x.Blank = floats.ScaleTo(make([]float64, x.Columns), -1, center)
	if rows.Blank != nil {
		floats.Add(x.Blank, rows.Blank)
	}
	for at, column := range x.Indices {
		x.Values[at] = gaps.Values[at] + x.Blank[column]
	}
	return x
}

// takesSparse reports whether a view from a file is one of those.
func (v *view) takesSparse(hasBlank bool) bool {
	if v.Map != nil {
		return v.Center != nil && v.Factors == nil && !v.Root && !v.Unit && v.Quantiles == nil
	}
	fillsBlanks := hasBlank && (v.Root || v.Unit)
	return v.Factors != nil && v.Center == nil && v.Quantiles == nil && !fillsBlanks
}

// eachValue passes on each value that a column has: every entry, and the blank if some row has none there.
func eachValue(rows mat.Matrix, take func(column int, value float64)) {
	x, isSparse := rows.(*sparse.Rows)
	if !isSparse {
		for i := range compare.Count(rows) {
			for j, value := range rows.(*mat.Dense).RawRowView(i) {
				take(j, value)
			}
		}
		return
	}
	entries := make([]int, x.Columns)
	for at, j := range x.Indices {
		take(j, x.Values[at])
		entries[j]++
	}
	for j, count := range entries {
		if count < x.Len() {
			take(j, x.BlankAt(j))
		}
	}
}
