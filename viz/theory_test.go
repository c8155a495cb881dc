package viz

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

func bell(variance float64) search.Kernel {
	return search.Kernel{Measure: simlearn.Gaussian, Variance: variance}
}

func TestEveryTheoryResultIsDescribed(t *testing.T) {
	ctx, quick := t.Context(), theory.Default()
	quick.Repeats = 2
	moons, wine := must(must(dataset.Moons(60, 0.15, 1)).Split(dataset.Holdout(0.3))), must(must(dataset.Load("wine")).Split(dataset.FewLabels(5)))
	sets := must(theory.BestSets(ctx, bell(0.25), moons, 0.1, 0.5, 1))
	gap, supplied := must(theory.Gap(ctx, jsl.Paper15(), wine, quick)), must(theory.Gap(ctx, jsl.BBSWith(bell(0.25)), moons, quick))
	silent := must(theory.Assess(ctx, simlearn.SimilarityFunc(func(_, _ []float64) float64 { return 0 }), moons.Train, 0.1))
	huge := must(theory.Assess(ctx, search.Kernel{Measure: simlearn.Bilinear}, wine.Train, 1e-9))
	long := sila.Paper()
	long.Epochs = 300
	for _, c := range []struct {
		result any
		wants  []string
	}{
		{sets[0], []string{"18 held out", "ε on training rows", "τ = 0.5: who votes", "|reasonable|", "held-out rows, lowest", "ε at every γ", "Computed on cpu/"}},
		{silent, []string{"vacuous", "= 1.000", "wrong: 100%"}},
		{huge, []string{"off the top", "assumes K in [−1, 1]", "109 unlabeled rows"}},
		{sets, []string{"the best set of each size", "which chose the set|"}},
		{[]*theory.Goodness{sets[0], silent}, []string{"|gaussian, σ² = 0.25, τ = 0.5|", "for your similarity, τ = 1, ε is at least 1"}},
		{must(theory.Landmarks(ctx, sets[0], quick)), []string{"the theorem asks for 4,864,608", "ε + ε₁", "only 42 training rows", "mean of 2 draws", "Computed on cpu/"}},
		{gap, []string{"4·Rad·c·d/γ", "d = 13", "+ confidence", "|" + short(gap.Bound, 3), "vacuous"}},
		{supplied, []string{"4·Rad/γ", "has no A"}},
		{[]*theory.GapBound{gap, supplied}, []string{"jsl-15: the bound", "bbs-custom: measured gap"}},
		{must(theory.Mistakes(ctx, sila.Paper(), moons.Train)), []string{"not shown", "one for every visit"}},
		{must(theory.Mistakes(ctx, long, must(dataset.Blobs(20, 2, 0.1, 1)))), []string{"6,000", "yes", "|300|"}},
	} {
		report := must(Describe(ctx, c.result))
		text := fmt.Sprint(report.Tables) + legible(t, report.Figure)
		if wantAll(t, text, c.wants...); strings.Contains(text, "NaN") {
			t.Errorf("NaN in %s", text)
		}
	}
}

func TestTheShadedShareOfTheBoxIsEpsilon(t *testing.T) {
	for _, rows := range []int{40, mostSteps + 200} {
		votes := must(theory.Assess(t.Context(), bell(0.5), must(dataset.Moons(rows, 0.15, 1)), 1))
		for _, gamma := range []float64{0.1, 0.3} {
			g := must(votes.AtGamma(gamma))
			f := Shortfall(g).Sized(9, 7)
			short, wrong, rest := pixelsOf(f, chart.Short), pixelsOf(f, chart.Wrong), pixelsOf(f, chart.Ink.Paled(0.12))
			if got := (short + wrong) / (short + rest); math.Abs(got-g.Epsilon) > 0.02 || wrong < 1000 {
				t.Errorf("%d rows at γ = %v: the shading is %v of the box, and ε is %v", rows, gamma, got, g.Epsilon)
			}
		}
	}
}

func TestAVoteShowsTheTalliesThatMakeTheMargin(t *testing.T) {
	// On the row at 1, the votes are 0.5/3 and 0.1/3 for a, and 0.3/3 for b.
	data := must(dataset.New(mat.NewDense(5, 1, []float64{1, 0.5, 0.1, 0.3, 9}), []string{"a", "a", "a", "b", ""}))
	g := must(theory.Assess(t.Context(), simlearn.SimilarityFunc(floats.Dot), data, 0.1))
	f := Vote(t.Context(), g, 0)
	wantAll(t, legible(t, f), "margin = 0.1|", "|a|b|")
	if ratio := pixelsOf(f, chart.Blue) / pixelsOf(f, chart.Vermilion); math.Abs(ratio-2) > 0.05 {
		t.Errorf("one bar is %v times the other, want 2", ratio)
	}
	stranger := must(g.On(t.Context(), must(dataset.New(mat.NewDense(1, 1, []float64{1}), []string{"c"}))))
	wantAll(t, legible(t, Vote(t.Context(), stranger, 0)), "margin = −0.4|", "|c|a|b|")
	wantAll(t, fmt.Sprint(Vote(t.Context(), g, 4).Err(), Vote(t.Context(), g, 5).Err()), "row 4 has no label", "no row 5")
}

