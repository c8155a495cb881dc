package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// methodFlags is --method, --set and --pca.
type methodFlags struct {
	names, assignments []string
	components         int
	isPCAGiven         func() bool
	objects            func() dataset.Kind
	// fixed holds the settings that --set gave to each method, by its place in names.
	fixed map[int][]eval.Setting
}

func declareMethods(flags *pflag.FlagSet) *methodFlags {
	m := &methodFlags{fixed: map[int][]eval.Setting{}}
	flags.StringSliceVar(&m.names, "method", nil, "the `method`: "+strings.Join(eval.Methods(), ", "))
	flags.StringArrayVar(&m.assignments, "set", nil, "change a setting, as in `k=5`, or one method's, as in knn.k=5; may be repeated")
	flags.IntVar(&m.components, "pca", 0, "put a PCA to this `number` of components, fitted on the training rows, before each method")
	m.isPCAGiven = func() bool { return flags.Changed("pca") }
	m.objects = func() dataset.Kind {
		kind, _ := flags.GetString("objects") // a command that reads no file has none
		return dataset.Kind(kind)
	}
	return m
}

// learners applies each --set to every method that has the setting. At least one must.
func (m *methodFlags) learners() ([]simlearn.Learner, error) {
	if len(m.names) == 0 {
		return nil, usagef("name a method with --method: %s", strings.Join(eval.Methods(), ", "))
	}
	if m.isPCAGiven != nil && m.isPCAGiven() && m.components < 1 {
		return nil, usagef("--pca is %d; it must be at least 1", m.components)
	}
	learners := make([]simlearn.Learner, len(m.names))
	for i, name := range m.names {
		var err error
		if learners[i], err = eval.Method(strings.TrimSpace(name)); err != nil {
			return nil, usageError{err}
		}
		if adaptable, adapts := learners[i].(simlearn.Adaptable); adapts && m.objects != nil {
			learners[i] = adaptable.For(m.objects(), 0)
		}
	}
	for _, assignment := range m.assignments {
		if err := m.assign(learners, assignment); err != nil {
			return nil, err
		}
	}
	for i, learner := range learners {
		if settings, ok := learner.(simlearn.Checker); ok && settings.Check() != nil {
			return nil, usagef("%s: %w", learner.Name(), settings.Check())
		}
		if m.components > 0 {
			learners[i] = eval.PCA(m.components, learner)
		}
	}
	return learners, nil
}

func (m *methodFlags) assign(learners []simlearn.Learner, assignment string) error {
	name, value, found := strings.Cut(assignment, "=")
	if !found {
		return usagef("--set %s has no value; write --set %[1]s=VALUE", assignment)
	}
	meant, name, err := m.addressees(learners, name)
	if err != nil {
		return err
	}
	var refusals []string
	for _, i := range meant {
		changed, err := eval.Set(learners[i], name, value)
		switch {
		case err == nil:
			learners[i], m.fixed[i] = changed, append(m.fixed[i], eval.Setting{Name: name, Value: value})
		case slices.ContainsFunc(eval.Settings(learners[i]), func(s eval.Setting) bool { return strings.EqualFold(s.Name, name) }):
			return usageError{err}
		default:
			refusals = append(refusals, err.Error())
		}
	}
	if len(refusals) == len(meant) {
		return usagef("%s", strings.Join(refusals, "\n"))
	}
	return nil
}

// addressees returns the learners that a setting is meant for, and its name less any METHOD. in front.
func (m *methodFlags) addressees(learners []simlearn.Learner, name string) (meant []int, setting string, err error) {
	method, setting, forOne := strings.Cut(name, ".")
	if !forOne {
		setting = name
	}
	// Beside SiLA, a bare form is SiLA's: command lines rely on that from before JSL had one.
	sparesJSL := !forOne && strings.EqualFold(setting, "form") && slices.ContainsFunc(learners, isA[sila.Settings])
	for i, learner := range learners {
		if (!forOne || strings.EqualFold(strings.TrimSpace(m.names[i]), method)) && (!sparesJSL || !isA[jsl.Settings](learner)) {
			meant = append(meant, i)
		}
	}
	if meant == nil {
		return nil, "", usagef("--set %s is for the method %q, which --method does not name", name, method)
	}
	return meant, setting, nil
}

func isA[T simlearn.Learner](learner simlearn.Learner) bool {
	_, is := learner.(T)
	return is
}

// tune wraps each learner to tune its own grid, less the settings that --set has fixed.
func (m *methodFlags) tune(learners []simlearn.Learner) (err error) {
	for i := range learners {
		learners[i] = eval.Tuned(learners[i])
		for _, setting := range m.fixed[i] {
			if learners[i], err = eval.Set(learners[i], setting.Name, setting.Value); err != nil {
				return err
			}
		}
	}
	return nil
}
