package sila

import (
	"context"
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
)

// MarshalBinary returns the saved form.
func (m *PSDModel) MarshalBinary() ([]byte, error) {
	if m.l == nil {
		return nil, frame.ErrNotFitted
	}
	var w archive.Writer
	plain := nearest.Classifier{Frame: m.meta.Frame, Rows: &nearest.Resident{Corpus: simlearn.Corpus{Rows: m.rows, Classes: m.classifier.Rows.Classes}}}
	plain.WriteRows(&w)
	kind := lowRankKind
	if m.meta.Rank == 0 {
		kind = psdKind
		w.Floats("a", m.a.Values, m.a.Size)
	}
	switch l := m.l.(type) {
	case linalg.Diagonal:
		w.Floats("l", l, len(l))
	case linalg.Dense:
		w.Floats("l", l.RawMatrix().Data, l.RawMatrix().Cols)
	}
	return w.Finish(kind, m.meta)
}

// UnmarshalBinary reads the saved form.
func (m *PSDModel) UnmarshalBinary(content []byte) error {
	var read PSDModel
	meta := &read.meta
	meta.Settings = new(json.RawMessage) // of any of four methods, and kept as they are
	file, kind := archive.Open(content), psdKind
	if file.Kind() == lowRankKind {
		kind = lowRankKind
	}
	file.Meta(kind, meta)
	file.Fail(checkRule(meta.K, meta.Rule))
	isInRange := check.Between("constant", meta.Constant, 0, math.Sqrt(math.MaxFloat64)) == nil
	file.Require(isInRange && (meta.UnderA || meta.Constant == 0), "its constant feature is out of range")

	plain, size := nearest.Classifier{Frame: meta.Frame}, len(namesWithConstant(meta.Features, meta.Constant))
	outputs := size
	if kind == lowRankKind {
		outputs = meta.Rank
		file.Require(0 < outputs && outputs <= size && !meta.Diagonal && meta.UnderA, "its rank is out of range")
		plain.ReadMappedRows(file, simlearn.Cosine, outputs)
	} else {
		file.Require(meta.Rank == 0, "it has both a rank and a full matrix")
		plain.ReadRows(file, simlearn.Cosine)
		read.a = nearest.ReadSquare(file, "a", size, meta.Diagonal)
	}
	read.l = readMap(file, outputs, size, meta.Diagonal)
	if file.Err() == nil {
		read.rows = plain.Rows.Rows
		file.Fail(read.index(context.Background(), plain.Rows.Classes))
	}
	if file.Err() == nil {
		*m = read
	}
	return file.Err()
}

func readMap(file *archive.Reader, outputs, inputs int, diagonal bool) linalg.Map {
	if diagonal {
		return linalg.Diagonal(file.Floats("l", 1, inputs))
	}
	values := file.Floats("l", outputs, inputs)
	if file.Err() != nil {
		return nil
	}
	return linalg.Dense{Dense: mat.NewDense(outputs, inputs, values)}
}
