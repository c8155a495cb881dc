package fittest

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// blobs are two classes that are easy to tell apart by their first two features, by distance or by angle.
func blobs(rows, features int) *dataset.Data {
	random, x, labels := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, features, nil), make([]string, rows)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	for i := range labels {
		labels[i] = []string{"oak", "pine"}[i%2]
		x.Set(i, i%2, x.At(i, i%2)+20)
	}
	return must(dataset.New(x, labels))
}

// edited is blobs of 40 rows and 3 features, with other values.
func edited(edit func(i, j int, value float64) float64) *dataset.Data {
	d := blobs(40, 3)
	d.X.Apply(edit, d.X)
	return d
}

func withColumn(value float64) *dataset.Data {
	return edited(func(_, j int, v float64) float64 { return []float64{v, v, value}[j] })
}

func relabeled(label func(row int) string) *dataset.Data {
	labels := make([]string, 40)
	for i := range labels {
		labels[i] = label(i)
	}
	return must(dataset.New(blobs(40, 3).X, labels))
}

// overlapping has three classes that no method separates at once, and rows with no label.
func (k kind) overlapping(seed uint64) *dataset.Split {
	return must(k.of(must(dataset.Waveform(300, seed))).Split(dataset.FewLabels(25)))
}

// kind is the kind of rows that a learner is checked on.
type kind struct{ isStrings bool }

// kindFor chooses strings for a learner that takes those, and no numbers.
func kindFor(ctx context.Context, learner simlearn.Learner) kind {
	fits := func(k kind) bool {
		fit := check{try: func(ctx context.Context) error { return testkit.ErrorOf(learner.Fit(ctx, k.of(blobs(8, 3)))) }}
		return fit.failure(ctx) == nil
	}
	return kind{isStrings: !fits(kind{}) && fits(kind{isStrings: true})}
}

// of spells each row's numbers as letters, if the kind is strings.
func (k kind) of(d *dataset.Data) *dataset.Data {
	if !k.isStrings {
		return d
	}
	texts, labels := make([]string, len(d.Y)), make([]string, len(d.Y))
	for i, class := range d.Y {
		for _, value := range d.X.RawRowView(i) {
			texts[i] += string('c' + rune(max(-2, min(20, value/2))))
		}
		if class != dataset.Unlabeled {
			labels[i] = d.Classes[class]
		}
	}
	return must(dataset.NewStrings(texts, labels))
}
