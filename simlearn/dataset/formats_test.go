package dataset

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn/internal/npy"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// The files in testdata come from write_samples.py, and so from other programs' writers.

func summary(d *Data, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(d.Features, d.X.RawMatrix().Data, d.Classes, d.Y)
}

func sample(name string, options Options) (*Data, error) { return ReadFile("testdata/"+name, options) }

func TestWhatNumPyAndScikitLearnWrite(t *testing.T) {
	const values = " [1.5 0 -2 0 4 0.25 3 0 0 -8 100 6] "
	const numbered, named = "[x1 x2 x3]" + values + "[0 1] [0 1 1 0]", "[höhe mass 猫]" + values + "[a bé] [0 1 1 0]"
	for name, want := range map[string]string{
		"plain.npy": numbered, "fortran.npy": numbered, "version2.npy": numbered, "positional.npz": numbered, "from1.svm": numbered,
		"fields.npy": named, "named.npz": named,
		"text.npy":  "[x1 x2 x3]" + values + "[0.0 1.0] [0 1 1 0]",
		"from0.svm": "[x0 x1 x2]" + values + "[0 1] [0 1 1 0]",
	} {
		if got := summary(sample(name, Options{})); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if got := summary(parse(gzipped(string(Must(os.ReadFile("testdata/"+name)))), Options{})); got != want {
			t.Errorf("%s, gzipped: got %s, want %s", name, got, want)
		}
	}
	for want, got := range map[string]string{
		numbered: summary(sample("parts.npz", Options{Array: "x_train"})),
		"[x1 x2 x3]" + values + "[0 1] [1 0 0 1]":            summary(sample("parts.npz", Options{Array: "x_train", Label: "y_test"})),
		"[x1 x2 x3]" + values + "[] [-1 -1 -1 -1]":           summary(sample("objects.npz", Options{NoLabel: true})),
		"[猫 höhe] [-2 1.5 0.25 0 0 3 6 -8] [a bé] [0 1 1 0]": summary(sample("named.npz", Options{Features: []string{"猫", "höhe"}})),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for array, want := range map[string][]float64{
		"i1": {math.MinInt8, math.MaxInt8}, "<i2": {math.MinInt16, math.MaxInt16}, ">i4": {math.MinInt32, math.MaxInt32}, "<i8": {math.MinInt64, math.MaxInt64},
		"u1": {0, math.MaxUint8}, ">u2": {0, math.MaxUint16}, "<u4": {0, math.MaxUint32}, "<u8": {0, math.MaxUint64}, "f2": {-65504, 0x1p-24}, "b1": {0, 1},
	} {
		if got := Must(sample("types.npz", Options{Array: array, NoLabel: true})).X.RawRowView(0); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", array, got, want)
		}
	}
	wantNotes(t, Must(sample("named.npz", Options{})), `features in "data"`, `label: "target"`, `ignored the arrays "weights"`)
	wantNotes(t, Must(sample("from1.svm", Options{})), "LIBSVM, with indices from 1", "ignored the qid")
}

func wantNotes(t *testing.T, d *Data, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(d.Notes, "\n"), want) {
			t.Errorf("the notes %q lack %q", d.Notes, want)
		}
	}
}

func npyOf(dtype, order, shape string, values ...float64) string {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", dtype, order, shape)
	content := append(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(text))), text...)
	return string(Must(binary.Append(content, binary.LittleEndian, values)))
}

func TestLongArraysInEitherOrder(t *testing.T) {
	const rows = 50_000 // several pieces
	var byRow, byColumn []float64
	for i := range 3 * rows {
		byRow, byColumn = append(byRow, float64(i)), append(byColumn, float64(i%rows*3+i/rows))
	}
	for order, values := range map[string][]float64{"False": byRow, "True": byColumn} {
		if d := Must(parse(npyOf("'<f8'", order, fmt.Sprint(rows, ", 3"), values...), Options{NoLabel: true})); !slices.Equal(d.X.RawMatrix().Data, byRow) {
			t.Errorf("with fortran_order %s the values differ", order)
		}
	}
}

