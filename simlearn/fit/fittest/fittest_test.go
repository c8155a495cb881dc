package fittest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

func TestEveryMethodConforms(t *testing.T) {
	learners := map[string]simlearn.Learner{}
	for _, name := range eval.Methods() {
		learners[name] = must(eval.Method(name))
	}
	for _, variant := range [][3]string{
		{"sila", "cached", "5"}, {"esila", "form", "diagonal"}, {"esila", "shuffle", "true"},
		{"oasis", "rank", "2"}, {"nca", "rank", "2"}, {"lmnn", "rank", "2"}, {"sila-adaptive", "rank", "3"},
	} {
		learners[fmt.Sprint(variant)] = must(eval.Set(learners[variant[0]], variant[1], variant[2]))
	}
	for name, learner := range learners {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && !slices.Contains([]string{"jsl-15", "sila", "nca", "oasis"}, name) {
				return // the race detector gets one of each kind of run
			}
			Check(t, learner)
			switch l := learner.(type) {
			case simlearn.Stepper[*fit.Run]:
				CheckRun(t, l)
			case simlearn.Stepper[*jsl.Run]:
				CheckRun(t, l)
			case simlearn.Stepper[*sila.Run]:
				CheckRun(t, l)
			case simlearn.Stepper[*sila.AdaptiveRun]:
				CheckRun(t, l)
			default:
				if !slices.Contains([]string{"knn", "svm", "rbf-svm", "sllc", "lrml", "rca", "lfda"}, name) {
					t.Error("it has no run")
				}
			}
		})
	}
}

// broken is 3NN with one fault.
type broken struct {
	fault  string
	Epochs int
}

func (broken) Name() string { return "broken" }

func (b broken) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	knn := baseline.KNN(3)
	for range b.Epochs {
		if b.fault != "looks at ctx only at the start" && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	switch rows, _ := train.Dims(); b.fault {
	case "changes the data":
		if rows > 0 {
			train.X.Scale(2, train.X)
		}
	case "depends on the threads":
		knn.K += runtime.GOMAXPROCS(0) / 8
	case "swallows a cancellation":
		if ctx.Err() != nil {
			ctx = context.Background()
		}
	case "panics on tiny classes":
		_ = train.Y[5]
	case "accepts anything":
		if train.Check() != nil {
			train = blobs(40, 3)
		}
	}
	model, err := knn.Fit(ctx, train)
	if err != nil {
		return nil, err
	}
	switch b.fault {
	case "cannot be saved":
		return struct{ simlearn.Model }{model}, nil
	case "goes by position", "learns nothing":
		return brokenModel{model.(*baseline.KNNModel), b.fault}, nil
	}
	return model, nil
}

type brokenModel struct {
	*baseline.KNNModel
	fault string
}

func (m brokenModel) Predict(ctx context.Context, rows mat.Matrix) ([]string, error) {
	if data, isData := rows.(*dataset.Data); isData && m.fault == "goes by position" {
		rows = data.X
	}
	classes, err := m.KNNModel.Predict(ctx, rows)
	if err == nil && m.fault == "learns nothing" {
		classes = slices.Repeat(classes[:1], len(classes))
	}
	return classes, err
}

func failed(t *testing.T, checks []check) (names []string) {
	for _, c := range checks {
		if c.failure(t.Context()) != nil {
			names = append(names, c.name)
		}
	}
	return names
}

func TestABrokenLearnerFails(t *testing.T) {
	if names := failed(t, learnerChecks(t.Context(), broken{Epochs: 5}, t.TempDir())); names != nil {
		t.Fatalf("with no fault it fails %q", names)
	}
	for fault, want := range map[string]string{
		"learns nothing":                 "easy data",
		"panics on tiny classes":         "awkward data",
		"accepts anything":               "unusable data",
		"goes by position":               "columns by name",
		"changes the data":               "data unchanged",
		"depends on the threads":         "threads",
		"looks at ctx only at the start": "cancelling",
		"cannot be saved":                "saving",
	} {
		if names := failed(t, learnerChecks(t.Context(), broken{fault, 5}, t.TempDir())); !slices.Contains(names, want) {
			t.Errorf("one that %s fails only %q", fault, names)
		}
	}
	if names := failed(t, learnerChecks(t.Context(), broken{"swallows a cancellation", 0}, t.TempDir())); !slices.Contains(names, "cancelling") {
		t.Errorf("one that swallows a cancellation fails only %q", names)
	}
}

// drifting adds random numbers to A. With Hidden, they come from a stream that is no part of its state.
type drifting struct {
	Hidden bool
	Epochs int `limit:"epoch"`
}

func (drifting) Name() string { return "drifting" }

func (d drifting) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, d, train)
}

func (d drifting) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(d, split) }

func (d drifting) Begin(_ context.Context, train *dataset.Data) (fit.Algorithm, error) {
	rows := must(fit.Prepare(d.Name(), train, dataset.ScaleStandard))
	return &drift{A: must(rows.Identity()), rows: rows, hidden: d.Hidden, random: rand.New(rand.NewPCG(1, 1))}, nil
}

type drift struct {
	A      *mat.Dense
	rows   *fit.Training
	hidden bool
	random *rand.Rand
}

func (d *drift) Step(_ context.Context, step int) (simlearn.Stop, error) {
	if !d.hidden {
		d.random = rand.New(rand.NewPCG(1, uint64(step)))
	}
	d.A.Set(0, 0, d.A.At(0, 0)+d.random.Float64())
	return "", nil
}

func (d *drift) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	return d.rows.KNN(ctx, fit.Neighbors{K: 1, A: d.A})
}

func TestARunWithHiddenStateFails(t *testing.T) {
	if names := failed(t, runChecks(t.Context(), drifting{Epochs: 20})); names != nil {
		t.Fatalf("with no fault it fails %q", names)
	}
	want := []string{"resuming", "rewinding", "interrupts"}
	if names := failed(t, runChecks(t.Context(), drifting{Hidden: true, Epochs: 20})); !slices.Equal(names, want) {
		t.Errorf("it fails %q, want %q", names, want)
	}
}
