// Package registry knows the types that files name: the user's own learners, and every kind of saved model.
package registry

import (
	"encoding"
	"reflect"
	"strings"
	"sync"
)

var (
	mu       sync.Mutex
	learners = map[string]reflect.Type{}
	awaited  = map[string]func(){}
)

// IsOwn tells the kind of a user's learner from those of goodsim's.
func IsOwn(kind string) bool { return strings.HasPrefix(kind, "own ") }

func kindOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return kindOf(t.Elem()) + " pointer"
	}
	return "own " + t.PkgPath() + "." + t.Name()
}

// AddLearner makes a type of learner known.
func AddLearner(t reflect.Type) {
	mu.Lock()
	learners[kindOf(t)] = t
	mu.Unlock()
	Announce(kindOf(t))
}

// MeasureKind is what a user's measure is awaited as.
func MeasureKind(name string) string { return "own measure " + name }

// Announce tells whoever awaits a kind that it is now known.
func Announce(kind string) {
	mu.Lock()
	then := awaited[kind]
	delete(awaited, kind)
	mu.Unlock()
	if then != nil {
		then()
	}
}

// KindOf returns the name that files give a known type of learner, or "".
func KindOf(t reflect.Type) string {
	if t == nil || Learner(kindOf(t)) != t {
		return ""
	}
	return kindOf(t)
}

// Learner returns the type of that kind, or nil.
func Learner(kind string) reflect.Type {
	mu.Lock()
	defer mu.Unlock()
	return learners[kind]
}

// Await has [AddLearner] call then, once a kind becomes known.
func Await(kind string, then func()) {
	mu.Lock()
	defer mu.Unlock()
	awaited[kind] = then
}

// UnknownLearner is the error for a kind of the user's own that this program has not added.
type UnknownLearner struct{ Kind string }

func (e UnknownLearner) Error() string {
	if name, isMeasure := strings.CutPrefix(e.Kind, MeasureKind("")); isMeasure {
		return "the measure " + name + " is your own, and this program has not made it with eval.CustomMeasure"
	}
	return "the learner is your " + e.Kind + ", which this program has not given to fit.Register"
}

// CodeOf returns a hash of a learner's source, or "" if that is not at hand. A notebook
// replaces it as it starts, so that nothing computed before an edit is used after it.
var CodeOf = func(reflect.Type) string { return "" }

// Models has a maker of an empty model for each kind of file. Packages add theirs as they start.
var Models = map[string]func() encoding.BinaryUnmarshaler{}

// AddModel has an M read the given kinds of file.
func AddModel[M any, P interface {
	*M
	encoding.BinaryUnmarshaler
}](kinds ...string) {
	for _, kind := range kinds {
		Models[kind] = func() encoding.BinaryUnmarshaler { return P(new(M)) }
	}
}
