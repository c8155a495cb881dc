package sila

import (
	"context"
	"encoding"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

// fitted is what every model of this package offers.
type fitted interface {
	simlearn.Model
	simlearn.Similarity
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	Info() simlearn.Info
	A() simlearn.NamedMatrix
}

func relatives(scale dataset.Scale) []simlearn.Learner {
	adaptive, plain, full, diagonal, gcosla, oasis := Adaptive(), Adaptive(), ESiLA(), ESiLA(), GCosLA(), OASIS()
	plain.Label, plain.Constant, diagonal.Label, diagonal.Form = "no constant", 0, "diagonal", simlearn.Diagonal
	adaptive.Batches, plain.Batches, full.Epochs, diagonal.Epochs, gcosla.Epochs = 6, 6, 2, 2, 1
	adaptive.Scale, plain.Scale, full.Scale, diagonal.Scale, gcosla.Scale, oasis.Scale = scale, scale, scale, scale, scale, scale
	return []simlearn.Learner{adaptive, plain, full, diagonal, gcosla, oasis}
}

func forEachRelative(t *testing.T, scale dataset.Scale, test func(*testing.T, simlearn.Learner)) {
	for _, learner := range relatives(scale) {
		t.Run(learner.Name()+"/"+string(scale), func(t *testing.T) { test(t, learner) })
	}
}

func fitOn(ctx context.Context, learner simlearn.Learner, train *dataset.Data) fitted {
	return Must(learner.Fit(ctx, train)).(fitted)
}

func TestModelsPredictByTheirSimilarityAndSurviveSaving(t *testing.T) {
	split := wineSplit()
	forEachRelative(t, dataset.ScaleStandard, func(t *testing.T, learner simlearn.Learner) {
		model := fitOn(t.Context(), learner, split.Train)
		scores, predicted := Must(model.Similarities(t.Context(), split.Test, split.Train)), Must(model.Predict(t.Context(), split.Test))
		for i, got := range predicted {
			sums := make([]float64, 3)
			for class := range sums {
				best, _ := nearestByClass(append(slices.Clone(split.Train.Y), class), len(split.Train.Y), 3, func(j int) float64 { return scores.At(i, j%len(split.Train.Y)) })
				sums[class] = scores.At(i, best[0]) + scores.At(i, best[1]) + scores.At(i, best[2])
			}
			if want := split.Train.Classes[floats.MaxIdx(sums)]; got != want {
				t.Errorf("row %d is %s, but its similarities say %s", i, got, want)
			}
		}
		if accuracy := Must(simlearn.Accuracy(t.Context(), model, split.Test)); accuracy < 0.85 {
			t.Errorf("accuracy %v", accuracy)
		}
		saved, loaded := Must(model.MarshalBinary()), reflect.New(reflect.TypeOf(model).Elem()).Interface().(fitted)
		WantErrors(t, map[string]error{
			"the model is empty": ErrorOf(loaded.Predict(t.Context(), split.Test)),
			"get one from Fit":   ErrorOf(loaded.Similarities(t.Context(), split.Test, split.Test)),
			"cut short":          loaded.UnmarshalBinary(saved[:len(saved)-1]),
		})
		Must(0, loaded.UnmarshalBinary(saved))
		if !mat.Equal(Must(loaded.Similarities(t.Context(), split.Test, split.Train)), scores) || !slices.Equal(Must(loaded.Predict(t.Context(), split.Test)), predicted) ||
			!reflect.DeepEqual(loaded.A(), model.A()) || !slices.Equal(Must(loaded.MarshalBinary()), saved) {
			t.Error("the loaded model differs")
		}
	})
}

func TestTransformGivesTheSimilarityOfTheMatrix(t *testing.T) {
	data := noisyClasses(rand.New(rand.NewPCG(1, 9)), 30)
	forEachRelative(t, dataset.ScaleNone, func(t *testing.T, learner simlearn.Learner) {
		model := fitOn(t.Context(), learner, data)
		transformer, transforms := model.(simlearn.Transformer)
		if _, isOASIS := learner.(OASISSettings); transforms == isOASIS {
			t.Fatalf("has Transform: %v", transforms)
		} else if isOASIS {
			return
		}
		x, a, norms := data.X, model.A(), mat.Matrix(model.A())
		switch s := learner.(type) {
		case AdaptiveSettings:
			x = newPlainAdaptive(s, data).x
		case ESiLASettings:
			norms = identity(3)
		}
		want := mat.NewDense(30, 30, nil)
		want.Apply(func(i, j int, _ float64) float64 {
			u, v := x.RowView(i), x.RowView(j)
			return mat.Inner(u, a, v) / math.Sqrt(mat.Inner(u, norms, u)*mat.Inner(v, norms, v))
		}, want)
		var dots mat.Dense
		transformed := Must(transformer.Transform(data))
		dots.Mul(transformed, transformed.T())
		wantMatrix(t, "the dot products", &dots, want)
		wantMatrix(t, "the similarities", Must(model.Similarities(t.Context(), data, data)), want)
	})
}

// choosing is a backend that hands all work to another, and says so.
type choosing struct{ simlearn.Backend }

func (choosing) Name() string { return "auto" }

func (c choosing) Default() simlearn.Backend { return c.Backend }

func (c choosing) Index(ctx context.Context, corpus simlearn.Corpus) (simlearn.Index, error) {
	search.NoteChoice(ctx, "the chosen one")
	return c.Backend.Index(ctx, corpus)
}

func TestThreadsBackendsAndClassNamesChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random, rows := rand.New(rand.NewPCG(1, 10)), int(Cases(1200))
	x, labels, renamed := Gaussian(random, rows, 16), make([]string, rows), make([]string, rows)
	x.Apply(func(_, _ int, value float64) float64 { return math.Round(value) }, x) // for ties
	for i := range labels {
		class := int(math.Abs(x.At(i, 0)+x.At(i, 1))) % 3
		labels[i], renamed[i] = "abc"[class:class+1], "zyx"[class:class+1]
	}
	data := Must(dataset.New(x, labels))
	forEachRelative(t, dataset.ScaleNone, func(t *testing.T, learner simlearn.Learner) {
		runtime.GOMAXPROCS(1)
		reference := search.WithBackend(t.Context(), search.Reference())
		want := fitOn(reference, learner, data)
		runtime.GOMAXPROCS(8)
		got := fitOn(search.WithBackend(t.Context(), choosing{search.CPU()}), learner, Must(dataset.New(x, renamed)))
		predicted := strings.NewReplacer("z", "a", "y", "b", "x", "c").Replace(strings.Join(Must(got.Predict(t.Context(), x)), ""))
		if !mat.Equal(got.A(), want.A()) || predicted != strings.Join(Must(want.Predict(reference, x)), "") {
			t.Error("the models differ")
		}
		name := "the chosen one"
		if _, searchesNothing := learner.(OASISSettings); searchesNothing {
			name = search.CPU().Name()
		}
		if got.Info().Backend != name || want.Info().Backend != "reference" {
			t.Errorf("they were computed on %q and %q", got.Info().Backend, want.Info().Backend)
		}
	})
}

