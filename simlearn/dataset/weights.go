package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// ClassWeight says what a labeled row of each class counts for. Its zero value counts all alike.
type ClassWeight struct {
	// Balanced gives every class the same total among the labeled rows, and has tuning go by balanced accuracy.
	Balanced bool `json:"balanced,omitempty"`
	// ByClass multiplies the weights of the classes that it names.
	ByClass map[string]float64 `json:"by_class,omitempty"`
}

func (w ClassWeight) check() error {
	for _, class := range slices.Sorted(maps.Keys(w.ByClass)) {
		if err := check.Between(fmt.Sprintf("the weight of class %q", class), w.ByClass[class], 1e-6, 1e6); err != nil {
			return err
		}
	}
	return nil
}

// WithClassWeight returns d with its classes weighed. The result shares its rows with d.
func (d *Data) WithClassWeight(weight ClassWeight) (*Data, error) {
	if err := cmp.Or(d.Check(), weight.check()); err != nil {
		return nil, err
	}
	for _, class := range slices.Sorted(maps.Keys(weight.ByClass)) {
		if d.ClassIndex(class) == Unlabeled {
			return nil, fmt.Errorf("%s has no class %q to weigh; its classes are %s", d.Name, class, naming.QuoteList(d.Classes))
		}
	}
	weighed := *d
	weighed.ClassWeight = ClassWeight{weight.Balanced, maps.Clone(weight.ByClass)}
	return &weighed, nil
}

// ClassWeights returns what a labeled row of each class counts for, or nil if that is 1 for all.
// Balanced weights have a mean of 1 over the labeled rows.
func (d *Data) ClassWeights() []float64 {
	if d == nil || !d.ClassWeight.Balanced && len(d.ClassWeight.ByClass) == 0 {
		return nil
	}
	counts, unlabeled := d.Counts()
	weights, classes := slices.Repeat([]float64{1}, len(counts)), len(d.classesInUse())
	for class, count := range counts {
		if d.ClassWeight.Balanced && count > 0 {
			weights[class] = float64(len(d.Y)-unlabeled) / float64(classes*count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.ClassWeight.ByClass)) {
		if class := d.ClassIndex(name); class != Unlabeled {
			weights[class] *= d.ClassWeight.ByClass[name]
		}
	}
	if !slices.ContainsFunc(weights, func(weight float64) bool { return weight != 1 }) {
		return nil
	}
	return weights
}
