package viz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// reportData presents data and splits.
func reportData(_ context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case *dataset.Data:
		return describeData(v)
	case *dataset.Split:
		return describeSplit(v)
	}
	return Report{}, errOtherKind
}

func classCounts(d *dataset.Data) (text string, unlabeled int) {
	counts, unlabeled := d.Counts()
	classes := make([]string, len(counts))
	for class, count := range counts {
		classes[class] = fmt.Sprintf("%s: %d", d.Classes[class], count)
	}
	return listed(classes), unlabeled
}

func describeData(d *dataset.Data) (Report, error) {
	if err := d.Check(); err != nil {
		return Report{}, err
	}
	classes, unlabeled := classCounts(d)
	t := Table{
		Title: fmt.Sprintf("%s: %d rows, %d features, %d classes", d.Name, len(d.Y), len(d.Features), len(d.Classes)),
		Rows:  append(kindRows(d), []string{"classes", classes}, []string{"unlabeled", strconv.Itoa(unlabeled)}),
	}
	if areObjects(d.Kind()) {
		t.Title = fmt.Sprintf("%s: %d rows of %s, %d classes", d.Name, len(d.Y), d.Kind(), len(d.Classes))
	}
	t.Rows = append(t.Rows, extrasOf(d)...)
	_, routine := doubt.Sort(d.Notes)
	t.addRoutine(routine...)
	t.warn(d.Warnings()...)
	if d.Credit != "" {
		t.Rows = append(t.Rows, []string{"credit", d.Credit})
	}
	return Report{Tables: []Table{t}}, nil
}

// extrasOf has a row each for the pairs, triplets, groups and class weights, where there are any.
func extrasOf(d *dataset.Data) (rows [][]string) {
	if len(d.Pairs) > 0 {
		rows = append(rows, []string{"pairs", pairsText(d.Pairs)})
	}
	if len(d.Triplets) > 0 {
		rows = append(rows, []string{"triplets", strconv.Itoa(len(d.Triplets))})
	}
	if len(d.Groups) > 0 {
		names := slices.Compact(slices.Sorted(slices.Values(d.Groups)))
		text := strconv.Itoa(len(names))
		if names[0] == "" {
			text = fmt.Sprintf("%d, and some rows that are in none", len(names)-1)
		}
		rows = append(rows, []string{"groups", text})
	}
	var weights []string
	for class, weight := range d.ClassWeights() {
		weights = append(weights, d.Classes[class]+": "+short(weight, 3))
	}
	if weights != nil {
		rows = append(rows, []string{"class weights", listed(weights)})
	}
	return rows
}

func describeSplit(s *dataset.Split) (Report, error) {
	if s == nil || s.Train == nil {
		return Report{}, errors.New("the split has no training rows")
	}
	t := Table{Title: s.Train.Name + ", split", Header: []string{"part", "rows", "unlabeled", "labels"}}
	for i, part := range []*dataset.Data{s.Train, s.Validation, s.Test} {
		if part == nil {
			continue
		}
		if err := part.Check(); err != nil {
			return Report{}, err
		}
		t.warn(part.Warnings()...)
		classes, unlabeled := classCounts(part)
		t.Rows = append(t.Rows, []string{[]string{"train", "validation", "test"}[i], strconv.Itoa(len(part.Y)), strconv.Itoa(unlabeled), classes})
	}
	return Report{Tables: []Table{t}}, nil
}
