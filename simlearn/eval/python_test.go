package eval

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
)

// runPython runs the first Python that has NumPy, on the PATH or among goodsim's own environments.
func runPython(t *testing.T, args ...string) []byte {
	t.Helper()
	cache, _ := os.UserCacheDir()
	own := Must(filepath.Glob(filepath.Join(cmp.Or(os.Getenv("GOODSIM_CACHE"), filepath.Join(cache, "goodsim")), "*", "bin")))
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), own...) {
		if python := filepath.Join(folder, "python3"); exec.Command(python, "-c", "import numpy").Run() == nil {
			cmd := exec.Command(python, args...)
			cmd.Stderr = os.Stderr
			return Must(cmd.Output())
		}
	}
	t.Skip("this needs a python3 with NumPy on the PATH")
	return nil
}

// everySavedForm is each method, and each setting that changes how a saved model predicts.
func everySavedForm() []simlearn.Learner {
	learners := tablePresets()
	for _, variant := range [][]string{
		{"knn", "metric", "cosine", "scale", "row", "k", "4"}, {"knn", "metric", "euclidean", "scale", "none"},
		{"sila", "form", "full", "metric", "dice", "rule", "sknn", "k", "3"}, {"sila", "form", "diagonal", "metric", "jaccard", "rule", "knn", "k", "2"},
		{"esila", "rule", "sknn", "k", "12"}, {"sila-adaptive", "rule", "sknn", "k", "2"},
		{"sila-adaptive", "rank", "3"}, {"oasis", "rank", "2"}, {"nca", "rank", "1"}, {"lmnn", "rank", "3"},
		{"jsl", "shape", "rank+whiten", "tilt", "0.3"}, {"jsl", "shape", "principal+smooth"}, {"jsl", "shape", "isolation"},
		{"jsl", "similarity", "bilinear", "form", "full"}, {"jsl", "similarity", "mahalanobis", "form", "full"},
		{"rca", "metric", "cosine"}, {"rca", "metric", "cosine", "rank", "2"},
	} {
		learner := Must(Method(variant[0]))
		for pair := range slices.Chunk(variant[1:], 2) {
			learner = Must(Set(learner, pair[0], pair[1]))
		}
		learners = append(learners, learner)
	}
	learners = append(learners, kitModel("a"), kitModel("l"), kitModel("rules"))
	blended := Must(Set(Must(Method("jsl")), "blend", 1))
	learners = append(learners, PCA(3, Must(Method("logistic"))), PCA(2, Must(Method("sila"))))
	return append(learners, Tuned(blended, Over("shape", "none", "whiten", "rank+isolation")))
}

// kitModel makes one of package fit's classifiers, of random matrices.
type kitModel string

func (k kitModel) Name() string { return "kit-" + string(k) }

func (k kitModel) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	rows, random := Must(fit.Prepare(k.Name(), train, dataset.ScaleStandard)), rand.New(rand.NewPCG(3, 3))
	d := len(train.Features)
	switch k {
	case "a":
		return rows.KNN(ctx, fit.Neighbors{K: 3, Measure: simlearn.Dice, A: Gaussian(random, d, d)})
	case "l":
		return rows.KNN(ctx, fit.Neighbors{K: 2, Measure: simlearn.Euclidean, L: Gaussian(random, 4, d)})
	}
	kernels := []search.Kernel{
		{Measure: simlearn.Gaussian, Variance: 9, A: mat.NewDiagDense(d, slices.Repeat([]float64{0.5}, d))},
		{Measure: simlearn.Bilinear, A: Gaussian(random, d, d)},
		{Measure: simlearn.Cosine},
	}
	var rules []fit.Rule
	for problem, signs := range rows.Problems() {
		rules = append(rules, fit.Rule{Kernel: kernels[problem], Landmarks: rows.X, Alpha: signs, Bias: 0.1})
	}
	return rows.OneVsRest(ctx, rules)
}

func TestPythonAloneReproducesThePredictions(t *testing.T) {
	wine, folder := Must(dataset.Load("wine")), t.TempDir()
	// Points between two rows lie near the boundaries, where any difference shows.
	random, rows := rand.New(rand.NewPCG(1, 0)), mat.NewDense(200, len(wine.Features), nil)
	for i := range 200 {
		share := random.Float64()
		floats.ScaleTo(rows.RawRowView(i), share, wine.X.RawRowView(random.IntN(len(wine.Y))))
		floats.AddScaled(rows.RawRowView(i), 1-share, wine.X.RawRowView(random.IntN(len(wine.Y))))
	}
	var w archive.Writer
	w.Floats("rows", rows.RawMatrix().Data, len(wine.Features))
	packed := Must(w.Finish("rows", nil))
	args := []string{"-B", "testdata/predict.py", filepath.Join(folder, "rows.npy")}
	Must(0, os.WriteFile(args[2], Must(fs.ReadFile(Must(zip.NewReader(bytes.NewReader(packed), int64(len(packed)))), "rows.npy")), 0o644))

	var wanted [][]string
	unseen := emptyModels()
	for _, firstRow := range []int{0, 59, 1} { // three classes, two, and three with weights
		train := wine
		if firstRow == 1 {
			train = Must(wine.WithClassWeight(dataset.ClassWeight{ByClass: map[string]float64{wine.Classes[0]: 2.5}}))
		}
		var picked []int
		for row := firstRow; row < len(wine.Y); row += 5 {
			picked = append(picked, row)
		}
		for i, learner := range everySavedForm() {
			model, path := Must(learner.Fit(t.Context(), Must(train.Rows(picked)))), filepath.Join(folder, fmt.Sprint(learner.Name(), "-", i, "-", firstRow))
			Must(0, simlearn.Save(path, model))
			delete(unseen, archive.Open(Must(os.ReadFile(path))).Kind())
			args, wanted = append(args, path), append(wanted, Must(model.Predict(t.Context(), rows)))
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no method saved the kinds %v", unseen)
	}
	answers := json.NewDecoder(bytes.NewReader(runPython(t, args...)))
	for i, want := range wanted {
		var got []string
		if err := answers.Decode(&got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: Python predicts otherwise (%v)", filepath.Base(args[3+i]), err)
		}
	}
}

func TestPythonAloneReadsResults(t *testing.T) {
	const script = `import json, sys, numpy
score = json.loads(numpy.load(sys.argv[1])["meta.json"])["meta"]["scores"][0]
print(score["method"], score["accuracy"], float(score["ci95"]), score["trials"][0]["confusion"]["counts"][0])`
	results, path := sampleCurve(t), filepath.Join(t.TempDir(), "curve")
	Must(0, simlearn.Save(path, results))
	if got, want := string(runPython(t, "-c", script, path)), fmt.Sprintf("knn %v nan [7, 0, 0]\n", results.Scores[0].Accuracy); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
