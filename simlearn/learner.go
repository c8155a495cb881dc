// Package simlearn holds the contracts that the rest of goodsim is written against.
//
//   - A [Learner] is a method with its settings. It fits a [Model], which [Accuracy] scores.
//   - A [Stepper] is a learner that also starts a [Run], a fit that goes a step at a time.
//   - A [Similarity] scores pairs of rows. Many models are one, and [SimilarityFunc] makes one of a function.
//   - A [Backend] finds neighbours. Only its authors need [Index], [Corpus], [Query] and [Stretch].
//
// [Save] and [Load] keep models, runs and results in files, and [WithProgress] follows a long call.
// [Spectrum] gives the top eigenvectors of a learned matrix.
//
// The packages under it do the work: dataset reads and splits, jsl, sila and baseline learn, fit makes a learner
// of your own algorithm, eval compares and tunes, sweep takes a search to a cluster, theory measures goodness and bounds, and search is the CPU's backend.
package simlearn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Learner is a method together with its settings.
type Learner interface {
	// Name is a short label for tables and legends.
	Name() string
	// Fit learns from raw rows, some of which may be unlabeled. It leaves train
	// unchanged, and may be called from several goroutines at once.
	Fit(ctx context.Context, train *dataset.Data) (Model, error)
}

// Model is a fitted classifier. It carries its own scaling and names.
type Model interface {
	// Predict returns a class name for each raw row. A [dataset.Data] is matched
	// to the model's features by name, and any other matrix by position.
	Predict(ctx context.Context, rows mat.Matrix) ([]string, error)
}

// Info describes a fitted model. Every model in goodsim has an Info method.
type Info struct {
	Method   string   `json:"method"`
	Features []string `json:"features"`
	Classes  []string `json:"classes"` // those that had a labeled row
	Backend  string   `json:"backend"` // what computed the fit
	Notes    []string `json:"notes"`   // what the user should know about the fit
	// Warnings are the doubts about the training data, and those among Notes.
	Warnings []string `json:"warnings,omitempty"`
	// Calibration is that of the model's probabilities.
	Calibration Calibration `json:"calibration,omitzero"`
	// Kind is that of the training rows. The model takes whatever [dataset.AlignAs] can make that kind of.
	Kind dataset.Kind `json:"rows_kind,omitempty"`
}

// Axis is a setting and the values to try for it.
type Axis struct {
	Setting string
	Values  []any
}

// Accuracy returns the share of the labeled rows of data that the model gets right.
func Accuracy(ctx context.Context, model Model, data *dataset.Data) (float64, error) {
	if check.IsNil(model) {
		return 0, errors.New("there is no model to score")
	}
	if err := data.Check(); err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(data.Y, func(class int) bool { return class != dataset.Unlabeled }) {
		return 0, fmt.Errorf("%s has no labeled row to score against", data.Name)
	}
	predicted, err := model.Predict(ctx, data)
	if err != nil {
		return 0, err
	}
	if len(predicted) != len(data.Y) {
		return 0, fmt.Errorf("the model gave %d predictions for %d rows", len(predicted), len(data.Y))
	}
	var right, labeled float64
	for i, class := range data.Y {
		if class == dataset.Unlabeled {
			continue
		}
		labeled++
		if predicted[i] == data.Classes[class] || data.ClassIndex(predicted[i]) == class {
			right++
		}
	}
	return right / labeled, nil
}
