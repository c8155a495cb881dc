package jsl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	kit "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func fewLabels(name string, labels int, seed uint64) *dataset.Split {
	plan := dataset.FewLabels(labels)
	plan.Seed = seed
	return kit.Must(kit.Must(dataset.Load(name)).Split(plan))
}

func with(s Settings, change func(*Settings)) Settings {
	change(&s)
	return s
}

// objectiveByDefinition forms every K_A(x, u), as the package never does.
func objectiveByDefinition(s Settings, train *dataset.Data, at Snapshot) (objective float64) {
	x := kit.Must(kit.Must(dataset.FitScaler(s.Scale, train)).Apply(train))
	for c, positive := range positiveClasses(len(train.Classes)) {
		a := mat.Row(nil, c, at.A)
		for _, i := range at.Labeled {
			var score float64
			for j, landmark := range at.Landmarks {
				similarity := map[Similarity]float64{Mahalanobis: 1}[s.Similarity]
				for k, weight := range a {
					if xk, uk := x.At(i, k), x.At(landmark, k); s.Similarity == Bilinear {
						similarity += weight * xk * uk
					} else {
						similarity -= weight * (xk - uk) * (xk - uk)
					}
				}
				score += at.Alpha.At(c, j) * similarity
			}
			if train.Y[i] != positive {
				score = -score
			}
			objective += max(0, 1-score)
		}
		objective += s.Lambda * floats.Distance(a, mat.Row(nil, c, at.Prior), map[Norm]float64{L1: 1, L2: 2}[s.Norm])
	}
	return objective
}

func TestObjectiveNeverRisesAndMatchesItsDefinition(t *testing.T) {
	moved := 0
	for seed := range kit.Cases(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		split := fewLabels(kit.OneOf(random, "iris", "wine", "balance", "ionosphere", "sonar"), kit.OneOf(random, 1, 5, 20), seed)
		s := firstDefault()
		s.Similarity, s.Norm, s.Solver = kit.OneOf(random, Bilinear, Mahalanobis), kit.OneOf(random, L1, L2), kit.OneOf(random, Exact, Exact, Exact, Subgradient)
		s.Gamma, s.Lambda, s.MaxRounds = kit.OneOf(random, 1, 0.1, 0.01, 1e-4), kit.OneOf(random, 0, 1e-4, 0.1, 1), 8
		s.Prior = kit.OneOf(random, Identity, KL, KLPrinted, Given(kit.Gaussian(random, 1, len(split.Train.Features)).RawRowView(0)...))
		s.Landmarks = kit.OneOf(random, KMeans(15), Random(3), AllRows, UnlabeledRows)
		s.Scale, s.Iterations = kit.OneOf(random, dataset.ScaleBall, dataset.ScaleBall, dataset.ScaleRow, dataset.ScaleStandard, dataset.ScaleNone), 30
		run := kit.Must(s.Start(split))
		last, err := run.At(t.Context(), simlearn.End)
		if err != nil || last.Stop == "" {
			t.Fatalf("seed %d, %+v: stopped with %q, %v", seed, s, last.Stop, err)
		}
		if objective := kit.Must(run.History(t.Context(), simlearn.End)).Series[0].Values; !slices.IsSortedFunc(objective, func(a, b float64) int { return cmp.Compare(b, a) }) {
			t.Errorf("seed %d: the objective went %v", seed, objective)
		}
		wantClose(t, fmt.Sprint("seed ", seed, ": the objective"), last.Objective, objectiveByDefinition(s, split.Train, last), 1e-6)
		if !mat.Equal(last.A, kit.Must(run.At(t.Context(), 0)).A) {
			moved++
		}
	}
	if moved < int(kit.Cases(120))/4 {
		t.Errorf("A moved in only %d runs", moved)
	}
}

