package eval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Confusion counts predictions: Counts[i][j] rows of class i were called class j.
type Confusion struct {
	Classes []string // those of the data, then any others that the model named
	Counts  [][]int
}

// recording keeps what a model predicts.
type recording struct {
	simlearn.Model
	predicted []string
}

func (r *recording) Predict(ctx context.Context, rows mat.Matrix) (_ []string, err error) {
	r.predicted, err = r.Model.Predict(ctx, rows)
	return r.predicted, err
}

// ConfusionOf counts a model's predictions for the labeled rows of data.
func ConfusionOf(ctx context.Context, model simlearn.Model, data *dataset.Data) (Confusion, error) {
	record := &recording{Model: model}
	if !check.IsNil(model) {
		model = record
	}
	if _, err := simlearn.Accuracy(ctx, model, data); err != nil { // for its checks
		return Confusion{}, err
	}
	if err := checkTrials(1, len(data.Classes)); err != nil {
		return Confusion{}, err
	}
	c := Confusion{Classes: slices.Clone(data.Classes)}
	for range data.Classes {
		c.Counts = append(c.Counts, make([]int, len(data.Classes)))
	}
	const mostUnknown = 100 // a faulty model may make up a name for every row
	columns := map[string]int{}
	for row, class := range data.Y {
		if class == dataset.Unlabeled {
			continue
		}
		name := record.predicted[row]
		column, seen := columns[name]
		if !seen {
			if column = slices.Index(data.Classes, name); column < 0 {
				column = data.ClassIndex(name)
			}
			if column < 0 && len(c.Classes) < len(data.Classes)+mostUnknown {
				column = c.place(name)
			} else if column < 0 {
				column = c.place("(other names)")
			}
			columns[name] = column
		}
		c.Counts[class][column]++
	}
	return c, nil
}

// checkTrials refuses trials whose results would not fit in memory.
func checkTrials(trials float64, classes int) error {
	const besides = 3000 // bytes for each trial, as it is planned, run and reported
	confusion := 8 * float64(classes) * float64(classes)
	what, wayOut := fmt.Sprintf("keeping %.0f trials", trials), "use fewer splits or settings"
	if confusion > besides {
		what, wayOut = fmt.Sprintf("%s, each with a confusion matrix of %d classes,", what, classes), wayOut+", or check that the label is a class"
	}
	return memory.Check(trials*(besides+confusion)+2*confusion, what, wayOut) // their sum is one more, and grows as it is made
}

// place returns the number of a class, which it adds if it is new.
func (c *Confusion) place(class string) int {
	if at := slices.Index(c.Classes, class); at >= 0 {
		return at
	}
	for i := range c.Counts {
		c.Counts[i] = append(c.Counts[i], 0)
	}
	c.Classes = append(c.Classes, class)
	c.Counts = append(c.Counts, make([]int, len(c.Classes)))
	return len(c.Classes) - 1
}

func (c *Confusion) add(other Confusion) {
	places := make([]int, len(other.Classes))
	for i, class := range other.Classes {
		places[i] = c.place(class)
	}
	for i, row := range other.Counts {
		for j, count := range row {
			c.Counts[places[i]][places[j]] += count
		}
	}
}

// Accuracy returns the share of rows that were right, or NaN if there are none.
func (c Confusion) Accuracy() float64 {
	var right, rows float64
	for i, counts := range c.Counts {
		right, rows = right+float64(counts[i]), rows+float64(sum(counts))
	}
	return right / rows
}

// Balanced returns balanced accuracy: the mean, over the classes that have rows, of the share that was right.
func (c Confusion) Balanced() float64 {
	var recalls []float64
	for i, counts := range c.Counts {
		if rows := sum(counts); rows > 0 {
			recalls = append(recalls, float64(counts[i])/float64(rows))
		}
	}
	slices.Sort(recalls) // so that renaming classes changes no rounding, and hence no tie
	return mean(recalls)
}

func (c Confusion) score(balanced bool) float64 {
	if balanced {
		return c.Balanced()
	}
	return c.Accuracy()
}
