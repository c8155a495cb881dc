package doubt

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// example fills a kind's format with values that are hard to tell from its words.
func example(k *Kind) string {
	var values []any
	for _, verb := range verbs().FindAllString(k.format, -1) {
		switch last := verb[len(verb)-1]; {
		case last == '%', strings.Contains(verb, "["):
		case last == 'd':
			values = append(values, 12)
		case last == 'f', last == 'g':
			values = append(values, 1.5e7)
		case last == 'q':
			values = append(values, `a "$1"; b`)
		default:
			values = append(values, "some words")
		}
	}
	return k.Note(values...)
}

func TestEveryKindIsFoundAloneAndAmongJoinedNotes(t *testing.T) {
	for i, k := range kinds {
		note := example(k)
		warning := Warning(note)
		if warning == "" || strings.Contains(note, "%!") {
			t.Errorf("%s gives the warning %q", note, warning)
		}
		if i >= slices.Index(kinds, FitUnfinished) { // only notes on data are joined
			continue
		}
		warnings, rest := SortJoined("a: b", "a: b: header: line 1; "+note+"; label: none")
		if !slices.Equal(warnings, []string{"a: b: " + warning}) || rest != "a: b: header: line 1; label: none" {
			t.Errorf("%s is sorted into %q and %q", note, warnings, rest)
		}
	}
}

// A kind that is reworded is no longer found in stored files. Declare a new one at the end instead.
func TestStoredWordingStays(t *testing.T) {
	const released, want = 36, "5f9b95b3e16e62d8"
	hash := sha256.New()
	for _, k := range kinds[:released] {
		hash.Write([]byte(k.format))
	}
	if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != want {
		t.Errorf("the formats hash to %s", got)
	}
}

func TestRoutineNotesAreNoDoubts(t *testing.T) {
	routine := []string{
		`dropped "id", an id or row number; the keep option makes it a feature`,
		`label: "the fit did not converge: x"`,
		"sila does not learn from the 5 unlabeled rows",
	}
	if warnings := Among(routine); warnings != nil {
		t.Error(warnings)
	}
}

func TestClassesThatMayMeanNoLabel(t *testing.T) {
	for _, marker := range []string{"NA", "?", "none", "None", "null", "N/A", "n.a.", "-", `\N`, "Unknown", "#N/A"} {
		got := Among(OfClasses([]string{"oak", marker}))
		if len(got) != 1 || !strings.HasSuffix(got[0], fmt.Sprintf("(path, dataset.Options{Unlabeled: %q})", marker)) {
			t.Errorf("%s gives %q", marker, got)
		}
	}
	if got := OfClasses([]string{"+", "-", "-1", "0", "N", "nano"}); got != nil {
		t.Error(got)
	}
	if got := Among(OfClasses([]string{"?", "NA", "oak"})); !strings.Contains(got[2], `{"?": "", "NA": ""}`) {
		t.Error(got)
	}
}

func TestOptionsBecomeFlags(t *testing.T) {
	for fields, want := range map[string]string{
		`Unlabeled: "?"`: `--unlabeled '?'`,
		`NoLabel: true, Text: dataset.TextOneHot`:      `--no-label --text one-hot`,
		`Label: "it's }", Separator: '\t'`:             "--label 'it'\\''s }' --separator '\t'",
		`OneHot: []string{"a", "b,c"}`:                 `--one-hot 'a,"b,c"'`,
		`Relabel: map[string]string{"O":"o", "x": ""}`: `--relabel O=o --relabel x=`,
	} {
		literal := "dataset.Options{" + fields + "}"
		for _, text := range []string{literal, `dataset.ReadFile("a (1).csv", ` + literal + ")"} {
			if got := InShell("use " + text + " here"); got != "use "+want+" here" {
				t.Errorf("%s gives %s", text, got)
			}
		}
	}
}
