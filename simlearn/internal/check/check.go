// Package check words the errors for invalid settings and sizes, the same way for every learner.
package check

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// OneOf reports a setting that is not among its valid values.
func OneOf[T ~string](setting string, value T, valid ...T) error {
	if slices.Contains(valid, value) {
		return nil
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return fmt.Errorf("%s is %q; it must be one of %s", setting, value, strings.Join(names, ", "))
}

// Between reports a setting outside [low, high], or NaN.
func Between[T int | float64](setting string, value, low, high T) error {
	switch {
	case value > high:
		return fmt.Errorf("%s is %v; it must be at most %v", setting, value, high)
	case value < low, math.IsNaN(float64(value)):
		return fmt.Errorf("%s is %v; it must be at least %v", setting, value, low)
	}
	return nil
}

// Positive reports a setting that is not above 0, or too extreme to compute with.
func Positive(setting string, value float64) error {
	if !(value > 0) {
		return fmt.Errorf("%s is %v; it must be above 0", setting, value)
	}
	return Between(setting, value, 1e-30, 1e30)
}

// Step reports a step number that no run has.
func Step(step int) error {
	if step < 0 {
		return fmt.Errorf("there is no step %d; a run starts at step 0", step)
	}
	return nil
}