func TestHalfStepsAlternateAndSnapshotsAreCopies(t *testing.T) {
	run := kit.Must(Default().Start(fewLabels("ionosphere", 20, 1)))
	at := func(step int) Snapshot { return kit.Must(run.At(t.Context(), step)) }
	if !mat.Equal(at(0).A, at(1).A) || !mat.Equal(at(1).Alpha, at(2).Alpha) || mat.Equal(at(1).A, at(2).A) || mat.Equal(at(2).Alpha, at(3).Alpha) {
		t.Error("odd steps must move α alone, and even steps A alone")
	}
	at(2).A.Matrix.(*mat.Dense).Zero()
	if at(0).Objective != 40 || mat.Norm(at(2).A, 1) == 0 || at(2).Stop != "" {
		t.Errorf("step 0 has the objective %v, and step 2 is %+v", at(0).Objective, at(2))
	}
}

func TestScoresOfRawRowsAreTheMarginsWithTheirSigns(t *testing.T) {
	split := fewLabels("ionosphere", 20, 1)
	at := kit.Must(kit.Must(Default().Start(split)).At(t.Context(), 2))
	scores := kit.Must(at.Model.Scores(split.Train))
	for i, row := range at.Labeled {
		sign := float64(2*split.Train.Y[row] - 1) // the second class is +1
		wantClose(t, "a score", scores.At(row, 0), sign*at.Margins.At(0, i), 1e-12)
	}
}

func TestARunSaysWhyItStopped(t *testing.T) {
	for want, s := range map[simlearn.Stop]Settings{
		simlearn.Converged: Paper15(),
		simlearn.Solved:    BBS(),
		simlearn.ZeroLoss:  with(PaperAll(), func(s *Settings) { s.Gamma = 1e-4 }),
		simlearn.MaxRounds: with(firstDefault(), func(s *Settings) { s.MaxRounds = 1 }),
	} {
		model := kit.Must(s.Fit(t.Context(), fewLabels("ionosphere", 10, 1).Train)).(*Model)
		if model.Stop() != want || (len(model.Info().Notes) > 0) != (want == simlearn.MaxRounds) {
			t.Errorf("stopped because %q with the notes %q, want %q", model.Stop(), model.Info().Notes, want)
		}
	}
}

func TestKLPriorByHand(t *testing.T) {
	// Columns: N(1, 1) against N(2, 4); constant; constant in each class.
	x, y := kit.Dense([][]float64{{0, 0.1, 1}, {2, 0.1, 1}, {0, 0.1, 2}, {4, 0.1, 2}}), []float64{1, 1, -1, -1}
	for prior, want := range map[Prior][]float64{
		KL: {math.Ln2 + 2.0/8 - 0.5, 0, 1}, KLPrinted: {-1, 0, 1}, Given(7, -3, 0): {7, -3, 0},
	} {
		if got := kit.Must(prior.diagonal(x, y, momentsOf(x), 3)); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%s: got %v, want %v", prior, got, want)
		}
	}
	wantClose(t, "the printed formula", KLPrinted.divergence(bell{1, 1}, bell{2, 4}, momentsOf(x).of(0)), -math.Ln2+(0.25-4+0.25)/2, 1e-12)
}

func TestLandmarks(t *testing.T) {
	x := kit.Dense([][]float64{{0}, {1}, {2}, {100}, {101}, {102}, {200}, {201}, {202}, {201}})
	split := &dataset.Split{Train: kit.Must(dataset.New(x, []string{"a", "", "", "b", "", "", "", "", "", ""}))}
	for choice, want := range map[Landmarks]string{KMeans(3): "[1 4 7]", UnlabeledRows: "[1 2 4 5 6 7 8 9]", KMeans(99): "[0 1 2 3 4 5 6 7 8 9]"} {
		run := kit.Must(with(Default(), func(s *Settings) { s.Landmarks = choice }).Start(split))
		if got := fmt.Sprint(kit.Must(run.At(t.Context(), 0)).Landmarks); got != want {
			t.Errorf("%s: got %s, want %s", choice, got, want)
		}
	}
}

