package eval

import (
	"encoding"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// presets is the one table of methods. Each is known by its Name.
func presets() []simlearn.Learner {
	knn := baseline.KNN(3)
	knn.Label = "knn"
	return []simlearn.Learner{jsl.Default(), jsl.Paper15(), jsl.PaperAll(), jsl.BBS(), knn, sila.Default(), sila.Paper()}
}

// Methods returns the names that [Method] knows.
func Methods() []string {
	var names []string
	for _, preset := range presets() {
		names = append(names, preset.Name())
	}
	return names
}

// Method returns the preset with that name.
func Method(name string) (simlearn.Learner, error) {
	for _, preset := range presets() {
		if strings.EqualFold(preset.Name(), name) {
			return preset, nil
		}
	}
	return nil, fmt.Errorf("there is no method %q; the methods are %s", name, strings.Join(Methods(), ", "))
}

// LoadModel opens a saved model of any kind.
func LoadModel(path string) (simlearn.Model, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := archive.Open(content)
	model, known := map[string]interface {
		simlearn.Model
		encoding.BinaryUnmarshaler
	}{"jsl model": &jsl.Model{}, "sila model": &sila.Model{}, "knn model": &baseline.KNNModel{}}[file.Kind()]
	if known {
		file.Fail(model.UnmarshalBinary(content))
	} else {
		file.Fail(fmt.Errorf("the file holds a %s, which is no model that this goodsim knows", file.Kind()))
	}
	if err := file.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// SettingNames returns the settings that [Set] can change: the exported fields of
// a struct, by their JSON names or else in lower case.
func SettingNames(learner simlearn.Learner) []string {
	var names []string
	for _, field := range settingFields(learner) {
		names = append(names, settingName(field))
	}
	return names
}

func settingFields(learner simlearn.Learner) (fields []reflect.StructField) {
	if t := reflect.TypeOf(learner); t != nil && t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.IsExported() && settingName(field) != "-" {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func settingName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
		return name
	}
	return strings.ToLower(field.Name)
}

// Set returns a copy of a learner with one setting changed. The value may be text.
func Set(learner simlearn.Learner, setting string, value any) (simlearn.Learner, error) {
	if learner == nil {
		return nil, errNoLearner
	}
	for _, field := range settingFields(learner) {
		if !strings.EqualFold(settingName(field), setting) {
			continue
		}
		changed := reflect.New(reflect.TypeOf(learner)).Elem()
		changed.Set(reflect.ValueOf(learner))
		if kind := assign(changed.FieldByIndex(field.Index), value); kind != "" {
			return nil, fmt.Errorf("%s is %q; it must be %s", setting, fmt.Sprint(value), kind)
		}
		return changed.Interface().(simlearn.Learner), nil
	}
	return nil, fmt.Errorf("%s has no setting %q; its settings are %s", learner.Name(), setting, strings.Join(SettingNames(learner), ", "))
}

// assign stores a value in a field. If it does not fit, assign says what would.
func assign(field reflect.Value, value any) (wanted string) {
	text := strings.TrimSpace(fmt.Sprint(value))
	switch {
	case value != nil && reflect.TypeOf(value).AssignableTo(field.Type()):
		field.Set(reflect.ValueOf(value))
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