func TestFitsReportProgressAndStopWhenCancelled(t *testing.T) {
	train := wineSplit().Train
	forEachRelative(t, dataset.ScaleStandard, func(t *testing.T, learner simlearn.Learner) {
		var last simlearn.Progress
		fitOn(simlearn.WithProgress(t.Context(), func(p simlearn.Progress) { last = p }), learner, train)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		model, err := learner.Fit(simlearn.WithProgress(ctx, func(p simlearn.Progress) {
			if p.Task == last.Task {
				cancel()
			}
		}), train)
		if last.Total == 0 || last.Done != last.Total || model != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("the last report was %+v, and cancelling gave %v", last, err)
		}
	})
}

// twoGroups returns rows of two classes that lie apart in the first two columns, once changed.
func twoGroups(features int, change func(i int, row []float64)) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(1, 11)), 20, features), make([]string, 20)
	for i := range labels {
		row := x.RawRowView(i)
		floats.Scale(0.1, row)
		labels[i], row[i/10] = []string{"-1", "NA"}[i/10], row[i/10]+1
		change(i, row)
	}
	return Must(dataset.New(x, labels))
}

func TestHardRowsAreLearned(t *testing.T) {
	type change = func(int, []float64)
	some := func(rows []int, values ...float64) change {
		return func(i int, row []float64) {
			if slices.Contains(rows, i) {
				copy(row, values)
			}
		}
	}
	cases := map[string]struct {
		data  *dataset.Data
		right float64
	}{
		"zero rows":            {twoGroups(3, some([]int{0, 1, 10}, 0, 0, 0)), 0.85},
		"duplicates":           {twoGroups(3, some([]int{0, 1, 2, 3, 4, 10}, 1, 0, 0)), 0.95},
		"nothing but twins":    {twoGroups(3, func(i int, row []float64) { clear(row); row[i/10] = 1 }), 1},
		"one row throughout":   {twoGroups(3, func(_ int, row []float64) { copy(row, []float64{1, 2, 3}) }), 0.5},
		"a constant column":    {twoGroups(3, func(_ int, row []float64) { row[2] = 0.1 }), 1},
		"a sum of two columns": {twoGroups(3, func(_ int, row []float64) { row[2] = row[0] + row[1] }), 1},
		"more features":        {twoGroups(25, some(nil)), 0.95},
		"near 1e90":            {twoGroups(3, func(_ int, row []float64) { floats.Scale(1e90, row) }), 1},
		"near 1e-90":           {twoGroups(3, func(_ int, row []float64) { floats.Scale(1e-90, row) }), 1},
		"one feature":          {Must(dataset.New(Dense([][]float64{{-1}, {-2}, {1}, {2}}), []int{0, 0, 1, 1})), 1},
		"a row for each class": {Must(dataset.New(Dense([][]float64{{1, 0}, {0, 1}}), []int{0, 1})), 1},
	}
	for _, scale := range []dataset.Scale{dataset.ScaleNone, dataset.ScaleStandard} {
		forEachRelative(t, scale, func(t *testing.T, learner simlearn.Learner) {
			for name, c := range cases {
				model := fitOn(t.Context(), learner, c.data)
				Must(0, model.UnmarshalBinary(Must(model.MarshalBinary())))
				total := mat.Sum(Must(model.Similarities(t.Context(), c.data, c.data)))
				if right := Must(simlearn.Accuracy(t.Context(), model, c.data)); right < c.right || math.IsNaN(total-total) {
					t.Errorf("%s: accuracy %v, and the similarities sum to %v", name, right, total)
				}
			}
			if notes := fitOn(t.Context(), learner, cases["a row for each class"].data).Info().Notes; len(notes) == 0 || !strings.Contains(notes[0], "has only 1") {
				t.Errorf("a class of one row has the notes %q", notes)
			}
		})
	}
}

