package eval

import (
	"fmt"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
)

// doubtsOfUnits leaves out a fit's other doubts, such as small classes, which every curve over few labels would raise.
func doubtsOfUnits(model simlearn.Model) (warnings []string) {
	for _, note := range infoOf(model).Notes {
		if doubt.WideUnit.Made(note) {
			warnings = append(warnings, note)
		}
	}
	return warnings
}

// passOnDoubts warns of the first doubt of each method's fits.
func (r *Results) passOnDoubts() {
	warned := map[string]bool{}
	for _, s := range r.Scores {
		for _, trial := range s.Trials {
			if len(trial.Warnings) > 0 && !warned[s.Method] {
				r.warn(fmt.Sprintf("for the method %q, %s", s.Method, trial.Warnings[0]))
				warned[s.Method] = true
			}
		}
	}
}

// doubtOneClass warns of each method that, at some point of the curve, told no rows apart on half the splits or more.
func (r *Results) doubtOneClass() {
	var methods []string
	same, all := map[string]int{}, map[string]int{}
	for _, s := range r.Scores {
		count := 0
		for _, trial := range s.Trials {
			if trial.Confusion.hasOneAnswer() {
				count++
			}
		}
		same[s.Method] += count
		all[s.Method] += len(s.Trials)
		if count > 0 && 2*count >= len(s.Trials) && !slices.Contains(methods, s.Method) {
			methods = append(methods, s.Method)
		}
	}
	for _, method := range methods {
		r.warn(doubt.SameTrials.Note(method, same[method], all[method]))
	}
}

func (r *Results) warn(warning string) {
	added := []string{r.Data + ": " + warning}
	r.Warnings = doubt.Distinct(r.Warnings, added)
	for i, s := range r.Scores {
		r.Scores[i].Warnings = doubt.Distinct(s.Warnings, added)
	}
}

// hasOneAnswer reports whether rows of several classes were all given one.
func (c Confusion) hasOneAnswer() bool {
	rows, classes, answer := 0, 0, -1
	for _, counts := range c.Counts {
		total := sum(counts)
		if total == 0 {
			continue
		}
		given := slices.Index(counts, total)
		if given < 0 || answer >= 0 && given != answer {
			return false
		}
		rows, classes, answer = rows+total, classes+1, given
	}
	return classes > 1 && rows >= doubt.FewestAnswers
}
