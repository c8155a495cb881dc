package dataset

import (
	"archive/zip"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// fuzzReader reads any content under a mix of options. What is not refused must be sound data within the limits.
func fuzzReader(f *testing.F, format string, seeds ...string) {
	for i, seed := range seeds {
		if content, err := os.ReadFile("testdata/" + seed); err == nil {
			seed = string(content)
		}
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(37*i+21))
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		options := Options{
			Format:   format,
			Missing:  []Missing{MissingRefuse, MissingDrop, MissingMean, MissingMean}[choice%4],
			Text:     []Text{TextRefuse, TextDrop, TextOneHot, TextRefuse}[choice/4%4],
			Features: [][]string{nil, {"v", "w"}, {"x1", "x2"}, {"x0", "w=a", "w=b"}}[choice/16%4],
			Label:    []string{"", "1", "", ""}[choice/64],
			NoLabel:  choice/64 == 2,
			Limits:   Limits{Bytes: 1e6, Features: 1e3, Cells: 1e5},
		}
		d, err := parse(content, options)
		if err != nil {
			return
		}
		if rows, features := d.Dims(); d.Check() != nil || rows*features > 1e5 || options.Features != nil && features != len(options.Features) {
			t.Errorf("read %d × %d data, whose check says %v", rows, features, d.Check())
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzReader(f, "", clean, gzipped(clean), "# a b\n1 2\n", "sep=;\nid;v;class\n1;2,5;\"a\"\n", "t\n\n,0,1\n0,1,a\n", "v\tw\tclass\n?\ta\t1\n1.000,5\tb\t\nTotal\t\t2\n")
}

func FuzzARFF(f *testing.F) {
	fuzzReader(f, "arff", arffHeader+"1.5,0,'b c',{2}\n{1 1}\n?,1,?\n", "@attribute v real\n@attribute w {a,b}\n@attribute s string\n@data\n1,a,\"x\\n\"\n{2 y}")
}

func FuzzKEEL(f *testing.F) {
	fuzzReader(f, "", "@relation r\n@attribute v real [0, 1]\n@attribute w{a, b}\n@inputs v\n@outputs w\n@data\n0.5, a\n<null>, b\n")
}

func FuzzVectors(f *testing.F) {
	fuzzReader(f, "vectors", "2 2\na 1 2\n# 3 4\n", "the 0.1 0.2\n. . 0.3 0.4\n")
}

func FuzzOtherKinds(f *testing.F) {
	kinds := []Options{
		{Sparse: true, Missing: MissingMean, Text: TextOneHot}, {Objects: KindStrings}, {Objects: KindSeries}, {Objects: KindSimilarities},
		{Text: TextCharacters}, {Skip: 1, Encoding: "shift_jis"},
	}
	seeds := []string{"1 1:2 4:?\n0 2:1\n", "t,\nword,class\ncat,a\n", "1\t0.5\t1.5\n2\t0.1\n", "id,a,b,class\na,1,0,x\nb,0,1,y\n", "a b,1\nc,0\nd,1\n", "t\n" + clean}
	for kind, seed := range seeds {
		f.Add(seed, uint8(kind))
	}
	f.Fuzz(func(t *testing.T, content string, kind uint8) {
		options := kinds[int(kind)%len(kinds)]
		options.Limits = Limits{Bytes: 1e6, Features: 1e3, Cells: 1e5}
		if d, err := parse(content, options); err == nil && d.Check() != nil {
			t.Error(d.Check())
		}
	})
}

func FuzzLIBSVM(f *testing.F) {
	fuzzReader(f, "", "from0.svm", "from1.svm", "+1 1:.5 3:nan # c\n-1\n1:2 2:3\n")
}

func FuzzNPY(f *testing.F) {
	fuzzReader(f, "", "plain.npy", "fortran.npy", "version2.npy", "fields.npy", npyOf("'|S4'", "True", "2, 1, 2", 1, 2), npyOf("'<i2'", "False", "4, 2", 1, 2))
}

func FuzzNPZ(f *testing.F) {
	fuzzReader(f, "", "positional.npz", "named.npz", "objects.npz")
}

// FuzzArraysInNPZ overwrites part of one array. In FuzzNPZ, the zip's checksum stops most such damage.
func FuzzArraysInNPZ(f *testing.F) {
	var samples [][]*zip.File
	for i, name := range []string{"named", "parts", "types", "sparse/csr", "sparse/csc", "sparse/coo", "sparse/labeled"} {
		content := string(Must(os.ReadFile("testdata/" + name + ".npz")))
		samples = append(samples, Must(zip.NewReader(strings.NewReader(content), int64(len(content)))).File)
		f.Add(uint8(i), uint8(1), uint16(128), []byte{1})
	}
	f.Fuzz(func(t *testing.T, sample, target uint8, offset uint16, patch []byte) {
		var content strings.Builder
		w, files := zip.NewWriter(&content), samples[int(sample)%len(samples)]
		for i, file := range files {
			array := Must(io.ReadAll(Must(file.Open())))
			if i == int(target)%len(files) {
				copy(array[int(offset)%len(array):], patch)
			}
			Must(Must(w.CreateHeader(&zip.FileHeader{Name: file.Name})).Write(array))
		}
		Must(0, w.Close())
		d, err := parse(content.String(), Options{Limits: Limits{Bytes: 1e6, Rows: 1e4, Features: 1e3, Cells: 1e5}})
		if err == nil && d.Check() != nil {
			t.Error(d.Check())
		}
	})
}

// FuzzNumber checks our own conversion, to the last bit, against the standard library's.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", ".5e-3", "9007199254740993", "0.30000000000000004", "1.7976931348623157e308", "0.000001234567890123456789", "2.5e-27", "18446744073709551616", "1e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseFloat(text, 64)
		isDecimal := err == nil && strings.Trim(text, "0123456789+-.eE") == ""
		if got, ok := naming.ParsePlain(text); ok != isDecimal || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%q gives %v, %v; want %v, %v", text, got, ok, want, isDecimal)
		}
	})
}

