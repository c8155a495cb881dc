package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// tablePresets are those that take a table of numbers.
func tablePresets() []simlearn.Learner {
	return slices.DeleteFunc(presets(), func(l simlearn.Learner) bool { return l.Name() == "gesl" })
}

// names are of two made-up languages, which differ in their letters and endings. The first is empty.
func names(count int, seed uint64) (texts, labels []string) {
	random := rand.New(rand.NewPCG(seed, 18))
	for row := range count {
		text := ""
		for range 2 + random.IntN(3) {
			text += OneOf(random, strings.Fields([]string{"ka ko ta ri mu na", "el en ri st or né"}[row%2])...)
		}
		texts, labels = append(texts, text), append(labels, []string{"east", "west"}[row%2])
	}
	texts[0] = ""
	return texts, labels
}

type bag struct{ Letters map[rune]int }

func shared(x, y bag) (similarity float64) {
	for letter, count := range x.Letters {
		similarity += float64(min(count, y.Letters[letter]))
	}
	return 10*similarity - float64(len(x.Letters)) // neither symmetric nor bounded
}

func bagsOf(texts []string) (bags []bag) {
	for _, text := range texts {
		b := bag{map[rune]int{}}
		for _, letter := range text {
			b.Letters[letter]++
		}
		bags = append(bags, b)
	}
	return bags
}

// everyKind has the same two classes as each kind of object.
func everyKind(count int) map[dataset.Kind]*dataset.Data {
	texts, labels := names(count, 1)
	words, series := Must(dataset.NewStrings(texts, labels)), make([][]float64, count)
	for row, text := range texts {
		series[row] = []float64{0}
		for _, letter := range text {
			series[row] = append(series[row], float64(strings.IndexRune("kaotumrinelsé", letter)))
		}
	}
	k := Must(search.Kernel{Measure: simlearn.Edit, Width: 4}.Similarities(context.Background(), words, words))
	return map[dataset.Kind]*dataset.Data{
		dataset.KindStrings: words, dataset.KindSeries: Must(dataset.NewSeries(series, labels)),
		dataset.KindValues: Must(dataset.NewValues(bagsOf(texts), labels, shared)), dataset.KindSimilarities: Must(dataset.NewSimilarities(k, labels)),
	}
}

func takersOf(kind dataset.Kind) []string {
	if kind == dataset.KindStrings {
		return []string{"bbs", "knn", "mixture", "gesl"}
	}
	return []string{"bbs", "knn", "mixture"}
}

func TestObjectsAreLearnedSavedSearchedAndExplained(t *testing.T) {
	ctx := t.Context()
	for kind, data := range everyKind(100) {
		split := Must(data.Split(dataset.Plan{Test: 0.3, Labels: 25, Seed: 1}))
		for _, line := range append(takersOf(kind), "bbs landmarks=20", "knn band=2") {
			t.Run(string(kind)+"/"+line, func(t *testing.T) {
				model := Must(learnerOf(line).Fit(ctx, split.Train))
				if accuracy := Must(simlearn.Accuracy(ctx, model, split.Test)); accuracy < 0.8 {
					t.Errorf("the accuracy is %v", accuracy)
				}
				loaded := Must(readModel(saved(Must(readModel(saved(model))))))
				if !mat.EqualApprox(scoresOn(t, loaded, split.Test), scoresOn(t, model, split.Test), 1e-12) || infoOf(loaded).Kind != kind {
					t.Error("saving it changes its scores")
				}
				before := runtime.GOMAXPROCS(1)
				alone := Must(learnerOf(line).Fit(ctx, split.Train))
				runtime.GOMAXPROCS(before)
				if !bytes.Equal(saved(alone), saved(model)) {
					t.Error("one thread fits otherwise")
				}
				if e := Must(Explain(ctx, loaded, split.Train, split.Test, 0)); e.Witnesses == nil {
					t.Error("no row explains a prediction")
				}
				Must(Suggest(ctx, loaded, split.Train, 3))
				if line != "mixture" {
					gallery := Must(retrieval.Index(ctx, loaded, split.Train))
					Must(gallery.Contrast(ctx, 2, 1))
					if got := Must(gallery.Rank(ctx, split.Test)).RecallAt(1); got < 0.7 || Must(retrieval.Match(ctx, loaded, split.Test)).AUC() < 0.55 {
						t.Errorf("recall@1 is %v", got)
					}
				}
				WantErrors(t, map[string]error{"are needed": ErrorOf(loaded.Predict(ctx, documents(9, 9, 1)))})
			})
		}
	}
}

