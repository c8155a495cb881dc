package sweep

import (
	"context"
	"fmt"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

type dataMeta struct {
	Name     string         `json:"name"`
	Features []string       `json:"features"`
	Classes  []string       `json:"classes"`
	Credit   string         `json:"credit"`
	Notes    []string       `json:"notes"`
	Limits   dataset.Limits `json:"limits"`

	Groups      []string            `json:"groups,omitempty"`
	IsTest      []bool              `json:"is_test,omitempty"`
	ClassWeight dataset.ClassWeight `json:"class_weight,omitzero"`
	Pairs       []dataset.Pair      `json:"pairs,omitempty"`
	Triplets    []dataset.Triplet   `json:"triplets,omitempty"`
	Kind        dataset.Kind        `json:"rows_kind,omitempty"`
}

func encodeData(ctx context.Context, d *dataset.Data) ([]byte, error) {
	var w archive.Writer
	if err := writeRows(ctx, &w, d); err != nil {
		return nil, err
	}
	w.Ints("y", d.Y, 1)
	content, err := w.Finish(dataKind, dataMeta{d.Name, d.Features, d.Classes, d.Credit, d.Notes, d.Limits, d.Groups, d.IsTest, d.ClassWeight, d.Pairs, d.Triplets, d.Kind()})
	if err != nil {
		return nil, err
	}
	if again, err := decodeData(content); err != nil || again.Fingerprint() != d.Fingerprint() {
		return nil, fmt.Errorf("%q cannot be stored as it is; its name, features and classes must be valid UTF-8", d.Name)
	}
	return content, nil
}

// writeRows stores values of the user's with all their similarities, since a worker never meets the function.
func writeRows(ctx context.Context, w *archive.Writer, d *dataset.Data) error {
	switch {
	case objects.Are(d.Kind()):
		return objects.WriteWhole(ctx, w, "x", d.Objects, d.Limits.WithDefaults().MatrixCells)
	case objects.AreSparse(d.Kind()):
		return compare.Write(w, "x", compare.SparseOf(d))
	}
	w.Matrix("x", mat.DenseCopyOf(d.X))
	return nil
}

func readRows(r *archive.Reader, d *dataset.Data, kind dataset.Kind) {
	switch {
	case objects.Are(kind):
		d.Objects = objects.ReadWhole(r, "x", kind, len(d.Features))
	case objects.AreSparse(kind):
		rows := compare.ReadSparse(r, "x", len(d.Features))
		d.Sparse = &dataset.Sparse{Starts: rows.Starts, Indices: rows.Indices, Values: rows.Values}
		if kind != dataset.KindSparse {
			d.Sparse.Counts = kind
		}
	default:
		x := r.Floats("x", len(d.Y), len(d.Features))
		if r.Require(len(x) > 0, "it has no rows") {
			d.X = mat.NewDense(len(d.Y), len(d.Features), x)
		}
	}
}

func decodeData(content []byte) (*dataset.Data, error) {
	var meta dataMeta
	r := archive.Open(content)
	r.Meta(dataKind, &meta)
	y := r.Ints("y", archive.Any, 1, dataset.Unlabeled, len(meta.Classes))
	d := &dataset.Data{
		Name: meta.Name, Y: y,
		Features: meta.Features, Classes: meta.Classes, Credit: meta.Credit, Notes: meta.Notes, Limits: meta.Limits,
		Groups: meta.Groups, IsTest: meta.IsTest, ClassWeight: meta.ClassWeight, Pairs: meta.Pairs, Triplets: meta.Triplets,
	}
	readRows(r, d, meta.Kind)
	if r.Err() != nil {
		return nil, r.Err()
	}
	return d, nil
}

func (f *folder) readData() (*dataset.Data, error) {
	const advice = "run the search that made the sweep again, which restores the file"
	content, err := os.ReadFile(f.file(dataName))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	if hash(content) != f.DataHash {
		return nil, fmt.Errorf("%s has changed since the sweep was planned; %s", f.file(dataName), advice)
	}
	return decodeData(content)
}
