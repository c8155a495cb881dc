package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/goodsim/goodsim/simlearn/internal/groups"
)

// Plan says how to split a data set.
type Plan struct {
	Test       float64 // share of each class's rows held out for testing
	Validation float64 // share held out for tuning
	// Labels is how many training rows of each class keep their label; the
	// others become unlabeled. Zero hides no label.
	Labels int
	// InOrder takes the training, validation and test rows from the top down,
	// with no shuffling and no regard to class.
	InOrder bool
	Seed    uint64
}

// FewLabels is the semi-supervised protocol: 15% test, 15% validation, and
// perClass labels a class among the other 70%.
func FewLabels(perClass int) Plan {
	return Plan{Test: 0.15, Validation: 0.15, Labels: perClass, Seed: 1}
}

// Holdout sets a stratified share of the rows aside for testing.
func Holdout(test float64) Plan { return Plan{Test: test, Seed: 1} }

// FirstRows trains on the first share of the rows and tests on the rest.
func FirstRows(train float64) Plan { return Plan{Test: 1 - train, InOrder: true} }

// Split is a data set in three disjoint parts, each in the original row order.
type Split struct {
	Train      *Data // holds the unlabeled rows too
	Validation *Data // nil if there are no such rows
	Test       *Data // nil if there are no such rows

	// The number of each part's rows in the original data.
	TrainRows, ValidationRows, TestRows []int
}

type role uint8

const (
	training role = iota
	hidden        // a training row whose label is withheld
	validation
	test
)

// Split divides d by the plan. Unless the plan is in order, every class with at
// least three rows appears in every part. Unlabeled rows always go to training.
// Plans that differ only in Labels hold out the same rows, and the smaller set
// of labels lies within the larger.
//
// With [Data.Groups], each group goes whole to one part, unlabeled rows too, and the shares
// hold as nearly as that allows. The rows from [Data.WithTest] take the place of the test share.
//
// Rows that pairs or triplets join stay together likewise, labeled or not. Where those join too many
// for that, it cuts the web in pieces, leaves out the pairs between two parts, and says so in a note.
func (d *Data) Split(plan Plan) (*Split, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	switch {
	case !(plan.Test >= 0 && plan.Validation >= 0 && plan.Test+plan.Validation < 1):
		return nil, fmt.Errorf("the test share %v and validation share %v must be at least 0 and sum to less than 1", plan.Test, plan.Validation)
	case plan.Labels < 0:
		return nil, fmt.Errorf("labels a class is %d; it must not be negative", plan.Labels)
	}
	order, roles, err := d.roles(plan)
	if err != nil {
		return nil, err
	}
	if err := d.hideLabels(plan, order, roles); err != nil {
		return nil, err
	}

	s := &Split{}
	for row, role := range roles {
		switch role {
		case test:
			s.TestRows = append(s.TestRows, row)
		case validation:
			s.ValidationRows = append(s.ValidationRows, row)
		default:
			s.TrainRows = append(s.TrainRows, row)
		}
	}
	if len(s.TrainRows) == 0 {
		return nil, fmt.Errorf("the split leaves no training row of %s; hold out a smaller share", d.Name)
	}
	s.Train, s.Validation, s.Test = d.subset(s.TrainRows), d.subset(s.ValidationRows), d.subset(s.TestRows)
	for _, part := range []*Data{s.Train, s.Validation, s.Test} {
		if part != nil {
			part.IsTest = nil
		}
	}
	s.noteCutLinks(d.linkCount())
	for i, row := range s.TrainRows {
		if roles[row] == hidden {
			s.Train.Y[i] = Unlabeled
		}
	}
	return s, nil
}

func (d *Data) hasFixedTest() bool { return slices.Contains(d.IsTest, true) }

// roles also returns the order in which the training rows keep their labels.
func (d *Data) roles(plan Plan) (order []int, roles []role, err error) {
	free := d
	if d.linkCount() > 0 {
		free = d.groupedByLinks(plan)
	}
	if d.hasFixedTest() {
		free, plan.Test = free.withLabels(slices.Clone(free.Y)), 0
		for row, isTest := range d.IsTest {
			if isTest {
				free.Y[row] = Unlabeled
			}
		}
	}
	if plan.InOrder {
		order, roles = free.rolesInOrder(plan)
	} else {
		order, roles = free.stratifiedRoles(plan)
	}
	if len(free.Groups) > 0 {
		err = free.keepGroupsWhole(plan, order, roles)
	}
	for row, isTest := range d.IsTest {
		if isTest {
			roles[row] = test
		}
	}
	return order, roles, err
}

// groupedByLinks returns d with its linked rows in groups, and those of them that have no label in a class of their own.
func (d *Data) groupedByLinks(plan Plan) *Data {
	grouped, smallest := d.withLabels(nil), 1.0
	for _, share := range []float64{plan.Test, plan.Validation} {
		if share > 0 {
			smallest = min(smallest, share)
		}
	}
	grouped.Groups, grouped.Y = groups.Linked(d.Groups, d.Y, d.links(), smallest, rand.New(rand.NewPCG(plan.Seed, linkStream)))
	grouped.Classes = append(grouped.Classes, "")
	return grouped
}

