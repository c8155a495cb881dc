package objects

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/archive"
)

// Write adds to a file all that it takes to compare other objects with these.
func Write(w *archive.Writer, name string, s *Set) error {
	switch s.kind {
	case Strings:
		texts := make([]string, len(s.items))
		for row, it := range s.items {
			texts[row] = string(it.letters)
		}
		return writeJSON(w, name, texts)
	case Values:
		saved, err := store(s)
		if err != nil {
			return err
		}
		return writeJSON(w, name, saved)
	case Series:
		starts, points := []int{0}, []float64(nil)
		for _, it := range s.items {
			points = append(points, it.numbers...)
			starts = append(starts, len(points))
		}
		w.Ints(name+"_starts", starts, 1)
		w.Floats(name+"_values", points, 1)
	default:
		var columns []int
		for _, it := range s.items {
			columns = append(columns, it.column)
		}
		w.Ints(name+"_columns", columns, 1)
	}
	return nil
}

func writeJSON(w *archive.Writer, name string, value any) error {
	text, err := json.Marshal(value)
	w.Bytes(name+".json", text)
	return err
}

// Read returns nil after a fault. Width is the number of columns of a precomputed matrix.
func Read(r *archive.Reader, name string, kind Kind, width int) *Set {
	s := &Set{kind: kind}
	switch kind {
	case Strings:
		var texts []string
		r.Require(json.Unmarshal(r.Bytes(name+".json"), &texts) == nil, name+" cannot be read")
		s, _ = NewStrings(texts) // JSON gives valid UTF-8
	case Values:
		s.saved = &stored{}
		r.Require(json.Unmarshal(r.Bytes(name+".json"), s.saved) == nil, name+" cannot be read")
		r.Require(len(s.saved.Checks) <= len(s.saved.Values) && len(s.saved.Digests) == len(s.saved.Values), name+" disagrees with itself")
		s.items = digested(r, s.saved.Digests)
	case Series:
		points := r.Floats(name+"_values", archive.Any, 1)
		starts := r.Ints(name+"_starts", archive.Any, 1, 0, len(points)+1)
		r.Require(firstExtreme(points) < 0, name+" holds a number too large to compute with")
		for row := 1; row < len(starts) && r.Require(starts[row-1] < starts[row], name+" has an empty series"); row++ {
			s.items = append(s.items, &item{numbers: points[starts[row-1]:starts[row]]})
		}
	default:
		for _, column := range r.Ints(name+"_columns", archive.Any, 1, noColumn, width) {
			s.items = append(s.items, &item{column: column})
		}
	}
	if !r.Require(len(s.items) > 0, name+" is empty") {
		return nil
	}
	return s
}

// digested returns values that are known only by their digests, each with its number as its column.
func digested(r *archive.Reader, digests [][]byte) (items []*item) {
	for row, digest := range digests {
		r.Require(len(digest) >= valueDigestSize, "a value has no digest")
		items = append(items, &item{column: row, digest: digest})
	}
	return items
}

// WriteWhole is [Write] for a program that has nothing else: it adds every similarity that it could not compute.
func WriteWhole(ctx context.Context, w *archive.Writer, name string, s *Set, mostCells int) error {
	switch count := len(s.items); s.kind {
	case Values:
		if count > mostCells/count {
			return fmt.Errorf("a sweep stores the similarities of all %d × %[1]d values, which is over the limit matrix_cells=%d", count, mostCells)
		}
		k, err := Compare(ctx, s, s, 0)
		if err != nil {
			return err
		}
		w.Matrix(name+"_similarities", k)
		var digests [][]byte
		for _, it := range s.items {
			digests = append(digests, it.digest)
		}
		return writeJSON(w, name, digests)
	case Similarities:
		var values []float64
		for _, it := range s.items {
			values = append(values, it.numbers...)
		}
		w.Floats(name+"_similarities", values, len(values)/count)
	}
	return Write(w, name, s)
}

// ReadWhole reads what WriteWhole wrote.
func ReadWhole(r *archive.Reader, name string, kind Kind, width int) (s *Set) {
	if kind == Values {
		var digests [][]byte
		r.Require(json.Unmarshal(r.Bytes(name+".json"), &digests) == nil, name+" cannot be read")
		s, width = &Set{kind: kind, items: digested(r, digests)}, len(digests)
	} else {
		s = Read(r, name, kind, width)
	}
	var k *mat.Dense
	if r.Err() == nil && slices.Contains([]Kind{Values, Similarities}, kind) {
		k = r.Matrix(name+"_similarities", len(s.items), width)
	}
	if r.Err() != nil {
		return nil
	}
	for row := 0; k != nil && row < len(s.items); row++ {
		s.items[row].numbers = k.RawRowView(row)
	}
	return s
}
