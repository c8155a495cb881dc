// Package waves gives tests the wide rows of baseline/testdata/wide.py, and what scikit-learn made of them.
package waves

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// Table returns numbers that look random, but that Python can compute too.
func Table(rows, columns int) *mat.Dense {
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64((i + 1) * (j + 1) * (i + 3*j + 4) % 1009)) }, x)
	return x
}

// Data adds a wave for each class to a [Table].
func Data(rows, features, classes int) *dataset.Data {
	x, y := Table(rows, features), make([]int, rows)
	for i := range y {
		y[i] = i % classes
	}
	x.Apply(func(i, j int, value float64) float64 { return value + 0.2*math.Cos(float64((y[i]+1)*j)) }, x)
	return testkit.Must(dataset.New(x, y))
}

// Case is one recorded result.
type Case struct {
	Method    string
	Shape     [3]int
	Rank      int
	Objective float64
	Gradient  []float64
	Axes      [][]float64
}

// Cases reads a method's results, for the tests of baseline or of a package beside it.
func Cases(t *testing.T, method string, count int) []Case {
	var cases []Case
	testkit.Must(0, json.Unmarshal(testkit.Must(os.ReadFile("../baseline/testdata/wide.json")), &cases))
	cases = slices.DeleteFunc(cases, func(c Case) bool { return c.Method != method })
	if len(cases) != count {
		t.Fatalf("read %d of %d cases", len(cases), count)
	}
	return cases
}

// Data returns the rows that the result is for.
func (c Case) Data() *dataset.Data { return Data(c.Shape[0], c.Shape[1], c.Shape[2]) }
