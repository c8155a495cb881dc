package retrieval

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/table"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/npy"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Embedding is rows in a learned space, with their ids and labels.
type Embedding struct {
	Data *dataset.Data // its features are z1, z2, …
	// Measure orders its rows as the model does: [simlearn.Euclidean], or [simlearn.Bilinear] for the dot product.
	Measure simlearn.Measure
}

// Embed maps raw rows to a space in which the model's similarity is a distance or a dot product. Its error says
// why a model has none. For a [simlearn.Transformer] they are those of its Transform.
func Embed(ctx context.Context, model simlearn.Model, rows mat.Matrix) (*Embedding, error) {
	s, err := scorerOf(model)
	if err != nil {
		return nil, err
	}
	e := &Embedding{Measure: simlearn.Bilinear}
	if s.plain().Measure == simlearn.Euclidean || s.own != nil {
		e.Measure = simlearn.Euclidean
	}
	var z *mat.Dense
	if transformer, transforms := model.(simlearn.Transformer); transforms {
		z, err = transformer.Transform(rows)
	}
	if z == nil && (err == nil || s.own == nil) { // a PCA is a Transformer even before a model that is none
		z, err = s.embed(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	data := *dataOf(rows)
	data.X, data.Sparse, data.Objects, data.Features, data.Notes = z, nil, nil, nil, nil
	for j := range z.RawMatrix().Cols {
		data.Features = append(data.Features, "z"+strconv.Itoa(j+1))
	}
	e.Data = &data
	return e, data.Check()
}

func (s scorer) embed(ctx context.Context, rows mat.Matrix) (*mat.Dense, error) {
	placed, err := s.place(ctx, rows)
	z, _ := placed.(*mat.Dense)
	switch {
	case err != nil:
		return nil, err
	case s.Between != nil:
		return nil, fmt.Errorf("%s has no embedding, as it compares %s as they are; it can still search, and a PCA embeds sparse rows", s.info.Method, objects.Describe(s.info.Kind))
	case s.own != nil:
		return nil, s.noEmbedding("its similarity is a function of two rows")
	case s.Measure == simlearn.Dice || s.Measure == simlearn.Jaccard:
		return nil, s.noEmbedding(fmt.Sprintf("the %s measure is neither a distance nor a dot product", s.Measure))
	case s.Measure == simlearn.Cosine:
		nearest.Normalize(z)
	}
	if s.A == nil {
		return z, nil
	}
	root, err := s.root(ctx)
	if err != nil {
		return nil, err
	}
	return linalg.Mapped(ctx, root, z)
}

func (s scorer) noEmbedding(cause string) error {
	return fmt.Errorf("%s has no embedding, as %s; it can still search, and rca, lmnn or sila-adaptive learn one", s.info.Method, cause)
}

// root returns an L with LᵀL = A.
func (s scorer) root(ctx context.Context) (_ linalg.Map, err error) {
	var values []float64
	var vectors *mat.Dense
	if diagonal, isDiagonal := s.A.(mat.Diagonal); isDiagonal {
		for j := range diagonal.Diag() {
			values = append(values, diagonal.At(j, j))
		}
	} else {
		a := mat.DenseCopyOf(s.A)
		if !linalg.IsSymmetric(a) {
			return nil, s.noEmbedding("its matrix A is not symmetric")
		}
		values, vectors, err = linalg.Eigen(ctx, a)
	}
	if err != nil {
		return nil, err
	}
	if lowest, size := floats.Min(values), floats.Norm(values, math.Inf(1)); lowest < -1e-10*size {
		return nil, s.noEmbedding(fmt.Sprintf("its matrix A has a negative eigenvalue, %.2g times the largest in size", lowest/size))
	}
	for j, value := range values {
		values[j] = math.Sqrt(max(0, value))
		if vectors != nil {
			floats.Scale(values[j], vectors.RawRowView(j))
		}
	}
	if vectors == nil {
		return linalg.Diagonal(values), nil
	}
	return linalg.Dense{Dense: vectors}, nil
}

// Save writes the bare matrix as .npy, or as .csv with the columns id, z1, z2, … and, if any row has one, label.
func (e *Embedding) Save(path string) error {
	if e == nil || e.Data.Check() != nil {
		return errors.New("the embedding is empty; get one from retrieval.Embed")
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npy":
		rows, columns := e.Data.Dims()
		content, err := binary.Append(npy.MatrixHeader("<f8", rows, columns), binary.LittleEndian, mat.DenseCopyOf(e.Data.X).RawMatrix().Data)
		if err != nil {
			return err
		}
		return simlearn.Save(path, bytes(content))
	case ".csv":
		return simlearn.Save(path, bytes(e.table().CSV()))
	}
	return fmt.Errorf("saving %s: the name must end in .npy or .csv", path)
}

func (e *Embedding) table() table.Table {
	_, unlabeled := e.Data.Counts()
	t, hasLabels := table.Table{Header: append([]string{"id"}, e.Data.Features...)}, unlabeled < len(e.Data.Y)
	if hasLabels {
		t.Header = append(t.Header, "label")
	}
	for row := range e.Data.Y {
		cells := []string{e.Data.ID(row)}
		for _, value := range e.Data.X.RawRowView(row) {
			cells = append(cells, strconv.FormatFloat(value, 'g', -1, 64))
		}
		if hasLabels {
			cells = append(cells, labelOf(e.Data, row))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// bytes is saved as it is.
type bytes []byte

func (b bytes) MarshalBinary() ([]byte, error) { return b, nil }
