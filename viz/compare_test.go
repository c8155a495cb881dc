package viz

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

// oddNames must stay text wherever they go.
var oddNames = []string{"<script>alert(1)</script>", "$x$", "=1+1", `a_b & 50% | \c`, "猫", strings.Repeat("long ", 40) + "end"}

// shownFor returns all the text of a result's tables and figure.
func shownFor(t *testing.T, result any) string {
	t.Helper()
	report := must(Describe(context.Background(), result))
	text := fmt.Sprint(report.Tables)
	if report.Figure != nil {
		text += textOf(t, report.Figure)
	}
	if strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
		t.Errorf("a number is not finite in %s", text)
	}
	return text
}

// handMade has a best method, one behind it in each of three ways, and one that failed.
func handMade() *eval.Results {
	score := func(method string, accuracy float64, behind eval.TTest) eval.Score {
		return eval.Score{Method: method, Labels: 5, Accuracy: accuracy, CI95: 0.01, Behind: behind, Trials: []eval.Trial{{Accuracy: accuracy}, {Accuracy: accuracy}}}
	}
	failed := score("broken", math.NaN(), eval.TTest{Difference: math.NaN()})
	failed.Trials[1].Error = "it broke"
	return &eval.Results{Data: "toy", Backend: "abacus", Protocol: eval.Protocol{Repeats: 2}, TestRows: 9, Scores: []eval.Score{
		score("close", 0.85, eval.TTest{Difference: 0.05, P: 0.051, CorrectedP: 0.2}),
		score("best", 0.9, eval.TTest{P: 1, CorrectedP: 1}),
		score("worse", 0.6, eval.TTest{Difference: 0.3, P: 0.049, CorrectedP: 0.051}),
		score("worst", 0.3, eval.TTest{Difference: 0.6, P: 0.001, CorrectedP: 0.049}),
		failed,
	}}
}

func TestASummaryMarksTheBestTheSignificantAndTheFailed(t *testing.T) {
	table := Summary(handMade())
	want := "method,5\nclose,0.850 ± 0.010\nbest,0.900 ± 0.010\nworse,0.600 ± 0.010 *\nworst,0.300 ± 0.010 **\nbroken,failed on 1 of 2\n"
	if table.CSV() != want || !slices.Equal(table.Bold, [][2]int{{1, 1}}) {
		t.Errorf("got %s with %v in bold", table.CSV(), table.Bold)
	}
	wantAll(t, table.Markdown(), "| best | **0.900 ± 0.010** |", `0.010 \* |`, "broken, split 2: it broke", "Computed on abacus.")
	wantAll(t, table.LaTeX(), `best & \textbf{0.900 $\pm$ 0.010} \\`, "\\begin{tabular}{ll}", "% Computed on abacus.")
	wantAll(t, table.HTML(), "<b>0.900 ± 0.010</b>")
}

func TestBarsAreAsTallAsTheirScores(t *testing.T) {
	figure := Bars(handMade())
	wantAll(t, textOf(t, figure), "|worst|", "|failed|")
	var record recorder.Canvas
	figure.picture.Draw(draw.NewCanvas(&record, figure.picture.Width, figure.picture.Height))
	var heights []float64
	for _, action := range record.Actions {
		if fill, ok := action.(*recorder.Fill); ok && len(fill.Path) == 5 {
			if height := math.Abs(float64(fill.Path[2].Pos.Y - fill.Path[0].Pos.Y)); height > 20 {
				heights = append(heights, height)
			}
		}
	}
	if !slices.EqualFunc(heights, []float64{0.85, 0.9, 0.6, 0.3}, func(height, score float64) bool { return math.Abs(height/heights[1]-score/0.9) < 1e-9 }) {
		t.Errorf("the bars are %v high", heights)
	}
}

func TestEveryKindOfComparisonIsShown(t *testing.T) {
	ctx, iris, wine := t.Context(), must(dataset.Load("iris")), must(dataset.Load("wine"))
	knn, both, balanced := baseline.KNN(3), []*dataset.Data{iris, wine}, eval.Folds(3)
	balanced.Balanced = true
	one := must(eval.Compare(ctx, wine, eval.Labels(5), knn, baseline.KNN(9), baseline.KNN(0)))
	for _, c := range []struct {
		result any
		wants  []string
	}{
		{one, []string{"The same trials, by balanced accuracy", "failed on 10 of 10", "k is 0"}},
		{one.Sets[0].Scores[0], []string{"3NN, 5 labels per class", "true class", "|class_2|"}},
		{one.Sets[0].Scores[2], []string{"It failed on 10 of 10 splits"}},
		{one.Sets[0].Scores[1].Behind, []string{"paired t-test", "lead"}},
		{must(eval.Compare(ctx, both, eval.Labels(5), knn)), []string{"|iris|wine|mean of 2 sets|", "24 to 27 test rows"}},
		{must(eval.Compare(ctx, both, eval.Labels(0, 5), knn, baseline.KNN(0))), []string{"with all labels", "0NN (had failures)", "|5|all (34)|"}},
		{must(eval.Compare(ctx, iris, balanced, eval.Tuned(jsl.BBS()))), []string{"over 3 folds", "inside the labeled rows: bbs", "test balanced accuracy"}},
		{must(eval.Curve(ctx, iris, eval.Shares(0.1, 1), knn)), []string{"10%", "share of labels, %"}},
		{must(eval.SettingCurve(ctx, iris, eval.Labels(5), eval.Over("landmarks", 2, 20, "all"), jsl.BBS(), knn)), []string{"by landmarks", "|2|20|all|"}},
		{must(eval.SettingCurve(ctx, iris, eval.Labels(5), eval.Over("gamma", 1e-3), jsl.BBS())), []string{"|0.001"}},
	} {
		wantAll(t, shownFor(t, c.result), c.wants...)
	}
}

