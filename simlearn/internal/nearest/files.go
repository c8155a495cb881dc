package nearest

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// WriteRows adds the labeled rows to a file, if there are any.
func (c *Classifier) WriteRows(w *archive.Writer) {
	if len(c.Classes) == 0 {
		return
	}
	w.Floats("rows", c.Rows.Rows.RawMatrix().Data, c.Rows.Rows.RawMatrix().Cols)
	w.Ints("classes", c.Rows.Classes, 1)
}

// WriteAny is WriteRows for rows of any kind.
func (c *Classifier) WriteAny(w *archive.Writer) error {
	if c.isDense() || len(c.Classes) == 0 {
		c.WriteRows(w)
		return nil
	}
	w.Ints("classes", c.Rows.Classes, 1)
	return compare.Write(w, "rows", c.Others)
}

// ReadAny reads what WriteAny wrote, once the frame is known.
func (c *Classifier) ReadAny(r *archive.Reader, kernel compare.Kernel) {
	isOfObjects := compare.KindOf(kernel.Measure) != dataset.KindDense
	if isOfObjects || objects.Are(c.Kind) {
		r.Require(kernel.CheckObjects(c.Kind) == nil, "its measure and rows disagree")
	}
	if c.Kind != dataset.KindDense {
		c.Kernel = kernel
	}
	if c.isDense() || len(c.Classes) == 0 {
		c.ReadRows(r, kernel.Measure)
		return
	}
	r.Require(c.IsSound(), "its features, classes and scaling disagree")
	c.Others = c.Read(r, "rows")
	if c.Others != nil {
		classes := r.Ints("classes", compare.Count(c.Others), 1, 0, len(c.Classes))
		c.Rows = &Resident{Corpus: simlearn.Corpus{Classes: classes, Measure: kernel.Measure}}
	}
}

// ReadRows reads what WriteRows wrote, once the frame is known.
func (c *Classifier) ReadRows(r *archive.Reader, measure simlearn.Measure) {
	c.ReadMappedRows(r, measure, len(c.Features))
}

// ReadMappedRows is ReadRows for rows that a map has given another number of columns.
func (c *Classifier) ReadMappedRows(r *archive.Reader, measure simlearn.Measure, columns int) {
	if len(c.Classes) == 0 && c.ScalesSoundly() {
		c.Rows = &Resident{Corpus: simlearn.Corpus{Measure: measure}}
		return
	}
	r.Require(c.IsSound(), "its features, classes and scaling disagree")
	classes := r.Ints("classes", archive.Any, 1, 0, len(c.Classes))
	values := r.Floats("rows", len(classes), columns)
	if r.Require(len(classes) > 0, "it has no rows") {
		c.Rows = &Resident{Corpus: simlearn.Corpus{Rows: mat.NewDense(len(classes), columns, values), Classes: classes, Measure: measure}}
	}
}

// ReadSquare reads a matrix of which only the diagonal may be saved.
func ReadSquare(r *archive.Reader, name string, size int, diagonal bool) exact.Matrix {
	rows := size
	if diagonal {
		rows = 1
	}
	return exact.Matrix{Values: r.Floats(name, rows, size), Size: size, Diagonal: diagonal}
}
