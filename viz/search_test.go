package viz

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func sonarGrid(t *testing.T) *eval.Search {
	return must(eval.GridSearch(t.Context(), must(dataset.Load("sonar")), eval.Labels(20), baseline.KNN(3),
		eval.Over("k", 0, 15, 1), eval.Over("metric", "euclidean", "cosine"), eval.Over("scale", "none", "standard")))
}

// framedTexts returns the texts of the cells that a heat map marks as best.
func framedTexts(f *Figure) (texts []string) {
	for _, cell := range slices.Concat(f.picture.Panel.(chart.CellMap).Cells...) {
		if cell.Marked {
			texts = append(texts, cell.Text)
		}
	}
	return texts
}

func TestAHeatMapFramesTheBestCellAndShowsFailures(t *testing.T) {
	s := sonarGrid(t)
	wantAll(t, shownFor(t, s), "knn on sonar: the best 5 of 12", "4 of 12 settings failed", "|failed|failed|", "Each cell is at its best scale", "the figure to quote")
	for _, settings := range [][]string{nil, {"scale", "K"}, {"k"}} {
		if got, want := framedTexts(Search(s, settings...)), fmt.Sprintf("%.3f", s.Best.Validation); !slices.Equal(got, []string{want}) {
			t.Errorf("over %v, the frame is round %q, and the best is %s", settings, got, want)
		}
	}
	if rows := Cells(s).Rows; !strings.HasPrefix(s.Best.String(), "k="+rows[0][0]+" metric="+rows[0][1]) || rows[11][3] != "failed" || len(Trials(s).Rows) != 120 {
		t.Errorf("the cells are %v", rows)
	}
	for want, f := range map[string]*Figure{"is empty": Search(nil), `cannot draw "gamma"`: Search(s, "gamma"), "3 were named": Search(s, "k", "metric", "scale")} {
		wantAll(t, fmt.Sprint(f.Err()), want)
	}
}

// unfinished takes back the trials of the cells from one on, as a sweep that is still running has them.
func unfinished(s *eval.Search, from int) *eval.Search {
	for i := from; i < len(s.Cells); i++ {
		s.Cells[i].Validation = math.NaN()
		for number := range s.Cells[i].Test.Trials {
			s.Cells[i].Test.Trials[number], s.Pending = eval.Trial{Pending: true}, s.Pending+1
		}
	}
	if s.Best = (eval.Cell{}); from > 0 {
		s.Best = s.Cells[from-1]
	}
	return s
}

func TestASweepIsDrawnAsFarAsItHasCome(t *testing.T) {
	partial := unfinished(sonarGrid(t), 5)
	text := shownFor(t, partial)
	if wantAll(t, text, "So far 50 of 120 trials", "|failed|failed|·|·|0.575|·|", "not run yet"); strings.Contains(text, "to quote") || len(Trials(partial).Rows) != 50 {
		t.Error(text)
	}
	wantAll(t, shownFor(t, unfinished(sonarGrid(t), 0)), "So far 0 of 120", "|·|·|·|·|·|·|")
}

func TestARandomSearchHasAPanelForEachSetting(t *testing.T) {
	s := must(eval.RandomSearch(t.Context(), must(dataset.Load("iris")), eval.Folds(2), baseline.KNN(3), 12, eval.Uniform("k", 0, 5), eval.Over("scale", "none", "row")))
	wantAll(t, shownFor(t, s), "knn on iris: k", "knn on iris: scale", "cross-validated accuracy", "|tried|best|failed|")
	wantAll(t, shownFor(t, unfinished(s, 0)), "so far: k")
}
