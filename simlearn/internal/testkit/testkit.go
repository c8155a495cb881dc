// Package testkit holds the helpers that the tests under simlearn share.
package testkit

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// Must returns value, and fails the test by a panic on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrorOf returns the error of a call with two results.
func ErrorOf[T any](_ T, err error) error { return err }

// WantErrors checks that each error contains its key.
func WantErrors(t *testing.T, errs map[string]error) {
	t.Helper()
	for want, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v\nwant one that says %q", err, want)
		}
	}
}

// OneOf returns one of the choices.
func OneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Cases returns how many random cases a property test should try.
func Cases(usual uint64) uint64 {
	if testing.Short() {
		return usual / 5
	}
	return usual
}

// Dense makes a matrix of rows.
func Dense(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// Gaussian returns a matrix of standard normal entries.
func Gaussian(random *rand.Rand, rows, columns int) *mat.Dense {
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	return x
}

// OracleCases reads the cases of testdata/oracle.json, and checks that none is missing.
func OracleCases[Case any](t *testing.T, count int) []Case {
	t.Helper()
	var file struct{ Cases []Case }
	if err := json.Unmarshal(Must(os.ReadFile("testdata/oracle.json")), &file); err != nil || len(file.Cases) != count {
		t.Fatalf("read %d of %d cases: %v", len(file.Cases), count, err)
	}
	return file.Cases
}
