package sila

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

// plainAdaptive is the formulas of docs/sila.md with gonum matrices and full sorts, on unscaled rows.
type plainAdaptive struct {
	AdaptiveSettings
	x       *mat.Dense
	classes []int
	a       *mat.Dense
}

func newPlainAdaptive(s AdaptiveSettings, data *dataset.Data) *plainAdaptive {
	x, rows := data.X, len(data.Y)
	if s.Constant != 0 {
		x = &mat.Dense{}
		x.Augment(data.X, mat.NewVecDense(rows, slices.Repeat([]float64{s.Constant * mat.Norm(data.X, 2) / math.Sqrt(float64(rows))}, rows)))
	}
	return &plainAdaptive{s, x, data.Y, identity(x.RawMatrix().Cols)}
}

func (p *plainAdaptive) z(i int) *mat.VecDense {
	z := mat.VecDenseCopyOf(p.x.RowView(i))
	z.ScaleVec(1/math.Sqrt(mat.Inner(z, p.a, z)), z)
	return z
}

// batch takes the rows that the visits name, and checks the rest of each visit.
func (p *plainAdaptive) batch(t *testing.T, where string, visits []Visit) {
	size, _ := p.a.Dims()
	g, distance := mat.NewDense(size, size, nil), 0.0
	for _, v := range visits {
		similarity := func(j int) float64 { return mat.Inner(p.z(v.Row), p.a, p.z(j)) }
		targets, impostors := nearestByClass(p.classes, v.Row, p.K, similarity)
		k := min(len(targets), len(impostors))
		wantInts(t, where+"targets", rowsOf(v.Targets), targets[:k])
		wantInts(t, where+"impostors", rowsOf(v.Impostors), impostors[:k])
		var toTargets, margin float64
		for i := range k {
			toTargets, margin = toTargets+1-similarity(targets[i]), margin+similarity(targets[i])-similarity(impostors[i])
			if math.Abs(v.Targets[i].Similarity-similarity(targets[i])) > 1e-9 {
				t.Errorf("%s%+v has the wrong similarity", where, v.Targets[i])
			}
		}
		violates := k > 0 && margin <= p.Margin*toTargets
		if v.Updated != violates || math.Abs(v.Margin-margin) > 1e-9 || math.Abs(v.Needed-p.Margin*toTargets) > 1e-9 {
			t.Errorf("%s%+v, want the margin %v of %v", where, v, margin, p.Margin*toTargets)
		}
		for i := 0; violates && i < k; i++ {
			var gap mat.VecDense
			gap.SubVec(p.z(v.Row), p.z(impostors[i]))
			g.RankOne(g, +1, &gap, &gap)
			gap.SubVec(p.z(v.Row), p.z(targets[i]))
			g.RankOne(g, -1, &gap, &gap)
		}
		distance += toTargets / float64(len(visits))
	}
	if mat.Norm(g, 2) == 0 {
		return
	}
	rate := p.Rate / (float64(p.BatchSize) * distance)
	var step mat.Dense
	if step.Mul(g, p.a); p.MaxStep > 0 {
		// The extremes of xᵀAGAx / xᵀAx are eigenvalues of GA.
		var e mat.Eigen
		e.Factorize(&step, mat.EigenNone)
		for _, value := range e.Values(nil) {
			rate = min(rate, p.MaxStep/math.Abs(real(value)))
		}
	}
	step.Product(p.a, g, p.a)
	step.Scale(rate, &step)
	step.Add(&step, p.a)
	p.a = raised(&step, 1e-6)
	p.a.Scale(float64(size)/mat.Trace(p.a), p.a)
}

func TestAdaptiveFollowsItsFormulas(t *testing.T) {
	for seed := range Cases(40) {
		random := rand.New(rand.NewPCG(seed, 4))
		s := Adaptive()
		s.Scale, s.Seed, s.Batches, s.BatchSize, s.K = dataset.ScaleNone, seed, 6, OneOf(random, 14, 20, 512), OneOf(random, 1, 3)
		s.Constant, s.Margin, s.MaxStep = OneOf(random, 0.0, 3), OneOf(random, 0, 0.5), OneOf(random, 0, 0.3, 0.75)
		if s.MaxStep == 0 {
			s.Rate = 0.5
		}
		data := noisyClasses(random, 40)
		plain, run := newPlainAdaptive(s, data), Must(s.Start(&dataset.Split{Train: data}))
		var sum mat.Dense
		sum.Scale(0, plain.a)
		var visited []int
		for step := 1; step <= s.Batches && !t.Failed(); step++ {
			at, where, before := Must(run.At(t.Context(), step)), fmt.Sprintf("seed %d, batch %d: ", seed, step), plain.a
			plain.batch(t, where, at.Batch)
			var mean, after mat.Dense
			sum.Add(&sum, plain.a)
			mean.Scale(1/float64(step), &sum)
			after.Add(before, at.Change)
			wantMatrix(t, where+"A", at.A, plain.a)
			wantMatrix(t, where+"the mean", at.Mean, &mean)
			wantMatrix(t, where+"the change", &after, plain.a)
			for _, v := range at.Batch {
				visited = append(visited, v.Row)
			}
		}
		if epoch := slices.Compact(slices.Sorted(slices.Values(visited[40:80]))); len(epoch) != 40 || slices.Equal(visited[:40], visited[40:80]) {
			t.Fatalf("seed %d: the rows were visited as %v", seed, visited)
		}
	}
}

func TestAdaptiveReachesItsAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("fits all of Letter")
	}
	// Waveform is the original file if GOODSIM_DATA has it, and otherwise generated.
	for name, want := range map[string]float64{"letter": 0.975, "waveform": 0.83} {
		split := Must(Must(dataset.Load(name)).Split(dataset.FirstRows(0.8)))
		if got := Must(simlearn.Accuracy(t.Context(), Must(Adaptive().Fit(t.Context(), split.Train)), split.Test)); got < want {
			t.Errorf("%s: %v, want at least %v", name, got, want)
		}
	}
}

