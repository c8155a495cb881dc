package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// These are the checks of TestEveryMethod that are about awkward data.

// twoBlobs are easy to tell apart by their first two features.
func twoBlobs(rows, features int) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(1, 1)), rows, features), make([]int, rows)
	for i := range labels {
		labels[i] = i % 2
		x.Set(i, i%2, x.At(i, i%2)+20)
	}
	return Must(dataset.New(x, labels))
}

func edited(d *dataset.Data, edit func(i, j int, value float64) float64) *dataset.Data {
	d.X.Apply(edit, d.X)
	return d
}

func withConstant(d *dataset.Data, constant float64) *dataset.Data {
	d.X.SetCol(len(d.Features)-1, slices.Repeat([]float64{constant}, len(d.Y)))
	return d
}

func learnsFromAwkwardData(t *testing.T, learner simlearn.Learner) {
	plain, byLabel := twoBlobs(40, 3), make([]int, 40)
	for i := range byLabel {
		byLabel[i] = i%20*2 + i/20
	}
	for name, data := range map[string]*dataset.Data{
		"a constant column": withConstant(twoBlobs(40, 3), 0.1),
		"a zero row":        edited(twoBlobs(40, 3), func(i, _ int, v float64) float64 { return v * float64(min(i, 1)) }),
		"a sum of two":      edited(twoBlobs(40, 3), func(i, j int, v float64) float64 { return []float64{v, v, plain.At(i, 0) + plain.At(i, 1)}[j] }),
		// The last row repeats the first, under the other label.
		"duplicates":         edited(twoBlobs(40, 3), func(i, j int, _ float64) float64 { return plain.At(i%39%4, j) }),
		"sorted by label":    Must(plain.Rows(byLabel)),
		"more features":      twoBlobs(12, 30),
		"an offset of 1e9":   edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v + 1e9 }),
		"features of 1e150":  edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v * 1e150 }),
		"features of 1e-150": edited(twoBlobs(40, 3), func(_, _ int, v float64) float64 { return v * 1e-150 }),
	} {
		for _, learner := range []simlearn.Learner{learner, unscaled(learner)} {
			model, err := learner.Fit(t.Context(), data)
			if err != nil {
				if !strings.Contains(name, "1e") || !strings.Contains(err.Error(), `column "x`) {
					t.Errorf("%s, %+v: %v", name, learner, err)
				}
			} else if accuracy := Must(simlearn.Accuracy(t.Context(), model, data)); accuracy < 0.8 {
				t.Errorf("%s, %+v: accuracy %v", name, learner, accuracy)
			} else if !isFiniteOn(t, model, data) {
				t.Errorf("%s, %+v: the matrix, similarities or transformed rows are not finite", name, learner)
			}
		}
	}
}

// isFiniteOn checks whatever the model has to show beside its predictions. On
// dependent columns, a transform takes the roots of eigenvalues that rounding made negative.
func isFiniteOn(t *testing.T, model any, data *dataset.Data) bool {
	total := 0.0
	if m, ok := model.(interface{ A() simlearn.NamedMatrix }); ok {
		total += mat.Sum(m.A())
	}
	if m, ok := model.(interface {
		ForClass(class string) (simlearn.Similarity, error)
	}); ok {
		model = Must(m.ForClass(data.Classes[1]))
	}
	if m, ok := model.(simlearn.Transformer); ok {
		total += mat.Sum(Must(m.Transform(data)))
	}
	if m, ok := model.(simlearn.Similarity); ok {
		total += mat.Sum(Must(m.Similarities(t.Context(), data, data)))
	}
	return !math.IsNaN(total - total)
}

// The computed variance of a column of 0.1 is rounding error, which scaling must not blow up.
func ignoresAConstantColumn(t *testing.T, learner simlearn.Learner) {
	if scale, _ := settingOf(learner, "scale"); scale == dataset.ScaleNone {
		learner = Must(Set(learner, "scale", "standard"))
	}
	predictions := func(constant float64) []string {
		split := Must(withConstant(Must(dataset.Load("balance")), constant).Split(dataset.Plan{Test: 0.9, Seed: 1}))
		return Must(Must(brief(learner).Fit(t.Context(), split.Train)).Predict(t.Context(), split.Test))
	}
	if !slices.Equal(predictions(0.1), predictions(0)) {
		t.Error("a column of 0.1 gives other predictions than a column of 0")
	}
}

func givesAZeroRowNoCosine(t *testing.T, learner simlearn.Learner) {
	if !slices.Contains([]string{"sila", "sila-paper", "esila", "gcosla", "oasis"}, learner.Name()) {
		return // its similarity is no cosine of the rows as given
	}
	data := edited(twoBlobs(20, 3), func(i, _ int, v float64) float64 { return v * float64(min(i, 1)) })
	model := Must(Must(Set(learner, "scale", "none")).Fit(t.Context(), data))
	k := Must(model.(simlearn.Similarity).Similarities(t.Context(), data, data))
	if mat.Norm(k.RowView(0), 1) != 0 || mat.Norm(k.ColView(0), 1) != 0 || k.At(1, 1) == 0 {
		t.Errorf("the similarities are %v", mat.Formatted(k, mat.Excerpt(2)))
	}
}

// tinyClasses puts each class far out along a feature of its own. The class 1 is also written 1.0.
func tinyClasses(classes ...int) *dataset.Data {
	x, labels := Gaussian(rand.New(rand.NewPCG(2, 2)), len(classes), 5), make([]string, len(classes))
	for i, class := range classes {
		labels[i] = [][2]string{{"1", "1.0"}, {"0", "0"}, {"NA", "NA"}, {"-1", "-1"}, {"=1+1", "=1+1"}}[class][i%2]
		x.Set(i, class, 50)
	}
	return Must(dataset.New(x, labels))
}

