package jsl

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/grid"
	"github.com/goodsim/goodsim/simlearn/internal/hinge"
	kit "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// wideSplit has three classes that overlap, a constant column and a repeated row.
func wideSplit(rows, features int, seed uint64) *dataset.Split {
	x, labels := kit.Gaussian(rand.New(rand.NewPCG(seed, 11)), rows, features), make([]int, rows)
	for i := range labels {
		labels[i] = i % 3
		x.RawRowView(i)[labels[i]] += 2
		x.Set(i, features-1, 0.1)
	}
	x.SetRow(1, x.RawRowView(0))
	return kit.Must(kit.Must(dataset.New(x, labels)).Split(dataset.Holdout(0.2)))
}

func TestTheWideStepsMatchTheOracles(t *testing.T) {
	for _, c := range kit.OracleCases[oracleCase](t, 16) {
		p := c.problem(Exact)
		p.kernel.wide = true
		fixed := kit.Must(p.evaluate(t.Context(), c.A, weightsOf(c.Alpha)))
		wantClose(t, c.Name+": the loss after the α step", kit.Must(p.alphaStep(t.Context(), fixed, false)).loss, c.AlphaStep.Hinge, 1e-6)
		wantClose(t, c.Name+": the objective after the A step", kit.Must(p.aStep(t.Context(), fixed)).objective, c.AStep.Objective, 1e-6)
	}
	for _, c := range beyondCases(t) {
		p, a := c.variant(Gaussian, false)
		p.kernel.wide = true
		scores := kit.Must(p.kernel.scores(t.Context(), p.x, a, weightsOf(c.Alpha)))
		for i, want := range c.GaussianScores {
			wantClose(t, c.Name+": a score", scores[i], want, 1e-9)
		}
		after := kit.Must(p.alphaStep(t.Context(), kit.Must(p.evaluate(t.Context(), a, weights{})), false))
		wantClose(t, c.Name+": the gaussian's loss after the α step", after.loss, c.GaussianAlphaStep, 1e-6)
	}
}

// A narrow kernel subtracts each pair of rows, so nothing cancels in it.
func TestProductsMatchTheDefinitionFarFromTheOrigin(t *testing.T) {
	const rows, d = 250, 70
	for seed := range kit.Cases(24) {
		random := rand.New(rand.NewPCG(seed, 12))
		x, offset := kit.Gaussian(random, rows, d), []float64{0, 30, 1e9}[seed%3]
		floats.AddConst(offset, x.RawMatrix().Data)
		a, alpha := kit.Gaussian(random, 1, d).RawRowView(0), weightsOf(kit.Gaussian(random, 1, 9).RawRowView(0))
		y := slices.Repeat([]float64{1, -1}, rows/2)
		k := kernel{similarity: kit.OneOf(random, Gaussian, Gaussian, Mahalanobis, Bilinear), variance: kit.OneOf(random, 1e-12, d)}
		k.landmarks = mat.DenseCopyOf(x.Slice(0, 9, 0, d))
		k.clip(a)
		wide := k
		wide.wide = true
		got := kit.Must(wide.signedMatrix(t.Context(), x, y, a))
		want := signRows(kit.Must(k.between(t.Context(), a, x, k.landmarks)), y)
		if got.Right != nil || !mat.EqualApprox(got.Left, want, 1e-9) {
			t.Errorf("seed %d, %s: the first row is %v, want %v", seed, k.similarity, got.Left.RawRowView(0), want.RawRowView(0))
		}
		if k.similarity != Gaussian || k.variance < 1 {
			continue
		}
		tangent := func(k kernel) hinge.Box {
			p := problem{settings: new(Default()), kernel: &k, x: x, y: y, prior: a}
			return kit.Must(p.tangent(t.Context(), state{a: a, alpha: alpha}))
		}
		products, loops := tangent(wide), tangent(k)
		if !mat.EqualApprox(products.G, loops.G, 1e-9) || !floats.EqualApprox(products.Offsets, loops.Offsets, 1e-9) {
			t.Errorf("seed %d: the first gradient is %v, want %v", seed, products.G.RawRowView(0), loops.G.RawRowView(0))
		}
	}
}

// The step is not convex, so either way may end lower on one problem.
func TestTheWideGaussianStepGainsAsMuchAsTheTrustRegion(t *testing.T) {
	var gains [2]float64
	for seed := range uint64(3) {
		run := kit.Must(with(Default(), func(s *Settings) { s.Landmarks = Random(12) }).Start(wideSplit(400, 20, seed)))
		kit.Must(0, run.Advance(t.Context(), 1))
		for c, from := range run.states[1] {
			for way := range gains {
				run.kernel.wide = way == 1
				after := kit.Must(run.problems[c].aStep(t.Context(), from))
				gains[way] += from.objective - kit.Must(run.problems[c].evaluate(t.Context(), after.a, after.alpha)).objective
			}
		}
	}
	if gains[0] < 10 || gains[1] < 0.95*gains[0] {
		t.Errorf("the trust region gains %v, and the wide step %v", gains[0], gains[1])
	}
}

func TestAWideStretchMatchesTheSingularValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 13))
	for _, count := range []int{1, 5, 40} {
		for _, unit := range []float64{1e-90, 1, 1e90} {
			anchors, x := kit.Gaussian(random, count, 12), kit.Gaussian(random, 4, 12)
			s := kit.OneOf(random, stretch{-0.5, 0.3}, stretch{0.25, 0.1})
			anchors.Scale(unit, anchors)
			x.Scale(unit, x)
			mean := meanRow(anchors)
			got := kit.Must(kit.Must(s.byProducts(t.Context(), centred(anchors, mean), mean))(t.Context(), x))
			want := kit.Must(kit.Must(s.byAxes(centred(anchors, mean), mean))(t.Context(), x))
			if !(floats.Distance(got.RawMatrix().Data, want.RawMatrix().Data, math.Inf(1)) < 1e-11*unit) {
				t.Errorf("%d anchors: got %v, want %v", count, got.RawRowView(0), want.RawRowView(0))
			}
		}
	}
}

func wideVariants() []Settings {
	all := []Settings{Default(), Paper15(), PaperAll(), BBS(), Default(), Paper15(), Default(), Default(), Paper15()}
	all[4].Shape, all[4].Norm = Rank+"+"+Whiten+"+"+Smooth, L1
	all[5].Similarity, all[5].Norm = Bilinear, L1
	all[6].Solver = Subgradient
	all[7].Form, all[8].Form = simlearn.Full, simlearn.Full
	for i := range all {
		all[i].MaxRounds, all[i].Iterations, all[i].Gamma = 2, 1, 0.2
	}
	all[6].Iterations = 5
	return all
}

