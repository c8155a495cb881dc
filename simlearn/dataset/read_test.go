package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

const clean = "höhe,mass,class\n1.5,2000.25,a\n-3,4,b\n5,6e-1,\n7,8,a\n"

func parse(text string, options Options) (*Data, error) {
	return Read(strings.NewReader(text), "t.csv", options)
}

func gzipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	Must(w.Write([]byte(text)))
	Must(0, w.Close())
	return buffer.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := mat.NewDense(4, 2, []float64{1.5, 2000.25, -3, 4, 5, 0.6, 7, 8})
	for name, text := range map[string]string{
		"clean":               clean,
		"byte-order mark":     "\ufeff" + clean,
		"UTF-16":              Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16 with no mark": Must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"Windows-1252":        Must(charmap.Windows1252.NewEncoder().String(clean)),
		"separate accents":    replace("ö", "o\u0308"),
		"gzip":                gzipped(clean),
		"CRLF":                replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"no last line end":    strings.TrimSpace(clean),
		"tabs":                replace(",", "\t"),
		"decimal commas":      replace(",", ";", ".", ","),
		"Excel's hint":        "sep=;\n" + replace(",", ";"),
		"thousands":           replace("2000.25", `"2,000.25"`),
		"German thousands":    replace("2000.25", "2.000,25", ",", ";", ".", ","),
		"stray spaces":        replace(",", " ,\u00a0", "-3", "−3"),
		"trailing separators": replace("\n", ",,\n"),
		"empty rows":          "\n" + replace("\n", "\n,,\n\n"),
		"comments":            "# made with a 5\" ruler, by hand, twice\n" + replace("-3", "# 1,2,c\n-3") + "# end\n",
		"title":               "Heights and masses,,\nSpring 2020\n" + clean,
		"numpy's header":      "# " + clean,
		"label first":         "Label,höhe,mass\na,1.5,2000.25\nb,-3,4\n,5,.6\na,7,8\n",
		"pandas index":        ",höhe,mass,class\n3,1.5,2000.25,a\n0,-3,4,b\n9,5,.6,\n1,7,8,a\n",
		"text ids":            "höhe,Sample_ID,mass,class\n1.5,s1,2000.25,a\n-3,s2,4,b\n5,s3,.6,\n7,s4,8,a\n",
		"R's write.table":     "\"höhe\" \"mass\" \"class\"\n\"1\" 1.5 2000.25 \"a\"\n\"2\" -3 4 \"b\"\n\"3\" 5 0.6 \"\"\n\"4\" 7 8 \"a\"\n",
	} {
		d, err := parse(text, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !mat.Equal(d.X, want) || fmt.Sprint(d.Features, d.Classes, d.Y) != "[höhe mass] [a b] [0 1 -1 0]" {
			t.Errorf("%s: read as %v %v %v %v", name, d.Features, d.X.RawMatrix().Data, d.Classes, d.Y)
		}
	}
}