func TestBadArrays(t *testing.T) {
	refusal := func(content string) error { return ErrorOf(parse(content, Options{})) }
	good, nan := npyOf("'<f8'", "False", "2, 2", 1, 0, 2, 1), math.NaN()
	flipped := Must(os.ReadFile("testdata/positional.npz"))
	flipped[200] ^= 1
	WantErrors(t, map[string]error{
		"takes 32 bytes, but 31 follow":       refusal(good[:len(good)-1]),
		"as when several are saved":           refusal(good + good),
		"header is damaged":                   refusal(good[:30]),
		".npy version 9":                      refusal(strings.Replace(good, "\x01", "\x09", 1)),
		`the type "<c16"`:                     refusal(npyOf("'<c16'", "False", "1, 1", 1, 2)),
		"fields hold arrays":                  refusal(npyOf("[('a', '<f8', (2,))]", "False", "1,", 1, 2)),
		"a single value":                      refusal(npyOf("'<f8'", "False", "", 1)),
		"there are no rows":                   refusal(npyOf("'<f8'", "False", "0, 3")),
		`row 2, column "column 1": "NaN"`:     refusal(npyOf("'<f8'", "False", "2, 2", 1, 0, nan, 1)),
		"no-label option":                     refusal(npyOf("'<f8'", "False", "3, 2", 1, 0.1, 2, 0.2, 3, 0.3)),
		"checksum error":                      refusal(string(flipped)),
		`array "y": it holds pickled`:         ErrorOf(sample("objects.npz", Options{})),
		"name one with the array option":      ErrorOf(sample("parts.npz", Options{})),
		`no array "z"; the arrays are "data"`: ErrorOf(sample("named.npz", Options{Array: "z"})),
		"one value for each of its 4 rows":    ErrorOf(sample("named.npz", Options{Label: "feature_names"})),
		"array option does not apply":         ErrorOf(sample("plain.npy", Options{Array: "X"})),
		"read it with xlsx.ReadFile":          ErrorOf(sample("pandas.xlsx", Options{})),
		"a saved model":                       ErrorOf(ReadFile("../eval/testdata/v1/knn.model", Options{})),
		"an old .xls workbook":                refusal("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00"),
	})
	if got := summary(parse(npyOf("'<f8'", "False", "3, 2", 1, 0, nan, 1, 3, nan), Options{Missing: MissingMean})); got != "[x1] [1 2 3] [0 1] [0 1 -1]" {
		t.Error(got)
	}
}

const arffHeader = "% by hand\n@RELATION 'a table'\n\n@ATTRIBUTE 'the size' REAL % cm\n@attribute\tflag {0,1}\n@Attribute kind{ a ,'b c',\"it\\'s 5%\",'?'}\n@DATA\n"

