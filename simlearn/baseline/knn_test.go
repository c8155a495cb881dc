package baseline

import (
	"math"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// The expected values are scikit-learn's KNeighborsClassifier, after StandardScaler
// where there is scaling, trained on the even rows and scored on the odd ones.
func TestKNNAgreesWithScikitLearn(t *testing.T) {
	for _, c := range []struct {
		data     string
		settings KNNSettings
		right    float64
	}{
		{"sonar", KNN(3), 86},
		{"ionosphere", KNN(5), 149},
		{"wine", KNNSettings{K: 1, Metric: simlearn.Cosine, Scale: dataset.ScaleNone}, 77},
	} {
		data := Must(dataset.Load(c.data))
		var halves [2][]int
		for row := range data.Y {
			halves[row%2] = append(halves[row%2], row)
		}
		model := Must(c.settings.Fit(t.Context(), Must(data.Rows(halves[0]))))
		if got := math.Round(Must(simlearn.Accuracy(t.Context(), model, Must(data.Rows(halves[1])))) * float64(len(halves[1]))); got != c.right {
			t.Errorf("%s: %v right, want %v", c.data, got, c.right)
		}
	}
}

func TestATiedVoteGoesToTheBestRankedNeighbour(t *testing.T) {
	x := Dense([][]float64{{3}, {-1}, {1}, {-3}})
	for _, labels := range [][]string{{"a", "b", "a", "b"}, {"b", "a", "b", "a"}} {
		for _, k := range []int{1, 2, 4, 9} {
			model := Must(KNN(k).Fit(t.Context(), Must(dataset.New(x, labels))))
			if got := Must(model.Predict(t.Context(), Dense([][]float64{{0}, {0.5}}))); got[0] != labels[1] || got[1] != labels[2] {
				t.Errorf("k = %d, labels %v: predicted %v", k, labels, got)
			}
		}
	}
}
