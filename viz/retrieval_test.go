package viz

import (
	"fmt"
	"testing"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

func TestSearchesAndMatchesAreShown(t *testing.T) {
	ctx, wine := t.Context(), must(dataset.Load("wine"))
	model := must(metric.RCA().Fit(ctx, must(wine.DrawPairs(100, 1))))
	table := func(result any) string { return must(Tables(ctx, result))[0].String() }
	wantAll(t, table(model), "count as the same from a score of", "100 pairs that the fit saw")
	gallery := must(retrieval.Index(ctx, model, wine))
	contrast := must(gallery.Contrast(ctx, 3, 70))
	wantAll(t, table(contrast), "plain euclidean", "rca", "row "+contrast.After.Lists[0][2].ID)
	ranking, matches := must(gallery.Rank(ctx, nil)), must(retrieval.Match(ctx, model, wine))
	wantAll(t, table(ranking), fmt.Sprintf("%.3f", ranking.MAP))
	wantAll(t, textOf(t, Recall(ranking, ranking)), "recall@k", "|100|")
	wantAll(t, textOf(t, ROC(matches)), fmt.Sprintf("%.3f", matches.AUC()))

	images := pictures(3)
	gallery = must(retrieval.Index(ctx, must(metric.RCA().Fit(ctx, images)), images))
	if drawn := rastersOf(shown(t, must(gallery.Contrast(ctx, 2, 0, 1)))); len(drawn) != 12 {
		t.Errorf("%d images show two queries and their two nearest, before and after", len(drawn))
	}
	for i, f := range []*Figure{Nearest(), Nearest(nil), Nearest(contrast.After), Recall(nil), ROC(nil), ROC(&retrieval.Matches{})} {
		if f.err == nil {
			t.Errorf("figure %d draws nothing without an error", i)
		}
	}
}

func TestCurvesNameTheirPairsAndMeasures(t *testing.T) {
	p := eval.Pairs(10, 40)
	p.Repeats = 2
	results := must(eval.Curve(t.Context(), must(dataset.Load("iris")), p, metric.RCA()))
	wantAll(t, textOf(t, Curve(results)), "against training pairs", "|10|40|")
	wantAll(t, must(Tables(t.Context(), results))[1].String(), "by AUC")
}