func TestWideRunsResumeOnAnyThreadsAndTheirModelsReload(t *testing.T) {
	split := wideSplit(45, mostNarrow+1, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for i, s := range wideVariants() {
		whole, first, second := kit.Must(s.Start(split)), kit.Must(s.Start(split)), kit.Must(s.Start(split))
		runtime.GOMAXPROCS(1)
		last := kit.Must(whole.At(t.Context(), 4))
		runtime.GOMAXPROCS(8)
		kit.Must(0, first.Advance(t.Context(), 1))
		kit.Must(0, second.UnmarshalBinary(kit.Must(first.MarshalBinary())))
		kit.Must(0, second.Advance(t.Context(), 4))
		if !slices.Equal(kit.Must(whole.MarshalBinary()), kit.Must(second.MarshalBinary())) {
			t.Errorf("variant %d: a step, a save and three more on eight threads differ from four on one", i)
		}
		var loaded Model
		kit.Must(0, loaded.UnmarshalBinary(kit.Must(last.Model.MarshalBinary())))
		if !mat.Equal(kit.Must(loaded.Scores(split.Test)), kit.Must(last.Model.Scores(split.Test))) {
			t.Errorf("variant %d: the loaded model differs", i)
		}
		objectives := kit.Must(whole.History(t.Context(), 4)).Series[0].Values
		if !slices.IsSortedFunc(objectives, func(a, b float64) int { return cmp.Compare(b, a) }) {
			t.Errorf("variant %d: the objective went %v", i, objectives)
		}
		wantClose(t, "the margins' loss", hinge.Loss(mat.DenseCopyOf(last.Margins).RawMatrix().Data), last.Loss, 1e-12)
		if s.Similarity != Gaussian && s.Form == "" {
			wantClose(t, "the objective", last.Objective, objectiveByDefinition(s, split.Train, last), 1e-9)
		}
	}
}

func TestWideFitsTakeAwkwardRowsAndSettings(t *testing.T) {
	for seed := range kit.Cases(150) {
		random := rand.New(rand.NewPCG(seed, 14))
		rows, kind := kit.OneOf(random, 2, 7, 40), random.IntN(5)
		x, labels := kit.Gaussian(random, rows, mostNarrow+6), make([]int, rows)
		x.Apply(func(i, k int, value float64) float64 {
			return []float64{value, 0, float64(i % 3), math.Floor(value / 2), 1e9 + value*float64(k%4)}[kind]
		}, x)
		for i := range labels {
			labels[i] = i % 2
		}
		s := kit.OneOf(random, Default(), Paper15(), PaperAll())
		s.Norm, s.Gamma, s.Lambda = kit.OneOf(random, L1, L2), kit.OneOf(random, 1, 0.1, 1e-3), kit.OneOf(random, 0, 1e-4, 0.1, 10)
		s.Scale = kit.OneOf(random, dataset.ScaleBall, dataset.ScaleNone, dataset.ScaleRow)
		s.Shape = kit.OneOf(random, Unshaped, Unshaped, Whiten)
		s.Bandwidth, s.MaxRounds = kit.OneOf(random, 0, 0, 1e-4, 1e6), 3
		run := kit.Must(s.Start(&dataset.Split{Train: kit.Must(dataset.New(x, labels))}))
		if err := run.Advance(t.Context(), simlearn.End); err != nil {
			t.Fatalf("seed %d, %+v: %v", seed, s, err)
		}
		for step := 1; step <= run.Steps(); step++ {
			before, after := run.states[step-1][0], run.states[step][0]
			if !(after.objective <= before.objective) || !run.kernel.allows(after.a, len(after.a)) {
				t.Errorf("seed %d, step %d: the objective went from %v to %v, at %v", seed, step, before.objective, after.objective, after.a)
			}
		}
	}
}

func TestAWideRunCancelledAtAnyMomentGoesOnAsIfItWereNot(t *testing.T) {
	split := wideSplit(45, mostNarrow+1, 2)
	moments := int64(max(2, kit.Cases(6)))
	for i, s := range wideVariants() {
		whole, counter := kit.Must(s.Start(split)), &kit.Countdown{Context: t.Context(), Last: math.MaxInt64}
		kit.Must(0, whole.Advance(counter, simlearn.End))
		for moment := range moments {
			run := kit.Must(s.Start(split))
			ctx := &kit.Countdown{Context: t.Context(), Last: counter.Asked.Load() * (2*moment + 1) / (2 * moments)}
			err := run.Advance(ctx, simlearn.End)
			if later := ctx.Asked.Load() - ctx.Last; !errors.Is(err, context.Canceled) || later > 100 {
				t.Errorf("variant %d, moment %d: got %v, after %d more looks at the context", i, moment, err, later)
			}
			kit.Must(0, run.Advance(t.Context(), simlearn.End))
			if !slices.Equal(kit.Must(run.MarshalBinary()), kit.Must(whole.MarshalBinary())) {
				t.Errorf("variant %d, moment %d: the run went on differently", i, moment)
			}
		}
	}
}

func TestProgressMovesWithinAHalfStep(t *testing.T) {
	split := wideSplit(45, mostNarrow+1, 3)
	for i, s := range wideVariants() {
		run, step := kit.Must(s.Start(split)), 2
		if s.FixedA {
			step = 1
		}
		kit.Must(0, run.Advance(t.Context(), step-1))
		var done []int
		var last simlearn.Progress
		kit.Must(0, run.Advance(simlearn.WithProgress(t.Context(), func(p simlearn.Progress) { done, last = append(done, p.Done), p }), step))
		least := 1 + len(run.problems)
		if s.Form == simlearn.Full || s.Solver == Subgradient {
			least *= 2
		}
		if !slices.IsSorted(done) || len(slices.Compact(done)) < least || last.Done != last.Total {
			t.Errorf("variant %d: the reports went %v, and ended with %+v", i, done, last)
		}
	}
}

// The similarity answers only after it has seen two reports come while it waits.
func TestALongPieceOfWorkKeepsReporting(t *testing.T) {
	var waiting sync.Once
	reports := make(chan simlearn.Progress)
	slow := simlearn.SimilarityFunc(func(x, u []float64) float64 {
		waiting.Do(func() {
			for range 2 {
				if p := <-reports; p.Done != 0 || p.Total != 1 {
					t.Errorf("the report is %+v", p)
				}
			}
		})
		return x[0] * u[0]
	})
	ctx := simlearn.WithProgress(t.Context(), func(p simlearn.Progress) {
		select {
		case reports <- p:
		default:
		}
	})
	kit.Must(BBSWith(slow).Fit(ctx, fewLabels("sonar", 5, 1).Train))
}

func TestFoldsThatShareTheirRowsFitAsTheyWouldAlone(t *testing.T) {
	shaped := with(Default(), func(s *Settings) { s.Shape, s.Landmarks = Whiten, KMeans(10) })
	learners := []simlearn.Learner{shaped, with(Default(), func(s *Settings) { s.Landmarks = UnlabeledRows })}
	inGrid, train := grid.With(t.Context(), learners), wideSplit(45, 5, 4).Train
	for fold := range 3 {
		rest := *train
		rest.Y = slices.Clone(train.Y)
		copy(rest.Y[5*fold:], slices.Repeat([]int{dataset.Unlabeled}, 5))
		for i, learner := range learners {
			shared, alone := kit.Must(learner.Fit(inGrid, &rest)).(*Model), kit.Must(learner.Fit(t.Context(), &rest)).(*Model)
			if !slices.Equal(kit.Must(shared.MarshalBinary()), kit.Must(alone.MarshalBinary())) {
				t.Errorf("fold %d, learner %d: objectives %v and %v", fold, i, shared.Objective(), alone.Objective())
			}
		}
	}
}
