package viz

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/internal/table"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// typedNA has "NA" for most labels, and a first column that may be an id.
func typedNA() *dataset.Data {
	text := "serial,u,v,class\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d,%d,%s\n", 1000+i, i*37%23, i*11%17, []string{"oak", "pine", "NA", "NA", "NA"}[i%5])
	}
	return must(dataset.Read(strings.NewReader(text), "t.csv", dataset.Options{}))
}

func firstTable(t *testing.T, result any) Table { return must(Tables(t.Context(), result))[0] }

func wantDoubtsFirst(t *testing.T, result any) {
	t.Helper()
	table := firstTable(t, result)
	for _, text := range []string{table.String(), table.HTML(), table.Markdown(), table.LaTeX()} {
		above, _, _ := strings.Cut(text, table.Title)
		wantAll(t, above, "Warning:", "dataset.Options{Unlabeled: ", "may be an id")
		if count := strings.Count(text, "is kept as a class"); count != 1 {
			t.Errorf("a %T says it %d times in:\n%s", result, count, text)
		}
	}
}

func TestADoubtAboutDataStandsAboveAllThatComesOfIt(t *testing.T) {
	ctx, data, p := t.Context(), typedNA(), eval.Labels()
	p.Repeats = 2
	split, knn := must(data.Split(dataset.FewLabels(5))), must(eval.Method("knn"))
	comparison := must(eval.Compare(ctx, []*dataset.Data{must(dataset.Load("iris")), data}, p, knn))
	results := []any{
		data, split, comparison, Summary(comparison),
		must(must(jsl.Default().Start(split)).At(ctx, 1)),
		must(must(sila.Default().Start(split)).At(ctx, 1)),
		must(eval.PCA(2, knn).Fit(ctx, split.Train)),
		must(eval.Curve(ctx, data, p, knn)),
		must(eval.GridSearch(ctx, data, p, knn, eval.Over("k", 1, 3))),
	}
	for _, method := range []string{"jsl-15", "knn", "svm", "sllc", "lmnn", "sila", "esila", "oasis"} {
		path := t.TempDir() + "/model"
		must(0, simlearn.Save(path, must(must(eval.Method(method)).Fit(ctx, split.Train))))
		results = append(results, must(eval.LoadModel(path)))
	}
	for _, result := range results {
		wantDoubtsFirst(t, result)
	}
}

func TestAResultSavedWithNoWarningsGetsThemFromItsNotes(t *testing.T) {
	p := eval.Labels()
	p.Repeats = 2
	saved := must(eval.Curve(t.Context(), typedNA(), p, must(eval.Method("knn"))))
	saved.Warnings, saved.Scores[0].Warnings = nil, nil
	var loaded eval.Results
	must(0, loaded.UnmarshalBinary(must(saved.MarshalBinary())))
	wantDoubtsFirst(t, &loaded)
	wantDoubtsFirst(t, loaded.Scores[0])
}

func TestOnlyRoutineNotesFold(t *testing.T) {
	p := eval.Labels()
	p.Repeats = 2
	learner := eval.PCA(2, must(eval.Method("knn")))
	table := firstTable(t, must(eval.GridSearch(t.Context(), typedNA(), p, learner, eval.Over("k", 1, 3))))
	shown, folded, _ := strings.Cut(table.HTML(), "Routine notes")
	wantAll(t, shown, "Mean and 95% interval", "the figure to quote", "comes after a PCA")
	wantAll(t, folded, "separator: comma", "Computed on")
	if strings.Contains(shown, "Computed on") || strings.Contains(shown, "separator") {
		t.Error(shown)
	}
	wantAll(t, strings.Join(table.Notes, "\n"), "Computed on", "separator: comma", "is kept as a class")
	if own := (Table{Notes: []string{"Computed on paper."}}).HTML(); strings.Contains(own, "Routine") {
		t.Error(own)
	}
}

func TestADoubtAboutAFitIsAWarning(t *testing.T) {
	s := jsl.Default()
	s.Gamma, s.MaxRounds = 0.1, 1
	table := firstTable(t, must(s.Fit(t.Context(), must(dataset.Load("wine")))))
	if !strings.HasPrefix(table.String(), "Warning: the run did not converge") {
		t.Error(table)
	}
}

