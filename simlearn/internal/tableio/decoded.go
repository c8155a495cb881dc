package tableio

import (
	"io"
	"math"
	"slices"
)

// Parquet is the error with which dataset meets such a file. Only package parquet links its reader.
type Parquet struct{ Content []byte }

func (*Parquet) Error() string {
	return "it is a Parquet file; read it with parquet.ReadFile, from github.com/goodsim/goodsim/simlearn/dataset/parquet"
}

// Column is one that another package has decoded. NaN or an empty text is a missing value.
type Column struct {
	Name    string
	Numbers []float64 // nil if it has Texts
	Texts   []string
	IsText  bool // else its Texts are truth values, or whole numbers that a float64 might round
}

// Decoded is a table that stands in for a file's content. It has at least one column, and they are of one length.
type Decoded struct {
	io.Reader
	Columns []Column
	Notes   []string
}

func (d Decoded) fill(r *record, row int) {
	r.line = row + 1
	for j, c := range d.Columns {
		if c.Numbers == nil {
			r.cells[j], r.numbers[j] = c.Texts[row], math.NaN()
		} else {
			r.numbers[j] = c.Numbers[row]
		}
	}
}

func (d Decoded) open() *table {
	width, rows := len(d.Columns), len(d.Columns[0].Numbers)+len(d.Columns[0].Texts)
	t := &table{width: width, unit: "row", notes: slices.Clone(d.Notes)}
	for _, c := range d.Columns {
		t.names = append(t.names, c.Name)
	}
	t.isText = func(column int) bool { return d.Columns[column].IsText }
	t.sample = func(column int) (cells []string) {
		one, r := Decoded{Columns: d.Columns[column:][:1]}, &record{cells: make([]string, 1), numbers: make([]float64, 1)}
		for row := range min(rows, sampleRows) {
			one.fill(r, row)
			cells = append(cells, r.text(0))
		}
		return cells
	}
	t.pieces = []piece{{rows, func(p *part) (err error) {
		r := &record{cells: make([]string, width), numbers: make([]float64, width)}
		for row := 0; row < rows && err == nil; row++ {
			d.fill(r, row)
			err = p.addRow(r)
		}
		return err
	}}}
	return t
}
