// Package xlsx reads data sets from Excel workbooks, and from every format that
// package dataset reads. It stands apart because linking its reader slows a notebook cell.
//
// A sheet is read as a delimited file is, so titles, headers, ids, labels and missing
// values follow [dataset.Options]. Numbers keep all their digits, however they are shown.
// Dates are text, and a cell that is merged over several rows counts in each.
package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/workbook"
)

// ReadFile is [dataset.ReadFile] that also reads .xlsx files. If several sheets
// hold a table, options.Sheet must name one.
func ReadFile(path string, options dataset.Options) (*dataset.Data, error) {
	d, err := dataset.ReadFile(path, options)
	if found, ok := errors.AsType[*workbook.Found](err); ok {
		return read(found.Content, filepath.Base(path), options)
	}
	return d, err
}

// Read is [dataset.Read] that also reads .xlsx files.
func Read(r io.Reader, name string, options dataset.Options) (*dataset.Data, error) {
	d, err := dataset.Read(r, name, options)
	if found, ok := errors.AsType[*workbook.Found](err); ok {
		return read(found.Content, name, options)
	}
	return d, err
}

func read(content []byte, name string, options dataset.Options) (*dataset.Data, error) {
	text, notes, err := convert(content, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return dataset.Read(workbook.Sheet{Reader: bytes.NewReader(text), Notes: notes}, name, options)
}
