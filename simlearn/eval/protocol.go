package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Protocol says which splits to compare on. Start from [Strict], [Labels], [Shares], [Folds], [Unseen] or [Pairs].
// Every protocol heeds the data's groups and fixed test rows.
type Protocol struct {
	Labels  []int // the numbers of labels a class to try; none, or 0, means all labels
	Repeats int
	// Shares of the rows. With no validation rows, tuning cross-validates inside the labeled rows.
	Test, Validation float64
	Seed             uint64
	// Shares, in place of Labels, are the shares of each class's training labels to keep.
	Shares []float64
	// Folds, if not 0, makes each repeat a stratified cross-validation. Test is then not used.
	Folds int
	// Balanced makes tuning, t-tests, tables and figures go by balanced accuracy.
	Balanced bool
	// Measures are what each trial scores. Tuning, t-tests, tables and figures go by the first. With none, that is
	// accuracy; or mAP and recall@1 for unseen classes; or, where pairs or triplets take the place of labels, their accuracy and AUC.
	Measures []Measure `json:",omitempty"`
	// Unseen, if not 0, is the share of the classes to test on, whole, in place of Test. Validation is then a share of the
	// classes too, and without it tuning holds out training classes in turn.
	Unseen float64 `json:",omitempty"`
	// Pairs, in place of Labels, are the numbers of training pairs to try, with no labels.
	// They are among the data's own pairs and triplets, or else drawn from the labels.
	Pairs []int `json:",omitempty"`
}

// Strict returns the protocol that counts every label: ten stratified splits with 30% test rows, the given
// numbers of labels a class, and no validation rows. The other training rows are unlabeled.
func Strict(perClass ...int) Protocol {
	return Protocol{Labels: perClass, Repeats: 10, Test: 0.3, Seed: 1}
}

// Labels returns the JSL paper's protocol at the given numbers of labels a class:
// ten stratified splits with 15% test and 15% validation rows. A tuned method sees the validation rows' labels too.
func Labels(perClass ...int) Protocol {
	return Protocol{Labels: perClass, Repeats: 10, Test: 0.15, Validation: 0.15, Seed: 1}
}

// Shares is [Labels] with a share of each class's training labels, and at least one, in place of a count.
func Shares(shares ...float64) Protocol {
	p := Labels()
	p.Shares = shares
	return p
}

// Folds returns one stratified k-fold cross-validation with no validation rows.
func Folds(k int) Protocol { return Protocol{Folds: k, Repeats: 1, Seed: 1} }

// Unseen returns ten splits that each test on a share of the classes, which training never sees.
func Unseen(share float64) Protocol { return Protocol{Unseen: share, Repeats: 10, Seed: 1} }

// Pairs is [Strict] with the given numbers of training pairs in place of labels.
func Pairs(counts ...int) Protocol {
	p := Strict()
	p.Pairs = counts
	return p
}

// withMeasures fills in those that suit the data, if there are none and accuracy would not do.
func (p Protocol) withMeasures(data *dataset.Data) Protocol {
	switch {
	case len(p.Measures) > 0:
		p.Measures = slices.Clone(p.Measures)
	case p.Unseen > 0:
		p.Measures = []Measure{MAP(), RecallAt(1)}
	case len(p.Pairs) == 0 && !isOnlyLinked(data):
	case data != nil && len(data.Triplets) > len(data.Pairs):
		p.Measures = []Measure{TripletAccuracy(), AUC()}
	default:
		p.Measures = []Measure{PairAccuracy(), AUC()}
	}
	return p
}

// Splits returns the number of splits: the repeats, times the folds if there are any.
func (p Protocol) Splits() int { return p.Repeats * max(1, p.Folds) }

// Plan returns the plan of one split, with repeats counted from 0. A plan holds no
// folds or shares: [Protocol.Split] serves every protocol.
func (p Protocol) Plan(labels, repeat int) dataset.Plan {
	return dataset.Plan{Test: p.Test, Validation: p.Validation, Labels: labels, Seed: rand.NewPCG(p.Seed, uint64(repeat)).Uint64()}
}

// Split returns one of the splits, counted from 0, at the protocol's first number or share of labels.
func (p Protocol) Split(data *dataset.Data, number int) (*dataset.Split, error) {
	if err := cmp.Or(p.check(), check.Between("the split's number", number, 0, p.Splits()-1)); err != nil {
		return nil, err
	}
	return p.recipe(p.budgets()[0], number).split(data)
}

func (p Protocol) check() error {
	errs := []error{check.Between("repeats", p.Repeats, 1, 1e6)}
	if p.Unseen != 0 {
		errs = append(errs, p.checkUnseen())
	} else if p.Folds == 0 {
		errs = append(errs, check.Positive("the test share", p.Test))
	} else {
		errs = append(errs, check.Between("folds", p.Folds, 2, 1e6))
		if !(p.Validation >= 0 && p.Validation+1/float64(p.Folds) < 1) {
			errs = append(errs, fmt.Errorf("the validation share is %v; it must be at least 0, and leave training rows beside one fold in %d", p.Validation, p.Folds))
		}
	}
	for _, labels := range p.Labels {
		if labels < 0 {
			errs = append(errs, fmt.Errorf("labels a class is %d; it must not be negative", labels))
		}
	}
	for _, share := range p.Shares {
		errs = append(errs, check.Between("a share of labels", share, 0, 1), check.Positive("a share of labels", share))
	}
	if len(p.Labels) > 0 && len(p.Shares) > 0 {
		errs = append(errs, errors.New("the protocol has both numbers and shares of labels; keep one kind"))
	}
	for _, count := range p.Pairs {
		errs = append(errs, check.Between("a number of pairs", count, 2, 1e7))
	}
	if len(p.Pairs) > 0 && len(p.Labels)+len(p.Shares) > 0 {
		errs = append(errs, errors.New("the protocol has numbers of both pairs and labels; keep one kind"))
	}
	for i, m := range p.Measures {
		errs = append(errs, m.check())
		if hasMeasure(p.Measures[:i], m) {
			errs = append(errs, fmt.Errorf("the measure %s is given twice", m.Name))
		}
	}
	if p.Balanced && len(p.Measures) > 0 {
		errs = append(errs, errors.New("the protocol has measures and is balanced too; put the measure balanced first instead"))
	}
	return cmp.Or(errs...)
}

func (p Protocol) checkUnseen() error {
	switch {
	case !(p.Unseen > 0 && p.Validation >= 0 && p.Unseen+p.Validation < 1):
		return fmt.Errorf("the shares of unseen classes, %v, and of validation, %v, must be at least 0 and sum to less than 1", p.Unseen, p.Validation)
	case p.Folds > 0:
		return errors.New("the protocol has both unseen classes and folds; keep one")
	case p.Balanced || hasMeasure(p.Measures, Accuracy(), BalancedAccuracy()):
		return errors.New("no model can name a class that it never saw, so unseen classes have no accuracy; go by map, recall@1 or auc")
	}
	return nil
}

// budget is how many of each class's training rows keep their labels. Its zero value keeps all.
type budget struct {
	Labels int     `json:"labels"`
	Share  float64 `json:"share"`
	Pairs  int     `json:"pairs,omitempty"`
}

func (p Protocol) budgets() (budgets []budget) {
	for _, labels := range p.Labels {
		budgets = append(budgets, budget{Labels: labels})
	}
	for _, share := range p.Shares {
		budgets = append(budgets, budget{Share: share})
	}
	for _, count := range p.Pairs {
		budgets = append(budgets, budget{Pairs: count})
	}
	if budgets == nil {
		return []budget{{}}
	}
	return budgets
}
