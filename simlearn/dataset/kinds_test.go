package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func readAs(text string, options Options) (*Data, error) {
	return Read(strings.NewReader(text), "f", options)
}

// contentOf prints each row with its label.
func contentOf(d *Data) (text string) {
	Must(0, d.Check())
	for row, label := range d.labels() {
		object := d.Object(row)
		if object == nil {
			object = mat.Row(nil, row, d)
		}
		text += fmt.Sprintf("%v=%s;", object, label)
	}
	return text
}

func TestAFileReadSparseHoldsWhatItDoesDense(t *testing.T) {
	const arff = "@relation r\n@attribute a numeric\n@attribute c {red,blue}\n@attribute b numeric\n@attribute class {x,y}\n@data\n"
	for _, c := range []struct {
		text    string
		options Options
	}{
		{"1 2:3 5:-1\n0\n1 1:0.5\n", Options{}},
		{"1 2:3 5:nan\n0 5:4\n1 1:0.5\n", Options{Missing: MissingMean, Drop: []string{"x3"}}},
		{"1 2:3 5:nan\n0 5:4\n1 1:0.5\n", Options{Missing: MissingDrop}},
		{"1 2:3 5:7\n0 5:4\n", Options{Features: []string{"x5", "x9", "x2"}}},
		{arff + "{0 2, 3 y}\n{1 blue, 2 5}\n{}\n0,blue,1,y\n", Options{Text: TextOneHot}},
		{arff + "{0 ?, 3 y}\n{0 4, 1 ?, 3 ?}\n{}\n", Options{Text: TextOneHot, Missing: MissingMean}},
		{"id;u;colour;class\nr1;0,5;red;a\nr2;0;blue;b\nr3;;red;b\n", Options{Text: TextOneHot, Missing: MissingDrop}},
	} {
		dense := Must(readAs(c.text, c.options))
		c.options.Sparse = true
		sparse := Must(readAs(c.text, c.options))
		if contentOf(sparse) != contentOf(dense) || sparse.Kind() != KindSparse || fmt.Sprint(sparse.Features, sparse.IDs, sparse.Lines) != fmt.Sprint(dense.Features, dense.IDs, dense.Lines) {
			t.Errorf("%q gives %s, want %s", c.text, contentOf(sparse), contentOf(dense))
		}
	}
	if d := Must(readAs("1 2:3 500:1\n0 1:1\n", Options{Limits: Limits{Cells: 999}})); d.Kind() != KindSparse || len(d.Sparse.Values) != 3 {
		t.Errorf("a file too large to be dense gives %q", d.Kind())
	}
}

// SciPy wrote the files, of [[0, 2, 0], [0, 0, 0], [1, 0, 3]].
func TestSciPysMatrices(t *testing.T) {
	for _, name := range []string{"csr", "csc", "coo"} {
		path := "testdata/sparse/" + name + ".npz"
		if got := contentOf(Must(ReadFile(path, Options{LabelFile: "testdata/sparse/labels.npy"}))); got != "[0 2 0]=a;[0 0 0]=b;[1 0 3]=a;" {
			t.Errorf("%s gives %s", name, got)
		}
		if d := Must(ReadFile(path, Options{})); d.Kind() != KindSparse || len(d.Classes) != 0 {
			t.Errorf("%s gives %q rows of the classes %v", name, d.Kind(), d.Classes)
		}
	}
	if got := contentOf(Must(ReadFile("testdata/sparse/labeled.npz", Options{}))); got != "[0 2 0]=1;[0 0 0]=0;[1 0 3]=1;" {
		t.Errorf("got %s", got)
	}
	WantErrors(t, map[string]error{
		"after tocsr()":    ErrorOf(ReadFile("testdata/sparse/dia.npz", Options{})),
		"no sparse matrix": ErrorOf(ReadFile("testdata/sparse/damaged.npz", Options{})),
	})
}

