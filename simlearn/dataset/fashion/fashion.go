// Package fashion holds a sample of Fashion-MNIST: grey 28 × 28 photographs of clothes in ten classes,
// with pixels from 0 to 255. It stands apart from package dataset, so that only the cells that use it link it.
//
// The data is by Xiao, Rasul and Vollgraf of Zalando Research, under the MIT licence in this folder.
package fashion

import (
	_ "embed"
	"strings"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// The training images are not compressed, since every cell that uses them would unpack them again.
var (
	//go:embed train-images-idx3-ubyte
	trainImages string
	//go:embed train-labels-idx1-ubyte
	trainLabels string
	//go:embed test-images-idx3-ubyte.gz
	testImages string
	//go:embed test-labels-idx1-ubyte
	testLabels string
)

// Train returns the first 5000 of Fashion-MNIST's training rows.
func Train() (*dataset.Data, error) { return read("fashion", trainImages, trainLabels) }

// Test returns the first 2000 of Fashion-MNIST's test rows.
func Test() (*dataset.Data, error) { return read("fashion-test", testImages, testLabels) }

func read(name, images, labels string) (*dataset.Data, error) {
	d, err := dataset.Read(strings.NewReader(images), name, dataset.Options{NoLabel: true})
	if err != nil {
		return nil, err
	}
	d.Credit, d.Notes = "Xiao, Rasul and Vollgraf, 2017; Zalando Research, MIT licence", nil
	d.Classes = []string{"bag", "boot", "coat", "dress", "pullover", "sandal", "shirt", "sneaker", "t-shirt", "trouser"}
	byCode := []string{"t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"}
	const headerSize = 8
	for row, code := range []byte(labels[headerSize:]) {
		d.Y[row] = d.ClassIndex(byCode[code])
	}
	return d, nil
}