func learnsFromTinyClasses(t *testing.T, learner simlearn.Learner) {
	for _, classes := range [][]int{{0, 1}, {0, 0, 1}, {0, 1, 2, 3, 4}, {0, 0, 0, 0, 0, 0, 1, 1, 2}} {
		data := tinyClasses(classes...)
		model, err := learner.Fit(t.Context(), data)
		if err != nil {
			t.Errorf("classes %v: %v", classes, err)
			continue
		}
		predicted := Must(model.Predict(t.Context(), data.X))
		if len(infoOf(model).Classes) != slices.Max(classes)+1 || !isFiniteOn(t, model, data) ||
			slices.ContainsFunc(predicted, func(name string) bool { return !slices.Contains(data.Classes, name) }) {
			t.Errorf("classes %v: predicted %v, or something is not finite", classes, predicted)
		}
	}
}

func notesAClassSmallerThanK(t *testing.T, learner simlearn.Learner) {
	if _, hasK := settingOf(learner, "k"); !hasK {
		return
	}
	notes := func(k int) []string {
		return infoOf(Must(brief(Must(Set(learner, "k", k))).Fit(t.Context(), tinyClasses(0, 0, 0, 2, 2, 2)))).Notes
	}
	usual := notes(1)
	if got := notes(7); !slices.ContainsFunc(got, func(note string) bool { return strings.Contains(note, "7") && !slices.Contains(usual, note) }) {
		t.Errorf("with k=7 and six rows, the notes are %q", got)
	}
}

func putsTheQueryOnTheLeft(t *testing.T, learner simlearn.Learner) {
	if _, isSiLA := learner.(sila.Settings); isSiLA {
		learner = Must(Set(learner, "form", "full"))
	}
	model := Must(brief(unscaled(learner)).Fit(t.Context(), Must(dataset.Load("iris"))))
	m, ok := model.(interface {
		simlearn.Similarity
		A() simlearn.NamedMatrix
	})
	if !ok {
		return
	}
	a := m.A()
	if rows, columns := a.Dims(); rows != columns || mat.EqualApprox(a, a.T(), 1e-9) {
		if learner.Name() == "sila" || learner.Name() == "oasis" {
			t.Error("A is symmetric, so the check is blind")
		}
		return
	}
	// Between unit vectors, s(e_i, e_j) is A_ij.
	units := mat.NewDiagDense(4, []float64{1, 1, 1, 1})
	if got := Must(m.Similarities(t.Context(), units, units)); !mat.EqualApprox(got, a, 1e-9) {
		t.Errorf("the similarities are\n%v\nand A is\n%v", mat.Formatted(got), mat.Formatted(a))
	}
}

// Balance is a lattice, on which neighbours and votes often tie.
func breaksTiesWhateverTheNamesAndBackend(t *testing.T, learner simlearn.Learner) {
	split := Must(Must(dataset.Load("balance")).Split(dataset.Plan{Test: 0.8, Labels: 6, Seed: 1}))
	renamed := *split.Train
	renamed.Classes, renamed.Y = slices.Clone(renamed.Classes), slices.Clone(renamed.Y)
	slices.Reverse(renamed.Classes)
	for row, class := range renamed.Y {
		if class != dataset.Unlabeled {
			renamed.Y[row] = 2 - class
		}
	}
	predictions := func(train *dataset.Data, backend simlearn.Backend) []string {
		ctx := search.WithBackend(t.Context(), backend)
		return Must(Must(learner.Fit(ctx, train)).Predict(ctx, split.Test))
	}
	want := predictions(split.Train, search.CPU())
	if !slices.Equal(predictions(&renamed, search.CPU()), want) {
		t.Error("the predictions depend on the order of the classes")
	}
	if !slices.Equal(predictions(split.Train, search.Reference()), want) {
		t.Error("the predictions depend on the backend")
	}
}

func refusesWhatItCannotUse(t *testing.T, learner simlearn.Learner) {
	x, model := mat.NewDense(2, 2, nil), Must(learner.Fit(t.Context(), twoBlobs(10, 2)))
	WantErrors(t, map[string]error{
		`only one class, "a"`:     ErrorOf(learner.Fit(t.Context(), Must(dataset.New(x, []string{"a", ""})))),
		"no labeled row":          ErrorOf(learner.Fit(t.Context(), Must(dataset.New[int](x, nil)))),
		"the data has no rows":    ErrorOf(learner.Fit(t.Context(), nil)),
		`row 0, column "x2": NaN`: ErrorOf(learner.Fit(t.Context(), withConstant(twoBlobs(10, 2), math.NaN()))),
		`column "x2" is missing`:  ErrorOf(model.Predict(t.Context(), &dataset.Data{X: mat.NewDense(1, 3, nil), Features: []string{"x1", "u", "v"}})),
		"has no rows":             ErrorOf(model.Predict(t.Context(), nil)),
		"have 3 features, but 2":  ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 3, nil))),
		`column "x2": +Inf`:       ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 2, []float64{0, math.Inf(1)}))),
		"too extreme":             ErrorOf(model.Predict(t.Context(), mat.NewDense(1, 2, []float64{0, 1e200}))),
	})
}

func unscaled(learner simlearn.Learner) simlearn.Learner {
	if learner.Name() == "mixture" { // it chooses its own scalings
		return learner
	}
	return Must(Set(learner, "scale", "none"))
}
