package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/groups"
)

// fewestClasses is what it takes to learn, and also to tell a row's class from another.
const fewestClasses = 2

// classBundles returns the rows of each class in a seeded order, with how many classes that is: those that
// share a group must stay together. An unlabeled row is in none, unless its group has labels.
func classBundles(data *dataset.Data, seed uint64) (bundles [][]int, sizes []int) {
	classes, sets := shuffledClasses(data, rand.NewPCG(seed, unseenStream)), groups.NewSets(len(data.Y))
	all := make([]int, len(data.Y))
	for row := range all {
		all[row] = row
	}
	together := classes
	if len(data.Groups) > 0 {
		together = slices.Concat(classes, groups.Of(data.Groups, all))
	}
	for _, rows := range together {
		sets.Join(rows, len(all))
	}
	places := map[int]int{}
	for _, rows := range classes {
		root := sets.Root(rows[0])
		if _, isKnown := places[root]; !isKnown {
			places[root], sizes = len(sizes), append(sizes, 0)
		}
		sizes[places[root]]++
	}
	bundles = make([][]int, len(sizes))
	for row := range all {
		if place, hasClass := places[sets.Root(row)]; hasClass {
			bundles[place] = append(bundles[place], row)
		}
	}
	return bundles, sizes
}

// unseenSplit holds out whole classes. Fixed test rows stand for the test classes.
func (r recipe) unseenSplit(data *dataset.Data) (*dataset.Split, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	bundles, sizes := classBundles(data, r.Seed)
	total := sum(sizes)
	take := func(share float64) (rows []int) {
		wanted := max(fewestClasses, int(math.Round(share*float64(total))))
		for taken := 0; share > 0 && taken < wanted && len(bundles) > 0; bundles, sizes = bundles[1:], sizes[1:] {
			rows, taken = append(rows, bundles[0]...), taken+sizes[0]
		}
		return rows
	}
	var test []int
	if slices.Contains(data.IsTest, true) {
		for b := len(bundles) - 1; b >= 0; b-- {
			isTest := data.IsTest[bundles[b][0]]
			if slices.ContainsFunc(bundles[b], func(row int) bool { return data.IsTest[row] != isTest }) {
				return nil, fmt.Errorf("the test rows of %s share a class with the others, so they are not of unseen classes", data.Name)
			}
			if isTest {
				test, bundles, sizes = append(test, bundles[b]...), slices.Delete(bundles, b, b+1), slices.Delete(sizes, b, b+1)
			}
		}
	} else {
		test = take(r.Unseen)
	}
	validation := take(r.Validation)
	if sum(sizes) < fewestClasses {
		return nil, fmt.Errorf("%s has %d classes, too few to hold out %d or more and still learn from as many%s",
			data.Name, total, fewestClasses, map[bool]string{true: "; classes that share a group stay together"}[len(data.Groups) > 0])
	}
	return splitOff(data, validation, test)
}

// splitOff trains on all rows but those given, and any fixed test rows.
func splitOff(data *dataset.Data, validation, test []int) (s *dataset.Split, err error) {
	s = &dataset.Split{ValidationRows: slices.Sorted(slices.Values(validation)), TestRows: slices.Sorted(slices.Values(test))}
	isHeld := append(slices.Clone(data.IsTest), make([]bool, len(data.Y)-len(data.IsTest))...)
	for _, row := range slices.Concat(validation, test) {
		isHeld[row] = true
	}
	for row := range data.Y {
		if !isHeld[row] {
			s.TrainRows = append(s.TrainRows, row)
		}
	}
	part := func(rows []int) (d *dataset.Data) {
		if len(rows) > 0 && err == nil {
			d, err = data.Rows(rows)
		}
		if d != nil {
			d.IsTest = nil
		}
		return d
	}
	s.Train, s.Validation, s.Test = part(s.TrainRows), part(s.ValidationRows), part(s.TestRows)
	return s, err
}

// classFolds holds out each half of the training classes in turn, in two draws. With fewer held out, nearly any setting ranks them well.
func classFolds(train *dataset.Data) (splits []*dataset.Split, err error) {
	for fold := range 4 {
		bundles, _ := classBundles(train, uint64(1+fold/2))
		if len(bundles) < 2*fewestClasses {
			return nil, fmt.Errorf("tuning for unseen classes needs %d training classes, and there are %d; leave the settings untuned", 2*fewestClasses, len(bundles))
		}
		var held []int
		for b := fold % 2; b < len(bundles); b += 2 {
			held = append(held, bundles[b]...)
		}
		split, err := splitOff(train, nil, held)
		if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, nil
}
