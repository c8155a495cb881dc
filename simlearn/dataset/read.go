package dataset

import (
	"io"

	"github.com/goodsim/goodsim/simlearn/internal/tableio"
)

// ReadFile reads a file of any format, as [Read] does. It also finds the labels beside an IDX file of images.
func ReadFile(path string, options Options) (*Data, error) {
	return options.dataOf(tableio.ReadFile(path, tableio.Options(options)))
}

// Read reads delimited text, ARFF, LIBSVM, IDX, or NumPy's .npy or .npz into a data set called
// name. The content decides the format, and may be compressed with gzip, bzip2 or zip.
// [Data.Notes] says how it was read. What is ambiguous is an error, not a guess.
// One error lists the problems in the file's columns and cells, and ends with options that settle them.
//
// Package xlsx has the same two calls, and also reads Excel workbooks.
func Read(r io.Reader, name string, options Options) (*Data, error) {
	return options.dataOf(tableio.Read(r, name, "", tableio.Options(options)))
}

func (o Options) dataOf(r *tableio.Rows, err error) (*Data, error) {
	if err != nil {
		return nil, err
	}
	return &Data{
		Name: r.Name, X: r.X, Y: r.Y, Features: r.Features, Classes: r.Classes,
		Notes: r.Notes, Limits: o.Limits, IDs: r.IDs, Lines: r.Lines, Groups: r.Groups,
		DroppedRows: r.DroppedRows, DroppedIDs: r.DroppedIDs, DroppedLines: r.DroppedLines,
	}, nil
}