func TestFilesOfObjects(t *testing.T) {
	texts, series, square := Options{Objects: KindStrings}, Options{Objects: KindSeries}, Options{Objects: KindSimilarities}
	newTexts, newSeries := Options{Objects: KindStrings, Features: []string{"word"}}, Options{Objects: KindSeries, Features: []string{"series"}}
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"word,language\ncat,en\nchat,fr\ndog,en\nchien,fr\n", texts, "cat=en;chat=fr;dog=en;chien=fr;"},
		{"cat,en\n#chat,fr\n,en\nNA,\ntotal,fr\n", texts, "cat=en;#chat=fr;=en;NA=;total=fr;"},
		{"label\tid\ttext\na\t1\t\"so, it\" goes\nb\t2\t007\n", texts, `"so, it" goes=a;007=b;`},
		{"\ufeffsep=;\r\nclass;note\r\n1;\"two\nlines\"\r\n0;x;\r\n1;y\r\n", texts, "two\nlines=1;x=0;y=1;"},
		{"A report,\n,\nword,class\ncat,en\nchat,fr\n", texts, "cat=en;chat=fr;"},
		{"A report,\nword,language\ncat,en\nchat,fr\ndog,en\nchien,fr\n", Options{Objects: KindStrings, Header: HeaderPresent}, "cat=en;chat=fr;dog=en;chien=fr;"},
		{"owl,\ncat,en\nchat,fr\ndog,en\nchien,fr\n", texts, "owl=;cat=en;chat=fr;dog=en;chien=fr;"},
		{"code,label\n0012,a\n13,b\n", texts, "0012=a;13=b;"},
		{"title,body,label\nab,cd,1\nef,gh,0\n", Options{Objects: KindStrings, Column: "Body"}, "cd=1;gh=0;"},
		{"word\ncat\nyes, a dog\n", newTexts, "cat=;yes, a dog=;"},
		{"cat\ndog\n", newTexts, "cat=;dog=;"},
		{"@relation r\n@attribute t string\n@attribute class {x,y}\n@data\n'a b',x\nc,y\n", texts, "a b=x;c=y;"},
		{"0.5,1.5,up\n2.5,down\n1,2,3,4,up\n", series, "[0.5 1.5]=up;[2.5]=down;[1 2 3 4]=up;"},
		{"1\t0.5\t1.5\tNaN\n2\t0.1\t0.2\t0.3\n", series, "[0.5 1.5]=1;[0.1 0.2 0.3]=2;"},
		{"  2.0e+00  0.5 1.5\n  1.0e+00  0.1 0.2 0.3 0.4\n", series, "[0.5 1.5]=2.0e+00;[0.1 0.2 0.3 0.4]=1.0e+00;"},
		{"t1,t2,t3,class\n1,2,,a\n3,b\n4,5,6,\n", series, "[1 2]=a;[3]=b;[4 5 6]=;"},
		{"0.5,1.5\n2.5\n", newSeries, "[0.5 1.5]=;[2.5]=;"},
		{"id,b,a,class\na,0.2,1,x\nb,1,0.3,y\n", square, "[0.2 1]=x;[1 0.3]=y;"},
		{"Good good, day!\t1\nbad day\t0\nday\t1\n", Options{Text: TextWords}, "[0 1 2]=1;[1 1 0]=0;[0 1 0]=1;"},
		{"text\nBad bad night\n", Options{Text: TextWords, Features: []string{"bad", "bad bad", "day"}, Header: HeaderPresent}, "[2 1 0]=;"},
	} {
		if d, err := readAs(c.text, c.options); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := contentOf(d); got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
	WantErrors(t, map[string]error{
		`any of the columns "title", "body"`:      ErrorOf(readAs("title,body,label\nab,cd,1\nef,gh,0\n", texts)),
		"line 3: the table has 2 columns":         ErrorOf(readAs("text,label\na,1\nb, c,0\nd,1\n", texts)),
		"line 1 could be a header or a row":       ErrorOf(readAs("review\nso good\nso bad\n", newTexts)),
		"line 2: the series has a gap at point 2": ErrorOf(readAs("1,2,3,a\n1,,3,b\n4,5,6,a\n", series)),
		"not clear whether a series":              ErrorOf(readAs("1,2,3\n2,5,6,1\n", newSeries)),
		`"inf" is not a finite`:                   ErrorOf(readAs("1,2,3,a\n1,2,inf,b\n4,5,6,a\n", series)),
		"must be square":                          ErrorOf(readAs("1,0,0,a\n0,1,0,b\n", square)),
		"Options{Sparse: true}":                   ErrorOf(readAs("0,1,a\n1,0,b\n", Options{Limits: Limits{Cells: 3}})),
		"line 2 could be a header under a title":  ErrorOf(readAs("A report,\nword,language\ncat,en\nchat,fr\ndog,en\nchien,fr\n", texts)),
		"cannot also be sparse":                   ErrorOf(readAs("a,b\n", Options{Objects: KindSeries, Sparse: true})),
		`Objects: "strings"`:                      ErrorOf(readAs("word,label\ncat,1\ndog,0\n", Options{})),
	})
}

func TestAMatrixOfDistancesIsDoubted(t *testing.T) {
	for diagonal, want := range map[float64]int{0: 1, 9: 0} {
		d := Must(NewSimilarities(Dense([][]float64{{diagonal, 2, 3}, {2, diagonal, 1}, {3, 1, diagonal}}), []int{0, 0, 1}))
		if got := Must(d.Rows([]int{2, 0})).Warnings(); len(got) != want {
			t.Errorf("with %v on the diagonal, the warnings are %q", diagonal, got)
		}
	}
}

