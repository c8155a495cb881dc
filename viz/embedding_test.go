package viz

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz/internal/layout"
)

// The values are from scikit-learn: PCA of z-scored Wine, and leave-one-out 1NN there.
func TestTheViewBeforeIsScikitLearnsPCA(t *testing.T) {
	wine := must(dataset.Load("wine"))
	alike := layout.Closeness(must(must(dataset.FitScaler(dataset.ScaleStandard, wine)).Apply(wine)))
	points, shares, err := layout.ClassicalScaling(alike)
	if err != nil {
		t.Fatal(err)
	}
	got := []float64{shares[0], shares[1], math.Abs(points.At(0, 0)), math.Abs(points.At(0, 1)), layout.NeighborAgreement(alike, wine.Y)}
	for i, want := range [5]float64{0.36198848099926334, 0.19207490257008933, 1.5289517930309233, 0.6654056659263864, 0.9550561797752809} {
		if math.Abs(got[i]-want) > 1e-9 {
			t.Errorf("value %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestBeforeAfterTakesEveryKindOfModel(t *testing.T) {
	ctx, wine := t.Context(), must(dataset.Load("wine"))
	few := must(wine.Split(dataset.FewLabels(10))).Train
	byAlcohol := func(x, y []float64) float64 { return -(x[0] - y[0]) * (x[0] - y[0]) }
	wantAll(t, textOf(t, BeforeAfter(ctx, byAlcohol, wine)), "before: 96% of neighbours agree", "component 1 (100%)", "component 2 (0%)")
	wantAll(t, textOf(t, BeforeAfter(ctx, must(sila.GCosLA().Fit(ctx, few)), few)), "after gcosla: ", "unlabeled")
	wantAll(t, textOf(t, BeforeAfter(ctx, must(sila.Default().Fit(ctx, few)), wine)), "after sila: ")
	wantAll(t, textOf(t, BeforeAfter(ctx, must(jsl.Paper15().Fit(ctx, few)), wine)), "after jsl-15: ")

	alike := must(dataset.New(mat.NewDense(6, 1, nil), oddNames))
	wantAll(t, textOf(t, BeforeAfter(ctx, byAlcohol, alike)), "|$x$|", "component 1 (0%)")
	for want, f := range map[string]*Figure{
		"no view after learning": BeforeAfter(ctx, must(baseline.SVM().Fit(ctx, wine)), wine),
		"gave NaN":               BeforeAfter(ctx, func(_, _ []float64) float64 { return math.NaN() }, wine),
		"a view needs three":     BeforeAfter(ctx, byAlcohol, must(wine.Rows([]int{0, 1}))),
		"no rows":                BeforeAfter(ctx, byAlcohol, nil),
	} {
		wantAll(t, fmt.Sprint(f.Err()), want)
	}
}

func TestALargeViewSamplesEveryClass(t *testing.T) {
	labels := make([]int, 65000)
	labels[12345] = 1
	data := must(dataset.New(mat.NewDense(len(labels), 2, nil), labels))
	sample := must(data.Rows(must(embeddedSample(data))))
	if counts, _ := sample.Counts(); counts[0] != mostEmbedded-1 || counts[1] != 1 {
		t.Errorf("the sample has %v", counts)
	}
}