func TestARFF(t *testing.T) {
	const want = "[the size flag] [1.5 0 0 1 -0.002 1 0 0] [a b c it's 5%] [1 0 2 -1]"
	for name, rows := range map[string]string{
		"dense":           "1.5,0,'b c'\n0,1,a\n-2e-3,1,'it\\'s 5%'\n0,0,?\n",
		"spaces and tabs": "1.5,  0, \"b c\"\n\n0\t1\ta % first\n% none\n-2e-3 1 \"it's 5%\",\n0 , '0' , ?",
		"sparse":          "{0 1.5, 2 'b c'}\n{1 1}\n{0 -2e-3,1 1,2 'it\\'s 5%'}\n{ 2 ? }\n",
		"weights":         "1.5,0,'b c',{2}\n{1 1}, {0.5}\n-2e-3,1,'it\\'s 5%'\n0,0,?\n",
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			if got := summary(parse(strings.ReplaceAll(arffHeader+rows, "\n", ending), Options{})); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
	d := Must(parse(arffHeader+"?,0,'?',{2}\n{}\n", Options{Missing: MissingMean}))
	if got := summary(d, nil); got != "[the size flag] [0 0 0 0] [? a] [0 1]" {
		t.Error(got)
	}
	wantNotes(t, d, "format: ARFF", "ignored weights of rows: 1", "nominal, but read as numbers")
	const mixed = "@relation r\n@attribute class {y,n}\n@attribute day date \"yyyy-MM-dd HH:mm\"\n@attribute sky {sun,rain}\n@attribute n integer [0,9]\n@data\ny,\"2001-04-03 12:12\",sun,1\nn,?,rain,2\n"
	if got := summary(parse(mixed, Options{Drop: []string{"day"}, Text: TextOneHot})); got != "[sky=rain sky=sun n] [0 1 1 1 0 2] [n y] [1 0]" {
		t.Error(got)
	}
	refusal := func(rows string) error { return ErrorOf(parse(arffHeader+"1,0,a\n"+rows, Options{})) }
	WantErrors(t, map[string]error{
		`line 9, column "the size": "?"`:            refusal("?,0,a"),
		`line 9: "A" is not among the values`:       refusal("1,0,A"),
		"3 attributes, but this row has 2":          refusal("1,0"),
		"this row has more values":                  refusal("1,0,a,7"),
		"a value is missing before":                 refusal("1,,a"),
		"a quote is not closed":                     refusal("1,0,'b c"),
		`"0" cannot be the next index`:              refusal("{1 1, 0 2}"),
		`"2000000000" cannot be the next index`:     refusal("{2000000000 1}"),
		"ends too soon":                             refusal("{1 1"),
		"a header but no rows":                      ErrorOf(parse(arffHeader, Options{})),
		"no @data line":                             ErrorOf(parse("@relation r\n@attribute a real\n", Options{})),
		"is relational":                             ErrorOf(parse("@relation r\n@attribute bag relational\n", Options{})),
		"a name with spaces needs quotes":           ErrorOf(parse("@relation r\n@attribute the size real\n", Options{})),
		`column "day": "2001-04-03 12:12" is text`:  ErrorOf(parse(mixed, Options{})),
		`leaves out "day", which has no zero value`: ErrorOf(parse(mixed+"{3 1}", Options{Text: TextDrop})),
	})
}

func TestLIBSVM(t *testing.T) {
	x := func(names ...string) Options { return Options{Features: names} }
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"+1 1:.5 3:-2 \r\n-1\r\n1\t2:1e2 # a:b\n", Options{}, "[x1 x2 x3] [0.5 0 -2 0 0 0 0 100 0] [-1 1] [1 0 1]"},
		{"# made by hand\n\n0\ncat 2:1\n1:4 2:5\n", Options{}, "[x1 x2] [0 0 0 1 4 5] [0 cat] [0 1 -1]"},
		{"1 1:2\n", Options{Format: "libsvm0"}, "[x0 x1] [0 2] [1] [0]"},
		{"1 1:2 2:3\n", Options{NoLabel: true}, "[x1 x2] [2 3] [] [-1]"},
		{"1 1:nan\n2 1:4\n1\n", Options{Missing: MissingMean}, "[x1] [2 4 0] [1 2] [0 1 0]"},
		// Rows to predict need not reach the last index or use the first, and may go further.
		{"1 1:7\n", x("x1", "x2", "x3"), "[x1 x2 x3] [7 0 0] [1] [0]"},
		{"1 1:7\n", x("x0", "x1", "x2"), "[x0 x1 x2] [0 7 0] [1] [0]"},
		{"1 2:7 9:1\n", x("x1", "x2"), "[x1 x2] [0 7] [1] [0]"},
		{"1 0:7\n", x("v", "w"), "[v w] [7 0] [1] [0]"},
		{"1 0:7\n", Options{Features: []string{"x1", "x2"}, Format: "libsvm0"}, "[x1 x2] [7 0] [1] [0]"},
		{"1 12:30 4 a\n2 13:45 5 b\n", Options{Drop: []string{"2"}}, "[x1 x2] [1 4 2 5] [a b] [0 1]"},
	} {
		if got := summary(parse(c.text, c.options)); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
	refusal := func(row string) error { return ErrorOf(parse("1 1:1\n2 2:1\n"+row, Options{})) }
	WantErrors(t, map[string]error{
		"line 3: index 2 follows index 2":   refusal("1 2:1 2:5"),
		`line 3: "3" is not an index:value`: refusal("1 2:1 3"),
		`"-1:5" is not an index:value`:      refusal("1 -1:5"),
		`line 3, column "x2": "1,5" is not`: refusal("1 2:1,5"),
		`"1,2" is several labels`:           refusal("1,2 1:1"),
		"line 1: index 2 follows index 5":   ErrorOf(parse("-1 5:2.5 2:1\n", Options{})),
		"if index 0 stands for x1":          ErrorOf(parse("1 0:7\n", x("x1", "x2"))),
		"have 3 features, but 2":            ErrorOf(parse("1 3:7\n", x("v", "w"))),
		"format libsvm start at 1":          ErrorOf(parse("1 0:7\n", Options{Format: "libsvm"})),
	})
}