func (s *Split) noteCutLinks(all int) {
	cut := all
	for _, part := range []*Data{s.Train, s.Validation, s.Test} {
		if part != nil {
			cut -= part.linkCount()
		}
	}
	if cut > 0 {
		s.Train.Notes = append(s.Train.Notes, fmt.Sprintf("the split leaves out %d of %d pairs or triplets, whose rows fall in different parts", cut, all))
	}
}

// keepGroupsWhole deals the roles anew, by groups. In order, a group takes the role of its first row.
func (d *Data) keepGroupsWhole(plan Plan, order []int, roles []role) error {
	all := groups.Of(d.Groups, order)
	parts := groups.Deal(all, d.Y, []float64{1 - plan.Test - plan.Validation, plan.Validation, plan.Test})
	for g, rows := range all {
		shared := []role{training, validation, test}[parts[g]]
		if plan.InOrder {
			shared = roles[rows[0]]
		}
		for _, row := range rows {
			roles[row] = shared
		}
	}
	if plan.Test > 0 && !slices.Contains(roles, test) || plan.Validation > 0 && !slices.Contains(roles, validation) {
		return fmt.Errorf("%s has too few groups, %d, to keep each class for training and hold some out; use finer groups, or hold out fewer parts", d.Name, len(all))
	}
	return nil
}

func (d *Data) rolesInOrder(plan Plan) (order []int, roles []role) {
	rows := float64(len(d.Y))
	if d.hasFixedTest() {
		rows = float64(slices.Index(d.IsTest, true))
	}
	firstTest := int(math.Round(rows * (1 - plan.Test)))
	firstValidation := int(math.Round(rows * (1 - plan.Test - plan.Validation)))
	order, roles = make([]int, len(d.Y)), make([]role, len(d.Y))
	for row, class := range d.Y {
		order[row] = row
		switch {
		case class == Unlabeled:
		case row >= firstTest:
			roles[row] = test
		case row >= firstValidation:
			roles[row] = validation
		}
	}
	return order, roles
}

// stratifiedRoles deals from one shuffle of all rows, so class names play no part.
func (d *Data) stratifiedRoles(plan Plan) (order []int, roles []role) {
	counts, _ := d.Counts()
	tests, validations := make([]int, len(counts)), make([]int, len(counts))
	for class, count := range counts {
		keepOne := min(1, heldOut(count, plan.Validation, count-2))
		tests[class] = heldOut(count, plan.Test, count-1-keepOne)
		validations[class] = heldOut(count, plan.Validation, count-1-tests[class])
	}
	order = rand.New(rand.NewPCG(plan.Seed, splitStream)).Perm(len(d.Y))
	roles = make([]role, len(d.Y))
	for _, row := range order {
		switch class := d.Y[row]; {
		case class == Unlabeled:
		case tests[class] > 0:
			tests[class]--
			roles[row] = test
		case validations[class] > 0:
			validations[class]--
			roles[row] = validation
		}
	}
	return order, roles
}

// Each use of a seed has its own stream, so equal seeds give unrelated draws.
const (
	splitStream = iota + 1
	waveformStream
	pairStream = iota + 49
	linkStream
)

func heldOut(count int, share float64, most int) int {
	if share == 0 {
		return 0
	}
	return max(0, min(most, max(1, int(math.Round(share*float64(count))))))
}

func (d *Data) hideLabels(plan Plan, order []int, roles []role) error {
	if plan.Labels == 0 {
		return nil
	}
	available := make([]int, len(d.Classes))
	for _, row := range order {
		if class := d.Y[row]; class != Unlabeled && roles[row] == training {
			if available[class]++; available[class] > plan.Labels {
				roles[row] = hidden
			}
		}
	}
	counts, _ := d.Counts()
	for row, isTest := range d.IsTest {
		if isTest && d.Y[row] != Unlabeled {
			counts[d.Y[row]]--
		}
	}
	scarcest := -1
	for class, count := range counts {
		if count > 0 && available[class] < plan.Labels && (scarcest < 0 || available[class] < available[scarcest]) {
			scarcest = class
		}
	}
	switch {
	case scarcest >= 0 && counts[scarcest] == 1:
		return fmt.Errorf("%d labels a class were asked for, but class %q of %s has a single row; "+
			`if it is misspelt, merge it with dataset.Options{Relabel: map[string]string{%[2]q: "CLASS"}}, or else ask for fewer`,
			plan.Labels, d.Classes[scarcest], d.Name)
	case scarcest >= 0:
		return fmt.Errorf("%d labels a class were asked for, but class %q of %s has %d rows, of which %d are left for training; ask for fewer",
			plan.Labels, d.Classes[scarcest], d.Name, counts[scarcest], available[scarcest])
	}
	return nil
}

// Fingerprint returns a hash of the three parts. It changes whenever they do.
func (s *Split) Fingerprint() string {
	if s == nil {
		return "empty"
	}
	var validation, test string
	var held sync.WaitGroup
	held.Go(func() { validation, test = s.Validation.Fingerprint(), s.Test.Fingerprint() })
	train := s.Train.Fingerprint()
	held.Wait()
	return train + "-" + validation + "-" + test
}
