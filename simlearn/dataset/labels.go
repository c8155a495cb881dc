package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/goodsim/goodsim/internal/doubt"
)

// ClassIndex returns the position of a class in d.Classes, or [Unlabeled] if
// there is no such class. As in a file, "1" and "1.0" name the same class.
func (d *Data) ClassIndex(name string) int {
	if class := slices.Index(d.Classes, name); class >= 0 {
		return class
	}
	key := classKey(name)
	return slices.IndexFunc(d.Classes, func(class string) bool { return classKey(class) == key })
}

// classKey is the same for every spelling of a whole number that has a sign or
// decimals. Codes such as "007" and "1e3" are text, and stay apart.
func classKey(label string) string {
	if !strings.ContainsAny(label, ".,+") {
		return label
	}
	number := label
	if whole, zeros, found := strings.Cut(label, ","); found && len(zeros) != 3 {
		number = whole + "." + zeros
	}
	value, ok := parsePlain(number)
	if !ok || value != math.Trunc(value) || math.Abs(value) >= 1<<53 {
		return label
	}
	return strconv.FormatInt(int64(value), 10)
}

// encodeLabels numbers the classes in sorted order. Each keeps its shortest spelling.
func encodeLabels(labels []string) (y []int, classes []string) {
	keyOf, spelling := map[string]string{}, map[string]string{}
	for _, label := range labels {
		if _, seen := keyOf[label]; seen || label == "" {
			continue
		}
		key := classKey(label)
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
		y[i] = Unlabeled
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
		value, ok := parsePlain(classKey(name))
		if !ok {
			return
		}
		values[name] = value
	}
	slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}

// composed writes each accented letter as one character, as the cells of a file are.
func composed(text string) string { return norm.NFC.String(text) }

// relabel renames each of the distinct labels at most once, so two names can be swapped.
func relabel(labels []string, names map[string]string) (notes []string) {
	if len(names) == 0 || !slices.ContainsFunc(labels, func(label string) bool { return label != "" }) {
		return nil
	}
	keyOf := func(label string) string { return classKey(composed(strings.TrimSpace(label))) }
	places := map[string][]int{}
	for i, label := range labels {
		places[keyOf(label)] = append(places[keyOf(label)], i)
	}
	delete(places, "")
	for _, from := range slices.Sorted(maps.Keys(names)) {
		to, found := composed(strings.TrimSpace(names[from])), places[keyOf(from)]
		for _, i := range found {
			labels[i] = to
		}
		switch {
		case found == nil:
			notes = append(notes, doubt.IdleRelabel.Note(from))
		case to == "":
			notes = append(notes, fmt.Sprintf("rows with the label %q are unlabeled, as asked", from))
		default:
			notes = append(notes, fmt.Sprintf("relabeled %q as %q", from, to))
		}
	}
	return notes
}
