package doubt

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// markers are what people and programs write for "no label", in lower case. MySQL writes \N.
var markers = []string{
	"?", "??", "???", "-", "--", "–", "—", ".", "_", "na", "n/a", "n.a", "nan", "<na>", "(na)", "none", "(none)",
	"null", "<null>", "nil", `\n`, "unknown", "unlabeled", "unlabelled", "missing", "(blank)", "tbd",
	"#n/a", "#div/0!", "#num!", "#value!", "#ref!", "#name?", "#null!",
}

// OfClasses returns notes on classes that may be one class typed in two ways, or no class at all.
// It needs only their names, so it also serves a model that was saved without its data's warnings.
func OfClasses(classes []string) (notes []string) {
	const most = 10
	var unlabeling []string
	seen := map[string]string{}
	for _, class := range classes {
		lower := strings.ToLower(norm.NFKC.String(class))
		plain, _, _ := strings.Cut(lower, " #")
		plain = strings.Join(strings.Fields(strings.Trim(plain, ".,;'")), " ")
		if other, found := seen[plain]; found {
			notes = append(notes, AlikeClasses.Note(other, class))
		}
		seen[plain] = class
		isSign := class == "-" && slices.Contains(classes, "+")
		if !isSign && (slices.Contains(markers, lower) || slices.Contains(markers, plain)) {
			notes = append(notes, MarkerClass.Note(class))
			unlabeling = append(unlabeling, strconv.Quote(class)+`: ""`)
		}
	}
	notes = notes[:min(len(notes), most)]
	if len(unlabeling) > 1 {
		notes = append(notes, MarkerClasses.Note(strings.Join(unlabeling, ", ")))
	}
	return notes
}

// FewestAnswers is how many rows it takes for one class on all of them to be no chance.
const FewestAnswers = 10

// OfAnswers returns a note if rows of several classes were all given one. It leaves out those with no true class.
func OfAnswers(answers, truth []string) []string {
	given, actual, count := map[string]bool{}, map[string]bool{}, 0
	var last string
	for i, answer := range answers {
		if truth[i] != "" {
			given[answer], actual[truth[i]], last = true, true, answer
			count++
		}
	}
	if count < FewestAnswers || len(actual) < 2 || len(given) > 1 {
		return nil
	}
	return []string{SameAnswer.Note(last)}
}

// IsOfOneClass reports whether a note says that a model gives every row one class.
func IsOfOneClass(note string) bool { return SameAnswer.Made(note) || OneClass.Made(note) }
