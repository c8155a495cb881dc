package kernelext

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	fields "github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
)

// Control moves one setting for [Live]. Get one from [Slider], [LogSlider] or [Choice].
type Control struct {
	setting   string
	low, high float64
	log       bool
	choices   []string // nil for a slider
	err       error
}

// Slider moves a setting from low to high in equal steps, and in whole ones if the setting is an integer.
func Slider(setting string, low, high float64) Control {
	c := Control{setting: setting, low: low, high: high}
	if !(low < high) || math.IsInf(high-low, 0) {
		c.err = fmt.Errorf("the slider for %s goes from %v to %v; give two finite numbers, the lower one first", setting, low, high)
	}
	return c
}

// LogSlider moves a setting from low to high in equal ratios.
func LogSlider(setting string, low, high float64) Control {
	c := Slider(setting, low, high)
	if c.log = true; low <= 0 {
		c.err = fmt.Errorf("the log slider for %s starts at %v; start it above 0, or use Slider", setting, low)
	}
	return c
}

// Choice offers values for a setting: numbers, text, or true and false.
func Choice(setting string, values ...any) Control {
	c := Control{setting: setting}
	for _, value := range values {
		c.choices = append(c.choices, fmt.Sprint(value))
	}
	if len(values) == 0 {
		c.err = fmt.Errorf("the choice for %s has no values", setting)
	}
	return c
}

// stops returns as text a choice's values, or about count stops of a slider.
func (c Control) stops(count int, present any) (texts []string) {
	if c.choices != nil {
		return slices.Clone(c.choices)
	}
	for i := range count {
		texts = append(texts, c.stop(i, count-1, reflect.ValueOf(present).CanFloat()))
	}
	return slices.Compact(texts)
}

// values returns the stops with the setting's present value among them, and its index.
func (c Control) values(count int, present any) (texts []string, at int) {
	texts, now := c.stops(count, present), fmt.Sprint(present)
	if at = slices.IndexFunc(texts, func(text string) bool { return sameValue(text, now) }); at >= 0 {
		return texts, at
	}
	if at = 0; c.choices == nil {
		at, _ = slices.BinarySearchFunc(texts, now, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	}
	return slices.Insert(texts, at, now), at
}

func number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func sameValue(a, b string) bool { return a == b || number(a) == number(b) }

// stop is the value after i of a slider's steps, with few digits so that it can be typed again.
func (c Control) stop(i, steps int, isFraction bool) string {
	step := (c.high - c.low) / float64(steps)
	x := c.low + float64(i)*step
	if c.log {
		logStep := (math.Log(c.high) - math.Log(c.low)) / float64(steps)
		x = math.Exp(math.Log(c.low) + float64(i)*logStep)
		step = x * min(0.5, logStep)
	}
	// The last digit kept is worth between a hundredth and a tenth of a step.
	digits := math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(step)) + 2
	switch {
	case !isFraction:
		return strconv.FormatFloat(math.Round(x)+0, 'f', 0, 64) // adding 0 turns −0 into 0
	case i == 0:
		x = c.low
	case i == steps:
		x = c.high
	case digits < 1:
		x = 0
	default:
		x = max(c.low, min(c.high, number(strconv.FormatFloat(x, 'g', int(min(digits, 17)), 64))))
	}
	return fmt.Sprint(x)
}

// assignment is a setting and its value as text, the form in which a choice lasts from cell to cell.
type assignment struct{ Setting, Value string }

func describeAssignments(assignments []assignment) string {
	words := make([]string, len(assignments))
	for i, a := range assignments {
		words[i] = a.Setting + " = " + a.Value
	}
	return strings.Join(words, ", ")
}

// assigned returns a copy of settings with the given changes.
func assigned(settings any, assignments ...assignment) (any, error) {
	for _, a := range assignments {
		changed, err := assign(settings, a)
		if err != nil {
			return settings, err
		}
		settings = changed
	}
	return settings, nil
}

