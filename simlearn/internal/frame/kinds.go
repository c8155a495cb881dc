package frame

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Takes is what a method can learn from, beside dense labeled rows.
type Takes struct {
	Links, Sparse, Objects bool
	// Narrow is up to how many features the method has a quicker way on dense rows, which are then hardly larger.
	Narrow int
}

func (t Takes) check(train *dataset.Data) error {
	switch kind := train.Kind(); {
	case objects.AreSparse(kind) && !t.Sparse:
		return fmt.Errorf("%s holds %s, and this method needs dense ones, such as Data.Dense makes; %s", train.Name, objects.Describe(kind), objects.Takers(kind))
	case objects.Are(kind) && !t.Objects:
		return ErrorOfObjects(train)
	}
	return nil
}

// ErrorOfObjects is that of a method which needs features.
func ErrorOfObjects(train *dataset.Data) error {
	return fmt.Errorf("%s holds %s, and this method needs rows of numbers; %s", train.Name, objects.Describe(train.Kind()), objects.Takers(train.Kind()))
}

// PrepareAs is [Prepare] for a method that takes more. Objects are never scaled.
func PrepareAs(method string, train *dataset.Data, scale dataset.Scale, takes Takes) (*Training, error) {
	t, err := Survey(method, train, scale, takes)
	if err != nil {
		return nil, err
	}
	if train.X != nil {
		t.Any, err = t.scaleWithin(train.X)
	} else {
		t.Any, err = t.TakeAs(train, takes.Narrow)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", train.Name, err)
	}
	t.SetRows(t.Any)
	return t, nil
}

// SetRows replaces every row.
func (t *Training) SetRows(all mat.Matrix) {
	t.Any, t.AnyLabeled = all, nil
	if len(t.Rows) == compare.Count(all) {
		t.AnyLabeled = all
	} else if len(t.Rows) > 0 {
		t.AnyLabeled = compare.Pick(all, t.Rows)
	}
	t.All, _ = t.Any.(*mat.Dense)
	t.Labeled, _ = t.AnyLabeled.(*mat.Dense)
}

// IsDense reports whether a method holds its rows dense, if it does so for sparse rows of up to some features.
func (f *Frame) IsDense(narrow int) bool {
	return f.Kind == dataset.KindDense || objects.AreSparse(f.Kind) && len(f.Features) <= narrow
}

func (t Takes) isLinked(train *dataset.Data) bool { return t.Links && links.Count(train) > 0 }

// Take is [Frame.Input] that leaves the rows in the model's kind, as package compare takes them.
func (f *Frame) Take(rows mat.Matrix) (mat.Matrix, error) { return f.TakeAs(rows, 0) }

// TakeAs is [Frame.Take] for a method that holds narrow rows dense.
func (f *Frame) TakeAs(rows mat.Matrix, narrow int) (mat.Matrix, error) {
	if f.IsDense(narrow) {
		return orNil(f.Input(rows))
	}
	aligned, err := dataset.AlignAs(rows, f.Kind, f.Features)
	if err != nil || objects.Are(f.Kind) {
		return orNil(aligned, err)
	}
	return orNil(f.scaleSparse(compare.SparseOf(aligned)))
}

// orNil keeps a nil pointer from becoming a matrix that is not nil.
func orNil(m mat.Matrix, err error) (mat.Matrix, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (f *Frame) scaleSparse(raw *sparse.Rows) (*sparse.Rows, error) {
	if f.Scaler.Scale == dataset.ScaleRow {
		return nil, fmt.Errorf("holds %s, which scale=row would make dense; set scale=tfidf, none or standard", objects.Describe(f.Kind))
	}
	scaled := raw.Scaled(f.Scaler.Center, f.Scaler.Spread, func(int) float64 { return 1 })
	for i := range scaled.Len() {
		columns, values := scaled.Row(i)
		if f.Scaler.Scale == dataset.ScaleTFIDF {
			norm := sparse.Norm(values)
			for at := 0; norm > 0 && at < len(values); at++ {
				values[at] /= norm
			}
		}
		if at := exact.OutOfRange(values); at >= 0 {
			return nil, f.tooExtreme(i, columns[at], raw.At(i, columns[at]))
		}
	}
	return scaled, nil
}

// meansOf returns nil for objects.
func meansOf(train *dataset.Data) []float64 {
	if train.X != nil {
		return roughMeans(train.X)
	}
	if train.Sparse == nil {
		return nil
	}
	means := make([]float64, len(train.Features))
	compare.SparseOf(train).AddCombination(means, slices.Repeat([]float64{1 / float64(len(train.Y))}, len(train.Y)))
	return means
}

// Read returns rows from a file as [Frame.Take] gives them, or nil after a fault.
func (f *Frame) Read(r *archive.Reader, name string) mat.Matrix {
	if !r.Require(f.ScalesSoundly(), "its features and scaling disagree") {
		return nil
	}
	rows := compare.Read(r, name, f.Kind, f.Features)
	if read, isSparse := rows.(*sparse.Rows); isSparse {
		none, err := f.scaleSparse(sparse.New(read.Columns))
		if !r.Require(err == nil && slices.Equal(none.Blank, read.Blank), name+" and the scaling disagree") {
			return nil
		}
	}
	return rows
}