// allocated returns the bytes that work asks for.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeClaimsAreRefusedBeforeAllocating(t *testing.T) {
	for want, content := range map[string]string{
		`"2000000000", which is over the limit features=`: "1 1:1\n2 2000000000:1\n",
		`"99999999999999999999", which is over`:           "1 99999999999999999999:1\n",
		"8e+03 GB, which is over the limit bytes=":        npyOf("'<f8'", "False", "1000000, 1000000"),
		"[2 4294967296 4294967296]":                       npyOf("'<f8'", "False", "2, 4294967296, 4294967296"),
		"but 0 follow the header":                         npyOf("'<f8'", "False", "10000000, 10"),
		"header claims 4294967295 bytes":                  npy.Magic + "\x02\x00\xff\xff\xff\xff",
	} {
		if size := allocated(func() { WantErrors(t, map[string]error{want: ErrorOf(parse(content, Options{}))}) }); size > 8<<20 {
			t.Errorf("%s: allocated %d bytes", want, size)
		}
	}
}

func TestEachLimitIsExactInEachFormat(t *testing.T) {
	for name, content := range map[string]string{
		"CSV":    "v,w,class\n\n1,2,0\n# none\n3,4,1\n5,6,2\n",
		"ARFF":   "@relation r\n@attribute v real\n@attribute w real\n@attribute class {0,1,2}\n@data\n1,2,0\n%\n3,4,1\n5,6,2\n",
		"LIBSVM": "0 1:1 2:2\n\n1 1:3 2:4\n2 1:5 2:6\n",
		"NumPy":  npyOf("'<f8'", "False", "3, 3", 1, 2, 0, 3, 4, 1, 5, 6, 2),
	} {
		if _, err := parse(content, Options{Limits: Limits{Bytes: len(content), LineBytes: 70, Rows: 3, Features: 2, Classes: 3, Cells: 6}}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for want, limits := range map[string]Limits{
			"bytes=": {Bytes: len(content) - 1}, "line_bytes=8": {LineBytes: 8}, "rows=2": {Rows: 2}, "features=1": {Features: 1}, "classes=2": {Classes: 2}, "cells=5": {Cells: 5},
		} {
			WantErrors(t, map[string]error{"over the limit " + want: ErrorOf(parse(content, Options{Limits: limits}))})
		}
	}
	swelling := gzipped("v,class\n" + strings.Repeat("1,a\n", 1<<20))
	WantErrors(t, map[string]error{
		"over the limit bytes=1000000":          ErrorOf(parse(swelling, Options{Limits: Limits{Bytes: 1e6}})),
		"lines, which is over the limit rows=9": ErrorOf(parse(gzipped(strings.Repeat("1\n", 10<<20)), Options{Limits: Limits{Rows: 9, Features: 9}})),
		"the limit rows is -1":                  ErrorOf(parse(clean, Options{Limits: Limits{Rows: -1}})),
	})
}