func TestAMethodThatCannotTakeAKindNamesThoseThatCan(t *testing.T) {
	all := everyKind(20)
	all[dataset.KindSparse] = documents(30, 12, 1)
	for kind, data := range all {
		takers := takersOf(kind)
		if kind == dataset.KindSparse {
			takers = strings.Fields("knn sila oasis bbs jsl mixture svm logistic sila-paper jsl-15 jsl-all")
		}
		for _, learner := range presets() {
			_, err := brief(learner).Fit(t.Context(), data)
			if takes := slices.Contains(takers, learner.Name()); takes != (err == nil) || !takes && !strings.Contains(err.Error(), "the methods that take them are "+takers[0]) {
				t.Errorf("%s on %s: %v", learner.Name(), kind, err)
			}
		}
	}
	WantErrors(t, map[string]error{
		"their measure is edit": ErrorOf(learnerOf("knn metric=cosine").Fit(t.Context(), all[dataset.KindStrings])),
		"their measure is dtw":  ErrorOf(learnerOf("bbs similarity=edit").Fit(t.Context(), all[dataset.KindSeries])),
		`Objects: "strings"`:    ErrorOf(learnerOf("knn metric=edit").Fit(t.Context(), Must(dataset.Load("iris")))),
		"no A to learn":         ErrorOf(learnerOf("jsl similarity=dtw").Fit(t.Context(), Must(dataset.Load("iris")))),
		"no features for a PCA": ErrorOf(learnerOf("knn pca=1").Fit(t.Context(), all[dataset.KindValues])),
		"scale=row would make":  ErrorOf(learnerOf("knn scale=row").Fit(t.Context(), all[dataset.KindSparse])),
		"set shape=none":        ErrorOf(learnerOf("jsl shape=rank").Fit(t.Context(), documents(30, 99, 1))),
		"takes no rank":         ErrorOf(learnerOf("oasis rank=2").Fit(t.Context(), all[dataset.KindSparse])),
	})
}

// counter counts the calls for each pair of numbers.
type counter struct {
	mu    sync.Mutex
	calls map[[2]float64]int
	most  int
}

func (c *counter) similarity(x, y float64) float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls == nil {
		c.calls = map[[2]float64]int{}
	}
	c.calls[[2]float64{x, y}]++
	c.most = max(c.most, c.calls[[2]float64{x, y}])
	return math.Cos(x - y)
}

func TestNoPairIsComputedTwice(t *testing.T) {
	ctx, values, labels := t.Context(), make([]float64, 90), make([]int, 90)
	for row := range values {
		values[row], labels[row] = 2*float64(row%3)+float64(row)/60, row%3
	}
	protocol := Strict()
	protocol.Repeats = 3
	for name, work := range map[string]func(*dataset.Data, simlearn.Learner){
		"a fit":  func(d *dataset.Data, l simlearn.Learner) { Must(Calibrated(l).Fit(ctx, d)) },
		"tuning": func(d *dataset.Data, l simlearn.Learner) { Must(Tuned(l).Fit(ctx, d)) },
		"a comparison": func(d *dataset.Data, l simlearn.Learner) {
			Must(Curve(ctx, d, protocol, Tuned(l), Must(Set(l, "label", "untuned"))))
		},
	} {
		for _, line := range []string{"bbs", "bbs landmarks=9", "knn", "mixture", "on numbers"} {
			var c counter
			if line == "on numbers" {
				own := simlearn.SimilarityFunc(func(x, y []float64) float64 { return c.similarity(x[0], y[0]) })
				work(Must(dataset.New(mat.NewDense(len(values), 1, values), labels)), jsl.BBSWith(own))
			} else {
				work(Must(dataset.NewValues(values, labels, c.similarity)), learnerOf(line))
			}
			if c.most != 1 {
				t.Errorf("%s of %s computed a pair %d times", name, line, c.most)
			}
		}
	}
}

