package sweep

import (
	"context"
	"reflect"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/metric"
)

func TestASweepKeepsItsPairsAndMeasures(t *testing.T) {
	ctx, folder, p := t.Context(), t.TempDir(), eval.Strict()
	pairs := eval.CustomMeasure("pairs", func(_ context.Context, _ simlearn.Model, rows *dataset.Data) (float64, error) {
		return float64(len(rows.Pairs)), nil
	})
	p.Repeats, p.Measures = 2, []eval.Measure{eval.EER(), pairs}
	search := func(ctx context.Context) *eval.Search {
		return Must(eval.GridSearch(ctx, Must(Must(dataset.Load("iris")).DrawPairs(500, 1)), p, metric.RCA(), eval.Over("ridge", 100, 0.1)))
	}
	search(Later(ctx, folder))
	if got, want := Must(Run(ctx, folder)).Results.Scores[0].Measures, search(ctx).Results.Scores[0].Measures; !reflect.DeepEqual(got, want) || !(got[1].Mean > 0) {
		t.Errorf("got %v, want %v", got, want)
	}
}
