package sila

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// loudAndTelling has three loud directions that say nothing, which a PCA would keep, and a quiet one that tells the class.
func loudAndTelling(rows int) *dataset.Split {
	random := rand.New(rand.NewPCG(1, 11))
	x, labels := Gaussian(random, rows, 20), make([]int, rows)
	for i := range labels {
		labels[i] = i % 2
		row, loud := x.RawRowView(i), Gaussian(random, 1, 3)
		for j := range 18 {
			row[j] += 2 * loud.At(0, j%3)
		}
		row[19] += 5 * float64(labels[i])
	}
	return Must(Must(dataset.New(x, labels)).Split(dataset.Holdout(0.3)))
}

func rankLearners(rank int) []simlearn.Learner {
	adaptive, oasis := Adaptive(), OASIS()
	adaptive.Rank, oasis.Rank, oasis.C = rank, rank, 0.1
	return []simlearn.Learner{adaptive, oasis}
}

func TestARankLearnsAMapBeyondThePrincipalComponents(t *testing.T) {
	split := loudAndTelling(600)
	for _, learner := range rankLearners(3) {
		model := Must(learner.Fit(t.Context(), split.Train)).(*PSDModel)
		if accuracy := Must(simlearn.Accuracy(t.Context(), model, split.Test)); accuracy < 0.9 {
			t.Errorf("%s has an accuracy of %v", learner.Name(), accuracy)
		}
		mapped := Must(model.Transform(split.Train))
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, mapped, nil)
		if covariance.SymmetricDim() != 3 || covariance.At(0, 0) < covariance.At(1, 1) || covariance.At(1, 1) < covariance.At(2, 2) {
			t.Errorf("%s: the outputs are not three in order of variance:\n%v", learner.Name(), mat.Formatted(&covariance))
		}
		var dots mat.Dense
		dots.Mul(mapped, mapped.T())
		if !mat.EqualApprox(&dots, Must(model.Similarities(t.Context(), split.Train, split.Train)), 1e-12) {
			t.Errorf("%s: the similarity is not the outputs' dot product", learner.Name())
		}
		rows := withConstant(Must(model.classifier.Input(split.Train)), model.meta.Constant)
		x, y, a := rows.RowView(0), rows.RowView(1), model.A()
		cosine := mat.Inner(x, a, y) / math.Sqrt(mat.Inner(x, a, x)*mat.Inner(y, a, y))
		values, _ := eigenOf(a)
		if math.Abs(cosine-dots.At(0, 1)) > 1e-12 || values[len(values)-4] > 1e-12 {
			t.Errorf("%s: A has the eigenvalues %v and gives the cosine %v, want %v", learner.Name(), values, cosine, dots.At(0, 1))
		}
		var loaded PSDModel
		if err := loaded.UnmarshalBinary(Must(model.MarshalBinary())); err != nil || !mat.Equal(Must(loaded.Transform(split.Train)), mapped) ||
			!slices.Equal(Must(loaded.Predict(t.Context(), split.Test)), Must(model.Predict(t.Context(), split.Test))) {
			t.Errorf("%s differs after loading, or failed with %v", learner.Name(), err)
		}
	}
}

func TestARankAboveWhatTheRowsHaveGetsANote(t *testing.T) {
	for rows, want := range map[int]int{60: 20, 12: 8} {
		train := loudAndTelling(rows).Train
		for _, learner := range rankLearners(50) {
			model := Must(learner.Fit(t.Context(), train)).(*PSDModel)
			_, outputs := Must(model.Transform(train)).Dims()
			if notes := strings.Join(model.Info().Notes, "; "); outputs != want || !strings.Contains(notes, "rank is 50") {
				t.Errorf("%s on %d rows has %d outputs and the notes %q", learner.Name(), len(train.Y), outputs, notes)
			}
		}
	}
}

