package sweep

import (
	"fmt"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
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
}

func encodeData(d *dataset.Data) ([]byte, error) {
	var w archive.Writer
	w.Floats("x", mat.DenseCopyOf(d.X).RawMatrix().Data, len(d.Features))
	w.Ints("y", d.Y, 1)
	content, err := w.Finish(dataKind, dataMeta{d.Name, d.Features, d.Classes, d.Credit, d.Notes, d.Limits, d.Groups, d.IsTest, d.ClassWeight, d.Pairs, d.Triplets})
	if err != nil {
		return nil, err
	}
	if again, err := decodeData(content); err != nil || again.Fingerprint() != d.Fingerprint() {
		return nil, fmt.Errorf("%q cannot be stored as it is; its name, features and classes must be valid UTF-8", d.Name)
	}
	return content, nil
}

func decodeData(content []byte) (*dataset.Data, error) {
	var meta dataMeta
	r := archive.Open(content)
	r.Meta(dataKind, &meta)
	y := r.Ints("y", archive.Any, 1, dataset.Unlabeled, len(meta.Classes))
	x := r.Floats("x", len(y), len(meta.Features))
	if !r.Require(len(x) > 0, "it has no rows") {
		return nil, r.Err()
	}
	return &dataset.Data{
		Name: meta.Name, X: mat.NewDense(len(y), len(meta.Features), x), Y: y,
		Features: meta.Features, Classes: meta.Classes, Credit: meta.Credit, Notes: meta.Notes, Limits: meta.Limits,
		Groups: meta.Groups, IsTest: meta.IsTest, ClassWeight: meta.ClassWeight, Pairs: meta.Pairs, Triplets: meta.Triplets,
	}, nil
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
