package fit

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Training is checked and scaled rows, to read and not to change. The classifiers that
// it makes take raw rows, match their columns by name, and can be saved.
type Training struct {
	X       *mat.Dense // the labeled rows
	Y       []int      // the class of each, as an index into Classes
	All     *mat.Dense // every row, labeled or not
	Classes []string   // those that have a labeled row
	// Weights is what a row of each class counts for, or nil without class weights. The vote of KNN heeds them.
	Weights []float64

	inner *frame.Training
}

var errNotPrepared = errors.New("the training rows are empty; get them from Prepare")

// Prepare checks train, and scales a copy of it. The method's name is for messages and the model.
func Prepare(method string, train *dataset.Data, scale dataset.Scale) (*Training, error) {
	if err := frame.CheckScale(scale); err != nil {
		return nil, err
	}
	t, err := frame.Prepare(method, train, scale)
	if err != nil {
		return nil, err
	}
	return &Training{X: t.Labeled, Y: t.Y, All: t.All, Classes: slices.Clone(t.Classes), Weights: slices.Clone(t.Weights), inner: t}, nil
}

// Identity returns the identity matrix of features by features, or an error if that is over the data's limits.
func (t *Training) Identity() (*mat.Dense, error) {
	if t.inner == nil {
		return nil, errNotPrepared
	}
	if err := t.inner.CheckSquare(3, ""); err != nil {
		return nil, err
	}
	features := len(t.inner.Features)
	identity := mat.NewDense(features, features, nil)
	for j := range features {
		identity.Set(j, j, 1)
	}
	return identity, nil
}

// frame is what a model made now knows of its data.
func (t *Training) frame(ctx context.Context) frame.Frame {
	f := t.inner.Frame
	f.Backend = usage.Name(ctx, search.BackendOf(ctx))
	return f
}
