package fit

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"reflect"
)

func stateOf(algorithm Algorithm) reflect.Value { return reflect.ValueOf(algorithm).Elem() }

// capture returns the algorithm's exported fields.
func capture(algorithm Algorithm) ([]byte, error) {
	var state bytes.Buffer
	if err := gob.NewEncoder(&state).Encode(algorithm); err != nil {
		return nil, fmt.Errorf("the exported fields of a %T cannot be saved: %w", algorithm, err)
	}
	return state.Bytes(), nil
}

// restore undoes all that came after capture.
func restore(algorithm Algorithm, state []byte) error {
	for field, value := range stateOf(algorithm).Fields() {
		if field.IsExported() {
			value.SetZero() // gob leaves out zeros, and would write into matrices that a model may hold
		}
	}
	return gob.NewDecoder(bytes.NewReader(state)).Decode(algorithm)
}

// layoutOf changes with the names and kinds of the exported fields, at any depth.
func layoutOf(algorithm Algorithm) string {
	hash, seen := sha256.New(), map[reflect.Type]bool{}
	var describe func(reflect.Type)
	describe = func(t reflect.Type) {
		_, _ = fmt.Fprintln(hash, t.Kind()) // a hash cannot fail
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			describe(t.Elem())
		case reflect.Struct:
			if seen[t] {
				return
			}
			seen[t] = true
			for field := range t.Fields() {
				if field.IsExported() {
					_, _ = fmt.Fprintln(hash, field.Name)
					describe(field.Type)
				}
			}
		}
	}
	describe(reflect.TypeOf(algorithm))
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
