package eval

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// documents has three classes of counts. Some rows are unlabeled, one is empty, and two are the same.
func documents(rows, features int, seed uint64) *dataset.Data {
	random, counts, labels := rand.New(rand.NewPCG(seed, 18)), dataset.Sparse{Starts: []int{0}}, make([]string, rows)
	for row := range labels {
		if row%10 != 9 {
			labels[row] = []string{"oak", "pine", "yew"}[row%3]
		}
		for at := 0; at < 14 && row != 4 && row != 7; at++ {
			word := int(math.Pow(random.Float64(), 3) * float64(features-3))
			if at < 4 {
				word += row%3 - word%3
			}
			counts.Indices, counts.Values = append(counts.Indices, word), append(counts.Values, 1+random.Float64())
		}
		if row == 7 {
			counts.Indices, counts.Values = append(counts.Indices, counts.Indices[:14]...), append(counts.Values, counts.Values[:14]...)
		}
		counts.Starts = append(counts.Starts, len(counts.Values))
	}
	return Must(dataset.NewSparse(counts, features, labels))
}

// learnerOf takes a method's name and then settings, as in "knn k=1".
func learnerOf(line string) simlearn.Learner {
	words := strings.Fields(line)
	learner := Must(Method(words[0]))
	for _, word := range words[1:] {
		setting, value, _ := strings.Cut(word, "=")
		if setting == "pca" {
			learner = PCA(Must(strconv.Atoi(value)), learner)
		} else {
			learner = Must(Set(learner, setting, value))
		}
	}
	return learner
}

func scoresOn(t *testing.T, model simlearn.Model, rows mat.Matrix) *mat.Dense {
	return Must(model.(simlearn.ScoringModel).ClassScores(t.Context(), rows))
}

func TestSparseRowsGiveTheResultsOfDenseOnes(t *testing.T) {
	ctx, train, test := t.Context(), documents(90, 230, 1), documents(40, 230, 2)
	denseTrain, denseTest := Must(train.Dense()), Must(test.Dense())
	for line, tolerance := range map[string]float64{
		"knn": 0, "knn scale=none k=1": 0, "knn metric=cosine scale=tfidf": 0, "knn metric=cosine scale=ball": 1e-9,
		"sila epochs=3 scale=tfidf": 1e-9, "sila-paper": 1e-9, "sila epochs=2 form=full metric=dice last=9": 1e-9,
		"sila epochs=2 form=diagonal metric=jaccard cached=5": 1e-9, "sila epochs=2 scale=standard form=diagonal": 1e-9, "sila epochs=2 scale=standard metric=jaccard": 1e-9,
		"oasis": 1e-9, "oasis scale=tfidf c=0.5 epochs=3": 1e-9,
		"bbs": 1e-6, "bbs scale=tfidf similarity=bilinear landmarks=all": 1e-6,
		"jsl landmarks=20 gamma=0.05 tilt=0.3 fixed_a=true": 1e-9,
		// An A step stops short of its optimum, where a change of 1e-13 in dense rows moves the scores by as much.
		"jsl landmarks=20 gamma=0.05": 2e-2, "jsl-15 max_rounds=1 gamma=1": 1e-3, "jsl-15 similarity=bilinear max_rounds=1 gamma=1": 1e-3,
		"mixture": 1e-6, "svm": 1e-2, "svm scale=tfidf c=10": 1e-2, "logistic tolerance=1e-12": 1e-3, "logistic scale=none tolerance=1e-12": 1e-3,
		"logistic pca=5": 1e-6, "rbf-svm pca=40": 1e-4,
	} {
		t.Run(line, func(t *testing.T) {
			model, dense := Must(learnerOf(line).Fit(ctx, train)), Must(learnerOf(line).Fit(ctx, denseTrain))
			got := scoresOn(t, model, test)
			if want := scoresOn(t, dense, denseTest); !mat.EqualApprox(got, want, tolerance) {
				t.Errorf("the scores differ by %.3g", floats.Distance(got.RawMatrix().Data, want.RawMatrix().Data, math.Inf(1)))
			}
			loaded := Must(readModel(saved(model)))
			if !mat.EqualApprox(scoresOn(t, loaded, denseTest), got, 1e-12) || !slices.Equal(Must(dense.Predict(ctx, test)), Must(dense.Predict(ctx, denseTest))) {
				t.Error("saving it, or the form of the new rows, changes its scores")
			}
			Must(Explain(ctx, loaded, train, test, 0))
			if want, err := retrieval.Similarity(dense); err == nil && ErrorOf(want.Similarities(ctx, denseTest, denseTest)) == nil {
				got := Must(Must(retrieval.Similarity(loaded)).Similarities(ctx, test, train))
				if !mat.EqualApprox(got, Must(want.Similarities(ctx, denseTest, denseTrain)), max(tolerance, 1e-12)) {
					t.Error("its similarity differs")
				}
			}
		})
	}
}