func TestRegionsArePaleWhereTheVoteIsWonByLessThanGamma(t *testing.T) {
	// The lead at a point is |x1|, and the plane runs from about −1.15 to 1.15.
	data := must(dataset.New(mat.NewDense(2, 2, []float64{-1, -1, 1, 1}), []string{"a", "b"}))
	g := must(theory.Assess(t.Context(), simlearn.SimilarityFunc(func(x, y []float64) float64 { return x[0] * y[0] }), data, 0.3))
	f := Regions(t.Context(), g, data)
	for class := range 2 {
		pale, sure := pixelsOf(f, chart.Zone{Class: class, Unsure: true}.Tint()), pixelsOf(f, chart.Zone{Class: class, Unsure: false}.Tint())
		if share := pale / (pale + sure); math.Abs(share-0.3/1.145) > 0.02 {
			t.Errorf("%v of class %d's half is pale", share, class)
		}
	}
}

func TestTheLandmarkSpacesAxesDifferByTheScore(t *testing.T) {
	split := must(must(dataset.Blobs(90, 3, 0.4, 1)).Split(dataset.FewLabels(8)))
	tilted := jsl.Paper15()
	tilted.Tilt, tilted.Shape = 0.4, jsl.Whiten
	s := must(must(tilted.Start(split)).At(t.Context(), 2))
	if floats.Norm(s.Model.Offsets(), 1) == 0 {
		t.Fatal("the test needs a tilt that moves the scores")
	}
	scores := must(s.Model.Scores(split.Train))
	for problem, class := range split.Train.Classes {
		sums, counts, err := signedSums(t.Context(), s, problem, class, split.Train)
		if err != nil || counts[0] == 0 || counts[1] == 0 {
			t.Fatal(err, counts)
		}
		for row := range split.Train.Y {
			if got, want := sums.At(row, 0)-sums.At(row, 1), scores.At(row, problem); math.Abs(got-want) > 1e-9 {
				t.Fatalf("class %s, row %d: the axes differ by %v, and the score is %v", class, row, got, want)
			}
		}
	}
	wantAll(t, legible(t, LandmarkSpace(t.Context(), s, split.Train)), "class 3 of 3", "for the rest", "unlabeled")
	wantAll(t, legible(t, LandmarkSpace(t.Context(), must(must(jsl.BBS().Start(split)).At(t.Context(), 0)), split.Train)), "0 landmarks for A")
}

func TestAnUpdateHasArrowsOnlyWhereTheyAreTrue(t *testing.T) {
	data := must(dataset.Blobs(60, 3, 0.3, 1))
	second := func(s sila.Settings) sila.Update {
		return must(must(must(s.Start(&dataset.Split{Train: data})).At(t.Context(), simlearn.End)).Update(2))
	}
	s := sila.Paper()
	s.Form = simlearn.Full // so that Aᵀx is not Ax
	wantAll(t, legible(t, Update(second(s), data)), "update 2", "|targets|impostors|Aᵀx before|Aᵀx after|", "change at update 2", "A after update 2")
	scaled, dice := s, s
	scaled.Scale, dice.Metric = dataset.ScaleStandard, simlearn.Dice
	for _, other := range []sila.Settings{scaled, dice} {
		if text := legible(t, Update(second(other), data)); strings.Contains(text, "Aᵀx") {
			t.Errorf("%+v has arrows", other)
		}
	}
	wantAll(t, fmt.Sprint(Update(second(s), must(dataset.Moons(2, 0, 1))).Err()), "give split.Train")
}

func TestTheoryFiguresRefuseWhatIsEmpty(t *testing.T) {
	ctx, split := t.Context(), must(must(dataset.Moons(40, 0.1, 1)).Split(dataset.Holdout(0.5)))
	for want, results := range map[string][]any{
		"goodness is empty": {new(theory.Goodness), (*theory.Goodness)(nil), []*theory.Goodness{}, []*theory.Goodness{nil}, Vote(ctx, nil, 0), Regions(ctx, new(theory.Goodness), split.Train)},
		"bound is empty":    {new(theory.LandmarkBound), new(theory.GapBound), []*theory.GapBound{nil}, (*theory.MistakeBound)(nil)},
		"snapshot is empty": {LandmarkSpace(ctx, jsl.Snapshot{}, split.Train)},
		"no row behind it":  {Update(sila.Update{}, split.Train)},
	} {
		for _, result := range results {
			_, err := Describe(ctx, result)
			wantAll(t, fmt.Sprint(err), want)
		}
	}
	s := must(must(jsl.BBS().Start(split)).At(ctx, 1))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantAll(t, fmt.Sprint(LandmarkSpace(ctx, s, must(dataset.Moons(4, 0, 1))).Err(), LandmarkSpace(cancelled, s, split.Train).Err()), "give split.Train", "canceled")
}
