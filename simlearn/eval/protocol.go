package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Protocol says which splits to compare on. Start from [Strict], [Labels], [Shares] or [Folds].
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
	if p.Folds == 0 {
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
	return cmp.Or(errs...)
}

// budget is how many of each class's training rows keep their labels. Its zero value keeps all.
type budget struct {
	Labels int     `json:"labels"`
	Share  float64 `json:"share"`
}

func (p Protocol) budgets() (budgets []budget) {
	for _, labels := range p.Labels {
		budgets = append(budgets, budget{Labels: labels})
	}
	for _, share := range p.Shares {
		budgets = append(budgets, budget{Share: share})
	}
	if budgets == nil {
		return []budget{{}}
	}
	return budgets
}
