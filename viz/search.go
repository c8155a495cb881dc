package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Search draws a search's validation scores, with the best cells marked and failed ones shown.
//
// A grid is a heat map of its first two settings, or of the one or two that are named. Over
// any further settings, each cell shows its best. A random search has a panel for each setting.
// A sweep that is still running is drawn as far as it has come.
func Search(s *eval.Search, settings ...string) *Figure {
	if s == nil || len(s.Cells) == 0 || len(s.Axes) == 0 || slices.ContainsFunc(s.Cells, func(c eval.Cell) bool { return len(c.Settings) != len(s.Axes) }) {
		return failed("the search is empty")
	}
	names := axisNames(s)
	var shown []int
	for i, axis := range s.Axes {
		if len(settings) == 0 && (s.Random || len(shown) < 2 && len(axis.Values) > 1) {
			shown = append(shown, i)
		}
	}
	for _, setting := range settings {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, setting) })
		if at < 0 || slices.Contains(shown, at) {
			return failed("cannot draw %q: name each at most once of %s", setting, listed(names))
		}
		shown = append(shown, at)
	}
	switch {
	case s.Random:
		var panels []*Figure
		for _, axis := range shown {
			panels = append(panels, drawsAlong(s, axis))
		}
		return wrapped(3, panels).doubting(s.Results.Warnings)
	case len(shown) > 2:
		return failed("a heat map shows two settings, and %d were named", len(shown))
	case len(shown) == 0:
		shown = []int{0}
	}
	return gridMap(s, shown).doubting(s.Results.Warnings)
}

// wrapped sets figures in rows of at most so many, all of one width.
func wrapped(across int, figures []*Figure) *Figure {
	if len(figures) <= across {
		return Row(figures...)
	}
	var rows []*Figure
	for row := range slices.Chunk(figures, across) {
		gap := remark("").Sized(row[0].Size())
		rows = append(rows, Row(append(row, slices.Repeat([]*Figure{gap}, across-len(row))...)...))
	}
	return Column(rows...)
}

func valueName(c eval.Cell, axis int) string { return fmt.Sprint(c.Settings[axis].Value) }

func cellValues(c eval.Cell) (values []string) {
	for axis := range c.Settings {
		values = append(values, valueName(c, axis))
	}
	return values
}

// valuesOf returns a function that gives a cell's values, with no more digits than tell them from the other cells'.
func valuesOf(s *eval.Search) func(eval.Cell) []string {
	texts := make([]map[string]string, len(s.Axes))
	for axis := range texts {
		texts[axis] = readable(valueNames(s, axis))
	}
	return func(c eval.Cell) (values []string) {
		for axis := range min(len(c.Settings), len(texts)) {
			values = append(values, cmp.Or(texts[axis][valueName(c, axis)], valueName(c, axis)))
		}
		return values
	}
}

// settingsText names a cell's values, as in "k = 3, scale = none".
func settingsText(s *eval.Search, values []string) string {
	words := make([]string, len(values))
	for axis, value := range values {
		words[axis] = s.Axes[axis].Setting + " = " + value
	}
	return strings.Join(words, ", ")
}

// cellTip gives a cell's settings, and its score with the interval.
func cellTip(s *eval.Search, c eval.Cell, values []string) string {
	switch {
	case c.Test.Err() != nil:
		return settingsText(s, values) + "\n" + failedText(c.Test)
	case math.IsNaN(c.Validation):
		return settingsText(s, values) + "\nnot run yet"
	}
	return settingsText(s, values) + "\n" + validationName(s.Results) + " " + interval(c.Validation, c.ValidationCI95)
}

// tiesForBest reports whether a score is the best one, give or take rounding.
func tiesForBest(s *eval.Search, score float64) bool {
	return hasBest(s) && math.Abs(score-s.Best.Validation) <= 1e-10
}

func axisNames(s *eval.Search) (names []string) {
	for _, axis := range s.Axes {
		names = append(names, axis.Setting)
	}
	return names
}

func valueNames(s *eval.Search, axis int) (names []string) {
	seen := map[string]bool{}
	for _, c := range s.Cells {
		if name := valueName(c, axis); !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

func validationName(r eval.Results) string {
	if r.ValidationRows == 0 {
		return "cross-validated " + measureName(r.Protocol)
	}
	return "validation " + measureName(r.Protocol)
}

func searchName(s *eval.Search) string {
	if len(s.Results.Scores) == 0 {
		return s.Results.Data
	}
	return s.Results.Scores[0].Method + " on " + s.Results.Data
}

func hasBest(s *eval.Search) bool { return len(s.Best.Settings) == len(s.Axes) }

func cellLead(s *eval.Search, c eval.Cell) float64 { return lead(s.Results.Protocol, shownScore(c)) }

// shownScore is a cell's validation score, or else NaN if it failed and NotRun if it has yet to start.
func shownScore(c eval.Cell) float64 {
	if math.IsNaN(c.Validation) && c.Test.Err() == nil {
		return chart.NotRun
	}
	return c.Validation
}

// progressNote says how far a sweep has come, and is empty once it is done.
func progressNote(s *eval.Search) string {
	if s.Pending == 0 {
		return ""
	}
	total := len(s.Cells) * s.Results.Protocol.Splits()
	return fmt.Sprintf("So far %d of %d trials. ", total-s.Pending, total)
}

// Cells returns a search's cells from the best down, with failed ones last.
func Cells(s *eval.Search) Table {
	if s == nil {
		return Table{}
	}
	t, measure := Table{Title: searchName(s)}, measureName(s.Results.Protocol)
	t.Header = append(axisNames(s), validationName(s.Results), "test "+measure)
	t.warn(s.Results.Warnings...)
	cells := slices.Clone(s.Cells)
	slices.SortStableFunc(cells, func(a, b eval.Cell) int { // rounded, so that ties stay in order
		return cmp.Compare(math.Round(cellLead(s, b)*1e10), math.Round(cellLead(s, a)*1e10))
	})
	values := valuesOf(s)
	for _, c := range cells {
		if row := values(c); c.Test.Err() != nil {
			t.Rows = append(t.Rows, append(row, "failed", failedText(c.Test)))
		} else if math.IsNaN(c.Validation) {
			t.Rows = append(t.Rows, append(row, "not run yet", ""))
		} else {
			t.Rows = append(t.Rows, append(row, interval(c.Validation, c.ValidationCI95), interval(measured(s.Results.Protocol, c.Test))))
		}
	}
	return t
}
