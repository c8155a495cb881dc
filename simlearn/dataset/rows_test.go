package dataset

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func readText(t *testing.T, name, text string, options Options) (*Data, error) {
	path := filepath.Join(t.TempDir(), name)
	Must(0, os.WriteFile(path, []byte(text), 0o644))
	return ReadFile(path, options)
}

func TestIDsAndLinesAreThoseOfTheFile(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    Options
		want       string
	}{
		{"a.csv", "id,u,class\n007,1.5,a\n\n1e3,2.5,b\n", Options{}, "[007 1e3] [2 4] [] []"},
		{"a.csv", "u,name,class\r\n1.5,\"two\r\nlines\",a\r\n2.5,x,b\r\n", Options{ID: "name"}, "[two\nlines x] [2 4] [] []"},
		{"a.csv", "key,u,class\nk1,1.5,a\nk2,NA,a\nk3,2.5,b\n", Options{ID: "key", Missing: MissingDrop}, "[k1 k3] [2 4] [k2] [3]"},
		{"a.csv", "u,v,class\n1.5,1,a\nNA,2,a\n2.5,4,b\n", Options{Missing: MissingDrop}, "[0 2] [2 4] [1] [3]"},
		{"a.arff", "@relation r\n@attribute v real\n@attribute class {a,b}\n@data\n1,a\n% a note\n5,b\n", Options{}, "[0 1] [5 7] [] []"},
		{"a.svm", "1 1:2\n\n-1 2:3\n", Options{}, "[0 1] [1 3] [] []"},
	} {
		d := Must(readText(t, c.name, c.text, c.options))
		if got := fmt.Sprint([]string{d.ID(0), d.ID(1)}, d.Lines, d.DroppedIDs, d.DroppedLines); got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
	const text = "key,u,class\nk1,1.5,a\nk2,2.5,b\n"
	WantErrors(t, map[string]error{
		`"kee"`:   ErrorOf(readText(t, "a.csv", text, Options{ID: "kee"})),
		`"batch"`: ErrorOf(readText(t, "a.csv", text, Options{Group: "batch"})),
	})
}

// patients has the row's number as its first feature, and some rows with no label.
func patients(t *testing.T, random *rand.Rand) *Data {
	lines := []string{"key,patient,u,v,class"}
	for row := range 90 + random.IntN(60) {
		class := OneOf(random, "a", "a", "b", "b", "")
		lines = append(lines, fmt.Sprintf("k%d,p%d,%d.0,%.3f,%s", row, random.IntN(30), row, random.Float64(), class))
	}
	return Must(readText(t, "a.csv", strings.Join(lines, "\n"), Options{ID: "key", Group: "patient", Keep: []string{"u"}}))
}

func TestSplitsKeepIDsAndWholeGroups(t *testing.T) {
	for seed := range Cases(40) {
		d := patients(t, rand.New(rand.NewPCG(seed, 1)))
		split := Must(d.Split(Plan{Test: 0.3, Validation: 0.2, Labels: 3, Seed: seed}))
		inner := Must(split.Train.Split(Plan{Seed: seed})).Train
		homes := map[string]int{}
		for number, part := range []*Data{inner, split.Validation, split.Test} {
			for i, group := range part.Groups {
				row := int(part.At(i, 0))
				if part.ID(i) != fmt.Sprint("k", row) || part.Line(i) != row+2 || group != d.Groups[row] {
					t.Fatalf("seed %d: row %d has become %s on line %d", seed, row, part.ID(i), part.Line(i))
				}
				if home, has := homes[group]; has && home != number {
					t.Fatalf("seed %d: %s is in two parts", seed, group)
				}
				homes[group] = number
			}
		}
		if share := float64(len(split.TestRows)) / float64(len(d.Y)); share < 0.15 || share > 0.45 || len(d.Features) != 2 {
			t.Errorf("seed %d: %.2f of the rows are for testing, with the features %v", seed, share, d.Features)
		}
	}
}

func TestAFixedTestSetIsNeverTrainedOn(t *testing.T) {
	parts := Must(Must(Load("wine")).Split(Holdout(0.2)))
	both := Must(parts.Train.WithTest(parts.Test))
	for _, plan := range []Plan{FewLabels(5), Holdout(0.5), FirstRows(0.1), {}} {
		split := Must(both.Split(plan))
		if split.Test.Fingerprint() != parts.Test.Fingerprint() || !slices.Equal(split.Test.IDs, parts.Test.IDs) {
			t.Errorf("%+v tests on other rows", plan)
		}
	}
	d := patients(t, rand.New(rand.NewPCG(1, 1)))
	oneGroup := Must(d.Rows([]int{0, 1, 2, 3, 4, 5, 6, 7}))
	oneGroup.Groups = slices.Repeat([]string{"p"}, 8)
	WantErrors(t, map[string]error{
		"is in both":     ErrorOf(d.WithTest(d)),
		"too few groups": ErrorOf(oneGroup.Split(Holdout(0.3))),
	})
}

func TestWhatChangesAFitChangesTheFingerprint(t *testing.T) {
	plain := Must(Load("iris"))
	named, grouped, fixed := *plain, *plain, *plain
	named.IDs, named.Lines = slices.Repeat([]string{"x"}, 150), make([]int, 150)
	grouped.Groups, fixed.IsTest = named.IDs, append(make([]bool, 149), true)
	weighed := Must(plain.WithClassWeight(ClassWeight{ByClass: map[string]float64{"setosa": 2}}))
	seen := map[string]bool{}
	for _, d := range []*Data{plain, &grouped, &fixed, weighed} {
		seen[d.Fingerprint()] = true
	}
	if len(seen) != 4 || named.Fingerprint() != plain.Fingerprint() {
		t.Errorf("there are %d fingerprints, or ids change one", len(seen))
	}
}

func TestBalancedWeightsCountOnlyLabeledRows(t *testing.T) {
	d := Must(New(Gaussian(rand.New(rand.NewPCG(1, 1)), 6, 2), []string{"a", "a", "a", "b", "", ""}))
	got := Must(d.WithClassWeight(ClassWeight{Balanced: true, ByClass: map[string]float64{"b": 3}})).ClassWeights()
	if !floats.EqualApprox(got, []float64{4.0 / 6, 6}, 1e-15) || d.ClassWeights() != nil {
		t.Errorf("got %v", got)
	}
	WantErrors(t, map[string]error{
		`no class "c"`:        ErrorOf(d.WithClassWeight(ClassWeight{ByClass: map[string]float64{"c": 1}})),
		`weight of class "a"`: ErrorOf(d.WithClassWeight(ClassWeight{ByClass: map[string]float64{"a": 0}})),
	})
}
