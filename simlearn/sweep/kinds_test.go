package sweep

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

func TestASweepTakesEveryKindOfRows(t *testing.T) {
	var words []string
	var series [][]float64
	var labels []int
	for i := range 40 {
		words, series, labels = append(words, fmt.Sprint(i*i*i, i%2)), append(series, []float64{float64(i % 2), float64(i % 7)}[:1+i%3/2]), append(labels, i%2)
	}
	ctx, texts, p := t.Context(), Must(dataset.NewStrings(words, labels)), eval.Strict()
	p.Repeats = 2
	for _, data := range []*dataset.Data{
		texts, Must(texts.CountCharacters(1, 3)), Must(dataset.NewSeries(series, labels)),
		Must(dataset.NewValues(words, labels, func(x, y string) float64 { return float64(strings.Count(x, y[len(y)-2:])) })),
		Must(dataset.NewSimilarities(Gaussian(rand.New(rand.NewPCG(1, 1)), 40, 40), labels)),
	} {
		folder := t.TempDir()
		search := func(ctx context.Context) *eval.Search {
			return Must(eval.GridSearch(ctx, data, p, jsl.BBS(), eval.Over("landmarks", 3, 15)))
		}
		search(Later(ctx, folder))
		got, want := Must(Run(ctx, folder)), search(ctx)
		for i, cell := range want.Cells {
			if got.Cells[i].Test.Accuracy != cell.Test.Accuracy || got.Cells[i].Validation != cell.Validation {
				t.Errorf("%s: got %+v, want %+v", data.Kind(), got.Cells[i], cell)
			}
		}
	}
}
