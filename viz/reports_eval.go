package viz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/goodsim/goodsim/simlearn/eval"
)

// reportEval presents curves, comparisons, searches and their parts.
func reportEval(ctx context.Context, result any) (Report, error) {
	switch v := result.(type) {
	case *eval.Results:
		return describeResults(v)
	case eval.Results:
		return describeResults(&v)
	case *eval.Comparison:
		return describeComparison(v)
	case *eval.Search:
		return describeSearch(v)
	case eval.Cell:
		return describeScore(v.Test)
	case eval.Score:
		return describeScore(v)
	case []eval.Cell:
		scores := make([]eval.Score, len(v))
		for i, c := range v {
			scores[i] = c.Test
		}
		return describeScores(scores), nil
	case []eval.Score:
		return describeScores(v), nil
	case *eval.PCAModel:
		return describePCAModel(ctx, v)
	case eval.Confusion:
		return describeConfusion(v)
	case eval.TTest:
		t := Table{Title: "One-sided paired t-test"}
		t.addColumn("lead", "%s", interval(v.Difference, v.CI95))
		t.addColumn("p", "%.2g", v.P)
		t.addColumn("p, allowing for the rows that splits share", "%.2g", v.CorrectedP)
		return Report{Tables: []Table{t}}, nil
	}
	return Report{}, errOtherKind
}

func describeResults(results *eval.Results) (Report, error) {
	s, err := newSheet(results)
	if err != nil {
		return Report{}, err
	}
	t := s.table(s.protocol(), false)
	s.addWarnings(&t)
	s.addNotes(&t, false)
	r := Report{Tables: []Table{t}, Figure: Curve(results)}
	if len(results.Protocol.Measures) > 1 {
		r.Tables = append(r.Tables, s.otherMeasures()...)
	}
	return r, nil
}

func describeComparison(c *eval.Comparison) (Report, error) {
	s, err := newSheet(c)
	if err != nil {
		return Report{}, err
	}
	r := Report{Figure: Bars(c)}
	if len(s.points) > 1 {
		var panels []*Figure
		for _, results := range s.sets {
			panels = append(panels, Curve(results))
		}
		r.Figure = wrapped(2, panels)
	}
	if len(s.sets) == 1 {
		r.Tables = append([]Table{s.table(s.protocol(), true)}, s.otherMeasures()...)
	}
	for i := 0; i < len(s.points) && len(s.sets) > 1; i++ {
		one := s
		one.points = s.points[i : i+1]
		r.Tables = append(r.Tables, one.table(s.protocol(), true))
		if len(s.protocol().Measures) > 1 {
			r.Tables = append(r.Tables, one.otherMeasures()...)
		}
	}
	s.addWarnings(&r.Tables[0])
	s.addNotes(&r.Tables[len(r.Tables)-1], true)
	return r, nil
}

// otherMeasures has a table for each of the protocol's but the first. Without those it
// has balanced accuracy where the protocol goes by accuracy, and the reverse.
func (s sheet) otherMeasures() (tables []Table) {
	others := []eval.Protocol{{Balanced: !s.protocol().Balanced}}
	if measures := s.protocol().Measures; len(measures) > 0 {
		others = nil
		for i := range measures[1:] {
			others = append(others, eval.Protocol{Measures: measures[1+i:]})
		}
	}
	for _, other := range others {
		t := s.table(other, false)
		t.Title = "The same trials, by " + measureName(other)
		tables = append(tables, t)
	}
	return tables
}

// testColumns returns the headings and the texts of a score's measures.
func testColumns(s eval.Score) (header, row []string) {
	for _, m := range s.Measures {
		header, row = append(header, "test "+spelled(m.Name)), append(row, interval(m.Mean, m.CI95))
	}
	if header == nil {
		return []string{"test accuracy", "balanced"}, []string{interval(s.Accuracy, s.CI95), interval(s.Balanced, s.BalancedCI95)}
	}
	return header, row
}

