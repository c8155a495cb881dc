package frame

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn/dataset"
)

// Source is what a run records of its split: enough to know it again, and to say how another differs.
type Source struct {
	// Data is the split's fingerprint and then, after a space, that of a user's similarity on it.
	Data string `json:"data"`
	// Outline is nil in the files of earlier releases.
	Outline *outline `json:"outline,omitempty"`
}

type outline struct {
	Name     string `json:"name"`
	Features int    `json:"features"`
	Classes  int    `json:"classes"`
	Rows     [3]int `json:"rows"` // in the order of partNames
	Labeled  [3]int `json:"labeled"`
}

// partNames are in the order of a split's fingerprint, which joins theirs with hyphens.
var partNames = [3]string{"training", "validation", "test"}

func sourceOf(split *dataset.Split) Source {
	var o outline
	if train := split.Train; train != nil {
		o.Name, o.Features, o.Classes = train.Name, len(train.Features), len(train.Classes)
	}
	for i, part := range []*dataset.Data{split.Train, split.Validation, split.Test} {
		if part == nil {
			continue
		}
		o.Rows[i] = len(part.Y)
		for _, class := range part.Y {
			if class != dataset.Unlabeled {
				o.Labeled[i]++
			}
		}
	}
	return Source{Data: split.Fingerprint(), Outline: &o}
}

// SameRun names all that differs between a saved run and the one that loads it.
func SameRun(saved, present any, savedSource, source Source) error {
	var faults []string
	if !reflect.DeepEqual(saved, present) {
		faults = append(faults, "has other settings: "+settingChanges(saved, present))
	}
	if savedSource.Data != source.Data {
		faults = append(faults, source.changeFrom(savedSource))
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("the saved run %s. To go on with it, change that back", strings.Join(faults, ". It also "))
}

// changes lists the values that differ, in words.
type changes []string

func (c *changes) note(what string, saved, present any) {
	switch {
	case reflect.DeepEqual(saved, present):
	case reflect.ValueOf(saved).Kind() == reflect.String:
		*c = append(*c, fmt.Sprintf("%s was %q and is now %q", what, saved, present))
	default:
		*c = append(*c, fmt.Sprintf("%s was %v and is now %v", what, saved, present))
	}
}

func settingChanges(saved, present any) string {
	var c changes
	for _, field := range settings.Fields(saved) {
		c.note(field.Name, field.Of(saved), field.Of(present))
	}
	return strings.Join(c, "; ")
}

func (s Source) changeFrom(saved Source) string {
	then, _, _ := strings.Cut(saved.Data, " ")
	now, _, _ := strings.Cut(s.Data, " ")
	if then == now {
		return "was made with another similarity, which gave other values on the same rows"
	}
	const otherData = "was made on other data, or another split of it: "
	if saved.Outline != nil && *saved.Outline != *s.Outline {
		return otherData + s.Outline.changesFrom(saved.Outline)
	}
	var parts []string
	before := strings.Split(then, "-")
	for i, part := range strings.Split(now, "-") {
		if i >= len(before) || before[i] != part {
			parts = append(parts, partNames[i])
		}
	}
	which := "the " + strings.Join(parts, " and ") + " rows"
	if saved.Outline == nil {
		return otherData + which + " differ in their number, values, labels or names"
	}
	return otherData + which + " are as many as before, but differ in their values, labels or names, " +
		"as after a new seed for the split or an edit to the data"
}

func (o *outline) changesFrom(saved *outline) string {
	var c changes
	c.note("its name", saved.Name, o.Name)
	c.note("the number of features", saved.Features, o.Features)
	c.note("the number of classes", saved.Classes, o.Classes)
	for i, part := range partNames {
		c.note("the number of "+part+" rows", saved.Rows[i], o.Rows[i])
		if saved.Rows[i] == o.Rows[i] {
			c.note("the number of labeled "+part+" rows", saved.Labeled[i], o.Labeled[i])
		}
	}
	return strings.Join(c, "; ")
}
