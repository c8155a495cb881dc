package viz

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// whereWritten returns where a figure first writes each text.
func whereWritten(t *testing.T, f *Figure) map[string]vg.Point {
	t.Helper()
	points := map[string]vg.Point{}
	for _, action := range actionsOf(t, f) {
		if a, isText := action.(*recorder.FillString); isText {
			if _, seen := points[a.String]; !seen {
				points[a.String] = a.Point
			}
		}
	}
	return points
}

func TestFiguresStayLegibleInAPapersColumn(t *testing.T) {
	iris, p := must(dataset.Load("iris")), eval.Labels(2, 5, 10)
	p.Repeats = 2
	c := must(eval.Compare(t.Context(), []*dataset.Data{iris, must(dataset.Load("wine"))}, p, baseline.KNN(1), baseline.KNN(3)))
	wantAll(t, legible(t, Bars(c).Sized(3.3, 2.4)), "iris, 2|iris, 5|iris, 10|wine, 2|wine, 5|wine, 10|mean, 2")
	p.Labels = []int{5}
	near := must(eval.SettingCurve(t.Context(), iris, p, eval.Over("gamma", 0.5, 0.101, 0.1, 0.102), jsl.BBS()))
	wantAll(t, legible(t, Curve(near).Sized(3.3, 2.4)), "0.1|", "0.5|")
}

func TestARangeIsDrawnOnItsOwnScale(t *testing.T) {
	p := eval.Labels(5)
	p.Repeats = 1
	s := must(eval.RandomSearch(t.Context(), must(dataset.Load("iris")), p, jsl.BBS(), 8, eval.Uniform("gamma", 0.001, 1), eval.LogUniform("lambda", 0.01, 100)))
	var loaded eval.Search
	if err := loaded.UnmarshalBinary(must(s.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*eval.Search{s, &loaded} {
		legible(t, Search(s))
		for setting, ticks := range map[string][3]string{"gamma": {"0.2", "0.4", "0.6"}, "lambda": {"0.03", "0.3", "3"}} {
			at := whereWritten(t, Search(s, setting))
			if left, right := at[ticks[1]].X-at[ticks[0]].X, at[ticks[2]].X-at[ticks[1]].X; left < 20 || math.Abs(float64(left-right)) > 8 {
				t.Errorf("%s: the ticks %v are not evenly spaced in %v", setting, ticks, at)
			}
		}
	}
}

func TestAllLabelsAreNotCalledLabelsPerClass(t *testing.T) {
	text := shownFor(t, must(eval.Compare(t.Context(), must(dataset.Load("iris")), eval.Folds(2), baseline.KNN(1))))
	if wantAll(t, text, "iris: test accuracy\n", "all labels"); strings.Contains(text, "per class") {
		t.Errorf("labels per class in %s", text)
	}
}

func TestUpdatesKeepTheirAxesInPlace(t *testing.T) {
	blobs, settings := must(dataset.Blobs(60, 3, 0.3, 1)), sila.Paper()
	settings.Epochs = 10
	last := must(must(settings.Start(&dataset.Split{Train: blobs})).At(t.Context(), simlearn.End))
	var first vg.Point
	for number := 1; number <= 8; number++ {
		f := Update(must(last.Update(number)), blobs)
		legible(t, f)
		if at := whereWritten(t, f)["x2"]; number == 1 {
			first = at
		} else if at != first || at == (vg.Point{}) {
			t.Errorf("update %d has its axis's name at %v, and the first at %v", number, at, first)
		}
	}
}

func TestLegendsCountAndTellApart(t *testing.T) {
	blobs, bbs := must(dataset.Blobs(20, 2, 0.3, 1)), jsl.BBS()
	bbs.Landmarks = jsl.KMeans(1)
	fit := must(must(bbs.Start(&dataset.Split{Train: blobs})).At(t.Context(), simlearn.End))
	wantAll(t, textOf(t, Regions(t.Context(), fit, blobs)), "1 landmark, by")
	g := must(theory.Assess(t.Context(), simlearn.SimilarityFunc(func(x, y []float64) float64 { return x[0] * y[0] }), blobs, 0.1))
	wantAll(t, textOf(t, Tradeoff(g, g)), "your similarity|your similarity (2)")
}

func TestListsOfTextStayApart(t *testing.T) {
	wantAll(t, shownFor(t, []string{"red oak", "pine"}), "red oak\n  1    pine")
	wantAll(t, shownFor(t, []string{"oak, red", "pine"}), "oak, red\n  1    pine")
	wantAll(t, shownFor(t, []string{}), "none")
}

func TestSavingNamesAMissingFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "figures")
	for _, err := range []error{Bars(handMade()).Save(filepath.Join(folder, "a.svg")), Summary(handMade()).Save(filepath.Join(folder, "a.tex"))} {
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "make the folder "+folder+" first") {
			t.Errorf("got %v", err)
		}
	}
}