func describeScore(s eval.Score) (Report, error) {
	if len(s.Trials) == 0 {
		return Report{}, errNoResults
	}
	t := Table{Title: s.Method + ", " + curvePointOf(s).budget()}
	if err := s.Err(); err != nil {
		t.warn(fmt.Sprintf("It %s splits. The first was %v.", failedText(s), err))
		return Report{Tables: []Table{t}}, nil
	}
	t.warn(s.Warnings...)
	t.addColumn("splits", "%d", len(s.Trials))
	header, row := testColumns(s)
	t.Header, t.Rows[0] = append(t.Header, header...), append(t.Rows[0], row...)
	r := Report{Tables: []Table{t}}
	if confusion := s.Confusion(); len(confusion.Classes) > 0 {
		r.Figure = Confusion(confusion).Titled(s.Method + ": test rows of all splits")
	}
	return r, nil
}

func describeScores(scores []eval.Score) Report {
	shown := min(len(scores), mostListRows)
	t := Table{Title: shareOfList(shown, len(scores)), Header: []string{"row", "method", "at", "test accuracy", "balanced"}}
	for i, s := range scores[:shown] {
		header, texts := testColumns(s)
		if i == 0 {
			t.Header = append(t.Header[:3], header...)
		}
		t.warn(s.Warnings...)
		row := []string{strconv.Itoa(i), s.Method, cmp.Or(s.Value, curvePointOf(s).budget())}
		if s.Err() != nil {
			row = append(row, failedText(s))
		} else {
			row = append(row, texts...)
		}
		t.Rows = append(t.Rows, row)
	}
	return Report{Tables: []Table{t}}
}

func describeConfusion(c eval.Confusion) (Report, error) {
	figure := Confusion(c)
	if err := figure.Err(); err != nil {
		return Report{}, err
	}
	var t Table
	t.warn(figure.warnings...)
	t.addColumn("accuracy", "%.3f", c.Accuracy())
	t.addColumn("balanced accuracy", "%.3f", c.Balanced())
	return Report{Tables: []Table{t}, Figure: figure}, nil
}

func describeSearch(s *eval.Search) (Report, error) {
	figure := Search(s)
	if err := figure.Err(); err != nil {
		return Report{}, err
	}
	const mostRows = 5
	t := Cells(s)
	if len(t.Rows) > mostRows {
		t.Title, t.Rows = fmt.Sprintf("%s: the best %d of %d settings", t.Title, mostRows, len(t.Rows)), t.Rows[:mostRows]
	}
	t.Notes = []string{splitsNote(&s.Results)}
	if s.Pending > 0 {
		t.Notes = []string{progressNote(s) + "Each mean is over the splits that its setting has finished, so the order may change."}
	}
	for i := 0; i < len(s.Results.Scores) && s.Pending == 0; i++ {
		fair := s.Results.Scores[i]
		t.Notes = append(t.Notes, fmt.Sprintf("Choosing anew on each split, with no sight of its test rows, gives a test %s of %s. That is the figure to quote.",
			measureName(s.Results.Protocol), interval(measured(s.Results.Protocol, fair))))
		if sum, _ := (sheetColumn{results: &s.Results, point: curvePointOf(fair)}).labelsInAll(); sum != "" {
			t.Notes = append(t.Notes, "With those of the validation rows, it takes "+sum+" labels.")
		}
	}
	t.warn(s.Results.Warnings...)
	failures := slices.DeleteFunc(slices.Clone(s.Cells), func(c eval.Cell) bool { return c.Test.Err() == nil })
	if len(failures) > 0 {
		t.warn(fmt.Sprintf("%d of %d settings failed. The first was %v.", len(failures), len(s.Cells), failures[0].Test.Err()))
	}
	t.addDataNotes(&s.Results)
	t.addBackends(s.Results.Backend)
	return Report{Tables: []Table{t}, Figure: figure}, nil
}
