package fittest

import (
	"bytes"
	"context"
	"encoding"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

type subject struct {
	simlearn.Learner
	kind
	folder string
}

func learnerChecks(ctx context.Context, learner simlearn.Learner, folder string) []check {
	s := subject{learner, kindFor(ctx, learner), folder}
	return []check{
		{"easy data", s.learnsEasyData},
		{"awkward data", s.survivesAwkwardData},
		{"unusable data", s.refusesUnusableData},
		{"columns by name", s.matchesColumnsByName},
		{"data unchanged", s.leavesDataUnchanged},
		{"threads", s.isTheSameOnAnyThreads},
		{"cancelling", s.stopsInMidFit},
		{"saving", s.isTheSameOnceLoaded},
	}
}

func saved(value any) []byte {
	marshaler, canBeSaved := value.(encoding.BinaryMarshaler)
	if !canBeSaved {
		panic(fault{fmt.Errorf("a %T cannot be saved: it has no MarshalBinary method", value)})
	}
	return must(marshaler.MarshalBinary())
}

func (s subject) learnsEasyData(ctx context.Context) error {
	split := must(s.of(blobs(80, 3)).Split(dataset.Holdout(0.5)))
	if accuracy := must(simlearn.Accuracy(ctx, must(s.Fit(ctx, split.Train)), split.Test)); accuracy < 0.9 {
		return fmt.Errorf("its accuracy on two far-apart clouds is %.2f", accuracy)
	}
	return nil
}

func (s subject) survivesAwkwardData(ctx context.Context) (failures error) {
	plain := blobs(40, 3)
	for _, c := range []struct {
		name      string
		data      *dataset.Data
		mayRefuse bool
	}{
		{"a constant column", withColumn(0.1), false},
		{"a row of zeros", edited(func(i, _ int, v float64) float64 { return v * float64(min(i, 1)) }), false},
		{"repeated rows, one under both labels", edited(func(i, j int, _ float64) float64 { return plain.At(i%39%4, j) }), false},
		{"more features than rows", blobs(12, 30), false},
		{"one row in each class", blobs(2, 3), false},
		{"a class of one row", relabeled(func(row int) string { return []string{"lone", "a", "b"}[min(row, 1+row%2)] }), false},
		{"unlabeled rows", relabeled(func(row int) string { return []string{"a", "b", "", ""}[row%4] }), false},
		{"an offset of 1e9", edited(func(_, _ int, v float64) float64 { return v + 1e9 }), true},
		{"features of 1e150", edited(func(_, _ int, v float64) float64 { return v * 1e150 }), true},
		{"features of 1e-150", edited(func(_, _ int, v float64) float64 { return v * 1e-150 }), true},
	} {
		model, err := s.Fit(ctx, s.of(c.data))
		if err == nil {
			err = checkAnswers(ctx, model, s.of(c.data))
		} else if c.mayRefuse {
			continue
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("with %s: %w", c.name, err))
		}
	}
	return failures
}

func checkAnswers(ctx context.Context, model simlearn.Model, data *dataset.Data) error {
	predicted, err := model.Predict(ctx, data)
	if err != nil {
		return err
	}
	isUnknown := func(class string) bool { return !slices.Contains(data.Classes, class) }
	if len(predicted) != len(data.Y) || slices.ContainsFunc(predicted, isUnknown) {
		return fmt.Errorf("for %d rows of the classes %q it predicts %q", len(data.Y), data.Classes, predicted)
	}
	if m, hasMatrix := model.(simlearn.MatrixModel); hasMatrix && !(math.Abs(mat.Sum(m.A())) <= math.MaxFloat64) {
		return errors.New("its matrix is not finite")
	}
	return nil
}

func (s subject) refusesUnusableData(ctx context.Context) (failures error) {
	model := must(s.Fit(ctx, s.of(blobs(40, 3))))
	for what, err := range map[string]error{
		"fits no data":                    testkit.ErrorOf(s.Fit(ctx, nil)),
		"fits one class":                  testkit.ErrorOf(s.Fit(ctx, s.of(relabeled(func(int) string { return "a" })))),
		"fits rows with no label":         testkit.ErrorOf(s.Fit(ctx, s.of(relabeled(func(int) string { return "" })))),
		"fits a column of NaN":            testkit.ErrorOf(s.Fit(ctx, withColumn(math.NaN()))),
		"predicts for no rows":            testkit.ErrorOf(model.Predict(ctx, nil)),
		"predicts with a feature missing": testkit.ErrorOf(model.Predict(ctx, mat.NewDense(1, 2, nil))),
		"predicts for an infinite value":  testkit.ErrorOf(model.Predict(ctx, withColumn(math.Inf(1)))),
	} {
		if err == nil {
			failures = errors.Join(failures, fmt.Errorf("it %s, with no error", what))
		}
	}
	return failures
}