func TestAnSVMConvergesOnUnscaledTextThatIsHeldDense(t *testing.T) {
	train, learner := documents(900, 1500, 1), learnerOf("svm scale=none")
	want := Must(learner.Fit(t.Context(), train)).(simlearn.ObjectiveModel)
	got := Must(learner.Fit(t.Context(), Must(train.Dense()))).(simlearn.ObjectiveModel)
	if got.Stop() != simlearn.Converged || math.Abs(got.Objective()/want.Objective()-1) > 1e-6 {
		t.Errorf("%v at %v, and sparse rows reach %v", got.Stop(), got.Objective(), want.Objective())
	}
}

func TestSparseRowsWithSignsAndAnOffsetGiveThemToo(t *testing.T) {
	x := Must(documents(120, 210, 3).Dense())
	x.X.Apply(func(i, j int, value float64) float64 {
		return []float64{1e9 + float64(i%5), -value, value}[min(j, 1+j%2)]
	}, x.X)
	sparse := Must(dataset.AlignAs(x, dataset.KindSparse, x.Features))
	for _, line := range []string{"knn", "knn metric=cosine", "oasis", "bbs", "mixture", "svm", "logistic tolerance=1e-12", "svm pca=3"} {
		got, want := scoresOn(t, Must(learnerOf(line).Fit(t.Context(), sparse)), sparse), scoresOn(t, Must(learnerOf(line).Fit(t.Context(), x)), x)
		if !mat.EqualApprox(got, want, 1e-2) {
			t.Errorf("%s differs", line)
		}
	}
}

func TestNoMethodMakesSparseRowsDense(t *testing.T) {
	if testing.Short() {
		return
	}
	const rows, features = 1500, 60_000 // 720 MB if dense
	data := documents(rows, features, 1)
	for _, line := range []string{"knn", "sila epochs=1", "oasis epochs=1", "bbs", "jsl landmarks=10 max_rounds=1", "mixture max_candidates=2", "svm", "logistic", "knn pca=2"} {
		runtime.GC()
		stop, peak := make(chan bool), make(chan uint64)
		go func() {
			sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
			for {
				metrics.Read(sample)
				most = max(most, sample[0].Value.Uint64())
				select {
				case <-stop:
					peak <- most
					return
				case <-time.After(time.Millisecond):
				}
			}
		}()
		Must(Must(learnerOf(line).Fit(t.Context(), data)).Predict(t.Context(), data))
		close(stop)
		if got := <-peak; got > rows*features*8*3/4 {
			t.Errorf("%s held %d MB", line, got>>20)
		}
	}
}

