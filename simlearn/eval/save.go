package eval

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
)

const (
	curveKind      = "curve result"
	comparisonKind = "comparison result"
	searchKind     = "search result"
)

// MarshalBinary returns the saved form, for [simlearn.Save].
func (r *Results) MarshalBinary() ([]byte, error) { return marshalResult(curveKind, r) }

// UnmarshalBinary reads the saved form, for [simlearn.Load].
func (r *Results) UnmarshalBinary(content []byte) error {
	return unmarshalResult(content, curveKind, r, (*Results).restore)
}

// MarshalBinary returns the saved form, for [simlearn.Save].
func (c *Comparison) MarshalBinary() ([]byte, error) { return marshalResult(comparisonKind, c) }

// UnmarshalBinary reads the saved form, for [simlearn.Load].
func (c *Comparison) UnmarshalBinary(content []byte) error {
	return unmarshalResult(content, comparisonKind, c, func(c *Comparison) bool {
		return !slices.ContainsFunc(c.Sets, func(r *Results) bool { return !r.restore() }) && (c.Mean == nil || c.Mean.restore())
	})
}

// MarshalBinary returns the saved form, for [simlearn.Save].
func (s *Search) MarshalBinary() ([]byte, error) { return marshalResult(searchKind, s) }

// UnmarshalBinary reads the saved form, for [simlearn.Load]. No file can hold
// code, so a cell whose learner was the user's own has a nil Learner.
func (s *Search) UnmarshalBinary(content []byte) error {
	return unmarshalResult(content, searchKind, s, func(s *Search) bool {
		if !s.Results.restore() {
			return false
		}
		for i := range s.Cells {
			s.Cells[i].Test.Warnings = s.Results.Warnings
		}
		s.Best.Test.Warnings = s.Results.Warnings
		return !slices.ContainsFunc(s.Cells, func(c Cell) bool { return len(c.Settings) != len(s.Axes) })
	})
}

// restore reports whether a result that was read is whole. If it is of a release
// that stored no warnings, it gets those that its notes and classes tell of.
func (r *Results) restore() bool {
	if !r.isWhole() {
		return false
	}
	if r.Warnings != nil {
		return true
	}
	for _, note := range r.Notes {
		warnings, _ := doubt.SortJoined(r.Data, note)
		r.Warnings = append(r.Warnings, warnings...)
	}
	if r.Warnings == nil && len(r.Scores) > 0 {
		for _, warning := range doubt.Among(doubt.OfClasses(r.Scores[0].Confusion().Classes)) {
			r.Warnings = append(r.Warnings, r.Data+": "+warning)
		}
	}
	for i := range r.Scores {
		r.Scores[i].Warnings = r.Warnings
	}
	return true
}

func (r *Results) isWhole() bool {
	return r != nil && !slices.ContainsFunc(r.Scores, func(s Score) bool {
		return slices.ContainsFunc(s.Trials, func(t Trial) bool {
			counts := t.Confusion.Counts
			return len(counts) != len(t.Confusion.Classes) || slices.ContainsFunc(counts, func(row []int) bool { return len(row) != len(counts) })
		})
	})
}

func marshalResult(kind string, result any) ([]byte, error) {
	var w archive.Writer
	return w.Finish(kind, archive.Plain{Value: result, Wrap: func(value any) any {
		switch value := value.(type) {
		case span:
			return value
		case simlearn.Learner:
			// A file must open without the user's code.
			if spec, isPlain := specOf(value); isPlain && !registry.IsOwn(spec.Kind) {
				return spec
			}
			return nil
		}
		return fmt.Sprint(value)
	}})
}

func unmarshalResult[T any](content []byte, kind string, into *T, isWhole func(*T) bool) error {
	var read T
	file := archive.Open(content)
	file.Meta(kind, &archive.Plain{Value: &read, Unwrap: func(text []byte, into reflect.Type) (any, error) {
		if into != reflect.TypeFor[simlearn.Learner]() {
			var s span
			err := json.Unmarshal(text, &s)
			return s, err
		}
		var spec learnerSpec
		if err := json.Unmarshal(text, &spec); err != nil {
			return nil, err
		}
		return spec.learner()
	}})
	if file.Require(isWhole(&read), "its lists disagree") {
		*into = read
	}
	return file.Err()
}
