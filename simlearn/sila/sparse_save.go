package sila

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// writeSparseA writes a diagonal as for dense rows, and any other A as its terms.
// Those are of the labeled rows, unless the method has learned from pairs or triplets.
func writeSparseA(w *archive.Writer, c *nearest.Classifier) error {
	outer, isOuter := c.Kernel.A.(*sparse.Outer)
	if !isOuter {
		w.Floats("a", c.Kernel.A.(*mat.DiagDense).RawBand().Data, len(c.Features))
		return nil
	}
	var places []int
	var weights []float64
	for left, terms := range outer.Terms {
		for _, t := range terms {
			places, weights = append(places, left, t.Right), append(weights, t.Weight)
		}
	}
	w.Floats("a_identity", []float64{outer.Identity}, 1)
	w.Ints("a_places", places, 2)
	w.Floats("a_weights", weights, 1)
	if mat.Matrix(outer.Rows) == c.Others {
		return nil
	}
	return compare.Write(w, "a_rows", outer.Rows)
}

func readSparseA(file *archive.Reader, c *nearest.Classifier, form simlearn.Form) mat.Matrix {
	if form == simlearn.Diagonal {
		diagonal := file.Matrix("a", 1, len(c.Features))
		if diagonal == nil {
			return nil
		}
		return mat.NewDiagDense(len(c.Features), diagonal.RawRowView(0))
	}
	rows := c.Others
	if rows == nil || file.Has("a_rows_starts.npy") {
		rows = c.Read(file, "a_rows")
	}
	identity := file.Matrix("a_identity", 1, 1)
	if file.Err() != nil {
		return nil
	}
	outer := sparse.NewOuter(rows.(*sparse.Rows), identity.At(0, 0))
	places := file.Ints("a_places", archive.Any, 2, 0, outer.Rows.Len())
	weights := file.Floats("a_weights", len(places)/2, 1)
	for at := 0; at < len(weights) && file.Err() == nil; at++ {
		left := places[2*at]
		outer.Terms[left] = append(outer.Terms[left], sparse.Term{Right: places[2*at+1], Weight: weights[at]})
	}
	return outer
}
