package eval

import (
	"context"
	"errors"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/groups"
)

// innerFolds deals the labeled rows into up to five folds: each class in turn, or else whole groups.
// No fold has all of a class, so a fit without it still knows every class.
func innerFolds(train *dataset.Data) [][]int {
	const folds = 5
	counts, _ := train.Counts()
	held, seen := make([][]int, folds), make([]int, len(counts))
	var labeled []int
	for row, class := range train.Y {
		if class != dataset.Unlabeled && counts[class] > 1 {
			held[seen[class]%folds] = append(held[seen[class]%folds], row)
			labeled = append(labeled, row)
			seen[class]++
		}
	}
	if len(train.Groups) > 0 {
		clear(held)
		all := groups.Of(train.Groups, labeled)
		for g, fold := range groups.Deal(all, train.Y, slices.Repeat([]float64{1}, folds)) {
			held[fold] = append(held[fold], all[g]...)
		}
		for fold, rows := range held {
			clear(seen)
			for _, row := range rows {
				seen[train.Y[row]]++
			}
			held[fold] = slices.DeleteFunc(rows, func(row int) bool { return seen[train.Y[row]] == counts[train.Y[row]] })
		}
	}
	return slices.DeleteFunc(held, func(rows []int) bool { return len(rows) == 0 })
}

// fitWithout fits with the labels of some rows hidden, and returns those rows too.
func fitWithout(ctx context.Context, learner simlearn.Learner, train *dataset.Data, rows []int) (simlearn.Model, *dataset.Data, error) {
	held, err := train.Rows(rows)
	if err != nil {
		return nil, nil, err
	}
	rest := *train
	rest.Y = slices.Clone(train.Y)
	for _, row := range rows {
		rest.Y[row] = dataset.Unlabeled
	}
	model, err := learner.Fit(ctx, &rest)
	return model, held, err
}

// crossValidate hides a fold's labels at a time, and scores on those rows.
func crossValidate(ctx context.Context, learner simlearn.Learner, train *dataset.Data) (total Confusion, err error) {
	folds := innerFolds(train)
	if len(folds) == 0 {
		return total, errors.New("tuning needs validation rows, or a class with two labeled rows that no group joins; leave the settings untuned, or label more rows")
	}
	for _, rows := range folds {
		model, held, err := fitWithout(ctx, learner, train, rows)
		if err != nil {
			return total, err
		}
		confusion, err := ConfusionOf(ctx, model, held)
		if err != nil {
			return total, err
		}
		total.add(confusion)
	}
	return total, nil
}