func TestAFigureShownAloneHasItsWarningsAboveIt(t *testing.T) {
	ctx, data, p := t.Context(), typedNA(), eval.Labels()
	p.Repeats = 2
	split, knn := must(data.Split(dataset.FewLabels(5))), must(eval.Method("knn"))
	results, search := must(eval.Curve(ctx, data, p, knn)), must(eval.GridSearch(ctx, data, p, knn, eval.Over("k", 1, 3)))
	joint, loop := must(jsl.Default().Start(split)), must(sila.Default().Start(split))
	snapshot, settings := must(joint.At(ctx, 1)), sila.Default()
	settings.Epochs = 1
	gap := must(theory.Gap(ctx, jsl.Default(), split, theory.Default()))
	mistakes := must(theory.Mistakes(ctx, settings, split.Train))
	for i, result := range []any{
		Curve(results), Row(Bars(results), Curve(results)).Titled("both"), SameScales(Curve(results))[0],
		Search(search), Cells(search), search.Cells, search.Best, results.Scores, results.Scores[0],
		Confusion(results.Scores[0].Confusion()), Scatter(data), Regions(ctx, snapshot, split.Train), Margins(snapshot),
		BeforeAfter(ctx, snapshot.Model, data), must(joint.History(ctx, 1)), must(loop.History(ctx, 1)),
		gap, []*theory.GapBound{gap}, Bound(gap), mistakes, Bound(mistakes),
	} {
		tables := must(Tables(ctx, result))
		if len(tables) == 0 || strings.Count(tables[0].String(), "is kept as a class") != 1 {
			t.Errorf("number %d, a %T, has the tables %v", i, result, tables)
		}
	}
	if tables := must(Tables(ctx, Scatter(must(dataset.Load("iris"))))); tables != nil {
		t.Error(tables)
	}
}

func TestAFitThatLeavesAAsItWasSaysWhatMakesItMove(t *testing.T) {
	for _, name := range []string{"wine", "iris"} {
		split, s := must(must(dataset.Load(name)).Split(dataset.FewLabels(20))), jsl.Default()
		ended := must(must(s.Start(split)).At(t.Context(), 4))
		wantAll(t, strings.Join(firstTable(t, ended).Warnings, "\n"), "A has not moved; a larger γ")
		wantAll(t, strings.Join(table.Table(firstTable(t, ended)).ShownNotes(), "\n"), "The run has ended")
		if name == "wine" {
			wantAll(t, strings.Join(firstTable(t, ended.Model).Warnings, "\n"), "the loss is already zero")
		}
		s.Gamma *= 10
		moved := must(must(s.Start(split)).At(t.Context(), 4))
		if isAllZero(moved.SinceStart()) || firstTable(t, moved).Warnings != nil {
			t.Errorf("on %s, A stays where it was under a larger γ", name)
		}
	}
}

func TestATableIsARealOneWhoseFiguresDoNotWrap(t *testing.T) {
	page := Table{
		Header: []string{"a", "b"}, Rows: [][]string{{"0.9 ± 0.1 **", strings.Repeat("many words ", 9)}},
		Bold: [][2]int{{0, 0}}, Routine: []string{"<hr>"},
	}.HTML()
	for _, want := range []string{
		`overflow-x:auto"><table [^>]*><thead><tr><th [^>]*>a</th>`, `<td [^>]*nowrap"><b>0.9 ±`, `<td [^>]*16em">many`,
		`<details [^>]*><summary [^>]*>Routine notes</summary><div [^>]*>&lt;hr&gt;`,
	} {
		if !regexp.MustCompile(want).MatchString(page) {
			t.Errorf("%s is missing from %s", want, page)
		}
	}
}

func TestListsAndMapsAreTables(t *testing.T) {
	type hurried struct {
		k     int
		score float64
	}
	type Tidy struct {
		Name   string
		hidden int
	}
	counting := make([]float64, 101)
	for i := range counting {
		counting[i] = float64(i)
	}
	for want, list := range map[string]any{
		"300 values, 2 different value count share oak 100 33.3% pine 200 66.7% the first 10 of 300 row 0 1": slices.Repeat([]string{"pine", "oak", "pine"}, 100),
		"value count share 2 2 50.0% 10 2 50.0% all 4":                                                       []int{10, 2, 2, 10},
		"102 numbers least median mean most NaN 0 50 50 100 1":                                               append(counting, math.NaN()),
		"key value 2 0.333333 10 NaN":                                                                        map[int]float64{10: math.NaN(), 2: 1.0 / 3},
		"row k score 0 3 0.5":                                                                                []hurried{{3, 0.5}},
		"row Name value 0 a 1 <nil>":                                                                         []*Tidy{{Name: "a", hidden: 7}, nil},
		"row 0 1 0 1 2 1 3":                                                                                  [][]int{{1, 2}, {3}},
		"row value 0 <nil>":                                                                                  []any{nil},
		"the first 10 of 40 row k score":                                                                     make([]hurried, 40),
	} {
		text := ""
		for _, table := range must(Tables(t.Context(), list)) {
			text += table.String()
		}
		wantAll(t, table.OneLine(text), want)
	}
}
