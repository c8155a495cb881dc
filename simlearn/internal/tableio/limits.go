package tableio

import (
	"cmp"
	"fmt"

	"github.com/goodsim/goodsim/internal/memory"
)

// Limits bounds what is read and allocated. Package dataset documents the fields.
type Limits struct {
	Bytes       int `json:"bytes"`
	LineBytes   int `json:"line_bytes"`
	Rows        int `json:"rows"`
	Features    int `json:"features"`
	Classes     int `json:"classes"`
	Cells       int `json:"cells"`
	MatrixCells int `json:"matrix_cells"`
}

// WithDefaults returns l with the default in each field that is zero.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Bytes:       cmp.Or(l.Bytes, 4<<30),
		LineBytes:   cmp.Or(l.LineBytes, 64<<20),
		Rows:        cmp.Or(l.Rows, 100_000_000),
		Features:    cmp.Or(l.Features, 2_000_000),
		Classes:     cmp.Or(l.Classes, 100_000),
		Cells:       cmp.Or(l.Cells, 1_000_000_000),
		MatrixCells: cmp.Or(l.MatrixCells, 400_000_000),
	}
}

// Check reports a negative limit.
func (l Limits) Check() error {
	names := []string{"bytes", "line_bytes", "rows", "features", "classes", "cells", "matrix_cells"}
	for i, value := range []int{l.Bytes, l.LineBytes, l.Rows, l.Features, l.Classes, l.Cells, l.MatrixCells} {
		if value < 0 {
			return fmt.Errorf("the limit %s is %d; it must be above 0, or 0 for the default", names[i], value)
		}
	}
	return nil
}

// overLimit words a refusal. What is a clause such as "there are 200 rows".
func overLimit(what, name string, limit int) error {
	return fmt.Errorf("%s, which is over the limit %s=%d; raise that limit if this is meant, with Options.Limits", what, name, limit)
}

func (l Limits) checkBytes(size int64) error {
	if size > int64(l.Bytes) {
		return overLimit(fmt.Sprintf("it holds at least %d bytes", size), "bytes", l.Bytes)
	}
	return nil
}

func (l Limits) checkSparse(rows, features int) error {
	switch {
	case features > l.Features:
		return overLimit(fmt.Sprintf("there are %d features", features), "features", l.Features)
	case rows > l.Rows:
		return overLimit(fmt.Sprintf("there are %d rows", rows), "rows", l.Rows)
	}
	return nil
}

func denseBytes(rows, features int) float64 { return 8 * float64(rows) * float64(features) }

func (l Limits) fitsDense(rows, features int) bool { return features == 0 || rows <= l.Cells/features }

// needsSparse reports whether rows with at most so many entries can be held only as sparse ones.
func (l Limits) needsSparse(rows, features, entries int) bool {
	return 0 < entries && entries <= l.Cells && (!l.fitsDense(rows, features) || !memory.Fits(denseBytes(rows, features)))
}

// mostEntries goes by the shortest that an entry can be, as in "1:1 ".
func mostEntries(file *textFile) int { return int(file.content.Size()/4) + 1 }

func (l Limits) checkTable(rows, features int) error {
	const wayOut = "if most are 0, read them with dataset.Options{Sparse: true}"
	if err := l.checkSparse(rows, features); err != nil {
		return err
	}
	if l.fitsDense(rows, features) {
		return memory.Check(denseBytes(rows, features), fmt.Sprintf("a table of %d rows × %d features", rows, features), "leave some out, or "+wayOut)
	}
	tooLarge := overLimit(fmt.Sprintf("%d rows × %d features take %.3g GB", rows, features, denseBytes(rows, features)/1e9), "cells", l.Cells)
	return fmt.Errorf("%w; %s", tooLarge, wayOut)
}

// checkWidth refuses absurd numbers of columns before they are named. It leaves
// room for those that are no features, and checkTable is exact later.
func (l Limits) checkWidth(columns int) error {
	if columns-l.Features > 10_000 {
		return overLimit(fmt.Sprintf("there are %d columns", columns), "features", l.Features)
	}
	return nil
}
