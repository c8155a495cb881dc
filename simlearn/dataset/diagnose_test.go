package dataset

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

const messy = `Survey 2020
name;kind of tree;soil;height;depth;empty;ph
Ann 1;oak;clay;1,5;n.d.;;6,1
Bob 2;pine;sand;?;2;;6,2
Cy 3;oak;;2,5;3;;6,35
Di 4;pine;clay;3,5;4;;7,1
Ed 5;pine;sand;3,25;n.d.;;5,5
Flo 6;oak;clay;1,1;bdl;;5,9
Gus 7;pine;sand;1,2;1;;6,6
Hal 8;oak;sand;1,3;1;;6,7
`

func wantParts(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		WantErrors(t, map[string]error{part: err})
	}
}

func TestOneErrorListsEveryProblemAndACallThatReads(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.WriteFile("trees.csv", []byte(messy), 0o644))
	wantParts(t, ErrorOf(Load("trees.csv")), "there are 4 problems",
		`the label may be "kind of tree" or "soil"`, `columns of text: "name", "soil"`,
		`9 missing values in all, in "height", "empty"`, `"n.d." is not a number (3 such cells in all, in "depth")`,
		`dataset.ReadFile("trees.csv", dataset.Options{Label: "kind of tree", Drop: []string{"name", "empty"}, `+
			`Missing: dataset.MissingMean, MissingMarks: []string{"n.d.", "bdl"}, OneHot: []string{"soil"}})`)
	d := Must(ReadFile("trees.csv", Options{
		Label: "kind of tree", Drop: []string{"name", "empty"},
		Missing: MissingMean, MissingMarks: []string{"n.d.", "bdl"}, OneHot: []string{"soil"},
	}))
	if got := fmt.Sprint(d.Features, d.X.RawRowView(0)); got != "[soil=clay soil=sand height depth ph] [1 0 1.5 2.2 6.1]" {
		t.Error(got)
	}
}

func TestProblemsThatNoOptionSettles(t *testing.T) {
	worse := strings.NewReplacer("1,1;bdl", "12kg;bdl", "Gus 7;pine;", "Gus 7;", "Di 4;", "").Replace(messy)
	wantParts(t, ErrorOf(parse(worse, Options{Separator: ';'})), `line 8, column "height": "12kg" is not a number`,
		"(2 such in all, on lines 6, 9)", "With the rest settled", "Separator: ';'")
}

func TestProblemsAreFoundInEveryPieceOfALongFile(t *testing.T) {
	rows := strings.Repeat("1.25,2.5,3.75,oak\n4.25,5.5,6.75,elm\n", 150_000)
	err := ErrorOf(parse("u,v,w,class\n1,,3,oak\n"+rows+"1,2,lost,elm\n?,2,3,oak\n"+"1,2,3,oak\n", Options{}))
	wantParts(t, err, `2 missing values in all, in "u", "v"`, `line 300003, column "w": "lost"`)
}

func TestAClassInTheFirstColumnIsNotDropped(t *testing.T) {
	err := ErrorOf(parse(strings.Repeat("K,1,6\nM,2,7\nT,4,8\n", 4), Options{}))
	if !strings.HasSuffix(err.Error(), "\n"+`dataset.Options{Label: "column 1"}`) {
		t.Error(err)
	}
}

func TestARowOfUnitsIsNamedAsSuch(t *testing.T) {
	err := ErrorOf(parse("u,v,class\ncm,-,-\n1,2,oak\n3,4,elm\n5,6,elm\n7,8,oak\n", Options{}))
	wantParts(t, err, "line 2 has no number in any feature", "With the rest settled")
}

func TestLoadNamesTheCallThatTakesOptions(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.WriteFile("t.csv", []byte("v;class\n1,234;oak\n2,345;elm\n3,456;elm\n"), 0o644))
	wantParts(t, ErrorOf(Load("t.csv")), "dataset.Options{Decimal: ','}", `dataset.ReadFile("t.csv", dataset.Options{…})`)
}

func TestWarningsOfData(t *testing.T) {
	d := Must(parse("v,class\n1,NA\n2,oak\n3,elm\n", Options{}))
	if got := d.Warnings(); len(got) != 1 || !strings.Contains(got[0], `dataset.Options{Unlabeled: "NA"}`) {
		t.Error(got)
	}
	wantNotes(t, d, `"NA" is kept as a class; if it marks unlabeled rows, say so with the unlabeled option`)
	if made := Must(New(d.X, []string{"NA", "oak", "elm"})); !slices.Equal(made.Warnings(), d.Warnings()) {
		t.Error(made.Warnings())
	}
	if got := Must(parse("v,class\n1,-1\n2,-1\n3,-1\n4,0\n5,1\n", Options{})).Warnings(); len(got) != 1 {
		t.Error("scikit-learn's mark gives", got)
	}
	sound := []*Data{Must(d.Rows([]int{1, 2})), Must(parse("v,class\n1,-1\n2,-1\n3,1\n", Options{}))}
	for _, name := range []string{"balance", "ionosphere", "iris", "letter", "sonar", "waveform", "wine"} {
		sound = append(sound, Must(Load(name)))
	}
	for _, d := range sound {
		if got := d.Warnings(); got != nil {
			t.Error(d.Name, got)
		}
	}
}
