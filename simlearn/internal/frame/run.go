package frame

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/links"
)

// HeldOut is the parts of a split that a run reports on. Either may be nil.
type HeldOut struct {
	Validation, Test *dataset.Data
	AreLinked        bool // the training part has pairs or triplets
}

// HeldOutOf copies their labeled rows, or all if they have pairs, so that a later change to the split cannot reach them.
func HeldOutOf(split *dataset.Split) (HeldOut, error) {
	if split == nil {
		return HeldOut{}, errors.New("there is no split to start from")
	}
	validation, validationErr := copyIfLabeled(split.Validation)
	test, testErr := copyIfLabeled(split.Test)
	return HeldOut{validation, test, links.Count(split.Train) > 0}, cmp.Or(validationErr, testErr)
}

// Base is what every run has beside its algorithm.
type Base struct {
	Held    HeldOut
	Source  Source
	OnPause func() error
}

// Start makes a run of the training rows, and meanwhile hashes the split, since every cell waits for both.
func Start[R any](split *dataset.Split, newRun func(train *dataset.Data) (R, error)) (run R, b Base, err error) {
	b.Held, err = HeldOutOf(split)
	if err != nil {
		return run, b, err
	}
	var hashing sync.WaitGroup
	hashing.Go(func() { b.Source = sourceOf(split) })
	run, err = newRun(split.Train)
	hashing.Wait()
	return run, b, err
}

// Pause calls OnPause, if there is one.
func (b *Base) Pause() error {
	if b.OnPause == nil {
		return nil
	}
	return b.OnPause()
}

// Copy checks data, and returns a copy.
func Copy(data *dataset.Data) (*dataset.Data, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	rows := make([]int, len(data.Y))
	for i := range rows {
		rows[i] = i
	}
	return data.Rows(rows)
}

func copyIfLabeled(part *dataset.Data) (*dataset.Data, error) {
	if part == nil {
		return nil, nil
	}
	if err := part.Check(); err != nil {
		return nil, err
	}
	if links.Count(part) > 0 {
		return Copy(part)
	}
	var labeled []int
	for row, class := range part.Y {
		if class != dataset.Unlabeled {
			labeled = append(labeled, row)
		}
	}
	if labeled == nil {
		return nil, nil
	}
	return part.Rows(labeled)
}

// Accuracy scores a model on each part. It gives NaN for one with no labels, and for a model with no classes.
func (h HeldOut) Accuracy(ctx context.Context, model simlearn.Model) (validation, test float64, err error) {
	validation, test = math.NaN(), math.NaN()
	if h.AreLinked && HasNoClasses(model) {
		return validation, test, nil
	}
	if HasLabels(h.Validation) {
		validation, err = simlearn.Accuracy(ctx, model, h.Validation)
	}
	if HasLabels(h.Test) && err == nil {
		test, err = simlearn.Accuracy(ctx, model, h.Test)
	}
	return validation, test, err
}

// HasLabels reports whether any row has one. Nil data has none.
func HasLabels(d *dataset.Data) bool {
	return d != nil && slices.ContainsFunc(d.Y, func(class int) bool { return class != dataset.Unlabeled })
}

// HasNoClasses knows a model that was learned from pairs or triplets alone.
func HasNoClasses(model simlearn.Model) bool {
	described, isDescribed := model.(simlearn.DescribedModel)
	return isDescribed && len(described.Info().Classes) == 0
}
