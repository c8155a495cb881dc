package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// Custom makes a learner of a function, which learns from raw training rows and returns how
// to name the class of one row. Rows with no label have the class [dataset.Unlabeled].
//
// Trials run on all cores, so fit is called from several goroutines at once. To have
// settings that can be tuned, write a struct with the methods of [simlearn.Learner] instead.
func Custom(name string, fit func(train *dataset.Data) (classify func(row []float64) string)) simlearn.Learner {
	return &customLearner{name, fit}
}

type customLearner struct {
	name string
	fit  func(*dataset.Data) func([]float64) string
}

func (c *customLearner) Name() string { return c.name }

func (c *customLearner) Fit(ctx context.Context, train *dataset.Data) (_ simlearn.Model, err error) {
	if c.fit == nil {
		return nil, errors.New("the function of a custom learner is nil")
	}
	if err := errors.Join(train.Check(), ctx.Err()); err != nil {
		return nil, err
	}
	if train.X == nil {
		return nil, fmt.Errorf("%s holds %s, and the function of a custom learner takes dense rows; write a simlearn.Learner", train.Name, objects.Describe(train.Kind()))
	}
	defer catchPanic(&err)
	own := *train // the function may scale it in place
	own.X, own.Y = mat.DenseCopyOf(train.X), slices.Clone(train.Y)
	classify := c.fit(&own)
	if classify == nil {
		return nil, errors.New(c.name + " returned no function to classify with")
	}
	return customModel{slices.Clone(train.Features), classify}, nil
}

type customModel struct {
	features []string
	classify func([]float64) string
}

func (m customModel) Predict(ctx context.Context, rows mat.Matrix) (classes []string, err error) {
	aligned, err := dataset.Align(rows, m.features)
	if err != nil {
		return nil, err
	}
	defer catchPanic(&err)
	for i := range aligned.RawMatrix().Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		classes = append(classes, m.classify(slices.Clip(aligned.RawRowView(i))))
	}
	return classes, nil
}