func TestTiesSurviveRenaming(t *testing.T) {
	for _, labels := range [][]string{{"a", "b"}, {"b", "a"}, {"c", "a", "b"}} {
		same := mat.NewDense(len(labels), 2, nil)
		model := kit.Must(Default().Fit(t.Context(), kit.Must(dataset.New(same, labels))))
		if got := kit.Must(model.Predict(t.Context(), same)); got[1] != labels[0] {
			t.Errorf("with the labels %v, a tie went to %s", labels, got[1])
		}
	}
}

func TestCancellingKeepsFinishedSteps(t *testing.T) {
	split := fewLabels("ionosphere", 20, 1)
	run := kit.Must(Default().Start(split))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := run.Advance(simlearn.WithProgress(ctx, func(simlearn.Progress) {
		if run.Steps() == 2 {
			cancel()
		}
	}), simlearn.End)
	if !errors.Is(err, context.Canceled) || run.Steps() != 2 {
		t.Fatalf("got %v at step %d", err, run.Steps())
	}
	if got, want := kit.Must(run.At(t.Context(), simlearn.End)).Objective, kit.Must(Default().Fit(t.Context(), split.Train)).(*Model).Objective(); got != want {
		t.Errorf("continued to %v, want %v", got, want)
	}
}

func TestAFitInAGridEqualsTheSameFitAlone(t *testing.T) {
	var learners []simlearn.Learner
	for _, base := range []Settings{Paper15(), PaperAll(), with(Paper15(), func(s *Settings) { s.Seed, s.Similarity = 2, Bilinear })} {
		for _, gamma := range []float64{1e-3, 0.1, 0.01} {
			for _, lambda := range []float64{0.1, 1e-3} {
				base.Gamma, base.Lambda = gamma, lambda
				learners = append(learners, base)
			}
		}
	}
	inGrid := grid.With(t.Context(), learners)
	for seed, name := range []string{"wine", "ionosphere", "sonar", "iris"} {
		train := fewLabels(name, 10, uint64(seed)).Train
		for _, learner := range learners {
			shared, alone := kit.Must(learner.Fit(inGrid, train)).(*Model), kit.Must(learner.Fit(t.Context(), train)).(*Model)
			if !slices.Equal(kit.Must(shared.MarshalBinary()), kit.Must(alone.MarshalBinary())) {
				t.Errorf("%s, %+v: objectives %v and %v", name, learner, shared.Objective(), alone.Objective())
			}
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	wine := kit.Must(dataset.Load("wine"))
	fit := func(change func(*Settings)) error { return kit.ErrorOf(with(Default(), change).Fit(t.Context(), wine)) }
	kit.WantErrors(t, map[string]error{
		"gamma is 0; it must be above 0": fit(func(s *Settings) { s.Gamma = 0 }),
		"lambda is NaN":                  fit(func(s *Settings) { s.Lambda = math.NaN() }),
		"one of bilinear, mahalanobis":   fit(func(s *Settings) { s.Similarity = "rbf" }),
		`landmarks is "0"`:               fit(func(s *Settings) { s.Landmarks = KMeans(0) }),
		"every training row has a label": fit(func(s *Settings) { s.Landmarks = UnlabeledRows }),
		"2 weights, but the data has 13": fit(func(s *Settings) { s.Prior = Given(1, 2) }),
		`prior is "NaN"`:                 fit(func(s *Settings) { s.Prior = Given(math.NaN()) }),
		"no split":                       kit.ErrorOf(Default().Start(nil)),
		"no step -1":                     kit.ErrorOf(kit.Must(Default().Start(&dataset.Split{Train: wine})).At(t.Context(), -1)),
	})
}

// positiveClasses returns the class that is +1 in each problem.
func positiveClasses(classes int) (positives []int) {
	for class := range classes {
		if classes > 2 || class == 1 {
			positives = append(positives, class)
		}
	}
	return positives
}
