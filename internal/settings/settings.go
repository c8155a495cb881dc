// Package settings reads and changes the fields of a learner, or of any struct, by name.
// It looks through a pointer to the struct, and into embedded structs.
package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// Field is a setting.
type Field struct {
	Setting string // its JSON name, or else its own in lower case
	reflect.StructField
}

// known holds the fields of each type, since a grid asks for them thousands of times.
var known sync.Map

// Fields lists the exported fields, or none if value is no struct. The list must not be changed.
func Fields(value any) (fields []Field) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if v.Kind() != reflect.Struct {
		return nil
	}
	if list, isKnown := known.Load(v.Type()); isKnown {
		return list.([]Field)
	}
	for _, field := range reflect.VisibleFields(v.Type()) {
		isGroup := field.Anonymous && field.Type.Kind() == reflect.Struct
		if !field.IsExported() || isGroup || field.Tag.Get("goodsim") == "hidden" || isBehindPointer(v.Type(), field.Index) {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, Field{cmp.Or(name, strings.ToLower(field.Name)), field})
	}
	known.Store(v.Type(), fields)
	return fields
}

// isBehindPointer tells a field that a copy of the struct would share with the original.
func isBehindPointer(t reflect.Type, index []int) bool {
	for _, i := range index[:len(index)-1] {
		t = t.Field(i).Type
		if t.Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}

// Find returns the field with that setting's name, or else that Go name, in any letter case.
// It also finds an embedded struct, which can so be set as a whole.
func Find(value any, name string) (field Field, found bool) {
	for _, f := range Fields(value) {
		if strings.EqualFold(f.Setting, name) {
			return f, true
		}
		if strings.EqualFold(f.Name, name) {
			field, found = f, true
		}
	}
	if found || Fields(value) == nil {
		return field, found
	}
	for group := range reflect.Indirect(reflect.ValueOf(value)).Type().Fields() {
		if group.Anonymous && group.IsExported() && strings.EqualFold(group.Name, name) {
			return Field{strings.ToLower(group.Name), group}, true
		}
	}
	return field, false
}

// Of returns the field's value.
func (f Field) Of(value any) any {
	return reflect.Indirect(reflect.ValueOf(value)).FieldByIndex(f.Index).Interface()
}

// With returns a copy of value with the field changed, as [Convert] reads it.
func (f Field) With(value, to any) (changed any, err error) {
	converted, err := Convert(to, f.Type)
	if err != nil {
		return nil, err
	}
	original := reflect.ValueOf(value)
	copied := reflect.New(reflect.Indirect(original).Type())
	copied.Elem().Set(reflect.Indirect(original))
	copied.Elem().FieldByIndex(f.Index).Set(converted)
	if original.Kind() == reflect.Pointer {
		return copied.Interface(), nil
	}
	return copied.Elem().Interface(), nil
}

// Convert makes a value, or its text, into a t. The error follows the name of the setting.
func Convert(value any, t reflect.Type) (reflect.Value, error) {
	if value != nil && reflect.TypeOf(value).AssignableTo(t) {
		return reflect.ValueOf(value), nil
	}
	v := reflect.New(t).Elem()
	wanted, fits := parse(strings.TrimSpace(fmt.Sprint(value)), v)
	if !fits {
		return v, fmt.Errorf("is %q; it must be %s", fmt.Sprint(value), wanted)
	}
	return v, nil
}

// parse stores text in v, and says what kind of value v takes.
func parse(text string, v reflect.Value) (wanted string, fits bool) {
	switch {
	case v.Kind() == reflect.String && v.Type().PkgPath() != "":
		v.SetString(strings.ToLower(text)) // a named choice, such as a norm
		return "text", true
	case v.Kind() == reflect.String:
		v.SetString(text)
		return "text", true
	case v.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(text)
		v.SetBool(flag)
		return "true or false", err == nil
	case v.CanInt():
		number, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(number)
		return "a whole number", err == nil
	case v.CanUint():
		number, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(number)
		return "a whole number, at least 0", err == nil
	case v.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		v.SetFloat(number)
		return "a number", err == nil
	}
	return "a " + v.Type().String(), false
}