func TestAModelOfValuesNeedsItsFunctionAgain(t *testing.T) {
	ctx := t.Context()
	texts, labels := names(40, 1)
	model := Must(readModel(saved(Must(learnerOf("bbs").Fit(ctx, Must(dataset.NewValues(bagsOf(texts), labels, shared)))))))
	if got := Must(model.Predict(ctx, Must(dataset.NewValues(bagsOf([]string{"kakomu", "elenst"}), []string(nil), shared)))); fmt.Sprint(got) != "[east west]" {
		t.Errorf("it predicts %v", got)
	}
	type hidden struct{ length int }
	lengths := Must(dataset.NewValues([]hidden{{1}, {2}, {8}, {9}}, []int{0, 0, 1, 1}, func(x, y hidden) float64 { return float64(x.length * y.length) }))
	WantErrors(t, map[string]error{
		"another function":  ErrorOf(model.Predict(ctx, Must(dataset.NewValues(bagsOf(texts), labels, func(x, y bag) float64 { return shared(x, y) + 1 })))),
		"the type eval.bag": ErrorOf(model.Predict(ctx, Must(dataset.NewValues(texts, labels, func(_, _ string) float64 { return 0 })))),
		"export its fields": ErrorOf(Must(learnerOf("knn").Fit(ctx, lengths)).(encoding.BinaryMarshaler).MarshalBinary()),
	})
}