func TestColumnsAndLabels(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"1 2  0\n 3 4 1\n", Options{}, "[x1 x2] [1 2 3 4] [0 1] [0 1]"},
		{"1,2,\n3,4,b\n", Options{}, "[x1 x2] [1 2 3 4] [b] [-1 0]"},
		{"1,5;a\n2,5;b\n", Options{}, "[x1] [1.5 2.5] [a b] [0 1]"},
		{"1, 2, a\n3, 4, b\n", Options{}, "[x1 x2] [1 2 3 4] [a b] [0 1]"},
		{"v,class\n1,3 months\n2,6 months\n", Options{}, "[v] [1 2] [3 months 6 months] [0 1]"},
		{"<script>,$x$\n1,=1+1\n2,<b>\n", Options{}, "[<script>] [1 2] [<b> =1+1] [1 0]"},
		{"1,2,a\n3,4,b\n", Options{Label: "1", Drop: []string{"3"}}, "[x1] [2 4] [1 3] [0 1]"},
		{"v,class\n1,1.0\n2,1\n3,-1\n4,10\n5,0\n6,2\n", Options{}, "[v] [1 2 3 4 5 6] [-1 0 1 2 10] [2 2 0 4 1 3]"},
		{"v,class\n1,NA\n2,007\n3,7\n", Options{}, "[v] [1 2 3] [007 7 NA] [2 0 1]"},
		{"v,class\n1,?\n2,a\n", Options{Unlabeled: "?"}, "[v] [1 2] [a] [-1 0]"},
		{"class,v\n#1,1\n#2,2\n", Options{}, "[v] [1 2] [#1 #2] [0 1]"},
		{"v,class\n1,\"a,\nb\"\n2,5\" disk\n", Options{}, "[v] [1 2] [5\" disk a,\nb] [1 0]"},
		{"400,410,class\n1,2,a\n3,4,b\n", Options{}, "[400 410] [1 2 3 4] [a b] [0 1]"},
		{"0,1,2\n5,6,a\n7,8,b\n", Options{}, "[0 1] [5 6 7 8] [a b] [0 1]"},
		{"index,v,class\n1.33,2,a\n1.52,4,b\n", Options{}, "[index v] [1.33 2 1.52 4] [a b] [0 1]"},
		{"index,v,class\n0,2,a\n1,4,b\n", Options{}, "[v] [2 4] [a b] [0 1]"},
		{"id,v,class\n0,2,a\n1,4,b\n", Options{Keep: []string{"id"}}, "[id v] [0 2 1 4] [a b] [0 1]"},
		{"v,class_id\n2,0\n4,1\n", Options{}, "[v] [2 4] [0 1] [0 1]"},
		{"v;class\n1,234;a\n", Options{Decimal: ','}, "[v] [1.234] [a] [0]"},
		{"note,b,a\nhi,1,2\n", Options{Features: []string{"a", "b"}, NoLabel: true}, "[a b] [2 1] [] [-1]"},
		{"b,a\n1,2\n", Options{Features: []string{"a", "b"}}, "[a b] [2 1] [] [-1]"},
		{"1,2,x\n", Options{Features: []string{"a", "b"}}, "[a b] [1 2] [x] [0]"},
		{"1,2\n", Options{Features: []string{"a", "b"}}, "[a b] [1 2] [] [-1]"},
	} {
		d, err := parse(c.text, c.options)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := fmt.Sprint(d.Features, d.X.RawMatrix().Data, d.Classes, d.Y); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestWhatIsLeftOutIsReported(t *testing.T) {
	d := Must(parse("My data\nid;v;w;class\n1;2,5;1;a\n# oops\n2;3;1;A\n", Options{}))
	wantNotes(t, d, "semicolon", "line 1, a title", "header: line 2", `dropped "id"`, `label: "class"`, "decimal mark: comma", "comment lines", "look alike")
}

func TestMissingValuesAndText(t *testing.T) {
	for _, mark := range []string{"", "?", "NA", "NaN", "Inf", "-inf", "#N/A"} {
		text := "v,w,class\n1,2,a\n3," + mark + ",b\n5,6,b\n"
		WantErrors(t, map[string]error{`line 3, column "w"`: ErrorOf(parse(text, Options{}))})
		for policy, want := range map[Missing]string{MissingDrop: "[v w] [1 2 5 6] [a b] [0 1]", MissingMean: "[v w] [1 2 3 4 5 6] [a b] [0 1 1]"} {
			d := Must(parse(text, Options{Missing: policy}))
			if wantNotes(t, d, "missing values: 1, first at line 3"); summary(d, nil) != want {
				t.Errorf("%q under %s: %s", mark, policy, summary(d, nil))
			}
		}
	}
	const text = "v,colour,class\n1,red,a\n-999.0,blue,b\n5,red,b\n"
	for want, options := range map[string]Options{
		"[v] [1 3 5] [a b] [0 1 1]":                                       {Text: TextDrop, Missing: MissingMean, MissingMarks: []string{"-999"}},
		"[v colour=blue colour=red] [1 0 1 -999 1 0 5 0 1] [a b] [0 1 1]": {OneHot: []string{"colour"}},
		"[colour=green colour=red] [0 1 0 0 0 1] [a b] [0 1 1]":           {Features: []string{"colour=green", "colour=red"}},
	} {
		if got := summary(parse(text, options)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	WantErrors(t, map[string]error{
		`Options{OneHot: []string{"colour"}}`: ErrorOf(parse(text, Options{})),
		"every row has a missing value":       ErrorOf(parse("v,class\n?,a\n", Options{Missing: MissingDrop})),
		`"v" has no value to take the mean`:   ErrorOf(parse("v,class\n?,a\n", Options{Missing: MissingMean})),
	})
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	refusal := func(text string) error { return ErrorOf(parse(text, Options{})) }
	rows := strings.Repeat("1,2,a\n3,4,b\n", 3)
	WantErrors(t, map[string]error{
		`t.csv line 3, column "w": "n.d." is not a number`:    refusal("v,w,class\n1,2,a\n3,n.d.,b\n5,6,a\n"),
		`line 2, column "v": "NaN" is not a finite`:           refusal("v,class\nNaN,a\n1,b\n"),
		`"1e999" is not a number`:                             refusal("v,class\n1,a\n2,a\n1e999,b\n"),
		`"0x10" is not a number`:                              refusal("v,class\n1,a\n2,a\n0x10,b\n"),
		`line 3, column "v": the cell is empty`:               refusal("v,class\n1,a\n,b\n"),
		`line 4, column "v": "#N/A"`:                          refusal("v,w,class\n1,2,a\n1,2,a\n#N/A,2,b\n"),
		`line 4, column "v": "?"`:                             refusal("v,class\n1,\"a\nb\"\n?,b\n"),
		`column "colour": "red" is text`:                      refusal("colour,v,class\nred,1,a\nblue,2,b\n"),
		"line 8: the table has 3 columns, but this row has 2": refusal("v,w,class\n" + rows + "1,2\n"),
		"3 columns, but this row has 4":                       refusal("v,w,class\n" + rows + "1,2,a,9\n"),
		"line 3: a quoted cell is not closed":                 refusal("v,class\n1,a\n2,\"b\n3,c\n"),
		"decimal comma or a thousands separator":              refusal("v;class\n1,234;a\n2,345;b\n"),
		"could be a comma, or spaces":                         refusal("1,5 a\n2,5 b\n"),
		"another decimal mark":                                refusal("v;class\n1.5;a\n2,5;b\n"),
		`a row in which "l.5" is not a number`:                refusal("l.5,2,a\n" + rows),
		`no other row has the label "kind"`:                   refusal("400,410,kind\n" + rows),
		`both "class" and "Target"`:                           refusal("v,class,Target\n" + rows),
		`"w", looks like a measurement`:                       refusal("v,w\n1,1\n1,2\n1,3\n1,4\n1,5\n1,6\n1,7\n1,8\n1,9\n1,10\n1,11\n"),
		"looks like a measurement":                            refusal("v,w\n1,0.1\n2,0.2\n3,0.3\n"),
		"the header has 2 names but the rows have 3":          refusal("v,w\n" + rows),
		"a header but no rows":                                refusal("v,w,class\n"),
		"t.csv: there are no rows":                            refusal(""),
		"no feature column":                                   refusal("class\na\nb\n"),
		"not a text file":                                     refusal("PK\x03\x04\x00\x00"),
		"unexpected EOF":                                      refusal(gzipped(clean)[:30]),
		`no column "kind"; the columns are "höhe"`:            ErrorOf(parse(clean, Options{Label: "kind"})),
		`column "age" is missing`:                             ErrorOf(parse(clean, Options{Features: []string{"mass", "age"}})),
		"cannot be a separator":                               ErrorOf(parse(clean, Options{Separator: '"'})),
		`"irs" is no built-in set (balance, `:                 ErrorOf(Load("irs")),
	})
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows, features := rapid.IntRange(1, 20).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "features")
		values := rapid.SliceOfN(rapid.Float64(), rows*features, rows*features).Draw(t, "values")
		labels := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b c", `"d"`, "e,f;g", "猫", "-1"}), rows, rows).Draw(t, "labels")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		table := [][]string{append(naming.NumberedFeatures(features), "class")}
		for i, label := range labels {
			var row []string
			for _, value := range values[i*features:][:features] {
				row = append(row, strconv.FormatFloat(value, 'g', -1, 64))
			}
			table = append(table, append(row, label))
		}
		Must(0, w.WriteAll(table))
		got, err := parse(text.String(), Options{})
		if want := Must(New(mat.NewDense(rows, features, values), labels)); err != nil || !mat.Equal(got.X, want.X) || !slices.Equal(got.Y, want.Y) || !slices.Equal(got.Classes, want.Classes) {
			t.Fatalf("%q was read as %+v, %v", text.String(), got, err)
		}
	})
}
