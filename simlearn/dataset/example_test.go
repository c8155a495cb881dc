package dataset_test

import (
	"fmt"
	"strings"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

func ExampleRead() {
	const file = "Plants, spring\nid;height;soil;class\n1;1,5;clay;oak\n2;?;sand;pine\n3;2,5;sand;\n"
	_, err := dataset.Read(strings.NewReader(file), "plants.csv", dataset.Options{Drop: []string{"soil"}})
	fmt.Println(err)

	data, _ := dataset.Read(strings.NewReader(file), "plants.csv", dataset.Options{Missing: dataset.MissingMean, Text: dataset.TextOneHot})
	fmt.Println(data.Features, data.X.RawRowView(1), data.Classes, data.Y)
	// Output:
	// plants.csv line 4, column "height": "?" is not a finite number; fill it in, take the column's mean with dataset.Options{Missing: dataset.MissingMean}, or leave out the row with dataset.Options{Missing: dataset.MissingDrop}
	// One way to read it:
	// dataset.Options{Drop: []string{"soil"}, Missing: dataset.MissingMean}
	// [height soil=clay soil=sand] [2 0 1] [oak pine] [0 1 -1]
}

func ExampleLimits() {
	_, err := dataset.Read(strings.NewReader("+1 3:0.5\n-1 5000:1\n"), "words.svm", dataset.Options{Limits: dataset.Limits{Features: 1000}})
	fmt.Println(err)
	// Output: words.svm line 2: there is a feature index of "5000", which is over the limit features=1000; raise that limit if this is meant, with Options.Limits
}

func ExampleData_Split() {
	iris, _ := dataset.Load("iris")
	split, _ := iris.Split(dataset.FewLabels(5))
	labels, _ := split.Train.Counts()
	fmt.Println(labels)
	// Output: [5 5 5]
}
