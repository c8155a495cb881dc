package frame

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// HeldOut is the parts of a split that a run reports on. Either may be nil.
type HeldOut struct{ Validation, Test *dataset.Data }

// CopyHeldOut copies them, so that a later change to the split cannot reach the run.
func CopyHeldOut(split *dataset.Split) (held HeldOut, err error) {
	if split == nil {
		return held, errors.New("there is no split to start from")
	}
	var testErr error
	held.Validation, err = copyIfLabeled(split.Validation)
	held.Test, testErr = copyIfLabeled(split.Test)
	return held, cmp.Or(err, testErr)
}

// WhileHashing starts a run, and meanwhile hashes the split. Every cell waits for both.
func WhileHashing[R any](split *dataset.Split, start func() (R, error)) (run R, source Source, err error) {
	var hashing sync.WaitGroup
	hashing.Go(func() { source = sourceOf(split) })
	run, err = start()
	hashing.Wait()
	return run, source, err
}

// Pause calls what a run was given in OnPause, if anything.
func Pause(pause func() error) error {
	if pause == nil {
		return nil
	}
	return pause()
}

// Copy returns a copy of checked data.
func Copy(data *dataset.Data) (*dataset.Data, error) {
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

// Accuracy scores a model on each part, and gives NaN for one that is nil.
func (h HeldOut) Accuracy(ctx context.Context, model simlearn.Model) (validation, test float64, err error) {
	validation, test = math.NaN(), math.NaN()
	if h.Validation != nil {
		validation, err = simlearn.Accuracy(ctx, model, h.Validation)
	}
	if h.Test != nil && err == nil {
		test, err = simlearn.Accuracy(ctx, model, h.Test)
	}
	return validation, test, err
}
