package backendtest

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

//go:embed oracle.json
var oracleFile []byte

// oracleCase is a run of the paper's pseudo-code by an independent program.
type oracleCase struct {
	Name, Form         string
	K, Epochs, Updates int
	Targets            [][]int
	Weights            []int
	TrainX             [][]float64 `json:"train_x"`
	TrainY             []int       `json:"train_y"`
	TestX              [][]float64 `json:"test_x"`
	UpdateSteps        []int       `json:"update_steps"`
	FinalA             [][]float64 `json:"final_a"`
	WeightedA          [][]float64 `json:"weighted_a"`
	TestNeighbors      [][]int     `json:"test_neighbors"`
	PredKNN            []int       `json:"pred_knn"`
	PredSkNN           []int       `json:"pred_sknn"`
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

func (s suite) oracle(t *testing.T) {
	var file struct{ Cases []oracleCase }
	if err := json.Unmarshal(oracleFile, &file); err != nil || len(file.Cases) != 10 {
		t.Fatalf("read %d of 10 cases: %v", len(file.Cases), err)
	}
	for _, c := range file.Cases {
		for name, backend := range s.backends {
			t.Run(c.Name+" on "+name, func(t *testing.T) { checkOracle(t, c, backend) })
		}
	}
}

func checkOracle(t *testing.T, c oracleCase, backend simlearn.Backend) {
	ctx, train := search.WithBackend(t.Context(), backend), Must(dataset.New(Dense(c.TrainX), c.TrainY))
	s := sila.Paper()
	s.K, s.Epochs, s.Form = c.K, c.Epochs, map[string]simlearn.Form{"diag": simlearn.Diagonal, "sym": simlearn.Symmetric, "full": simlearn.Full}[c.Form]
	run := Must(s.Start(&dataset.Split{Train: train}))
	last := Must(run.At(ctx, simlearn.End))
	if last.Updates != c.Updates || last.Stop != simlearn.AllEpochs {
		t.Fatalf("%d updates, want %d", last.Updates, c.Updates)
	}
	if _, chooses := backend.(usage.Chooser); !chooses && last.Model.Info().Backend != backend.Name() {
		t.Errorf("the model names the backend %q, want %q", last.Model.Info().Backend, backend.Name())
	}
	corpus := simlearn.Corpus{Rows: train.X, Classes: train.Y, Measure: simlearn.Cosine}
	for i, list := range find(t, backend, corpus, simlearn.Query{K: c.K, Scope: simlearn.SameClass}) {
		wantInts(t, "targets", rowsOf(list), c.Targets[i])
	}
	var steps []int
	for number := range last.Updates {
		steps = append(steps, Must(last.Update(number+1)).Visit.Step-1)
	}
	wantInts(t, "update steps", steps, c.UpdateSteps)
	wantInts(t, "weights", last.Weights(), c.Weights)
	wantMatrix(t, "the last A", last.A, Dense(c.FinalA))
	wantMatrix(t, "the weighted sum", last.Sum, Dense(c.WeightedA))

	for i, list := range find(t, backend, corpus, simlearn.Query{Rows: Dense(c.TestX), A: last.Sum, K: c.K}) {
		wantInts(t, "test neighbours", rowsOf(list), c.TestNeighbors[i])
	}
	for rule, want := range map[sila.Rule][]int{sila.KNN: c.PredKNN, sila.SkNN: c.PredSkNN} {
		s.Rule = rule
		var got []int
		for _, name := range Must(Must(s.Fit(ctx, train)).Predict(ctx, Dense(c.TestX))) {
			got = append(got, Must(strconv.Atoi(name)))
		}
		wantInts(t, string(rule), got, want)
	}
}
