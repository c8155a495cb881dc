package gesl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
)

func sample() *dataset.Data {
	words := strings.Fields("baba abba bab aab cab abab bba cdcd dcc cdda ddc acd dcdc bcd")
	return Must(dataset.NewStrings(words, []int{0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1}))
}

// The optima are Clarabel's, through CVXPY, on all pairs of the sample.
func TestTheCostsAreTheConvexOptimum(t *testing.T) {
	for _, c := range []struct{ beta, margin, want float64 }{{0.01, 1, 0.08873596126}, {0.002, 0.3, 0.002989673194}, {0.5, 0.3, 0.2354166549}, {0.001, 3, 0.2885827807}} {
		s := Default()
		s.Beta, s.Margin, s.Plain, s.Tolerance, s.MaxRounds = c.beta, c.margin, 0, 1e-7, 5000
		run := Must(s.Start(&dataset.Split{Train: sample()}))
		first, last := Must(run.At(t.Context(), 0)), Must(run.At(t.Context(), simlearn.End))
		if got := last.Numbers[0].Value; math.Abs(got-c.want) > 1e-6*c.want || last.Stop != simlearn.Converged || first.Numbers[0].Value <= got {
			t.Errorf("%+v: got %v after step %d, which says %q", c, got, last.Step, last.Stop)
		}
		// The model's similarity is that of the costs that it shows.
		costs, pair := last.Matrices[0], Must(dataset.NewStrings[int]([]string{"abd", "cb"}, nil))
		want := 2*math.Exp(-costs.At(1, 3)-costs.At(4, 0)) - 1
		if got := Must(last.Model.(simlearn.Similarity).Similarities(t.Context(), pair, pair)).At(0, 1); math.Abs(got-want) > 1e-12 || mat.Min(costs) < 0 {
			t.Errorf("%+v: K is %v, want %v", c, got, want)
		}
		if fmt.Sprint(costs.RowNames) != "[none a b c d]" {
			t.Errorf("the letters are %v", costs.RowNames)
		}
	}
}

func TestLevenshteinPairingTakesTheNearestAndTheFarthest(t *testing.T) {
	s := Default()
	s.Pairing, s.Partners = Levenshtein, 1
	words := Must(dataset.NewStrings([]string{"aaa", "bbb", "aab", "aac", "cccc"}, []int{0, 0, 0, 1, 1}))
	train := Must(frame.PrepareAs("", words, dataset.ScaleNone, frame.Takes{Objects: true}))
	if got := Must(s.partnersOf(t.Context(), train, 0, nil)); !slices.Equal(got, []int{2, 4}) {
		t.Errorf("the partners are %v", got)
	}
}

func TestARunIsTheSameHoweverItGetsToAStep(t *testing.T) {
	s, ctx, split := Default(), t.Context(), Must(sample().Split(dataset.Holdout(0.3)))
	s.Tolerance, s.MaxRounds = 0, 6
	whole, first, second := Must(s.Start(split)), Must(s.Start(split)), Must(s.Start(split))
	Must(0, first.Advance(ctx, 3))
	Must(0, second.UnmarshalBinary(Must(first.MarshalBinary())))
	ended, cancel := context.WithCancel(ctx)
	cancel()
	if err := second.Advance(ended, 5); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %v", err)
	}
	want := Must(s.Fit(ctx, split.Train)).(*jsl.Model)
	for _, run := range []*fit.Run{whole, second} {
		if got := Must(run.At(ctx, 6)).Model.(*jsl.Model); !mat.Equal(got.A(), want.A()) || got.Objective() != want.Objective() {
			t.Error("a run ends elsewhere than the fit")
		}
	}
	if warnings := fmt.Sprint(want.Info().Warnings); !strings.Contains(warnings, "did not converge") {
		t.Errorf("the warnings are %s", warnings)
	}
}

func TestAwkwardStringsAndSettings(t *testing.T) {
	for _, words := range [][]string{{"", "", "", ""}, {"a", "a", "a", "a"}, {"", "語", " ", "a\n"}} {
		model := Must(Default().Fit(t.Context(), Must(dataset.NewStrings(words, []int{0, 1, 1, 2}))))
		if scores := Must(model.(*jsl.Model).ClassScores(t.Context(), sample())); math.IsNaN(mat.Sum(scores)) {
			t.Errorf("%q gives %v", words, scores)
		}
	}
	errs := map[string]error{`Objects: "strings"`: ErrorOf(Default().Fit(t.Context(), Must(dataset.Load("iris"))))}
	for _, field := range settings.Fields(Default()) {
		if field.Setting != "label" && field.Setting != "seed" {
			errs[field.Setting+" is"] = ErrorOf(Must(field.With(Default(), "-1")).(Settings).Fit(t.Context(), sample()))
		}
	}
	WantErrors(t, errs)
}
