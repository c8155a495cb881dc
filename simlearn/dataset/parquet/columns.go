package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	format "github.com/parquet-go/parquet-go"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/tableio"
)

func leavesOf(column *format.Column) (leaves []*format.Column) {
	if column.Leaf() {
		return []*format.Column{column}
	}
	for _, child := range column.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// nameOf leaves out the inner levels of a list. A struct's field is named as in "box.width".
func nameOf(leaf *format.Column) string {
	if leaf.MaxRepetitionLevel() > 0 {
		return naming.Composed(leaf.Path()[0])
	}
	return naming.Composed(strings.Join(leaf.Path(), "."))
}

// kind is what a leaf's values mean.
type kind int

const (
	floats kind = iota
	integers
	unsigned
	truths
	texts
	others // dates, decimals and the like, whose stored numbers are not their values
)

func kindOf(leaf *format.Column) kind {
	logical := ""
	if annotation := leaf.Type().LogicalType(); annotation != nil {
		logical = annotation.String()
	}
	physical := leaf.Type().Kind()
	switch {
	case physical == format.Float, physical == format.Double:
		return floats
	case physical == format.Boolean:
		return truths
	case physical == format.ByteArray && slices.Contains([]string{"", "STRING", "ENUM", "JSON"}, logical):
		return texts
	case strings.HasPrefix(logical, "INT(") && strings.HasSuffix(logical, "false)"):
		return unsigned
	case (physical == format.Int32 || physical == format.Int64) && (logical == "" || strings.HasPrefix(logical, "INT(")):
		return integers
	}
	return others
}

func (k kind) number(v format.Value) float64 {
	switch {
	case v.IsNull():
		return math.NaN()
	case v.Kind() == format.Float:
		return float64(v.Float())
	case v.Kind() == format.Double:
		return v.Double()
	}
	number, _ := strconv.ParseFloat(k.text(v), 64) // it is an integer
	return number
}

func (k kind) text(v format.Value) string {
	switch {
	case v.IsNull():
		return ""
	case k == texts:
		return naming.Composed(strings.ToValidUTF8(string(v.ByteArray()), "\ufffd"))
	case k == others:
		return fmt.Sprintf("0x%x", v.Bytes())
	case k == unsigned && v.Kind() == format.Int32:
		return strconv.FormatUint(uint64(v.Uint32()), 10)
	case k == unsigned:
		return strconv.FormatUint(v.Uint64(), 10)
	}
	return v.String()
}

type decoder struct {
	rows, cellsLeft int
	limits          dataset.Limits
}

// each passes on a leaf's values, each with its row and its place in that row's list.
func (d *decoder) each(leaf *format.Column, take func(v format.Value, row, place int) error) error {
	pages, buffer := leaf.Pages(), make([]format.Value, 1024)
	defer func() { _ = pages.Close() }()
	row, place := -1, 0
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) && row == d.rows-1 {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
		if d.cellsLeft -= int(page.NumValues()); d.cellsLeft < 0 {
			return fmt.Errorf("its values are over the limit cells=%d; raise it with Options.Limits", d.limits.Cells)
		}
		for values := page.Values(); err == nil; {
			var count int
			count, err = values.ReadValues(buffer)
			for _, v := range buffer[:count] {
				if place++; v.RepetitionLevel() == 0 {
					row, place = row+1, 0
				}
				if err := take(v, row, place); err != nil {
					return err
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			return damaged(err)
		}
	}
}

func (d *decoder) columnsOf(leaf *format.Column, name string) ([]tableio.Column, error) {
	k := kindOf(leaf)
	if leaf.MaxRepetitionLevel() > 0 && k > unsigned {
		return nil, fmt.Errorf("column %q holds lists of %s, and no numbers; leave it out with dataset.Options{Drop: []string{%[1]q}}", name, leaf.Type())
	}
	if leaf.MaxRepetitionLevel() > 0 {
		return d.listColumns(leaf, name, k)
	}
	column := tableio.Column{Name: name, IsText: k >= texts}
	err := d.each(leaf, func(v format.Value, _, _ int) error {
		if k == floats {
			column.Numbers = append(column.Numbers, k.number(v))
		} else {
			column.Texts = append(column.Texts, k.text(v))
		}
		return nil
	})
	return []tableio.Column{column}, err
}

// listColumns needs lists of one length. A row with no list has missing values.
func (d *decoder) listColumns(leaf *format.Column, name string, k kind) ([]tableio.Column, error) {
	var lists [][]float64
	err := d.each(leaf, func(v format.Value, row, place int) error {
		if place == 0 {
			lists = append(lists, nil)
		}
		lists[row] = append(lists[row], k.number(v))
		return nil
	})
	if err != nil || lists == nil {
		return nil, err
	}
	width := len(slices.MaxFunc(lists, func(a, b []float64) int { return len(a) - len(b) }))
	if width > d.limits.Features || width > d.limits.Cells/len(lists) {
		return nil, fmt.Errorf("column %q has lists of %d values, which is over the limit on features or cells; raise it with Options.Limits", name, width)
	}
	columns := make([]tableio.Column, width)
	for place := range columns {
		columns[place] = tableio.Column{Name: name + "_" + strconv.Itoa(place), Numbers: slices.Repeat([]float64{math.NaN()}, len(lists))}
	}
	for row, list := range lists {
		if isAbsent := len(list) == 1 && math.IsNaN(list[0]); len(list) != width && !isAbsent {
			return nil, fmt.Errorf("row %d, column %q: the list has %d values, and others have %d; features need one length", row+1, name, len(list), width)
		}
		for place, value := range list {
			columns[place].Numbers[row] = value
		}
	}
	return columns, nil
}
