// Package grams counts the n-grams of words or of characters in texts.
package grams

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/sparse"
)

// Counter says which n-grams to count. Saved models read new text by it, so its rules are part of their format.
type Counter struct {
	Characters        bool
	Shortest, Longest int
}

// MostUnits bounds the length of an n-gram.
const MostUnits = 20

// CounterOf returns the one that finds all of a vocabulary.
func CounterOf(vocabulary []string, characters bool) Counter {
	c := Counter{characters, MostUnits, 1}
	for _, gram := range vocabulary {
		length := strings.Count(gram, " ") + 1
		if characters {
			length = len([]rune(gram))
		}
		c.Shortest, c.Longest = max(1, min(c.Shortest, length)), min(MostUnits, max(c.Longest, length))
	}
	return c
}

// each passes on the n-grams of a text, in lower case. A word is a run of letters, marks and digits.
// Among characters, a run of white space is one space.
func (c Counter) each(text string, take func(gram string)) {
	isBreak := unicode.IsSpace
	if !c.Characters {
		isBreak = func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) }
	}
	text = strings.Join(strings.FieldsFunc(naming.Composed(strings.ToLower(text)), isBreak), " ")
	var starts []int // of the units, and then of one past the last
	for at := range text {
		if c.Characters || at == 0 || text[at-1] == ' ' {
			starts = append(starts, at)
		}
	}
	gap := 1 // between units
	if c.Characters {
		gap = 0
	}
	starts = append(starts, len(text)+gap)
	for length := c.Shortest; length <= c.Longest; length++ {
		for first := 0; first+length < len(starts); first++ {
			take(text[starts[first] : starts[first+length]-gap])
		}
	}
}

// Vocabulary returns the n-grams of the texts, sorted.
func (c Counter) Vocabulary(texts []string, most int) ([]string, error) {
	seen := map[string]bool{}
	for _, text := range texts {
		c.each(text, func(gram string) {
			if !seen[gram] {
				seen[strings.Clone(gram)] = true
			}
		})
		if len(seen) > most {
			return nil, fmt.Errorf("there are more n-grams than the limit features=%d; count shorter ones, or raise the limit with Options.Limits", most)
		}
	}
	return slices.Sorted(maps.Keys(seen)), nil
}

// Count returns a row for each text, and a column for each n-gram of the vocabulary. It passes over all others.
func (c Counter) Count(texts, vocabulary []string) *sparse.Rows {
	columns := make(map[string]int, len(vocabulary))
	for j, gram := range vocabulary {
		columns[gram] = j
	}
	counts := sparse.New(len(vocabulary))
	for _, text := range texts {
		c.each(text, func(gram string) {
			if j, isKnown := columns[gram]; isKnown {
				counts.Add(j, 1)
			}
		})
		counts.EndRow()
	}
	return counts
}
