// Package compare scores and searches rows that are not dense.
//
// Its rows are a [mat.Matrix] of one of two types: *sparse.Rows, or a *dataset.Data that has objects.
// The helpers in this file take a *mat.Dense too, so that a learner can hold any rows alike.
package compare

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// IsDense is false for sparse rows and objects, whether bare or as data.
func IsDense(rows mat.Matrix) bool {
	d, _ := rows.(*dataset.Data)
	_, isSparse := rows.(*sparse.Rows)
	return !isSparse && d.Kind() == dataset.KindDense
}

// SparseOf returns a view of sparse data.
func SparseOf(d *dataset.Data) *sparse.Rows {
	return &sparse.Rows{Columns: len(d.Features), Starts: d.Sparse.Starts, Indices: d.Sparse.Indices, Values: d.Sparse.Values}
}

// DataOf returns sparse rows that have no blank as unlabeled data.
func DataOf(rows *sparse.Rows, features []string) *dataset.Data {
	entries := &dataset.Sparse{Starts: rows.Starts, Indices: rows.Indices, Values: rows.Values}
	return &dataset.Data{Name: "data", Sparse: entries, Features: features, Y: slices.Repeat([]int{dataset.Unlabeled}, rows.Len())}
}

// Count returns the number of rows.
func Count(rows mat.Matrix) int {
	count, _ := rows.Dims()
	return count
}

// Pick returns a copy of at least one of the rows.
func Pick(all mat.Matrix, rows []int) mat.Matrix {
	switch all := all.(type) {
	case *sparse.Rows:
		return all.Pick(rows)
	case *dataset.Data:
		picked, _ := all.Rows(rows) // they exist
		return picked
	}
	dense := all.(*mat.Dense)
	picked := mat.NewDense(len(rows), dense.RawMatrix().Cols, nil)
	for i, row := range rows {
		picked.SetRow(i, dense.RawRowView(row))
	}
	return picked
}

// Span returns the rows from one up to another, which may share memory with all.
func Span(all mat.Matrix, from, to int) mat.Matrix {
	if dense, isDense := all.(*mat.Dense); isDense {
		return dense.Slice(from, to, 0, dense.RawMatrix().Cols)
	}
	if to-from == Count(all) {
		return all
	}
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return Pick(all, rows)
}

// Same reports whether two rows of one type are equal, to rounding.
func Same(x mat.Matrix, i int, y mat.Matrix, j int) bool {
	switch x := x.(type) {
	case *sparse.Rows:
		return sparse.SquaredDistance(x, i, y.(*sparse.Rows), j) <= 1e-12*(1+x.Squares()[i])
	case *dataset.Data:
		return objects.Same(x.Objects, i, y.(*dataset.Data).Objects, j)
	}
	return floats.EqualApprox(x.(*mat.Dense).RawRowView(i), y.(*mat.Dense).RawRowView(j), 1e-6)
}

// Write adds rows to a file.
func Write(w *archive.Writer, name string, rows mat.Matrix) error {
	switch rows := rows.(type) {
	case *dataset.Data:
		return objects.Write(w, name, rows.Objects)
	case *sparse.Rows:
		w.Ints(name+"_starts", rows.Starts, 1)
		w.Ints(name+"_indices", rows.Indices, 1)
		w.Floats(name+"_values", rows.Values, 1)
		w.Floats(name+"_blank", rows.Blank, rows.Columns)
	case *mat.Dense:
		w.Matrix(name, rows)
	}
	return nil
}

// Read returns the rows of a kind that Write wrote, or nil after a fault.
func Read(r *archive.Reader, name string, kind dataset.Kind, features []string) mat.Matrix {
	var rows mat.Matrix
	switch {
	case objects.Are(kind):
		rows = readObjects(r, name, kind, features)
	case objects.AreSparse(kind):
		rows = ReadSparse(r, name, len(features))
	default:
		rows = r.Matrix(name, archive.Any, len(features))
	}
	if r.Err() != nil {
		return nil
	}
	return rows
}

func readObjects(r *archive.Reader, name string, kind dataset.Kind, features []string) *dataset.Data {
	set := objects.Read(r, name, kind, len(features))
	if set == nil {
		return nil
	}
	return &dataset.Data{Name: "data", Objects: set, Features: features, Y: slices.Repeat([]int{dataset.Unlabeled}, objects.Len(set))}
}

// ReadSparse is [Read] for sparse rows. They are of no use after a fault.
func ReadSparse(r *archive.Reader, name string, columns int) *sparse.Rows {
	rows := &sparse.Rows{Columns: columns, Indices: r.Ints(name+"_indices", archive.Any, 1, 0, columns)}
	rows.Starts = r.Ints(name+"_starts", archive.Any, 1, 0, len(rows.Indices)+1)
	rows.Values = r.Floats(name+"_values", len(rows.Indices), 1)
	if blank := r.Floats(name+"_blank", archive.Any, columns); len(blank) > 0 {
		rows.Blank = blank[:columns]
	}
	isHuge := func(value float64) bool { return value > exact.Largest || value < -exact.Largest }
	r.Require(rows.IsSound() && rows.Len() > 0, name+" are no sparse rows")
	r.Require(!slices.ContainsFunc(rows.Values, isHuge) && !slices.ContainsFunc(rows.Blank, isHuge), name+" holds a number too large to compute with")
	return rows
}
