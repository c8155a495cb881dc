package fashion_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
)

// The sums and counts are NumPy's, from the first rows of the published files.
func TestTheSampleIsTheTopOfFashionMNIST(t *testing.T) {
	for _, c := range []struct {
		load   func() (*dataset.Data, error)
		file   string
		sum    float64
		counts []int
	}{
		{fashion.Train, "train-images-idx3-ubyte", 286031984, []int{490, 506, 488, 501, 504, 493, 493, 512, 457, 556}},
		{fashion.Test, "test-images-idx3-ubyte.gz", 114763281, []int{194, 188, 219, 190, 214, 195, 197, 200, 200, 203}},
	} {
		d, err := c.load()
		if err != nil {
			t.Fatal(err)
		}
		shape, _ := dataset.ImageOf(d.Features)
		counts, _ := d.Counts()
		if d.Check() != nil || shape.String() != "28 × 28 images" || mat.Sum(d.X) != c.sum || !slices.Equal(counts, c.counts) {
			t.Errorf("%s has %v that sum to %v, and the classes %v", d.Name, shape, mat.Sum(d.X), counts)
		}
		if d.Classes[d.Y[0]] != "boot" || !slices.IsSorted(d.Classes) {
			t.Errorf("%s starts with a %s, among %v", d.Name, d.Classes[d.Y[0]], d.Classes)
		}
		file, err := dataset.Load(c.file)
		if err != nil || len(file.Classes) != 10 || !mat.Equal(file.X, d.X) {
			t.Errorf("the files of %s read otherwise from disk: %v", d.Name, err)
		}
	}
}
