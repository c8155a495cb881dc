package eval

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/groups"
	"github.com/goodsim/goodsim/simlearn/internal/links"
)

// recipe is all that one split depends on, beside the data.
type recipe struct {
	budget
	Test       float64 `json:"test"`
	Validation float64 `json:"validation"`
	Seed       uint64  `json:"seed"`
	Fold       int     `json:"fold"`
	Folds      int     `json:"folds"`
	Unseen     float64 `json:"unseen,omitempty"`
}

func (p Protocol) recipe(b budget, number int) recipe {
	folds := max(1, p.Folds)
	return recipe{b, p.Test, p.Validation, p.Plan(0, number/folds).Seed, number % folds, p.Folds, p.Unseen}
}

// Each use of a seed has its own stream, apart from those of package dataset.
const (
	foldStream = iota + 101
	budgetStream
	drawStream
	labelingStream
	unseenStream
)

func (r recipe) split(data *dataset.Data) (s *dataset.Split, err error) {
	plan := dataset.Plan{Test: r.Test, Validation: r.Validation, Seed: r.Seed}
	switch {
	case r.Folds > 0:
		s, err = r.fold(data)
	case r.Unseen > 0:
		s, err = r.unseenSplit(data)
	case r.Share > 0 || r.Pairs > 0:
		s, err = data.Split(plan)
	default:
		plan.Labels = r.Labels
		return data.Split(plan)
	}
	if err != nil {
		return nil, err
	}
	if r.Pairs > 0 {
		return s, r.keepPairs(s)
	}
	return s, r.hideLabels(data, s)
}

// dealRows deals the labeled rows out in turn, a class at a time, so that folds differ by
// at most one row in all and in each class. A class of one row is never tested on.
func (r recipe) dealRows(data *dataset.Data) (isTest []bool, err error) {
	isTest, dealt := make([]bool, len(data.Y)), 0
	for _, rows := range shuffledClasses(data, rand.NewPCG(r.Seed, foldStream)) {
		for i := 0; i < len(rows) && len(rows) > 1; i++ {
			isTest[rows[i]] = dealt%r.Folds == r.Fold
			dealt++
		}
	}
	if dealt < r.Folds {
		return nil, fmt.Errorf("%s has %d labeled rows to test on, too few for %d folds", data.Name, dealt, r.Folds)
	}
	return isTest, nil
}

// dealGroups tests on whole groups. One with no label is never tested on.
func (r recipe) dealGroups(data *dataset.Data) (isTest []bool, err error) {
	random := rand.New(rand.NewPCG(r.Seed, foldStream))
	if links.Count(data) > 0 {
		linked := *data
		linked.Groups, linked.Y = groups.Linked(data.Groups, data.Y, links.Rows(data), 1/float64(r.Folds), random)
		data = &linked
	}
	all := groups.Of(data.Groups, random.Perm(len(data.Y)))
	all = slices.DeleteFunc(all, func(rows []int) bool {
		return !slices.ContainsFunc(rows, func(row int) bool { return data.Y[row] != dataset.Unlabeled })
	})
	if len(all) < r.Folds {
		return nil, fmt.Errorf("%s has %d groups with a label, too few for %d folds", data.Name, len(all), r.Folds)
	}
	isTest = make([]bool, len(data.Y))
	for g, fold := range groups.Deal(all, data.Y, slices.Repeat([]float64{1}, r.Folds)) {
		for _, row := range all[g] {
			isTest[row] = fold == r.Fold
		}
	}
	return isTest, nil
}

func (r recipe) fold(data *dataset.Data) (*dataset.Split, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	if slices.Contains(data.IsTest, true) {
		return nil, fmt.Errorf("%s has fixed test rows, which cannot go with folds; keep one of the two", data.Name)
	}
	isTest, err := r.dealRows(data)
	if len(data.Groups) > 0 || links.Count(data) > 0 {
		isTest, err = r.dealGroups(data)
	}
	if err != nil {
		return nil, err
	}
	var testRows, otherRows []int
	for row := range data.Y {
		if isTest[row] {
			testRows = append(testRows, row)
		} else {
			otherRows = append(otherRows, row)
		}
	}
	others, err := data.Rows(otherRows)
	if err != nil {
		return nil, err
	}
	s, err := others.Split(dataset.Plan{Validation: r.Validation / (1 - 1/float64(r.Folds)), Seed: r.Seed + uint64(r.Fold)})
	if err != nil {
		return nil, err
	}
	for _, rows := range [][]int{s.TrainRows, s.ValidationRows} {
		for i, row := range rows {
			rows[i] = otherRows[row]
		}
	}
	s.TestRows = testRows
	s.Test, err = data.Rows(testRows)
	return s, err
}

// hideLabels keeps the first rows of one shuffle, so a smaller set of labels lies within a larger.
func (r recipe) hideLabels(data *dataset.Data, s *dataset.Split) error {
	if r.budget == (budget{}) {
		return nil
	}
	classes := shuffledClasses(s.Train, rand.NewPCG(r.Seed+uint64(r.Fold), budgetStream))
	slices.SortStableFunc(classes, func(a, b []int) int { return len(a) - len(b) }) // an error names the scarcest
	for _, rows := range classes {
		keep := cmp.Or(r.Labels, max(1, int(math.Round(r.Share*float64(len(rows))))))
		if class := s.Train.Y[rows[0]]; keep > len(rows) {
			counts, _ := data.Counts()
			return fmt.Errorf("class %q of %s has %d rows, and a fold leaves %d of them for training; ask for fewer than %d labels a class",
				data.Classes[class], data.Name, counts[class], len(rows), keep)
		}
		for _, row := range rows[keep:] {
			s.Train.Y[row] = dataset.Unlabeled
		}
	}
	return nil
}

// shuffledClasses returns each class's rows. One shuffle orders both rows and classes, so names play no part.
func shuffledClasses(data *dataset.Data, source rand.Source) (classes [][]int) {
	place := map[int]int{}
	for _, row := range rand.New(source).Perm(len(data.Y)) {
		class := data.Y[row]
		if class == dataset.Unlabeled {
			continue
		}
		if _, seen := place[class]; !seen {
			place[class], classes = len(classes), append(classes, nil)
		}
		classes[place[class]] = append(classes[place[class]], row)
	}
	return classes
}