func TestExportsKeepEveryTrial(t *testing.T) {
	c := must(eval.Compare(t.Context(), []*dataset.Data{must(dataset.Load("iris")), must(dataset.Load("wine"))}, eval.Labels(3, 6), baseline.KNN(1)))
	path := filepath.Join(t.TempDir(), "trials.CSV")
	must(0, Trials(c).Save(path))
	lines := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))))).ReadAll())
	last := lines[len(lines)-1]
	if len(lines) != 41 || !slices.Equal(last[:4], []string{"wine", "1NN", "6", "10"}) ||
		math.Abs(must(strconv.ParseFloat(last[4], 64))-c.Sets[1].Scores[1].Trials[9].Accuracy) > 1e-7 {
		t.Errorf("%d lines, ending in %v", len(lines), last)
	}
	wantAll(t, Scores(handMade()).CSV(), "toy,worse,5,0.6,0.01,0,0,0.3,0.049,0.051,\n", "toy,broken,5,,")
	if Trials(c).Save(path+".docx") == nil || Summary((*eval.Results)(nil)).Save(path) == nil || Bars((*eval.Comparison)(nil)).Err() == nil {
		t.Error("an unknown format, or nothing to export, must be an error")
	}
}

func TestOddNamesStayTextInEveryExport(t *testing.T) {
	table := Table{Title: "a\nb", Header: oddNames[:5], Rows: [][]string{{"-0.5", "-1+A1", "@x", "γ"}}}
	wantAll(t, table.CSV(), ",'=1+1,", "\n-0.5,'-1+A1,'@x,γ,\n")
	wantAll(t, table.Markdown(), `| \<script\>alert(1)\</script\> | \$x\$ | =1+1 | a\_b \& 50% \| \\c | 猫 |`)
	wantAll(t, table.LaTeX(), "% a b\n", `\textless{}script`, `\$x\$ & =1+1 & a\_b \& 50\% \textbar{} \textbackslash{}c`, `$\gamma$ &  \\`)
}

func TestManyMethodsWithOddNamesStayOnThePage(t *testing.T) {
	results := &eval.Results{Data: oddNames[5], Protocol: eval.Protocol{Repeats: 1}}
	for i := range 26 * 5 {
		name := fmt.Sprint(oddNames[i/5%len(oddNames)], i/5)
		results.Scores = append(results.Scores, eval.Score{Method: name, Labels: 1 << (i % 5), Accuracy: 0.5, CI95: math.NaN(), Trials: []eval.Trial{{}}})
	}
	for _, figure := range []*Figure{Bars(results), Curve(results)} {
		wantAll(t, textOf(t, figure), "|$x$25|", "[U+732B]4", "end5|")
		must(figure.Image(30))
	}
}

func TestBesidePutsOtherFiguresUnderTheirRows(t *testing.T) {
	table := Table{Header: []string{"method", "iris", "wine"}, Rows: [][]string{{"a", "1", "2"}, {"b", "3", "4"}}, Bold: [][2]int{{1, 2}}}
	got := table.Beside("paper", "| name | Wine | pima |\n| --- | --- | --- |\n| c | 7 | 8 |\n| A | 5 | 6 |\n")
	if got.CSV() != "method,iris,wine\na,1,2\n(paper),,5\nb,3,4\n" || !slices.Equal(got.Bold, [][2]int{{2, 2}}) ||
		!slices.Equal(got.Notes, []string{"Only in (paper), and not shown: pima, c."}) {
		t.Errorf("got %#v", got)
	}
}

func TestAConfusionMatrixHasTrueClassesDownTheSide(t *testing.T) {
	c := eval.Confusion{Classes: oddNames}
	for i := range oddNames {
		c.Counts = append(c.Counts, make([]int, len(oddNames)))
		c.Counts[i][i] = 10 + i
	}
	c.Counts[0][1] = 30
	wantAll(t, shownFor(t, c), "|10|30|0|0|0|0|0|11|", "|$x$|=1+1|", "[U+732B]", "Accuracy 0.714, balanced 0.875.")
	for _, bad := range []eval.Confusion{{}, {Classes: []string{"a"}, Counts: [][]int{{0}}}, {Classes: []string{"a", "b"}, Counts: [][]int{{1, 2}, {3}}}} {
		if Confusion(bad).Err() == nil {
			t.Errorf("%v was drawn", bad)
		}
	}
}

func TestLaTeXHasNothingThatPdflatexLacks(t *testing.T) {
	wantAll(t, Table{Rows: [][]string{{"Δ ≈ é猫\x7f"}}}.LaTeX(), `$\Delta$ $\approx$ é{\ifdefined\Umathcode 猫\else[U+732B]\fi}{[U+007F]}`)
}
