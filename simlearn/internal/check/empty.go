package check

import (
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// IsEmpty reports whether m has no entries, also where it is a nil pointer of any type.
func IsEmpty(m mat.Matrix) bool {
	if IsNil(m) {
		return true
	}
	rows, columns := m.Dims()
	return rows == 0 || columns == 0
}

// IsNil also knows a nil pointer that has been put in an interface.
func IsNil(value any) bool {
	v := reflect.ValueOf(value)
	return value == nil || v.Kind() == reflect.Pointer && v.IsNil()
}
