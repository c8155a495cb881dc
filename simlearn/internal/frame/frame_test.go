package frame

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// With no matrix at its peak, this holds whatever the machine's memory.
func TestCheckSquare(t *testing.T) {
	check := func(features, limit int) error {
		d := testkit.Must(dataset.New(mat.NewDense(4, features, nil), []int{0, 0, 1, 1}))
		d.Limits.MatrixCells = limit
		split, err := d.Split(dataset.Holdout(0.5))
		if err != nil {
			return err
		}
		training, err := Prepare("sila", split.Train, dataset.ScaleNone)
		if err != nil {
			return err
		}
		return training.CheckSquare(0, "set form=diagonal")
	}
	testkit.WantErrors(t, map[string]error{
		"sila needs a full matrix of 100000 × 100000 features (80 GB)": check(100_000, 0),
		"matrix_cells=99; set form=diagonal, use fewer features":       check(10, 99),
		"the limit matrix_cells is -1":                                 check(10, -1),
	})
	for features, limit := range map[int]int{10: 100, 20_000: 0, 100_000: 1e10} {
		if err := check(features, limit); err != nil {
			t.Error(err)
		}
	}
}
