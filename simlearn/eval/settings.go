package eval

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Setting is a learner's setting and its value.
type Setting struct {
	Name  string
	Value any
}

// Settings returns what [Set] can change: the exported fields of a struct and of those that it
// embeds, by their JSON names or else in lower case. The learner may be a pointer to the struct.
func Settings(learner simlearn.Learner) []Setting {
	var list []Setting
	learner, _ = untuned(learner)
	if r, isReduced := learner.(reduced); isReduced {
		return append(Settings(r.base), Setting{pcaSetting, r.Components})
	}
	for _, field := range settings.Fields(learner) {
		if field.Setting != "-" {
			list = append(list, Setting{field.Setting, field.Of(learner)})
		}
	}
	return list
}

func settingOf(learner simlearn.Learner, name string) (value any, found bool) {
	for _, setting := range Settings(learner) {
		if strings.EqualFold(setting.Name, name) {
			return setting.Value, true
		}
	}
	return nil, false
}

func settingsText(settings []Setting) string {
	texts := make([]string, len(settings))
	for i, s := range settings {
		texts[i] = fmt.Sprintf("%s=%v", s.Name, s.Value)
	}
	return strings.Join(texts, " ")
}

// Set returns a copy of a learner with one setting changed. The value may be text.
// A [Tuned] learner goes on tuning its other settings.
func Set(learner simlearn.Learner, setting string, value any) (simlearn.Learner, error) {
	if check.IsNil(learner) {
		return nil, errNoLearner
	}
	if t, isTuned := learner.(tuned); isTuned {
		base, err := Set(t.base, setting, value)
		return tunedOver(base, slices.DeleteFunc(slices.Clone(t.axes), func(a simlearn.Axis) bool { return strings.EqualFold(a.Setting, setting) })), err
	}
	if r, isReduced := learner.(reduced); isReduced && !strings.EqualFold(setting, pcaSetting) {
		base, err := Set(r.base, setting, value)
		return PCA(r.Components, base), err
	}
	field, found := settings.Find(learner, setting)
	if !found || field.Setting == "-" || !strings.EqualFold(field.Setting, setting) {
		var names []string
		for _, s := range Settings(learner) {
			names = append(names, s.Name)
		}
		return nil, fmt.Errorf("%s has no setting %q; its settings are %s", learner.Name(), setting, strings.Join(names, ", "))
	}
	if _, isSimilarity := value.(simlearn.Similarity); isSimilarity && field.Type.Kind() == reflect.String {
		return nil, fmt.Errorf("%s takes a name, and not a %T; jsl.BBSWith makes a learner of a similarity of your own", setting, value)
	}
	changed, err := field.With(learner, value)
	if err != nil {
		return nil, fmt.Errorf("%s %w", setting, err)
	}
	return changed.(simlearn.Learner), nil
}

// typed returns a value as the learner's setting holds it, so that a search has the
// same values whether they came as numbers or, from a plan or a flag, as text.
func typed(learner simlearn.Learner, setting string, value any) any {
	if changed, err := Set(learner, setting, value); err == nil {
		value, _ = settingOf(changed, setting)
	}
	return value
}