func TestNumbersBetweenTwoFloatsAreRoundedAsStrconvDoes(t *testing.T) {
	for i := range Cases(50_000) {
		whole := 1<<53 + i*0x9e3779b97f4a7c15>>(1+i%12)
		text := strconv.FormatUint(whole, 10) + "e-" + strconv.Itoa(int(i%31))
		if got, _ := naming.ParsePlain(text); got != Must(strconv.ParseFloat(text, 64)) {
			t.Fatalf("%s gives %v", text, got)
		}
	}
}

func FuzzIDX(f *testing.F) {
	fuzzReader(f, "", idxOf(0x08, []uint32{2, 1, 2}, []uint8{1, 2, 3, 4}), gzipped(idxOf(0x0d, []uint32{1, 2}, []float32{1, 2})))
}

func FuzzPairsAndTriplets(f *testing.F) {
	f.Add("a,b,same\n0,1,1\n2,3.0,no\n")
	f.Add("Anchor;Positive;Negative\r\n0;1;\"2\"\r\n")
	rows, path := Must(Load("iris")), filepath.Join(f.TempDir(), "links.csv")
	f.Fuzz(func(t *testing.T, content string) {
		Must(0, os.WriteFile(path, []byte(content), 0o644))
		for _, read := range []func(string) (*Data, error){rows.ReadPairs, rows.ReadOpenPairs, rows.ReadTriplets} {
			if d, err := read(path); err == nil && (d.Check() != nil || len(d.Pairs)+len(d.Triplets) == 0) {
				t.Errorf("read %d pairs and %d triplets, whose check says %v", len(d.Pairs), len(d.Triplets), d.Check())
			}
		}
	})
}