func TestASearchTakesThePresetsValuesAsTheyAre(t *testing.T) {
	words, protocol := everyKind(60)[dataset.KindStrings], Strict()
	protocol.Repeats = 1
	for want, learner := range map[string]simlearn.Learner{
		"to 60 landmarks, and γ is 0.003": jsl.BBS(),
		"to 15 landmarks, and γ is 0.1":   Tuned(jsl.BBS(), Over("landmarks", 15), Over("gamma", 0.1)),
	} {
		if notes := fmt.Sprint(infoOf(Must(learner.Fit(t.Context(), words))).Notes); !strings.Contains(notes, want) {
			t.Errorf("the notes are %s, want %q", notes, want)
		}
	}
	best := Must(GridSearch(t.Context(), words, protocol, jsl.BBS(), Over("landmarks", 15))).Best.Learner
	if notes := fmt.Sprint(infoOf(Must(best.Fit(t.Context(), words))).Notes); !strings.Contains(notes, "to 15 landmarks, and γ is 0.003") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestARunOnObjectsResumes(t *testing.T) {
	for kind, data := range everyKind(40) {
		split := Must(data.Split(dataset.Holdout(0.25)))
		first, second := Must(jsl.BBS().Start(split)), Must(jsl.BBS().Start(split))
		want := Must(first.At(t.Context(), simlearn.End))
		Must(0, second.UnmarshalBinary(saved(first)))
		if got := Must(second.At(t.Context(), simlearn.End)); !bytes.Equal(saved(got.Model), saved(want.Model)) || got.TestAccuracy != want.TestAccuracy {
			t.Errorf("%s: a resumed run ends otherwise", kind)
		}
	}
}

func TestTheTheoryTakesEveryKind(t *testing.T) {
	ctx, all, settings := t.Context(), everyKind(40), theory.Default()
	all[dataset.KindSparse], settings.Repeats = documents(40, 70, 1), 1
	for kind, data := range all {
		k := search.Kernel{Measure: cmp.Or(compare.MeasureOf(kind), simlearn.Cosine), Width: 5}
		split := Must(data.Split(dataset.Holdout(0.25)))
		// The same similarity, through rows that hold their own numbers.
		whole, numbered := Must(k.Similarities(ctx, data, data)), *data
		numbered.X, numbered.Features = mat.NewDense(40, 1, floats.Span(make([]float64, 40), 0, 39)), []string{"row"}
		lookUp := simlearn.SimilarityFunc(func(x, y []float64) float64 { return whole.At(int(x[0]), int(y[0])) })
		got, want := Must(theory.BestSet(ctx, k, split, 0.1, 0.5)), Must(theory.BestSet(ctx, lookUp, Must(numbered.Split(dataset.Holdout(0.25))), 0.1, 0.5))
		if got.Epsilon != want.Epsilon || !slices.Equal(Must(got.Votes(ctx, 1)), Must(want.Votes(ctx, 1))) {
			t.Errorf("%s: ε is %v, want %v", kind, got.Epsilon, want.Epsilon)
		}
		if !floats.Equal(Must(theory.Eigenvalues(ctx, k, data)).Values, Must(theory.Eigenvalues(ctx, lookUp, &numbered)).Values) {
			t.Errorf("%s: the eigenvalues differ", kind)
		}
		Must(theory.Landmarks(ctx, got, settings))
		for _, learner := range []simlearn.Stepper[*jsl.Run]{jsl.BBS(), jsl.BBSWith(k)} {
			if b := Must(theory.Gap(ctx, learner, split, settings)); !(b.Bound > b.Gap) {
				t.Errorf("%s: the bound is %v, and the gap %v", kind, b.Bound, b.Gap)
			}
		}
	}
}

// samplesOfKinds lists a stored model of each form, with rows for it.
func samplesOfKinds() map[string]*dataset.Data {
	all, samples := everyKind(24), map[string]*dataset.Data{}
	counts := Must(all[dataset.KindStrings].CountCharacters(1, 5))
	for kind, data := range all {
		for _, name := range takersOf(kind) {
			samples[string(kind)+" "+name] = data
		}
	}
	for _, line := range []string{"knn", "sila", "sila form=diagonal", "oasis", "jsl", "mixture", "svm scale=tfidf", "knn pca=2"} {
		samples["characters "+line] = counts
	}
	return samples
}

func pathOfKind(name string) string {
	return "testdata/v1/kinds/" + strings.NewReplacer(" ", "-", "=", "-").Replace(name)
}

var storeSamples = flag.Bool("store-kinds", false, "write the stored models of sparse rows and objects that are missing")

func TestVersion1ModelsOfEveryKindStillScoreTheSame(t *testing.T) {
	for name, data := range samplesOfKinds() {
		_, line, _ := strings.Cut(name, " ")
		path := pathOfKind(name)
		if _, err := os.Stat(path + ".model"); err != nil && *storeSamples {
			model := Must(learnerOf(line).Fit(t.Context(), Must(data.Split(dataset.Holdout(0.25))).Train))
			Must(0, simlearn.Save(path+".model", model))
			Must(0, os.WriteFile(path+".json", Must(json.Marshal(scoresOn(t, model, data).RawMatrix().Data)), 0o644))
		}
		var want []float64
		Must(0, json.Unmarshal(Must(os.ReadFile(path+".json")), &want))
		if got := scoresOn(t, Must(LoadModel(path+".model")), data); !floats.EqualApprox(got.RawMatrix().Data, want, 1e-9) {
			t.Errorf("%s scores otherwise", name)
		}
	}
}

func TestPythonAloneReproducesThePredictionsOnEveryKind(t *testing.T) {
	for _, kind := range []string{"characters", "strings", "series", "similarities"} {
		var paths, rows []string
		var wanted [][]string
		for name, data := range samplesOfKinds() {
			if !strings.HasPrefix(name, kind) {
				continue
			}
			path := pathOfKind(name) + ".model"
			paths, wanted, rows = append(paths, path), append(wanted, Must(Must(LoadModel(path)).Predict(t.Context(), data))), nil
			for row := range data.Y {
				object := data.Object(row)
				if object == nil {
					object = mat.Row(nil, row, data)
				}
				rows = append(rows, string(Must(json.Marshal(object))))
			}
		}
		file := filepath.Join(t.TempDir(), "rows.json")
		Must(0, os.WriteFile(file, []byte("["+strings.Join(rows, ",")+"]"), 0o644))
		answers := json.NewDecoder(bytes.NewReader(runPython(t, append([]string{"-B", "testdata/predict.py", file}, paths...)...)))
		for i, want := range wanted {
			var got []string
			if err := answers.Decode(&got); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: Python predicts %v, and Go %v (%v)", paths[i], got, want, err)
			}
		}
	}
}