func TestASparseSiLARunShowsWhatADenseOneDoes(t *testing.T) {
	ctx, data := t.Context(), documents(60, 25, 1)
	for _, form := range []simlearn.Form{simlearn.Symmetric, simlearn.Diagonal, simlearn.Full} {
		s := sila.Default()
		s.Form, s.Epochs = form, 2
		start := func(d *dataset.Data) *sila.Run { return Must(s.Start(Must(d.Split(dataset.Holdout(0.2))))) }
		first, run, dense := start(data), start(data), start(Must(data.Dense()))
		Must(0, first.Advance(ctx, 31))
		Must(0, run.UnmarshalBinary(saved(first)))
		for _, step := range []int{simlearn.End, 0, 1, 2, 3, 40} {
			got, want := Must(run.At(ctx, step)), Must(dense.At(ctx, step))
			gotUpdate, wantUpdate := Must(got.Update(got.Updates)), Must(want.Update(want.Updates))
			for i, pair := range [][2]mat.Matrix{{got.A, want.A}, {got.Sum, want.Sum}, {got.SinceStart(), want.SinceStart()}, {gotUpdate.Change, wantUpdate.Change}, {got.Visited(), want.Visited()}} {
				if !mat.EqualApprox(pair[0], pair[1], 1e-10) {
					t.Errorf("%s, step %d: matrix %d differs", form, step, i)
				}
			}
			if step > 0 && (got.Visit.Row != want.Visit.Row || got.Visit.Updated != want.Visit.Updated || math.Abs(got.Visit.Margin-want.Visit.Margin) > 1e-10) {
				t.Errorf("%s, step %d: the visit is %+v, want %+v", form, step, got.Visit, want.Visit)
			}
			joined, parted, err := simlearn.StrongestPairs(got.A, 3)
			wantJoined, wantParted, _ := simlearn.StrongestPairs(want.A, 3)
			if step > 3 && fmt.Sprintf("%.8v %.8v", joined, parted) != fmt.Sprintf("%.8v %.8v", wantJoined, wantParted) || err != nil {
				t.Errorf("%s, step %d: the pairs are %v and %v, want %v and %v", form, step, joined, parted, wantJoined, wantParted)
			}
		}
		if got, want := Must(run.History(ctx, simlearn.End)), Must(dense.History(ctx, simlearn.End)); fmt.Sprint(got.Series) != fmt.Sprint(want.Series) {
			t.Errorf("%s: the history is %v, want %v", form, got.Series, want.Series)
		}
		if !bytes.Equal(saved(Must(run.At(ctx, simlearn.End)).Model), saved(Must(first.At(ctx, simlearn.End)).Model)) {
			t.Errorf("%s: a resumed run ends otherwise", form)
		}
	}
}

func TestSparseRowsLearnFromPairs(t *testing.T) {
	ctx, pairs := t.Context(), Must(documents(60, 80, 1).DrawPairs(300, 1))
	for _, line := range []string{"oasis c=0.1", "knn metric=cosine"} {
		model := Must(readModel(saved(Must(learnerOf(line).Fit(ctx, pairs)))))
		got, want := Must(retrieval.Match(ctx, model, pairs)), Must(retrieval.Match(ctx, Must(learnerOf(line).Fit(ctx, Must(pairs.Dense()))), pairs))
		if !floats.EqualApprox(got.Scores, want.Scores, 1e-9) {
			t.Errorf("%s scores the pairs otherwise", line)
		}
	}
}

func TestAModelOfTextTakesNewText(t *testing.T) {
	ctx := t.Context()
	texts := Must(dataset.NewStrings([]string{"The cat sat.", "a CAT purrs", "dogs bark", "the dogs run"}, []string{"cat", "cat", "dog", "dog"}))
	fresh := Must(dataset.NewStrings[string]([]string{"my cat, my cat", "unknown dogs"}, nil))
	for _, line := range []string{"knn k=1 metric=cosine scale=tfidf", "svm", "bbs", "knn k=1 pca=2"} {
		for _, count := range []func(*dataset.Data, int, int) (*dataset.Data, error){(*dataset.Data).CountWords, (*dataset.Data).CountCharacters} {
			model := Must(readModel(saved(Must(learnerOf(line).Fit(ctx, Must(count(texts, 1, 3)))))))
			if got := scoresOn(t, model, fresh); !mat.EqualApprox(got, scoresOn(t, model, Must(count(fresh, 1, 3))), 1e-12) {
				t.Errorf("%s scores strings and their counts otherwise", line)
			}
			if got := Must(model.Predict(ctx, fresh)); strings.Contains(line, "cosine") && fmt.Sprint(got) != "[cat dog]" {
				t.Errorf("%s predicts %v", line, got)
			}
		}
	}
}
