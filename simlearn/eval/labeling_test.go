package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestSuggestionsAreUnlabeledRowsNearTheBorder(t *testing.T) {
	train := Must(overlap(600, 2, 1).Split(dataset.Plan{Labels: 30, Seed: 1})).Train
	model := Must(Must(Method("logistic")).Fit(t.Context(), train))
	s := Must(Suggest(t.Context(), model, train, 8))
	for at, row := range s.Rows {
		if train.Y[row] != dataset.Unlabeled || s.IDs[at] != train.ID(row) || s.Confidences[at] > 0.62 || math.Abs(train.At(row, 1)-1) > 1 || slices.Index(s.Rows, row) != at {
			t.Errorf("it suggests row %d, %v, at %v", row, train.X.RawRowView(row), s.Confidences[at])
		}
	}
	if all := Must(Suggest(t.Context(), model, train, math.MaxInt)); len(s.Rows) != 8 || len(all.Rows) != 540 {
		t.Errorf("got %d and %d rows", len(s.Rows), len(all.Rows))
	}
	WantErrors(t, map[string]error{
		"has a label":     ErrorOf(Suggest(t.Context(), model, overlap(9, 2, 1), 1)),
		"rows to suggest": ErrorOf(Suggest(t.Context(), model, train, 0)),
	})
}

// spy is logistic regression that shows what it is given to train on.
type spy struct {
	Choice int `json:"choice"`
	mu     *sync.Mutex
	sees   func(train *dataset.Data)
}

func (spy) Name() string { return "spy" }

func (s spy) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sees(train)
	return Must(Method("logistic")).Fit(ctx, train)
}

func spying(sees func(train *dataset.Data)) spy { return spy{mu: &sync.Mutex{}, sees: sees} }

func labelsIn(d *dataset.Data) int {
	_, unlabeled := d.Counts()
	return len(d.Y) - unlabeled
}

func TestALabelingCurveGivesBothWaysAsManyLabels(t *testing.T) {
	fits := map[int]int{}
	results := Must(LabelingCurve(t.Context(), overlap(200, 2, 1), repeated(Strict(2, 4, 8), 3), spying(func(d *dataset.Data) { fits[labelsIn(d)]++ })))
	first, second := results.Scores[0], results.Scores[3]
	if fmt.Sprint(fits) != "map[4:6 8:6 16:6]" || first.Accuracy != second.Accuracy || results.TotalLabels(results.Scores[5]) != 16 {
		t.Errorf("the fits had %v labels, and begin at %v and %v", fits, first.Accuracy, second.Accuracy)
	}
	WantErrors(t, map[string]error{
		"rising":        ErrorOf(LabelingCurve(t.Context(), overlap(200, 2, 1), Strict(4, 2), Must(Method("knn")))),
		"ask for fewer": ErrorOf(LabelingCurve(t.Context(), overlap(200, 2, 1), Strict(2, 90), Must(Method("knn")))),
	})
}

func TestEveryLabelIsCounted(t *testing.T) {
	most := 0
	learner := spying(func(d *dataset.Data) { most = max(most, labelsIn(d)) })
	for want, p := range map[string]Protocol{"10 10 0": Strict(5), "10 40 30": Labels(5)} {
		r := Must(Curve(t.Context(), overlap(200, 2, 1), repeated(p, 2), learner, Tuned(Must(Method("svm")))))
		if got := fmt.Sprint(r.TotalLabels(r.Scores[0]), r.TotalLabels(r.Scores[1]), r.ValidationRows); got != want || most != 10 {
			t.Errorf("got %s, want %s; a fit had %d labels", got, want, most)
		}
	}
}

func TestNoFitSeesPartOfAGroupOrAFixedTestRow(t *testing.T) {
	data := overlap(150, 2, 1)
	for row := range 150 {
		data.Groups = append(data.Groups, fmt.Sprint(row/5))
	}
	fixed := Must(Must(data.Rows(countTo(120))).WithTest(Must(data.Rows(countTo(150)[120:]))))
	for name, c := range map[string]struct {
		data *dataset.Data
		p    Protocol
	}{"strict": {data, Strict()}, "paper": {data, Labels()}, "folds": {data, Folds(3)}, "fixed": {fixed, Strict()}} {
		fits := 0
		learner := spying(func(d *dataset.Data) {
			fits++
			labeled := map[string]int{}
			for row, group := range d.Groups {
				if d.Y[row] != dataset.Unlabeled {
					labeled[group]++
				}
				if c.data == fixed && slices.Contains(fixed.Groups[120:], group) {
					t.Errorf("%s: a fit has the test row %s", name, d.ID(row))
				}
			}
			for group, count := range labeled {
				if count != 5 {
					t.Errorf("%s: a fit has %d labels of group %s", name, count, group)
				}
			}
		})
		Must(Curve(t.Context(), c.data, repeated(c.p, 2), Calibrated(Tuned(learner, Over("choice", 1, 2)))))
		if fits < 20 {
			t.Errorf("%s: only %d fits", name, fits)
		}
	}
	WantErrors(t, map[string]error{"fixed test": ErrorOf(Curve(t.Context(), fixed, Folds(3), Must(Method("knn"))))})
}

func countTo(end int) (numbers []int) {
	for number := range end {
		numbers = append(numbers, number)
	}
	return numbers
}