func (s subject) matchesColumnsByName(ctx context.Context) error {
	if s.isStrings {
		return nil // they have no columns
	}
	data := blobs(40, 3)
	swapped := edited(func(i, j int, _ float64) float64 { return data.At(i, []int{1, 0, 2}[j]) })
	swapped.Features[0], swapped.Features[1] = swapped.Features[1], swapped.Features[0]
	model := must(s.Fit(ctx, data))
	if !slices.Equal(must(model.Predict(ctx, swapped)), must(model.Predict(ctx, data.X))) {
		return errors.New("it predicts otherwise when two named columns change places; use dataset.Align")
	}
	return nil
}

func (s subject) leavesDataUnchanged(ctx context.Context) error {
	split := s.overlapping(1)
	before := split.Fingerprint()
	must(must(s.Fit(ctx, split.Train)).Predict(ctx, split.Test))
	if split.Fingerprint() != before {
		return errors.New("it changes the rows that it is given")
	}
	return nil
}

func (s subject) isTheSameOnAnyThreads(ctx context.Context) error {
	fitted := func(threads int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		train := must(s.of(must(dataset.Waveform(600, 1))).Split(dataset.Plan{Labels: 50})).Train
		return saved(must(s.Fit(ctx, train)))
	}
	if !bytes.Equal(fitted(1), fitted(8)) {
		return errors.New("its models on one thread and on eight differ; seed each random choice, and sum in a fixed order")
	}
	return nil
}

// stopsInMidFit needs no clock: the context counts how often it is asked, and ends at a given count.
func (s subject) stopsInMidFit(ctx context.Context) error {
	train := s.overlapping(1).Train
	looks := func(learner simlearn.Learner) int64 {
		counter := &testkit.Countdown{Context: ctx, Last: math.MaxInt64}
		must(learner.Fit(counter, train))
		return counter.Asked.Load()
	}
	whole := looks(s.Learner)
	for _, last := range []int64{0, whole / 8, whole / 4, whole / 2} {
		if _, err := s.Fit(&testkit.Countdown{Context: ctx, Last: last}, train); !errors.Is(err, context.Canceled) {
			return fmt.Errorf("cancelled after %d of its %d calls of ctx.Err, its Fit gives the error %s", last, whole, fmt.Sprint(err))
		}
	}
	for _, setting := range eval.Settings(s.Learner) {
		steps, isCount := setting.Value.(int)
		isLimit := slices.Contains([]string{"epochs", "batches", "max_rounds"}, setting.Name) && isCount && steps > 1
		if isLimit && !s.endsEarly(ctx, train) && looks(must(eval.Set(s.Learner, setting.Name, 1))) >= whole {
			return fmt.Errorf("it calls ctx.Err no more often with %s=%d than with 1, so it cannot stop in mid-fit", setting.Name, steps)
		}
	}
	return nil
}

// endsEarly tells a fit that takes one step, whatever its limit.
func (s subject) endsEarly(ctx context.Context, train *dataset.Data) bool {
	model, tells := must(s.Fit(ctx, train)).(simlearn.ObjectiveModel)
	return tells && slices.Contains([]simlearn.Stop{simlearn.Solved, simlearn.ZeroLoss, simlearn.ClosedForm}, model.Stop())
}

func (s subject) isTheSameOnceLoaded(ctx context.Context) error {
	split, path := s.overlapping(1), filepath.Join(s.folder, "model")
	model := must(s.Fit(ctx, split.Train))
	must(0, simlearn.Save(path, model))
	loaded := must(eval.LoadModel(path))
	if !slices.Equal(must(loaded.Predict(ctx, split.Test)), must(model.Predict(ctx, split.Test))) {
		return errors.New("the loaded model predicts otherwise")
	}
	content := saved(model)
	if !bytes.Equal(saved(loaded), content) {
		return errors.New("saving the loaded model gives another file")
	}
	must(0, os.WriteFile(path, content[:len(content)-1], 0o644))
	if _, err := eval.LoadModel(path); !errors.Is(err, simlearn.ErrDamaged) {
		return fmt.Errorf("a file that is cut short gives the error %s", fmt.Sprint(err))
	}
	return nil
}