func wineSplit() *dataset.Split {
	return Must(Must(dataset.Load("wine")).Split(dataset.Plan{Test: 0.2, Validation: 0.2, Seed: 1}))
}

func sameState(a, b AdaptiveSnapshot) bool {
	return a.Step == b.Step && a.Stop == b.Stop && mat.Equal(a.A, b.A) && mat.Equal(a.Change, b.Change) && mat.Equal(a.Mean, b.Mean) &&
		reflect.DeepEqual(a.Batch, b.Batch) && slices.Equal(Must(a.Model.MarshalBinary()), Must(b.Model.MarshalBinary()))
}

func TestAdaptiveStepsAreTheSameAfterSavingAndLookingBack(t *testing.T) {
	s, split := Adaptive(), wineSplit()
	s.BatchSize = 40
	unbroken := Must(s.Start(split))
	var states []AdaptiveSnapshot
	for step := range s.Batches + 1 {
		states = append(states, Must(unbroken.At(t.Context(), step)))
	}
	for _, savedAt := range []int{0, 3, unbroken.spacing, s.Batches} {
		first, second := Must(s.Start(split)), Must(s.Start(split))
		Must(0, first.Advance(t.Context(), savedAt))
		Must(0, second.UnmarshalBinary(Must(first.MarshalBinary())))
		for _, step := range []int{savedAt + 3, 1, simlearn.End, 0, 11} {
			if !sameState(Must(second.At(t.Context(), step)), states[min(step, s.Batches)]) {
				t.Errorf("saved at step %d, step %d differs", savedAt, step)
			}
		}
		if !slices.Equal(Must(second.MarshalBinary()), Must(unbroken.MarshalBinary())) {
			t.Errorf("saved at step %d, the finished run differs", savedAt)
		}
	}
	last := states[s.Batches]
	if !mat.Equal(last.Mean, Must(s.Fit(t.Context(), split.Train)).(*PSDModel).A()) || last.Stop == "" || states[1].Stop != "" {
		t.Error("the last step is not the fit, or does not say that it is the last")
	}
	last.A.Matrix.(*mat.Dense).Zero()
	last.Mean.Matrix.(*mat.Dense).Zero()
	if again := Must(unbroken.At(t.Context(), simlearn.End)); mat.Norm(again.A, 2) == 0 || mat.Norm(last.Model.A(), 2) == 0 {
		t.Error("a snapshot is no copy")
	}

	other, saved := s, Must(unbroken.MarshalBinary())
	other.Rate++
	WantErrors(t, map[string]error{
		"other settings":      Must(other.Start(split)).UnmarshalBinary(saved),
		"other data":          Must(s.Start(&dataset.Split{Train: split.Test})).UnmarshalBinary(saved),
		"a run from Start":    new(AdaptiveRun).UnmarshalBinary(saved),
		"there is no step -1": ErrorOf(unbroken.At(t.Context(), -1)),
		"snapshot is empty":   func() error { _, _, err := (AdaptiveSnapshot{}).Accuracy(t.Context()); return err }(),
	})
}

func TestAdaptiveHistoryAgreesWithItsSnapshots(t *testing.T) {
	run := Must(Adaptive().Start(wineSplit()))
	h := Must(run.History(t.Context(), 7))
	if !floats.Equal(h.X, []float64{0, 1, 2, 3, 4, 5, 6, 7}) || len(h.Series) != 3 || h.Backend != search.CPU().Name() {
		t.Fatalf("%+v", h)
	}
	for step := 1; step <= 7; step++ {
		at := Must(run.At(t.Context(), step))
		validation, test, err := at.Accuracy(t.Context())
		share := float64(len(slices.DeleteFunc(slices.Clone(at.Batch), func(v Visit) bool { return !v.Updated }))) / float64(len(at.Batch))
		if err != nil || h.Series[0].Values[step] != share || h.Series[1].Values[step] != validation || h.Series[2].Values[step] != test {
			t.Errorf("step %d has %v, %v, %v, %v, but the history %+v", step, share, validation, test, err, h.Series)
		}
	}
}

func TestCancellingKeepsTheBatchesDone(t *testing.T) {
	run := Must(Adaptive().Start(wineSplit()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := run.Advance(simlearn.WithProgress(ctx, func(p simlearn.Progress) {
		if p.Done == 5 {
			cancel()
		}
	}), simlearn.End)
	if !errors.Is(err, context.Canceled) || run.Steps() != 5 {
		t.Fatalf("got %v at step %d", err, run.Steps())
	}
	last := Must(run.At(search.WithBackend(t.Context(), search.Reference()), simlearn.End))
	if !mat.Equal(last.Mean, Must(Adaptive().Fit(t.Context(), wineSplit().Train)).(*PSDModel).A()) {
		t.Error("the continued run differs from an unbroken one")
	}
	if got, want := last.Model.Info().Backend, search.CPU().Name()+" and reference"; got != want {
		t.Errorf("it was computed on %q, want %q", got, want)
	}
}
func wantMatrix(t *testing.T, what string, got, want mat.Matrix) {
	t.Helper()
	have, should := mat.DenseCopyOf(got).RawMatrix().Data, mat.DenseCopyOf(want).RawMatrix().Data
	if gap := floats.Distance(have, should, math.Inf(1)); !(gap <= 1e-9*floats.Norm(should, math.Inf(1))) {
		t.Errorf("%s is off by %v", what, gap)
	}
}

func wantInts(t *testing.T, what string, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
