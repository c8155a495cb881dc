// Package doubt lists every kind of note that casts doubt on data or on a fit, and finds them among other notes.
//
// Notes are plain sentences, in results and in stored files. Code states a note's kind by making it with
// that kind's [Kind.Note], and the same format later tells it from the rest, whichever release wrote it.
package doubt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Kind is one cause for doubt.
type Kind struct {
	format  string // of the note; stored files hold it, so it never changes
	warning string // what the user reads, with $1 for the format's first value; empty for the note itself
	longest string // the longest stretch of the format that has no value in it
	pattern func() *regexp.Regexp
}

var (
	kinds []*Kind
	verbs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^a-z%]*[a-z%]`) })
)

func declare(format, warning string) *Kind {
	k := &Kind{format: format, warning: warning}
	for i, piece := range strings.Split(format, "%") {
		if i > 0 {
			piece = piece[strings.IndexAny(piece, "dfgqsv")+1:]
		}
		if len(piece) > len(k.longest) {
			k.longest = piece
		}
	}
	k.pattern = sync.OnceValue(k.compile) // every cell starts anew, and most have no doubts
	kinds = append(kinds, k)
	return k
}

func (k *Kind) compile() *regexp.Regexp {
	pattern := ""
	values := verbs().FindAllString(k.format, -1)
	for i, words := range verbs().Split(k.format, -1) {
		pattern += regexp.QuoteMeta(words)
		if i == len(values) {
			break
		}
		switch verb := values[i]; verb[len(verb)-1] {
		case '%':
			pattern += "%"
		case 'q':
			pattern += `("(?:[^"\\]|\\.)*")`
		case 's', 'v':
			pattern += `(.*)`
		default:
			pattern += `(\S+)`
		}
	}
	return regexp.MustCompile("^" + pattern + "$")
}

// Note returns the note of this kind with the given values.
func (k *Kind) Note(values ...any) string { return fmt.Sprintf(k.format, values...) }

// Made reports whether a note is of this kind.
func (k *Kind) Made(note string) bool {
	return strings.Contains(note, k.longest) && k.pattern().MatchString(note)
}

// Warning returns what to tell the user of a note, or "" if it is no doubt.
func Warning(note string) string {
	for _, k := range kinds {
		if !k.Made(note) {
			continue
		}
		if k.warning == "" {
			return note
		}
		return k.pattern().ReplaceAllString(note, k.warning)
	}
	return ""
}

// Sort returns the warnings that the doubts among the notes give, and the other notes.
func Sort(notes []string) (warnings, others []string) {
	for _, note := range notes {
		if warning := Warning(note); warning != "" {
			warnings = append(warnings, warning)
		} else {
			others = append(others, note)
		}
	}
	return warnings, others
}

// Among returns the warnings that the doubts in the lists of notes give, each once.
func Among(lists ...[]string) []string {
	warnings, _ := Sort(slices.Concat(lists...))
	return Distinct(warnings)
}

// Distinct joins lists of warnings, and leaves out repeats.
func Distinct(lists ...[]string) (warnings []string) {
	for _, warning := range slices.Concat(lists...) {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// SortJoined is [Sort] for a note of a comparison, which joins a data set's notes as "name: first; second".
// The warnings have the name in front, and rest is the note without them, or "" if nothing is left.
func SortJoined(name, joined string) (warnings []string, rest string) {
	text, found := strings.CutPrefix(joined, name+": ")
	if !found {
		name, text, _ = strings.Cut(joined, ": ")
	}
	var others []string
	clauses := strings.Split(text, "; ")
	for len(clauses) > 0 {
		warning, used := firstWarning(clauses)
		if warning == "" {
			others = append(others, clauses[0])
		} else {
			warnings = append(warnings, name+": "+warning)
		}
		clauses = clauses[used:]
	}
	switch {
	case warnings == nil:
		return nil, joined
	case others == nil:
		return warnings, ""
	}
	return warnings, name + ": " + strings.Join(others, "; ")
}

// firstWarning returns the warning that the clauses start with, if any, and how many of them it takes.
func firstWarning(clauses []string) (warning string, used int) {
	const most = 6 // a doubt has two clauses, unless a name in it has semicolons
	for used = 1; used <= min(most, len(clauses)); used++ {
		warning = Warning(strings.Join(clauses[:used], "; "))
		if warning != "" {
			return warning, used
		}
	}
	return "", 1
}