func assign(settings any, a assignment) (any, error) {
	if learner, isLearner := settings.(simlearn.Learner); isLearner {
		return eval.Set(learner, a.Setting, a.Value)
	}
	present, err := presentValue(settings, a.Setting)
	if err != nil {
		return nil, err
	}
	var value reflect.Value
	if t := reflect.TypeOf(present); t.Kind() == reflect.String {
		value = reflect.ValueOf(a.Value).Convert(t) // as it was typed
	} else if value, err = fields.Convert(a.Value, t); err != nil {
		return nil, fmt.Errorf("%s %w", a.Setting, err)
	}
	if field, found := fields.Find(settings, a.Setting); found {
		return field.With(settings, value.Interface())
	}
	return value.Interface(), nil
}

// presentValue returns the value that a setting has now.
func presentValue(settings any, setting string) (any, error) {
	learner, isLearner := settings.(simlearn.Learner)
	if !isLearner {
		return ownValue(settings, setting)
	}
	var names []string
	for _, s := range eval.Settings(learner) {
		if names = append(names, s.Name); strings.EqualFold(s.Name, setting) {
			return s.Value, nil
		}
	}
	return nil, fmt.Errorf("%s has no setting %q; its settings are %s", learner.Name(), setting, strings.Join(names, ", "))
}

func isStruct(settings any) bool {
	return reflect.Indirect(reflect.ValueOf(settings)).Kind() == reflect.Struct
}

// ownValue returns a field of the user's own struct. A lone number, text or flag is its own setting, under any name.
func ownValue(settings any, name string) (any, error) {
	if settings == nil {
		return nil, errors.New("the settings are nil")
	}
	value := settings
	if isStruct(settings) {
		field, found := fields.Find(settings, name)
		if !found {
			var names []string
			for _, f := range fields.Fields(settings) {
				names = append(names, f.Name)
			}
			return nil, fmt.Errorf("there is no setting %q; the exported fields are %s", name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		value = field.Of(settings)
	}
	if v := reflect.ValueOf(value); !v.CanInt() && !v.CanUint() && !v.CanFloat() && v.Kind() != reflect.String && v.Kind() != reflect.Bool {
		return nil, fmt.Errorf("%s is a %T; a control moves a number, text or a flag, alone or in a struct or a learner", name, value)
	}
	return value, nil
}

// knob is a control made ready for some settings.
type knob struct {
	Control
	texts   []string
	start   int
	present any // the setting's value, which texts[start] spells
}

// kindOf tells the page what may be typed for a setting.
func kindOf(value any) string {
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return "fraction"
	case v.CanInt(), v.CanUint():
		return "whole"
	}
	return "text"
}

// newKnobs checks that every position of every control fits its setting.
func newKnobs(settings any, controls []Control, stops func(Control) int) ([]knob, error) {
	_, isLearner := settings.(simlearn.Learner)
	if len(controls) == 0 {
		return nil, errors.New("there are no controls; give a Slider, LogSlider or Choice")
	} else if len(controls) > 1 && !isLearner && !isStruct(settings) {
		return nil, fmt.Errorf("%d controls cannot move one %T; give them a struct with a field for each", len(controls), settings)
	}
	var knobs []knob
	for _, c := range controls {
		if c.err != nil {
			return nil, c.err
		} else if c.setting == "" {
			return nil, errors.New("a control names no setting")
		} else if slices.ContainsFunc(knobs, func(k knob) bool { return strings.EqualFold(k.setting, c.setting) }) {
			return nil, fmt.Errorf("%s has two controls; keep one", c.setting)
		}
		present, err := presentValue(settings, c.setting)
		if err != nil {
			return nil, err
		}
		k := knob{Control: c, present: present}
		k.texts, k.start = c.values(stops(c), present)
		for _, text := range k.texts {
			if _, err := assigned(settings, assignment{c.setting, text}); err != nil {
				return nil, err
			}
		}
		knobs = append(knobs, k)
	}
	return knobs, nil
}
