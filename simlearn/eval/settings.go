package eval

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goodsim/goodsim/simlearn"
)

// Setting is a learner's setting and its value.
type Setting struct {
	Name  string
	Value any
}

// Settings returns what [Set] can change: the exported fields of a struct, by
// their JSON names or else in lower case.
func Settings(learner simlearn.Learner) []Setting {
	var settings []Setting
	learner, _ = untuned(learner)
	if r, isReduced := learner.(reduced); isReduced {
		return append(Settings(r.base), Setting{pcaSetting, r.Components})
	}
	for _, field := range settingFields(learner) {
		settings = append(settings, Setting{field.name, reflect.ValueOf(learner).FieldByIndex(field.Index).Interface()})
	}
	return settings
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

type settingField struct {
	name string
	reflect.StructField
}

// knownFields holds the fields of each type of learner, since a grid asks for them thousands of times.
var knownFields sync.Map

// settingFields returns a list that must not be changed.
func settingFields(learner simlearn.Learner) (fields []settingField) {
	t := reflect.TypeOf(learner)
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	if known, isKnown := knownFields.Load(t); isKnown {
		return known.([]settingField)
	}
	for field := range t.Fields() {
		if field.IsExported() && settingName(field) != "-" {
			fields = append(fields, settingField{settingName(field), field})
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func settingName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
		return name
	}
	return strings.ToLower(field.Name)
}

// Set returns a copy of a learner with one setting changed. The value may be text.
// A [Tuned] learner goes on tuning its other settings.
func Set(learner simlearn.Learner, setting string, value any) (simlearn.Learner, error) {
	if learner == nil {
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
	for _, field := range settingFields(learner) {
		if !strings.EqualFold(field.name, setting) {
			continue
		}
		if _, isSimilarity := value.(simlearn.Similarity); isSimilarity && field.Type.Kind() == reflect.String {
			return nil, fmt.Errorf("%s takes a name, and not a %T; jsl.BBSWith makes a learner of a similarity of your own", setting, value)
		}
		changed := reflect.New(reflect.TypeOf(learner)).Elem()
		changed.Set(reflect.ValueOf(learner))
		if kind := assign(changed.FieldByIndex(field.Index), value); kind != "" {
			return nil, fmt.Errorf("%s is %q; it must be %s", setting, fmt.Sprint(value), kind)
		}
		return changed.Interface().(simlearn.Learner), nil
	}
	var names []string
	for _, field := range settingFields(learner) {
		names = append(names, field.name)
	}
	return nil, fmt.Errorf("%s has no setting %q; its settings are %s", learner.Name(), setting, strings.Join(names, ", "))
}

// assign stores a value in a field. If it does not fit, assign says what would.
func assign(field reflect.Value, value any) (wanted string) {
	if value != nil && reflect.TypeOf(value).AssignableTo(field.Type()) {
		field.Set(reflect.ValueOf(value))
		return ""
	}
	switch text := strings.TrimSpace(fmt.Sprint(value)); {
	case field.Kind() == reflect.String && field.Type().PkgPath() != "":
		field.SetString(strings.ToLower(text)) // a named choice, such as a norm
	case field.Kind() == reflect.String:
		field.SetString(text)
	case field.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(text)
		if field.SetBool(flag); err != nil {
			return "true or false"
		}
	case field.CanInt():
		number, err := strconv.ParseInt(text, 10, field.Type().Bits())
		if field.SetInt(number); err != nil {
			return "a whole number"
		}
	case field.CanUint():
		number, err := strconv.ParseUint(text, 10, field.Type().Bits())
		if field.SetUint(number); err != nil {
			return "a whole number, at least 0"
		}
	case field.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		if field.SetFloat(number); err != nil {
			return "a number"
		}
	default:
		return "a " + field.Type().String()
	}
	return ""
}

// typed returns a value as the learner's setting holds it, so that a search has the
// same values whether they came as numbers or, from a plan or a flag, as text.
func typed(learner simlearn.Learner, setting string, value any) any {
	if changed, err := Set(learner, setting, value); err == nil {
		value, _ = settingOf(changed, setting)
	}
	return value
}
