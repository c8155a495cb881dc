package retrieval_test

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
)

func wine() *dataset.Split {
	return Must(Must(dataset.Load("wine")).Split(dataset.Plan{Test: 0.3, Seed: 1}))
}

func method(name string, settings ...any) simlearn.Learner {
	learner := Must(eval.Method(name))
	for pair := range slices.Chunk(settings, 2) {
		learner = Must(eval.Set(learner, pair[0].(string), pair[1]))
	}
	return learner
}

func rowsInOrder(scores []float64) []int {
	order := make([]int, len(scores))
	for row := range order {
		order[row] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order
}

func TestSearchingMatchingAndEmbeddingAgreeForEveryMethod(t *testing.T) {
	ctx, split := t.Context(), wine()
	learners := []simlearn.Learner{method("rca", "metric", "cosine", "rank", 3), eval.PCA(4, method("lfda")), eval.PCA(4, method("sila"))}
	for _, name := range eval.Methods() {
		if name != "gesl" { // it takes only strings
			learners = append(learners, method(name))
		}
	}
	var without []string
	for _, learner := range learners {
		model := Must(learner.Fit(ctx, split.Test))
		similarity, err := retrieval.Similarity(model)
		if err != nil {
			without = append(without, learner.Name())
			continue
		}
		scores := Must(similarity.Similarities(ctx, split.Test, split.Train))
		for query, list := range Must(Must(retrieval.Index(ctx, model, split.Train)).Nearest(ctx, split.Test, 5)).Lists {
			order := rowsInOrder(scores.RawRowView(query))
			for rank, n := range list {
				want := scores.At(query, order[rank])
				if n.Score != scores.At(query, n.Row) || n.Score != want || n.ID != split.Train.ID(n.Row) || len(list) != 5 {
					t.Fatalf("%s: query %d has %+v at rank %d, want the score %v", learner.Name(), query, n, rank, want)
				}
			}
		}
		among, m := Must(similarity.Similarities(ctx, split.Test, split.Test)), Must(retrieval.Match(ctx, model, split.Test))
		for i, p := range m.Pairs {
			if m.Scores[i] != among.At(p.A, p.B) {
				t.Fatalf("%s: %v scores %v, want %v", learner.Name(), p, m.Scores[i], among.At(p.A, p.B))
			}
		}
		checkEmbedding(t, model, split.Test, among)
	}
	if got := strings.Join(slices.Sorted(slices.Values(without)), " "); got != "logistic mixture poisson rbf-svm svm" {
		t.Errorf("those with no similarity are %s", got)
	}
}

// checkEmbedding wants the rows in the order of their scores, unless the model says why it has no embedding.
func checkEmbedding(t *testing.T, model simlearn.Model, data *dataset.Data, scores *mat.Dense) {
	e, err := retrieval.Embed(t.Context(), model, data)
	if err != nil {
		WantErrors(t, map[string]error{"has no embedding, as": err})
		return
	}
	last := math.Inf(1)
	for _, row := range rowsInOrder(scores.RawRowView(0)) {
		near := floats.Dot(e.Data.X.RawRowView(0), e.Data.X.RawRowView(row))
		if e.Measure == simlearn.Euclidean {
			near = -floats.Distance(e.Data.X.RawRowView(0), e.Data.X.RawRowView(row), 2)
		}
		if near > last+1e-9*(1+math.Abs(last)) {
			t.Fatalf("%s: the embedding has row %d out of order", model.(simlearn.DescribedModel).Info().Method, row)
		}
		last = near
	}
}

func TestScoresDoNotGrowWithTraining(t *testing.T) {
	data := wine().Train
	for _, name := range []string{"sila-paper", "oasis"} {
		largest := func(epochs int) float64 {
			model := Must(method(name, "epochs", epochs).Fit(t.Context(), data))
			scores := Must(Must(retrieval.Similarity(model)).Similarities(t.Context(), data, data))
			return floats.Norm(scores.RawMatrix().Data, math.Inf(1))
		}
		if early, late := largest(1), largest(50); late > 1.5*early {
			t.Errorf("the largest score of %s goes from %v to %v", name, early, late)
		}
	}
}

func TestEveryMethodOfPairsLearnsSavesAndMatches(t *testing.T) {
	ctx, split := t.Context(), wine()
	pairs := Must(split.Train.DrawPairs(400, 1))
	triplets := *pairs
	triplets.Pairs, triplets.Triplets = nil, Must(links.Triplets(pairs, ""))
	for _, name := range strings.Fields(strings.NewReplacer(",", "", " and", "").Replace(links.Methods)) {
		for _, data := range []*dataset.Data{pairs, &triplets} {
			model, path := Must(method(name).Fit(ctx, data)), filepath.Join(t.TempDir(), "m")
			Must(0, simlearn.Save(path, model))
			loaded := Must(eval.LoadModel(path))
			m, again := Must(retrieval.Match(ctx, model, split.Test)), Must(retrieval.Match(ctx, loaded, split.Test))
			plain := Must(retrieval.Match(ctx, Must(method("knn", "metric", "euclidean").Fit(ctx, data)), split.Test))
			t.Log(name, m.AUC(), m.Accuracy(), plain.AUC(), plain.Accuracy())
			if !(m.AUC() > plain.AUC() && m.Accuracy() > plain.Accuracy()) {
				t.Errorf("%s has AUC %.3f and accuracy %.3f, and no learning %.3f and %.3f", name, m.AUC(), m.Accuracy(), plain.AUC(), plain.Accuracy())
			}
			if !slices.Equal(m.Scores, again.Scores) || m.Calibration != again.Calibration {
				t.Errorf("%s differs once it is loaded", name)
			}
			WantErrors(t, map[string]error{"no labels": ErrorOf(loaded.Predict(ctx, split.Test))})
		}
	}
}

// The file was saved in format version 1, and is never rewritten.
func TestAModelOfPairsInVersion1Opens(t *testing.T) {
	test := wine().Test
	got := Must(retrieval.Match(t.Context(), Must(eval.LoadModel("testdata/v1/pairs.model")), test))
	want := Must(retrieval.Match(t.Context(), Must(method("rca", "metric", "cosine").Fit(t.Context(), Must(wine().Train.DrawPairs(100, 1)))), test))
	if !floats.EqualApprox(got.Scores, want.Scores, 1e-9) || !slices.Equal(got.Same(), want.Same()) || got.Same() == nil {
		t.Errorf("it has the threshold %v, want %v, or other scores", got.Calibration, want.Calibration)
	}
}

func TestARowDoesNotFindItselfButFindsItsTwin(t *testing.T) {
	data := Must(dataset.New(Dense([][]float64{{1}, {1}, {1}, {5}}), []string{"a", "a", "b", "b"}))
	gallery := Must(retrieval.Index(t.Context(), Must(method("knn", "metric", "euclidean").Fit(t.Context(), data)), data))
	for query, want := range [][]int{{1}, {0}, {0}, {0}} {
		if list := Must(gallery.Nearest(t.Context(), nil, 1)).Lists[query]; len(list) != 1 || list[0].Row != want[0] {
			t.Errorf("row %d finds %v", query, list)
		}
	}
	if list := Must(gallery.Contrast(t.Context(), math.MaxInt, 2)).After.Lists[0]; len(list) != 3 || list[2].Row != 3 {
		t.Errorf("row 2 finds %v", list)
	}
}

func TestAnEmbeddingReadsBackWhole(t *testing.T) {
	test := wine().Test
	e := Must(retrieval.Embed(t.Context(), Must(metric.RCA().Fit(t.Context(), test)), test))
	for name, options := range map[string]dataset.Options{"z.csv": {ID: "id", Label: "label"}, "z.npy": {NoLabel: true}} {
		path := filepath.Join(t.TempDir(), name)
		Must(0, e.Save(path))
		if read := Must(dataset.ReadFile(path, options)); !mat.Equal(read, e.Data) || name == "z.csv" && read.ID(3) != test.ID(3) {
			t.Errorf("%s holds other rows", name)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	ctx, test := t.Context(), wine().Test
	model := Must(metric.RCA().Fit(ctx, test))
	gallery := Must(retrieval.Index(ctx, model, test))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	WantErrors(t, map[string]error{
		"no model":         ErrorOf(retrieval.Index(ctx, (*metric.Model)(nil), test)),
		"gallery is empty": ErrorOf(new(retrieval.Gallery).Rank(ctx, nil)),
		"k is 0":           ErrorOf(gallery.Nearest(ctx, nil, 0)),
		"13":               ErrorOf(gallery.Nearest(ctx, Dense([][]float64{{1}}), 1)),
		"no labeled row":   ErrorOf(Must(retrieval.Index(ctx, model, test.X)).Rank(ctx, nil)),
		"has no pairs":     ErrorOf(retrieval.Match(ctx, model, Must(test.Rows([]int{0})))),
		".npy or .csv":     Must(retrieval.Embed(ctx, model, test)).Save("z.txt"),
		"canceled":         ErrorOf(gallery.Rank(cancelled, nil)),
		"not symmetric":    ErrorOf(retrieval.Embed(ctx, Must(method("sila-paper", "form", "full").Fit(ctx, test)), test)),
	})
	for i, err := range []error{
		ErrorOf(retrieval.Index(ctx, model, nil)), ErrorOf(retrieval.Index(ctx, new(metric.Model), test)), ErrorOf(retrieval.Match(ctx, model, nil)),
		ErrorOf(retrieval.Embed(ctx, model, nil)), ErrorOf(gallery.Contrast(ctx, 3, -1)), ErrorOf(gallery.Contrast(ctx, 3)),
		ErrorOf(gallery.Rank(ctx, &dataset.Data{})), ErrorOf(gallery.Nearest(ctx, (*dataset.Data)(nil), 1)), retrieval.Calibrate(ctx, model, nil),
	} {
		if err == nil {
			t.Errorf("call %d gave no error", i)
		}
	}
}
