package viz

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/gesl"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/mixture"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
)

func TestEveryKindOfRowsIsShown(t *testing.T) {
	var texts []string
	var series [][]float64
	var labels []int
	for i := range 70 {
		texts = append(texts, fmt.Sprintf("%s w%d v%d y%d z%d", []string{"oak", "elm", "oak"}[i%3], i, i*i, i%5, i/2))
		series, labels = append(series, []float64{float64(i % 2), float64(i % 7), 1}[:1+i%3]), append(labels, i%2)
	}
	ctx, words := t.Context(), must(dataset.NewStrings(texts, labels))
	counts, edit := must(words.CountWords(1, 2)), search.Kernel{Measure: simlearn.Edit, Width: 5}
	huge := must(dataset.AlignAs(counts, dataset.KindWords, append(must(dataset.NewSparse(dataset.Sparse{Starts: []int{0, 0}}, 60_000, []int{0})).Features, counts.Features...)))
	shown := func(result any) string {
		t.Helper()
		report, err := Describe(ctx, result)
		var svg strings.Builder
		if err == nil && report.Figure != nil {
			err = report.Figure.WriteSVG(&svg)
		}
		if err != nil {
			t.Fatalf("a %T: %v", result, err)
		}
		return fmt.Sprint(report.Tables) + svg.String()
	}
	for _, data := range []*dataset.Data{words, counts, must(dataset.NewSeries(series, labels)), must(dataset.NewSimilarities(must(edit.Similarities(ctx, words, words)), labels))} {
		split := must(data.Split(dataset.Holdout(0.2)))
		bbs, mixed := must(must(jsl.BBS().Start(split)).At(ctx, 1)), must(must(mixture.Default().Start(split)).At(ctx, simlearn.End))
		for _, result := range []any{
			data, Scatter(data), bbs, bbs.Model, mixed, mixed.Model, BeforeAfter(ctx, bbs.Model, data), LandmarkSpace(ctx, bbs, split.Train),
			must(eval.Explain(ctx, bbs.Model, split.Train, split.Test, 0)), must(theory.Assess(ctx, bbs.Model, data, 0.1)),
		} {
			shown(result)
		}
		if err := Regions(ctx, bbs, split.Train).WriteSVG(io.Discard); (err == nil) != (data == counts) {
			t.Errorf("the regions of %s: %v", data.Kind(), err)
		}
	}
	diagonal := sila.Default()
	diagonal.Form = simlearn.Diagonal
	snapshot := must(must(sila.Default().Start(&dataset.Split{Train: huge})).At(ctx, 100))
	joined, _, _ := simlearn.StrongestPairs(snapshot.A, 1)
	oasis := sila.OASIS()
	oasis.Scale = dataset.ScaleTFIDF
	for want, result := range map[string]any{
		joined[0].Left + " · ":    snapshot,
		"and those that it parts": snapshot.Model,
		"change at update 2":      must(snapshot.Update(2)),
		"after the last triplet":  must(must(oasis.Start(&dataset.Split{Train: huge})).At(ctx, 1)),
		"the strongest of":        must(must(diagonal.Start(&dataset.Split{Train: huge})).At(ctx, 100)),
		"the diagonal":            must(diagonal.Fit(ctx, huge)),
		"edit costs":              must(must(gesl.Default().Start(&dataset.Split{Train: words})).At(ctx, 1)),
		"the negative ones":       must(theory.Eigenvalues(ctx, search.Kernel{Measure: simlearn.DTW}, must(dataset.NewSeries(series, labels)))),
	} {
		if !strings.Contains(shown(result), want) {
			t.Errorf("a %T does not show %q", result, want)
		}
	}
	if err := Matrix(snapshot.A).Err(); err == nil || !strings.Contains(err.Error(), "viz.Pairs") {
		t.Errorf("a heat map of 60,000 features gives %v", err)
	}
}
