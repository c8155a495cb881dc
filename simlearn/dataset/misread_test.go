package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// typedTable is a random table, written with a random mix of people's habits.
type typedTable struct {
	text    string
	options Options
	want    *Data
}

func typeTable(random *rand.Rand) typedTable {
	often := func(inTen int) bool { return random.IntN(10) < inTen }
	rows, features := OneOf(random, 12, 30, 300), OneOf(random, 1, 2, 3, 8)
	separator := OneOf(random, ",", ",", ";", "\t", "|", " ", "   ")
	isSpaced, hasHeader := separator[0] == ' ', often(6)
	hasComma, hasGaps, quoteAll, isSorted := often(3), often(3), often(1), often(5)
	classes := OneOf(random, []string{"0", "1"}, []string{"-1", "1"}, []string{"1", "2", "3"}, []string{"cat", "dog", "NA"}, []string{"tea room", "café, bar"}, []string{"#1", "#2"})
	labelAt, hasIndex := features, hasHeader && !isSpaced && often(2)
	var options Options
	if often(3) {
		if labelAt = random.IntN(features + 1); !hasHeader {
			options.Label = strconv.Itoa(labelAt + 1)
		}
	}
	if hasGaps {
		options.Missing = MissingDrop
	}
	var lines []string
	write := func(index, label string, cells []string) {
		if cells = slices.Insert(cells, labelAt, label); hasIndex {
			cells = slices.Insert(cells, 0, index)
		}
		for j, cell := range cells {
			if quoteAll || strings.Contains(cell, separator[:1]) || cell == "" && isSpaced {
				cells[j] = `"` + cell + `"`
			}
		}
		lines = append(lines, strings.Join(cells, separator))
	}
	if often(2) {
		lines = append(lines, OneOf(random, "# measured in 2020, twice", "# v 2"))
	}
	if hasHeader {
		write("", "class", naming.NumberedFeatures(features))
	}
	digits := make([]int, features)
	for j := range digits {
		digits[j] = OneOf(random, 0, 0, 1, 2, 3, 6)
	}
	var values []float64
	var labels []string
	for i := range rows {
		label, row, cells := classes[i%len(classes)], make([]float64, features), make([]string, features)
		if isSorted {
			label = classes[i*len(classes)/rows]
		}
		if hasGaps && often(1) {
			label = ""
		}
		for j := range row {
			cells[j] = strconv.FormatFloat(random.NormFloat64()*20, 'f', digits[j], 64)
			if row[j] = Must(strconv.ParseFloat(cells[j], 64)); hasComma {
				cells[j] = strings.Replace(cells[j], ".", ",", 1)
			}
		}
		if j := random.IntN(features); hasGaps && often(1) && label != "" {
			row[j], cells[j] = math.NaN(), OneOf(random, "", "?", "NA")
		} else {
			values, labels = append(values, row...), append(labels, label)
		}
		write(strconv.Itoa(i), label, cells)
	}
	ending := OneOf(random, "\n", "\r\n", "\r", "\n\n", separator+"\n")
	return typedTable{strings.Join(lines, ending) + ending, options, Must(New(mat.NewDense(len(labels), features, values), labels))}
}

func TestATableIsReadRightlyOrRefused(t *testing.T) {
	cases, refused := Cases(1000), uint64(0)
	for seed := range cases {
		c := typeTable(rand.New(rand.NewPCG(seed, 0)))
		got, err := parse(c.text, c.options)
		if err != nil {
			refused++
		} else if !mat.Equal(got.X, c.want.X) || !slices.Equal(got.Y, c.want.Y) || !slices.Equal(got.Classes, c.want.Classes) {
			t.Errorf("seed %d: %.150q was read with the notes %q", seed, c.text, got.Notes)
		}
	}
	if refused > cases/20 {
		t.Errorf("%d of %d tables were refused", refused, cases)
	}
}

func TestRowsAcrossBlocks(t *testing.T) {
	const rows = 30_000
	var text strings.Builder
	text.WriteString("v,colour,class\r\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,c%d,%s\r\n", i, i*3/rows, []string{"a", "\"b\r\nb\""}[i%2])
	}
	for _, content := range []string{text.String(), strings.ReplaceAll(text.String(), "b\r\nb", "b"), gzipped(text.String())} {
		d := Must(parse(content, Options{Text: TextOneHot}))
		for i := range rows {
			if d.At(i, 0) != float64(i) || d.At(i, 1+i*3/rows) != 1 || d.Y[i] != i%2 {
				t.Fatalf("row %d is %v, of class %d", i, d.X.RawRowView(i), d.Y[i])
			}
		}
	}
	WantErrors(t, map[string]error{`line 45002, column "v": "?"`: ErrorOf(parse(text.String()+"?,c0,a\n", Options{Text: TextDrop}))})
}
