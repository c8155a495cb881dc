package baseline

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// oracleData returns the sets of testdata/oracle.json, which testdata/oracle.py describes.
func oracleData() map[string]*dataset.Data {
	var file struct {
		Data map[string]struct {
			X [][]float64
			Y []int
		}
	}
	Must(0, json.Unmarshal(Must(os.ReadFile("testdata/oracle.json")), &file))
	sets := map[string]*dataset.Data{}
	for name, d := range file.Data {
		labels := make([]string, len(d.X))
		for i, class := range d.Y {
			labels[i] = strconv.Itoa(class)
		}
		sets[name] = Must(dataset.New(Dense(d.X), labels))
	}
	return sets
}

func with[S simlearn.Learner](s S, changes string) simlearn.Learner {
	Must(0, json.Unmarshal([]byte(changes), &s))
	return s
}

func lastRows(d *dataset.Data, count int) mat.Matrix {
	return d.X.Slice(len(d.Y)-count, len(d.Y), 0, len(d.Features))
}

// gap is the distance between two matrices, as a share of the size of the wanted one.
func gap(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / max(1e-3, mat.Norm(want, 2))
}

func TestEveryMethodAgreesWithAnIndependentSolver(t *testing.T) {
	sets := oracleData()
	for _, c := range OracleCases[struct {
		Data, Method string
		Settings     json.RawMessage
		Objective    float64
		A, Scores    [][]float64
	}](t, 42) {
		changes := string(c.Settings)
		// What the default tolerances reach.
		method := map[string]struct {
			learner             simlearn.Learner
			objective, solution float64
		}{
			"svm":      {with(SVM(), changes), 1e-7, 1e-5},
			"logistic": {with(Logistic(), changes), 1e-6, 1e-3},
			"sllc":     {with(SLLC(), changes), 1e-7, 1e-4},
			"itml":     {with(ITML(), changes), 1e-5, 3e-3},
			"lmnn":     {with(LMNN(), changes), 1e-3, 0},
			"lrml":     {with(LRML(), changes), 1e-7, 1e-4},
			"nca":      {with(NCA(), changes), 1e-4, 1e-2},
		}[c.Method]
		name, data := fmt.Sprint(c.Data, " ", c.Method, " ", changes), sets[c.Data]
		model := fitOn(t, method.learner, data)
		if got := model.Objective(); !(math.Abs(got-c.Objective) <= method.objective*max(1, c.Objective)) {
			t.Errorf("%s: the objective is %v, want %v", name, got, c.Objective)
		}
		if stop := model.Stop(); stop != simlearn.Converged && stop != simlearn.ClosedForm {
			t.Errorf("%s: stopped because %v", name, stop)
		}
		if c.A != nil && !(gap(model.A(), Dense(c.A)) <= method.solution) {
			t.Errorf("%s: A is off by %v", name, gap(model.A(), Dense(c.A)))
		}
		if c.Scores != nil {
			if off := gap(Must(model.(scorer).Scores(lastRows(data, 3))), Dense(c.Scores)); !(off <= method.solution) {
				t.Errorf("%s: the scores are off by %v", name, off)
			}
		}
	}
}