func TestARankNeedsNoFullMatrix(t *testing.T) {
	const features = 2100
	train := Must(dataset.New(Gaussian(rand.New(rand.NewPCG(1, 12)), 12, features), slices.Repeat([]int{0, 1}, 6)))
	train.Limits.MatrixCells = 1e5
	for _, learner := range rankLearners(2) {
		model := Must(learner.Fit(t.Context(), train)).(*PSDModel)
		rows := withConstant(Must(model.classifier.Input(train)), model.meta.Constant)
		l := model.l.(interface{ ColView(int) mat.Vector })
		a := model.A()
		if size, _ := a.Dims(); size != rows.RawMatrix().Cols || math.Abs(a.At(5, 9)-mat.Dot(l.ColView(5), l.ColView(9))) > 1e-15 {
			t.Errorf("%s: A is not LᵀL", learner.Name())
		}
	}
}

func TestARunWithARankStepsSavesAndContinues(t *testing.T) {
	s, split := Adaptive(), loudAndTelling(200)
	s.Rank, s.Batches = 4, 20
	whole := Must(s.Start(split))
	want := Must(whole.At(t.Context(), simlearn.End))
	for _, stop := range []int{-1, 0, 3, 20} {
		first, second := Must(s.Start(split)), Must(s.Start(split))
		if stop >= 0 {
			Must(first.At(t.Context(), stop))
		}
		if err := second.UnmarshalBinary(Must(first.MarshalBinary())); err != nil || second.Steps() != max(0, stop) {
			t.Fatalf("saved at %d, loaded at %d with %v", stop, second.Steps(), err)
		}
		got, early := Must(second.At(t.Context(), simlearn.End)), Must(second.At(t.Context(), 1))
		if !mat.Equal(got.A, want.A) || !mat.Equal(got.Mean, want.Mean) || !mat.Equal(early.A, Must(whole.At(t.Context(), 1)).A) {
			t.Errorf("a run saved at %d goes on differently", stop)
		}
	}
	var change mat.Dense
	change.Sub(want.A, Must(whole.At(t.Context(), 19)).A)
	if !mat.EqualApprox(&change, want.Change, 1e-13) || mat.Norm(&change, 2) == 0 {
		t.Error("Change is not the difference between two steps' matrices")
	}
}

func TestABlockOfTripletsMovesAMapAsOneAtATimeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 13))
	block, got := triplets{Gaussian(random, 9, 7), Gaussian(random, 9, 7)}, Gaussian(random, 3, 7)
	want, moved := mat.DenseCopyOf(got), 0
	for i := range 9 {
		x, g := block.x.RowView(i), block.gaps.RowView(i)
		loss := func(l *mat.Dense) float64 {
			var lx, lg mat.VecDense
			lx.MulVec(l, x)
			lg.MulVec(l, g)
			return 1 - mat.Dot(&lx, &lg)
		}
		downhill := make([]float64, 21) // by central differences, which are exact for a quadratic
		for k := range downhill {
			up, down := mat.DenseCopyOf(want), mat.DenseCopyOf(want)
			up.RawMatrix().Data[k]++
			down.RawMatrix().Data[k]--
			downhill[k] = (loss(down) - loss(up)) / 2
		}
		if loss(want) > 0 {
			floats.AddScaled(want.RawMatrix().Data, min(0.05, loss(want)/floats.Dot(downhill, downhill)), downhill)
			moved++
		}
	}
	if updates := Must(block.moveMap(t.Context(), got, 0.05)); updates != moved || moved < 3 || !mat.EqualApprox(got, want, 1e-10) {
		t.Errorf("%d updates gave\n%v\nwant %d and\n%v", updates, mat.Formatted(got), moved, mat.Formatted(want))
	}
}

func TestABlockOfTripletsMovesAMatrixAsOneAtATimeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 14))
	block, got := triplets{Gaussian(random, 20, 50), Gaussian(random, 20, 50)}, Gaussian(random, 50, 50)
	want := mat.DenseCopyOf(got)
	moved := block.moveSmallMatrix(want.RawMatrix().Data, 0.02)
	if updates := Must(block.moveMatrix(t.Context(), got, 0.02)); updates != moved || moved < 5 || !mat.EqualApprox(got, want, 1e-12) {
		t.Errorf("%d updates differ from the %d that were taken in turn", updates, moved)
	}
}
