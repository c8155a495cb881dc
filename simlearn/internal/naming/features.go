// Package naming spells, orders and matches the names of classes and features, the same way for files and for Go values.
package naming

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// NumberedFeatures names columns that have no names.
func NumberedFeatures(count int) []string {
	names := make([]string, count)
	for j := range names {
		names[j] = "x" + strconv.Itoa(j+1)
	}
	return names
}

// FirstRepeat returns the first name that comes a second time.
func FirstRepeat(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

// QuoteList quotes names for a message, and cuts a long list short.
func QuoteList(names []string) string {
	const most = 12
	var text []byte
	for i, name := range names[:min(most, len(names))] {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, Quoted(name)...)
	}
	if len(names) > most {
		text = fmt.Appendf(text, " and %d more", len(names)-most)
	}
	return string(text)
}

// SetOf is for looking names up.
func SetOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Quoted quotes a cell for a message, and cuts a long one short.
func Quoted(cell string) string {
	if len(cell) > 80 {
		return fmt.Sprintf("%.60q…", cell)
	}
	return fmt.Sprintf("%q", cell)
}

// CountsUp reports whether the places are 0, 1, 2, ….
func CountsUp(places []int) bool {
	for j, place := range places {
		if place != j {
			return false
		}
	}
	return true
}

// CountsFrom reports whether the names are x followed by first, first+1, ….
func CountsFrom(first int, names []string) bool { return isNumbered(names, "x", first) }

func countShared(have, want []string) int {
	isHad := SetOf(have)
	return len(slices.DeleteFunc(slices.Clone(want), func(name string) bool { return !isHad[name] }))
}

// MatchColumns returns the position in have of each wanted feature.
func MatchColumns(have []string, isNamed bool, want []string) ([]int, error) {
	source := make([]int, len(want))
	for j := range source {
		source[j] = j
	}
	switch {
	case !isNamed && len(have) != len(want):
		return nil, fmt.Errorf("the rows have %d features, but %d are needed", len(have), len(want))
	case !isNamed, slices.Equal(have, want):
		return source, nil
	case len(have) == len(want) && (CountsFrom(1, have) || CountsFrom(1, want)):
		// Automatic names say nothing, unless the other side shows that they are real ones.
		if CountsFrom(0, have) || CountsFrom(0, want) || countShared(have, want) == 0 {
			return source, nil
		}
	}
	same, err := matchImages(have, want)
	if same || err != nil {
		return source, err
	}
	position := make(map[string]int, len(have))
	for j, name := range have {
		position[name] = j
	}
	otherCase := sync.OnceValue(func() map[string]int { return placesInLowerCase(have, want) })
	for j, name := range want {
		var found bool
		source[j], found = position[name]
		if !found {
			source[j], found = otherCase()[strings.ToLower(name)]
		}
		if !found {
			return nil, fmt.Errorf("column %q is missing; the columns are %s", name, QuoteList(have))
		}
	}
	return source, nil
}

// placesInLowerCase finds columns whatever their letter case. It leaves out a name that either list then has twice.
func placesInLowerCase(have, want []string) map[string]int {
	places, had, wanted := map[string]int{}, map[string]int{}, map[string]int{}
	for j, name := range have {
		places[strings.ToLower(name)] = j
		had[strings.ToLower(name)]++
	}
	for _, name := range want {
		wanted[strings.ToLower(name)]++
	}
	maps.DeleteFunc(places, func(name string, _ int) bool { return had[name] > 1 || wanted[name] > 1 })
	return places
}

// AreOwnNames reports whether columns have names to match by, and not just the automatic ones.
func AreOwnNames(have, want []string) bool {
	return !CountsFrom(1, have) || len(have) == len(want) && countShared(have, want) == len(want)
}
