package naming

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ClassKey is the same for every spelling of a whole number that has a sign or
// decimals. Codes such as "007" and "1e3" are text, and stay apart.
func ClassKey(label string) string {
	if !strings.ContainsAny(label, ".,+") {
		return label
	}
	number := label
	if whole, zeros, found := strings.Cut(label, ","); found && len(zeros) != 3 {
		number = whole + "." + zeros
	}
	value, ok := ParsePlain(number)
	if !ok || value != math.Trunc(value) || math.Abs(value) >= 1<<53 {
		return label
	}
	return strconv.FormatInt(int64(value), 10)
}

// EncodeLabels numbers the classes in sorted order. Each keeps its shortest spelling.
func EncodeLabels(labels []string) (y []int, classes []string) {
	keyOf, spelling := map[string]string{}, map[string]string{}
	for _, label := range labels {
		if _, seen := keyOf[label]; seen || label == "" {
			continue
		}
		key := ClassKey(label)
		keyOf[label] = key
		if known, found := spelling[key]; !found || len(label) < len(known) {
			spelling[key] = strings.Clone(label)
		}
	}
	for _, name := range spelling {
		classes = append(classes, name)
	}
	sortClasses(classes)
	numberOf := make(map[string]int, len(classes))
	for class, name := range classes {
		numberOf[keyOf[name]] = class
	}
	y = make([]int, len(labels))
	for i, label := range labels {
		y[i] = NoLabel
		if label != "" {
			y[i] = numberOf[keyOf[label]]
		}
	}
	return y, classes
}

func sortClasses(classes []string) {
	slices.Sort(classes)
	values := make(map[string]float64, len(classes))
	for _, name := range classes {
		value, ok := ParsePlain(ClassKey(name))
		if !ok {
			return
		}
		values[name] = value
	}
	slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}

// Composed writes each accented letter as one character, as the cells of a file are.
func Composed(text string) string { return norm.NFC.String(text) }

// NoLabel is the class of a row that has none.
const NoLabel = -1
