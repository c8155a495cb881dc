// Package parquet reads data sets from Parquet files, and from every format that
// package xlsx reads. It stands apart because linking its reader slows a notebook cell.
//
// Ids, labels and missing values follow [dataset.Options]. A column of lists of numbers, such as
// embeddings, gives a feature for each place: embedding_0, embedding_1 and so on. Dates and decimals count as text.
package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	format "github.com/parquet-go/parquet-go"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/xlsx"
	"github.com/goodsim/goodsim/simlearn/internal/tableio"
)

// ReadFile is [xlsx.ReadFile] that also reads Parquet files.
func ReadFile(path string, options dataset.Options) (*dataset.Data, error) {
	d, err := xlsx.ReadFile(path, options)
	if found, ok := errors.AsType[*tableio.Parquet](err); ok {
		return read(found.Content, filepath.Base(path), options)
	}
	return d, err
}

// Read is [xlsx.Read] that also reads Parquet files.
func Read(r io.Reader, name string, options dataset.Options) (*dataset.Data, error) {
	d, err := xlsx.Read(r, name, options)
	if found, ok := errors.AsType[*tableio.Parquet](err); ok {
		return read(found.Content, name, options)
	}
	return d, err
}

func read(content []byte, name string, options dataset.Options) (*dataset.Data, error) {
	table, err := decode(content, &options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return dataset.Read(table, name, options)
}

// decode itself drops the lists that the options name, since the table knows them only by their places.
func decode(content []byte, options *dataset.Options) (table tableio.Decoded, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some damaged files
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	file, err := format.OpenFile(bytes.NewReader(content), int64(len(content)), format.SkipPageIndex(true), format.SkipBloomFilters(true))
	if err != nil {
		return table, damaged(err)
	}
	limits := options.Limits.WithDefaults()
	if file.NumRows() > int64(limits.Rows) {
		return table, fmt.Errorf("there are %d rows, which is over the limit rows=%d; raise it with Options.Limits", file.NumRows(), limits.Rows)
	}
	table.Notes = []string{"format: Parquet"}
	d, drop := decoder{rows: int(file.NumRows()), cellsLeft: limits.Cells, limits: limits}, options.Drop
	for _, leaf := range leavesOf(file.Root()) {
		name := nameOf(leaf)
		if leaf.MaxRepetitionLevel() > 0 && slices.Contains(drop, name) {
			options.Drop = slices.DeleteFunc(slices.Clone(options.Drop), func(other string) bool { return other == name })
			table.Notes = append(table.Notes, fmt.Sprintf("dropped %q, as asked", name))
			continue
		}
		columns, err := d.columnsOf(leaf, name)
		if err != nil {
			return table, err
		}
		table.Columns = append(table.Columns, columns...)
	}
	if d.rows <= 0 || len(table.Columns) == 0 {
		return table, errors.New("there are no rows")
	}
	return table, nil
}

func damaged(cause error) error {
	return fmt.Errorf("the Parquet file is damaged or cut short: %w", cause)
}
