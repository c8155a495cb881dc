package dataset

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestNewTakesAnyMatrixAndLabels(t *testing.T) {
	x := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	d := Must(New(x.T(), []float64{10, math.NaN(), 2}))
	x.Zero()
	d = Must(d.WithUnlabeled(mat.NewDense(1, 2, []float64{7, 8})))
	if got := fmt.Sprint(d.X.RawMatrix().Data, d.Y, d.Classes, d.ClassIndex("10.0")); got != "[1 4 2 5 3 6 7 8] [1 -1 0 -1] [2 10] 1" {
		t.Error(got)
	}
	WantErrors(t, map[string]error{
		"no rows":                       ErrorOf(New(&mat.Dense{}, []int{})),
		"2 rows but there are 1 labels": ErrorOf(New(x, []int{1})),
		`row 0, column "x2": +Inf`:      ErrorOf(New(mat.NewDense(1, 2, []float64{0, math.Inf(1)}), []int{1})),
		"no row 4":                      ErrorOf(d.Rows([]int{4})),
		"have 3 features, but 2":        ErrorOf(d.WithUnlabeled(x)),
		"the data has no rows":          (*Data)(nil).Check(),
	})
}

func TestAlignMatchesByName(t *testing.T) {
	d := Must(parse("c,a,b,class\n3,1,2,y\n", Options{}))
	if got := Must(Align(d, []string{"a", "c"})); !slices.Equal(got.RawRowView(0), []float64{1, 3}) {
		t.Error(got)
	}
	WantErrors(t, map[string]error{`column "z" is missing`: ErrorOf(Align(d, []string{"a", "b", "z"}))})
}

func TestFingerprintSeesEveryChange(t *testing.T) {
	seen := map[string]bool{}
	for i, change := range []func(*Data){
		func(*Data) {},
		func(d *Data) { d.X.Set(149, 3, math.Nextafter(d.X.At(149, 3), 9)) },
		func(d *Data) { d.Y[7] = Unlabeled },
		func(d *Data) { d.Classes[0] = "other" },
		func(d *Data) { d.Features[1] = "other" },
	} {
		d := Must(Load("iris"))
		change(d)
		if seen[d.Fingerprint()] {
			t.Errorf("change %d went unseen", i)
		}
		seen[d.Fingerprint()] = true
	}
}

func TestSplitsAreStratifiedDisjointAndNested(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var labels, renamed []string
		sizes := rapid.SliceOfN(rapid.IntRange(6, 60), 2, 5).Draw(t, "sizes")
		for class, size := range sizes { // sorted by label
			labels, renamed = append(labels, slices.Repeat([]string{fmt.Sprint(class)}, size)...), append(renamed, slices.Repeat([]string{fmt.Sprint(9 - class)}, size)...)
		}
		labels, renamed = append(labels, "", ""), append(renamed, "", "")
		x := mat.NewDense(len(labels), 1, floats.Span(make([]float64, len(labels)), 0, float64(len(labels)-1)))
		plan := FewLabels(2)
		plan.Seed = rapid.Uint64().Draw(t, "seed")
		few, other := Must(Must(New(x, labels)).Split(plan)), Must(Must(New(x, renamed)).Split(plan))
		plan.Labels = 4
		more := Must(Must(New(x, labels)).Split(plan))

		if all := slices.Sorted(slices.Values(slices.Concat(few.TrainRows, few.ValidationRows, few.TestRows))); len(slices.Compact(all)) != len(labels) || len(all) != len(labels) {
			t.Fatal("the parts do not partition the rows")
		}
		if !slices.Equal(few.TestRows, more.TestRows) || !slices.Equal(few.TrainRows, other.TrainRows) {
			t.Fatal("the number of labels or the class names changed which rows are held out")
		}
		trainCounts, _ := few.Train.Counts()
		testCounts, unlabeled := few.Test.Counts()
		for class, size := range sizes {
			if trainCounts[class] != 2 || unlabeled != 0 || math.Abs(float64(testCounts[class])-0.15*float64(size)) > 0.5 {
				t.Fatalf("class %d of %d rows has %d labels and %d test rows", class, size, trainCounts[class], testCounts[class])
			}
		}
		for i, class := range few.Train.Y {
			if class != Unlabeled && more.Train.Y[i] != class || math.Round(few.Train.X.At(i, 0)) != float64(few.TrainRows[i]) {
				t.Fatalf("training row %d is not the same in both", i)
			}
		}
	})
}

func TestSplitEdges(t *testing.T) {
	wine := Must(Load("wine"))
	if s := Must(wine.Split(FirstRows(0.5))); s.TestRows[0] != 89 || s.Validation != nil {
		t.Errorf("testing starts at row %d", s.TestRows[0])
	}
	if a, b := Must(wine.Split(Plan{Test: 0.2, Seed: 1})), Must(wine.Split(Plan{Test: 0.2, Seed: 2})); slices.Equal(a.TestRows, b.TestRows) {
		t.Error("the seed has no effect")
	}
	tiny := Must(Must(New(mat.NewDense(6, 1, nil), []int{0, 1, 1, 2, 2, 2})).Split(FewLabels(1)))
	if got := fmt.Sprint(tiny.Train.Y, tiny.Validation.Y, tiny.Test.Y); got != "[0 1 2] [2] [1 2]" {
		t.Errorf("small classes were dealt as %s", got)
	}
	WantErrors(t, map[string]error{
		`class "class_2" of wine has 48 rows, of which 34`: ErrorOf(wine.Split(FewLabels(45))),
		"sum to less than 1": ErrorOf(wine.Split(Holdout(math.NaN()))),
		"not be negative":    ErrorOf(wine.Split(FewLabels(-1))),
	})
}

func TestScalingIsTheSameAtAnyMagnitude(t *testing.T) {
	base := []float64{1, 2, 4, 9}
	mean, deviation := stat.PopMeanStdDev(base, nil)
	x := mat.NewDense(4, 6, nil)
	for i, v := range base {
		x.SetRow(i, []float64{v * 1e-300, v * 1e300, v + 1e9, 0.1, 0.3, 0})
	}
	x.Set(0, 4, math.Nextafter(0.3, 1))
	scaler := Must(FitScaler(ScaleStandard, Must(New[int](x, nil))))
	x.Set(3, 3, 55) // a new row that varies where training did not
	scaled := Must(scaler.Apply(x))
	for i, v := range base {
		z := (v - mean) / deviation
		if got := scaled.RawRowView(i); !floats.EqualApprox(got[:3], []float64{z, z, z}, 1e-12) || !slices.Equal(got[3:], []float64{0, 0, 0}) {
			t.Errorf("row %d became %v, want %v three times and then zeros", i, got, z)
		}
	}
}

func TestBallAndRowScaling(t *testing.T) {
	wine := Must(Load("wine"))
	norms := func(scale Scale) (norms []float64) {
		scaled := Must(Must(FitScaler(scale, wine)).Apply(wine))
		for i := range wine.Y {
			norms = append(norms, floats.Norm(scaled.RawRowView(i), 2))
		}
		return norms
	}
	if ball, row := norms(ScaleBall), norms(ScaleRow); math.Abs(slices.Max(ball)-1) > 1e-12 || slices.Min(ball) > 0.5 || slices.Min(row) < 1-1e-12 || slices.Max(row) > 1+1e-12 {
		t.Errorf("norms run from %v to %v under ball, and %v to %v under row", slices.Min(ball), slices.Max(ball), slices.Min(row), slices.Max(row))
	}
	WantErrors(t, map[string]error{"one of none, standard, ball, row": ErrorOf(FitScaler("unit", wine))})
}