func TestExtremeRowsNeedScalingAndSaySo(t *testing.T) {
	extremes := []*dataset.Data{
		twoGroups(3, func(_ int, row []float64) { floats.Scale(1e150, row) }),
		twoGroups(3, func(_ int, row []float64) { floats.Scale(1e-150, row) }),
		twoGroups(3, func(_ int, row []float64) { row[2] += 1e9 }),
	}
	for i, scaled := range relatives(dataset.ScaleStandard) {
		for _, data := range extremes {
			err := ErrorOf(relatives(dataset.ScaleNone)[i].Fit(t.Context(), data))
			WantErrors(t, map[string]error{"column \"": err, "set scale=standard": err})
			if right := Must(simlearn.Accuracy(t.Context(), fitOn(t.Context(), scaled, data), data)); right < 1 {
				t.Errorf("%s: accuracy %v", scaled.Name(), right)
			}
		}
	}
}

func TestUnusableDataAndSettingsAreNamed(t *testing.T) {
	data := twoGroups(3, func(int, []float64) {})
	forEachRelative(t, dataset.ScaleNone, func(t *testing.T, learner simlearn.Learner) {
		errs := map[string]error{
			"only one class": ErrorOf(learner.Fit(t.Context(), Must(data.Rows([]int{0, 1, 2})))),
			"no labeled row": ErrorOf(learner.Fit(t.Context(), Must(dataset.New(data.X, make([]string, 20))))),
			"features":       ErrorOf(fitOn(t.Context(), learner, data).Predict(t.Context(), mat.NewDense(1, 2, nil))),
		}
		if learner.Name() != "diagonal" {
			errs["100000 × 100000"] = ErrorOf(learner.Fit(t.Context(), Must(dataset.New(mat.NewDense(2, 100000, nil), []int{0, 1}))))
		}
		WantErrors(t, errs)
		// Every number refuses −1 and NaN, and every word refuses nonsense.
		for _, field := range reflect.VisibleFields(reflect.TypeOf(learner)) {
			bad := map[reflect.Kind][]any{reflect.Int: {-1}, reflect.Float64: {-1.0, math.NaN(), math.Inf(1)}, reflect.String: {"nonsense"}}[field.Type.Kind()]
			for i := 0; i < len(bad) && field.Name != "Label"; i++ {
				changed := reflect.New(reflect.TypeOf(learner)).Elem()
				changed.Set(reflect.ValueOf(learner))
				changed.FieldByIndex(field.Index).Set(reflect.ValueOf(bad[i]).Convert(field.Type))
				WantErrors(t, map[string]error{strings.TrimSuffix(field.Tag.Get("json"), ",omitempty") + " is ": ErrorOf(changed.Interface().(simlearn.Learner).Fit(t.Context(), data))})
			}
		}
	})
}
