package mixture

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/graph"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

const modelKind = "mixture model"

func init() { registry.AddModel[Model](modelKind) }

type savedModel struct {
	modelMeta
	Shapes []shape `json:"shapes"` // by view
}

// shape is the size of a view's matrices, or 0 for one that it lacks.
type shape struct {
	Quantiles int `json:"quantiles"`
	Outputs   int `json:"outputs"`
}

func arrayName(what string, number int) string { return fmt.Sprint(what, "_", number) }

// MarshalBinary returns the saved form.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.labeled == nil {
		return nil, frame.ErrNotFitted
	}
	var w archive.Writer
	w.Ints("labeled_rows", m.labeled, 1)
	if err := cmp.Or(compare.Write(&w, "landmarks", m.landmarks.seen[input]), compare.Write(&w, "references", m.references)); err != nil {
		return nil, err
	}
	saved := savedModel{m.meta, make([]shape, len(m.meta.Views))}
	for number, v := range m.meta.Views {
		if v.Quantiles != nil {
			saved.Shapes[number].Quantiles = v.Quantiles.RawMatrix().Cols
			w.Matrix(arrayName("quantiles", number), v.Quantiles)
		}
		if v.Map != nil {
			saved.Shapes[number].Outputs = v.Map.RawMatrix().Rows
			w.Matrix(arrayName("map", number), v.Map)
		}
	}
	for number, p := range m.meta.Parts {
		w.Matrix(arrayName("alpha", number), p.Alpha)
		if p.Field != nil {
			w.Matrix(arrayName("field", number), p.Field)
			w.Matrix(arrayName("points", number), m.graphs[p.ViewNumber].Rows)
		}
	}
	return w.Finish(modelKind, saved)
}

// UnmarshalBinary reads the saved form.
func (m *Model) UnmarshalBinary(content []byte) error {
	var saved savedModel
	file := archive.Open(content)
	file.Meta(modelKind, &saved)
	file.Fail(saved.Settings.Check())
	file.Require(saved.IsSound() && saved.IsTieOrder(saved.TieOrder), "its features, classes and scaling disagree")
	read := Model{meta: saved.modelMeta, graphs: map[int]graph.Rows{}}
	read.labeled = file.Ints("labeled_rows", archive.Any, 1, 0, saved.Rows)
	landmarks := read.readLandmarks(file)
	if !file.Require(saved.Rows >= 2 && len(saved.Shapes) == len(saved.Views), "its views disagree") {
		return file.Err()
	}
	widths := read.readViews(file, saved.Shapes, landmarks)
	read.readParts(file, widths)
	if file.Err() == nil {
		file.Fail(read.setLandmarks(context.Background(), landmarks))
	}
	if file.Err() == nil {
		*m = read
	}
	return file.Err()
}

// readLandmarks returns them as the views take them, and also reads any references.
func (m *Model) readLandmarks(file *archive.Reader) mat.Matrix {
	count, columns := min(len(m.labeled), mostLandmarks), len(m.meta.Features)
	switch kernel := m.meta.Objects; {
	case kernel != nil || objects.Are(m.meta.Kind):
		file.Require(kernel != nil && kernel.CheckObjects(m.meta.Kind) == nil, "its similarity and rows disagree")
		m.references = m.meta.Read(file, "references")
		if m.references != nil {
			columns = compare.Count(m.references)
		}
	case !m.meta.IsDense(mostNarrow):
		landmarks := m.meta.Read(file, "landmarks")
		file.Require(landmarks != nil && compare.Count(landmarks) == count, "its landmarks and labeled rows disagree")
		return landmarks
	}
	return file.Matrix("landmarks", count, columns)
}

// readViews returns the number of columns in each, or minus that for one that is sparse.
func (m *Model) readViews(file *archive.Reader, shapes []shape, landmarks mat.Matrix) map[int]int {
	_, columns := landmarks.Dims()
	widths := map[int]int{input: columns}
	rows, isSparse := landmarks.(*sparse.Rows)
	if isSparse {
		widths[input] = -columns
	}
	for number, s := range shapes {
		v := &m.meta.Views[number]
		inputs := max(widths[v.From], -widths[v.From])
		fits := func(values []float64) bool { return values == nil || len(values) == inputs }
		file.Require(inputs > 0 && fits(v.Center) && fits(v.Factors), "its views disagree")
		if s.Quantiles > 0 {
			v.Quantiles = file.Matrix(arrayName("quantiles", number), inputs, s.Quantiles)
		}
		widths[number] = widths[v.From]
		if s.Outputs > 0 {
			v.Map, widths[number] = file.Matrix(arrayName("map", number), s.Outputs, inputs), s.Outputs
		}
		file.Require(widths[v.From] >= 0 || v.takesSparse(rows.Blank != nil), "a view is not for sparse rows")
	}
	return widths
}

func (m *Model) readParts(file *archive.Reader, widths map[int]int) {
	classes, views := len(m.meta.Classes), m.meta.Views
	for number := range m.meta.Parts {
		p := &m.meta.Parts[number]
		isSound := 0 <= p.ViewNumber && p.ViewNumber < len(views) && len(p.Offsets) == classes && p.Width > 0
		if !file.Require(isSound && (!p.Learned || views[len(views)-1].Map != nil), "its candidates and views disagree") {
			return
		}
		file.Fail(check.OneOf("a similarity", p.Similarity, linear, gaussian, manhattan, diffusion))
		file.Require(widths[p.ViewNumber] > 0 || p.Similarity == linear || p.Similarity == gaussian, "a similarity is not for sparse rows")
		if p.Similarity != diffusion {
			p.Alpha = file.Matrix(arrayName("alpha", number), min(len(m.labeled), mostLandmarks), classes)
			continue
		}
		p.Alpha = file.Matrix(arrayName("alpha", number), len(m.labeled), classes)
		p.Field = file.Matrix(arrayName("field", number), m.meta.Rows, classes)
		points := file.Matrix(arrayName("points", number), m.meta.Rows, widths[p.ViewNumber])
		if file.Require(p.Width <= 0.99, "a walk never ends") {
			m.graphs[p.ViewNumber] = graph.Of(points, m.meta.Settings.K)
		}
	}
}
