package baseline

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func scaledRows(data *dataset.Data, scale dataset.Scale) *mat.Dense {
	return Must(Must(dataset.FitScaler(scale, data)).Apply(data))
}

func TestAMetricsMatrixTransformSimilaritiesAndVotesAgree(t *testing.T) {
	for name, data := range oracleData() {
		x := scaledRows(data, dataset.ScaleStandard)
		for _, learner := range []simlearn.Learner{ITML(), LMNN(), LMNNDiagonal(), LRML(), NCA(), lowRank(LMNN(), 2), lowRank(NCA(), 1)} {
			model := fitOn(t, learner, data).(*MetricModel)
			a, want := model.A(), mat.NewDense(len(data.Y), len(data.Y), nil)
			want.Apply(func(i, j int, _ float64) float64 {
				var v mat.VecDense
				v.SubVec(x.RowView(i), x.RowView(j))
				return -mat.Inner(&v, a, &v)
			}, want)
			moved := *data
			moved.X = Must(model.Transform(data))
			moved.Features = data.Features[:moved.X.RawMatrix().Cols]
			plain := Must(with(KNN(3), `{"scale": "none"}`).Fit(t.Context(), &moved)).(*KNNModel)
			if gap(Must(model.Similarities(t.Context(), data, data)), want) > 1e-10 || gap(Must(plain.Similarities(t.Context(), &moved, &moved)), want) > 1e-10 {
				t.Errorf("%s, %s: the distances are not those of A", name, learner.Name())
			}
			if !reflect.DeepEqual(Must(model.Predict(t.Context(), data)), Must(plain.Predict(t.Context(), &moved))) {
				t.Errorf("%s, %s: the predictions are not those of 3NN on the transformed rows", name, learner.Name())
			}
		}
	}
}

func TestSLLCsSimilaritiesAreThoseOfItsMatrices(t *testing.T) {
	sets := oracleData()
	for name, c := range map[string]struct {
		class   string
		problem int
	}{"two": {"0", 0}, "three": {"2", 2}} {
		data := sets[name]
		model, x, d := fitOn(t, with(SLLC(), `{"scale": "none"}`), data).(*SLLCModel), solving.Subtract(data.X, data.Means()), len(data.Features)
		var want mat.Dense
		want.Product(x, mat.DenseCopyOf(model.A()).Slice(c.problem*d, (c.problem+1)*d, 0, d), x.T())
		if off := gap(Must(Must(model.ForClass(c.class)).Similarities(t.Context(), data, data)), &want); off > 1e-10 {
			t.Errorf("%s: off by %v", name, off)
		}
		WantErrors(t, map[string]error{`no class "x"`: ErrorOf(model.ForClass("x"))})
		if whole, err := model.Similarities(t.Context(), data, data); name == "three" {
			WantErrors(t, map[string]error{"choose one with ForClass": err})
		} else if gap(whole, &want) > 1e-10 {
			t.Error("two classes do not share the similarity")
		}
	}
}

func TestALoadedModelIsTheSavedOne(t *testing.T) {
	for _, data := range []*dataset.Data{oracleData()["wide"], oracleData()["three"], clouds(1, 20, 1, 2, 1)} {
		forEachLearner(t, func(t *testing.T, learner simlearn.Learner) {
			model := fitOn(t, learner, data)
			content, loaded := Must(model.MarshalBinary()), reflect.New(reflect.TypeOf(model).Elem()).Interface().(fitted)
			WantErrors(t, map[string]error{
				"the model is empty":   ErrorOf(loaded.Predict(t.Context(), data)),
				"get one from Fit":     ErrorOf(loaded.MarshalBinary()),
				"cut short":            loaded.UnmarshalBinary(content[:len(content)/2]),
				"holds a knn model, n": loaded.UnmarshalBinary(Must(Must(KNN(1).Fit(t.Context(), data)).(*KNNModel).MarshalBinary())),
			})
			Must(0, loaded.UnmarshalBinary(content))
			if !bytes.Equal(Must(loaded.MarshalBinary()), content) || !mat.Equal(loaded.A(), model.A()) || loaded.Stop() != model.Stop() ||
				!reflect.DeepEqual(Must(loaded.Predict(t.Context(), data)), Must(model.Predict(t.Context(), data))) {
				t.Error("the loaded model differs")
			}
		})
	}
}

func TestAFileThatDisagreesWithItselfIsRefused(t *testing.T) {
	data := oracleData()["three"]
	sllc := func(spoil func(*SLLCModel)) error {
		m := fitOn(t, SLLC(), data).(*SLLCModel)
		spoil(m)
		return new(SLLCModel).UnmarshalBinary(Must(m.MarshalBinary()))
	}
	WantErrors(t, map[string]error{
		"scaling disagree":           sllc(func(m *SLLCModel) { m.linear.meta.Features = nil }),
		"tie_order":                  sllc(func(m *SLLCModel) { m.linear.meta.TieOrder[0] = 7 }),
		"center has the wrong shape": sllc(func(m *SLLCModel) { m.center = m.center[1:] }),
		"features, classes":          new(LinearModel).UnmarshalBinary(Must(new(archive.Writer).Finish(linearKind, struct{}{}))),
	})
}

// The files in testdata/v1 were saved in format version 1, from the presets on five labels
// of each class of Iris. Every later version must open them, so they are never rewritten.
func TestVersion1ModelsOpen(t *testing.T) {
	flowers := Dense([][]float64{{5, 3.4, 1.5, 0.2}, {5.5, 2.4, 3.8, 1.1}, {6.1, 2.8, 4.9, 1.6}, {7, 3.1, 5.9, 2.2}})
	for name, c := range map[string]struct {
		model fitted
		want  string
	}{
		"svm":       {&LinearModel{}, "setosa versicolor virginica virginica; 14.5191 0.9404 converged"},
		"sllc":      {&SLLCModel{}, "setosa versicolor virginica virginica; 1.1012 0.5710 converged"},
		"itml":      {&MetricModel{}, "setosa versicolor versicolor virginica; 37.7154 3.6727 converged"},
		"lmnn-diag": {&MetricModel{}, "setosa versicolor versicolor virginica; 28.9286 2.5127 converged"},
	} {
		Must(0, simlearn.Load("testdata/v1/"+name+".model", c.model))
		labels := strings.Join(Must(c.model.Predict(t.Context(), flowers)), " ")
		got := fmt.Sprintf("%s; %.4f %.4f %s", labels, c.model.Objective(), c.model.A().At(2, 2), string(c.model.Stop()))
		if got != c.want {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}
}
