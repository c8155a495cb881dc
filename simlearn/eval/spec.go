package eval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
)

// id is a hash of all that a trial's result depends on. Only a learner that is plain data has one.
func (j job) id() (id string, isPlain bool) {
	spec, isPlain := j.spec()
	if !isPlain {
		return "", false
	}
	identity, err := json.Marshal(struct {
		task
		Learner learnerSpec `json:"learner"`
		Data    string      `json:"data"`
	}{j.task, spec, j.fingerprint()})
	return fmt.Sprintf("%x", sha256.Sum256(identity)), err == nil
}

// learnerSpec is a learner as plain data: one of goodsim's, or one that was given to fit.Register.
type learnerSpec struct {
	Kind     string          `json:"kind"`
	Code     string          `json:"code,omitempty"` // a hash of the source of a notebook's own learner
	Settings json.RawMessage `json:"settings"`
	Tune     []plainAxis     `json:"tune,omitempty"`
	PCA      *int            `json:"pca,omitempty"`
}

// kindOf names the learner's type, if that is known.
func kindOf(learner simlearn.Learner) string {
	learner, _ = unreduced(learner)
	for _, k := range kinds() {
		if reflect.TypeOf(k.presets[0]) == reflect.TypeOf(learner) {
			return k.name
		}
	}
	return registry.KindOf(reflect.TypeOf(learner))
}

// isOurs tells goodsim's own methods, which can be trusted to leave their rows alone.
func isOurs(learner simlearn.Learner) bool {
	kind := kindOf(learner)
	return kind != "" && !registry.IsOwn(kind)
}

// typeOfKind undoes kindOf.
func typeOfKind(name string) (reflect.Type, error) {
	for _, k := range kinds() {
		if k.name == name {
			return reflect.TypeOf(k.presets[0]), nil
		}
	}
	if t := registry.Learner(name); t != nil {
		return t, nil
	}
	if registry.IsOwn(name) {
		return nil, registry.UnknownLearner{Kind: name}
	}
	return nil, fmt.Errorf("there is no method %q", name)
}

// specOf reports whether the spec says all there is to say: a function among the settings would be lost.
func specOf(learner simlearn.Learner) (spec learnerSpec, isPlain bool) {
	base, axes := untuned(learner)
	if spec.Kind, spec.Tune = kindOf(base), plainAxes(axes); spec.Kind == "" {
		return spec, false
	}
	settings := base
	if r, isReduced := base.(reduced); isReduced {
		settings, spec.PCA = r.base, &r.Components
	}
	if registry.IsOwn(spec.Kind) {
		spec.Code = registry.CodeOf(reflect.TypeOf(settings))
	}
	spec.Settings, _ = json.Marshal(settings) // what cannot be written fails to be read below
	rebuilt, err := spec.learner()
	if err != nil {
		return spec, false
	}
	want, wantErr := tuned{base, axes}.candidates()
	base, axes = untuned(rebuilt)
	got, gotErr := tuned{base, axes}.candidates()
	same := wantErr == nil && gotErr == nil
	for i := 0; same && i < len(want); i++ {
		same = reflect.DeepEqual(want[i].learner, got[i].learner)
	}
	return spec, same
}

func (s learnerSpec) learner() (simlearn.Learner, error) {
	t, err := typeOfKind(s.Kind)
	if err != nil {
		return nil, err
	}
	settings := reflect.New(t)
	if err := json.Unmarshal(s.Settings, settings.Interface()); err != nil {
		return nil, err
	}
	learner := settings.Elem().Interface().(simlearn.Learner)
	if s.PCA != nil {
		learner = PCA(*s.PCA, learner)
	}
	return tunedOver(learner, axesOf(s.Tune)), nil
}

// plainAxis is an axis with its values as text, which [Set] reads back exactly.
type plainAxis struct {
	Setting string       `json:"setting"`
	Values  []plainValue `json:"values"`
}

type plainValue struct {
	Text  string `json:"text,omitempty"`
	Range *span  `json:"range,omitempty"`
}

func plainAxes(axes []simlearn.Axis) (plain []plainAxis) {
	for _, axis := range axes {
		values := make([]plainValue, len(axis.Values))
		for i, value := range axis.Values {
			if s, isSpan := value.(span); isSpan {
				values[i].Range = &s
			} else {
				values[i].Text = fmt.Sprint(value)
			}
		}
		plain = append(plain, plainAxis{axis.Setting, values})
	}
	return plain
}

func axesOf(plain []plainAxis) (axes []simlearn.Axis) {
	for _, axis := range plain {
		values := make([]any, len(axis.Values))
		for i, value := range axis.Values {
			if values[i] = value.Text; value.Range != nil {
				values[i] = *value.Range
			}
		}
		axes = append(axes, simlearn.Axis{Setting: axis.Setting, Values: values})
	}
	return axes
}
