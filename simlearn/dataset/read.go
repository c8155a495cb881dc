package dataset

import (
	"cmp"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/tableio"
)

// ReadFile reads a file of any format, as [Read] does. It also finds the labels beside an IDX file of images.
func ReadFile(path string, options Options) (*Data, error) {
	return options.dataOf(tableio.ReadFile(path, tableio.Options(options)))
}

// Read reads delimited text, ARFF, KEEL, LIBSVM, word vectors, IDX, NumPy's .npy or .npz, or SciPy's .npz into a data set called
// name. The content decides the format, and may be compressed with gzip, bzip2 or zip.
// [Data.Notes] says how it was read. What is ambiguous is an error, not a guess.
// One error lists the problems in the file's columns and cells, and ends with options that settle them.
//
// Package xlsx has the same two calls, and also reads Excel workbooks. Package parquet adds Parquet to those.
func Read(r io.Reader, name string, options Options) (*Data, error) {
	return options.dataOf(tableio.Read(r, name, "", tableio.Options(options)))
}

func (o Options) dataOf(r *tableio.Rows, err error) (*Data, error) {
	if err != nil {
		return nil, err
	}
	d := &Data{
		Name: r.Name, X: r.X, Y: r.Y, Features: r.Features, Classes: r.Classes,
		Notes: r.Notes, Limits: o.Limits, IDs: r.IDs, Lines: r.Lines, Groups: r.Groups,
		DroppedRows: r.DroppedRows, DroppedIDs: r.DroppedIDs, DroppedLines: r.DroppedLines,
	}
	switch {
	case r.Sparse != nil:
		d.Sparse = sparseOf(r.Sparse, KindSparse)
	case r.Texts != nil:
		d.Objects, err = objects.NewStrings(r.Texts)
	case r.Series != nil:
		d.Objects, err = objects.NewSeries(r.Series)
	}
	if err == nil {
		d, err = o.inKind(d)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name, err)
	}
	return d, nil
}

// inKind counts strings, or makes similarities of a table.
func (o Options) inKind(d *Data) (*Data, error) {
	counts := map[Text]Kind{TextWords: KindWords, TextCharacters: KindCharacters}[o.Text]
	switch {
	case counts != "" && len(o.Features) > 0:
		return AlignAs(d, counts, o.Features)
	case counts != "":
		lengths := cmp.Or(o.Ngrams, map[Kind][2]int{KindWords: {1, 1}, KindCharacters: {2, 4}}[counts])
		return d.count(counts, lengths[0], lengths[1])
	case o.Objects != KindSimilarities:
		return d, nil
	case len(o.Features) == 0 || d.isOfItsColumns():
		return d.asSimilarities()
	}
	return AlignAs(d, KindSimilarities, d.Features)
}

// isOfItsColumns tells the training matrix from as many new rows: by its ids, or by its symmetry.
func (d *Data) isOfItsColumns() bool {
	return len(d.Y) == len(d.Features) && (d.columnsByID() != nil || mat.EqualApprox(d.X, d.X.T(), 1e-6))
}