// The values are those of scikit-learn's CountVectorizer and TfidfTransformer.
func TestCountsAndTFIDFAreScikitLearns(t *testing.T) {
	texts := Must(NewStrings[int]([]string{"To be, or NOT to be", "not  now", ""}, nil))
	if got := Must(texts.CountCharacters(6, 7)).Features; len(got) != 30 || !slices.Contains(got, "not now") {
		t.Errorf("the characters are %q", got)
	}
	counts := Must(texts.CountWords(1, 2))
	if got := strings.Join(counts.Features, "|"); got != "be|be or|not|not now|not to|now|or|or not|to|to be" {
		t.Errorf("the words are %s", got)
	}
	if got := Must(Must(FitScaler(ScaleTFIDF, counts)).Apply(counts)).RawMatrix().Data; !floats.EqualApprox(got, []float64{
		0.4912003819, 0.245600191, 0.1867852757, 0, 0.245600191, 0, 0.245600191, 0.245600191, 0.4912003819, 0.4912003819,
		0, 0, 0.473629601, 0.6227660078, 0, 0.6227660078, 0, 0, 0, 0,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
	}, 1e-9) {
		t.Errorf("the weights are %v", got)
	}
}

func TestEveryKindIsSplitJoinedAndHashedWhole(t *testing.T) {
	labels := []int{0, 1, 0, 1}
	makers := map[Kind]func(last float64) *Data{
		KindSparse: func(last float64) *Data {
			return Must(NewSparse(Sparse{Starts: []int{0, 3, 3, 4, 5}, Indices: []int{2, 0, 2, 1, 1}, Values: []float64{1, 2, 3, 4, last}}, 3, labels))
		},
		KindStrings: func(last float64) *Data { return Must(NewStrings([]string{"a", "", "b", fmt.Sprint(last)}, labels)) },
		KindSeries:  func(last float64) *Data { return Must(NewSeries([][]float64{{1}, {1, 2}, {3}, {last}}, labels)) },
		KindValues: func(last float64) *Data {
			return Must(NewValues([]int{1, 2, 3, 4}, labels, func(x, y int) float64 { return last * float64(x*y) }))
		},
		KindSimilarities: func(last float64) *Data {
			return Must(NewSimilarities(mat.NewDiagDense(4, []float64{1, 1, 1, last}), labels))
		},
	}
	for kind, data := range makers {
		d := data(5)
		if d.Kind() != kind || d.Fingerprint() != data(5).Fingerprint() || d.Fingerprint() == data(6).Fingerprint() {
			t.Errorf("%s: the fingerprint does not follow the rows", kind)
		}
		split := Must(Must(Must(d.Rows([]int{0, 1})).WithTest(Must(d.Rows([]int{2, 3})))).Split(Holdout(0.5)))
		if got := contentOf(split.Train) + contentOf(split.Test); got != contentOf(d) || len(Must(d.WithUnlabeled(d)).Y) != 8 {
			t.Errorf("%s: got %s, want %s", kind, got, contentOf(d))
		}
	}
	unsorted := makers[KindSparse](1)
	unsorted.Sparse.Indices[0] = 2
	WantErrors(t, map[string]error{
		"starts must rise":          ErrorOf(NewSparse(Sparse{}, 1, labels)),
		"row 0 has the index 3":     ErrorOf(NewSparse[int](Sparse{Starts: []int{0, 1}, Indices: []int{3}, Values: []float64{1}}, 3, nil)),
		`row 3, column "x2": NaN`:   ErrorOf(NewSparse(Sparse{Starts: []int{0, 0, 0, 0, 1}, Indices: []int{1}, Values: []float64{math.NaN()}}, 3, labels)),
		"make no sparse rows":       unsorted.Check(),
		"the data has no rows":      ErrorOf(NewStrings[int](nil, nil)),
		"not valid UTF-8":           ErrorOf(NewStrings[int]([]string{"\xff"}, nil)),
		"row 1 has no point":        ErrorOf(NewSeries[int]([][]float64{{1}, {}}, nil)),
		"function is nil":           ErrorOf(NewValues[int, int](labels, nil, nil)),
		"function gave NaN":         ErrorOf(NewValues(labels, labels, func(int, int) float64 { return math.NaN() })),
		"must be square":            ErrorOf(NewSimilarities(mat.NewDense(4, 3, nil), labels)),
		"only strings have words":   ErrorOf(makers[KindSeries](1).CountWords(1, 1)),
		"series, but dense rows of": ErrorOf(makers[KindSeries](1).Dense()),
	})
}
