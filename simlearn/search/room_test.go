package search

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// Each result would take terabytes, so no machine needs a cap to refuse it.
func TestAResultBeyondTheMemoryIsRefused(t *testing.T) {
	const count = 1 << 20
	ctx, rows := t.Context(), mat.NewDense(count, 1, nil)
	words := Must(dataset.NewStrings(slices.Repeat([]string{"a"}, count), make([]int, count)))
	own := simlearn.SimilarityFunc(func(x, y []float64) float64 { return x[0] * y[0] })
	for name, err := range map[string]error{
		"nearest rows":      ErrorOf(Nearest(ctx, Kernel{Measure: simlearn.Euclidean}, rows, rows, math.MaxInt)),
		"nearest strings":   ErrorOf(Nearest(ctx, Kernel{Measure: simlearn.Edit}, words, words, math.MaxInt)),
		"all strings":       ErrorOf(Similarities(ctx, Kernel{Measure: simlearn.Edit}, words, words)),
		"a user's function": ErrorOf(own.Similarities(ctx, rows, rows)),
	} {
		if err == nil || !strings.Contains(err.Error(), " GB") || !strings.Contains(err.Error(), "fewer") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
