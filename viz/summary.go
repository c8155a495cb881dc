package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn/eval"
)

// Summary returns the table for a paper: each method's mean and 95% interval, with the best
// of a column in bold, and a mark on those that a paired t-test puts below it.
func Summary[C Compared](compared C) Table {
	s, err := newSheet(compared)
	if err != nil {
		return Table{}
	}
	t := s.table(s.protocol(), true)
	s.addWarnings(&t)
	s.addNotes(&t, true)
	return t
}

// table shows the measure that p goes by.
func (s sheet) table(p eval.Protocol, marked bool) Table {
	t, columns := Table{Title: s.title(), Header: []string{"method"}}, s.columns()
	for _, method := range s.methods {
		t.Rows = append(t.Rows, []string{method})
	}
	for j, column := range columns {
		t.Header = append(t.Header, column.name)
		for i, method := range s.methods {
			score, found := column.score(method)
			text := interval(measured(p, score))
			switch behind := score.Behind; {
			case !found:
				text = ""
			case score.Err() != nil:
				text = failedText(score)
			case !marked || len(s.methods) == 1 || behind == eval.TTest{}: // a score made by hand has no test
			case behind.Difference == 0:
				t.Bold = append(t.Bold, [2]int{i, j + 1})
			case behind.CorrectedP < significance:
				text += " **"
			case behind.P < significance:
				text += " *"
			}
			t.Rows[i] = append(t.Rows[i], text)
		}
	}
	s.addTotals(&t)
	return t
}

const significance = 0.05

// ownSets leaves out the mean.
func (s sheet) ownSets() []*eval.Results {
	if s.hasMean && len(s.sets) > 1 {
		return s.sets[:len(s.sets)-1]
	}
	return s.sets
}

// addWarnings adds the doubts about the data, and the fits that failed.
func (s sheet) addWarnings(t *Table) {
	var passedOver, failures []string
	for _, r := range s.ownSets() {
		t.warn(r.Warnings...)
		for _, score := range r.Scores {
			if err := score.Err(); err != nil {
				failures = append(failures, fmt.Sprintf("%s, %v", r.Data, err))
			}
			for _, trial := range score.Trials {
				for _, failure := range trial.Failures {
					passedOver = append(passedOver, score.Method+" with "+failure)
				}
			}
		}
	}
	if len(passedOver) > 0 {
		t.warn(fmt.Sprintf("%d fits failed during tuning and were passed over. The first was %s.", len(passedOver), passedOver[0]))
	}
	if len(failures) > 0 {
		t.warn(fmt.Sprintf("A method that fails on any split gets no mean. The first failure was on %s.", failures[0]))
	}
}

// addNotes adds how to read the figures, and the routine notes.
func (s sheet) addNotes(t *Table, marked bool) {
	sets := s.ownSets()
	t.Notes = append(t.Notes, splitsNote(sets...))
	if marked && len(s.methods) > 1 && s.protocol().Splits() > 1 {
		t.Notes = append(t.Notes, "A star: below the column's best, by a one-sided paired t-test at 5%. "+
			"Two: still so after allowing for the rows that splits share.")
	}
	tuned := tunedMethods(sets)
	rows := rowRange(sets, func(r *eval.Results) int { return r.ValidationRows })
	if len(tuned) > 0 && rows != "0" {
		t.Notes = append(t.Notes, fmt.Sprintf("Tuned on %s more labeled rows, held out for validation: %s.", rows, listed(tuned)))
	} else if len(tuned) > 0 && len(s.protocol().Measures) > 0 {
		t.Notes = append(t.Notes, "Tuned on parts of the training rows, held out in turn: "+listed(tuned)+".")
	} else if len(tuned) > 0 {
		t.Notes = append(t.Notes, "Tuned by cross-validation inside the labeled rows: "+listed(tuned)+".")
	}
	for _, r := range sets {
		t.addDataNotes(r)
	}
	t.addBackends(sets[0].Backend)
}

// addDataNotes adds what a result keeps of its data's notes, less the doubts, which its warnings hold.
func (t *Table) addDataNotes(r *eval.Results) {
	for _, note := range r.Notes {
		_, rest := doubt.SortJoined(r.Data, note)
		switch {
		case strings.Contains(rest, doubt.AfterPCA):
			t.Notes = append(t.Notes, "Note on "+rest+".")
		case rest != "":
			t.addRoutine("Note on " + rest + ".")
		}
	}
}

func tunedMethods(sets []*eval.Results) (methods []string) {
	for _, r := range sets {
		for _, score := range r.Scores {
			if slices.ContainsFunc(score.Trials, func(trial eval.Trial) bool { return trial.Chosen != "" }) {
				methods = withNew(methods, score.Method)
			}
		}
	}
	return methods
}

func rowRange(sets []*eval.Results, rows func(*eval.Results) int) string {
	low, high := math.MaxInt, 0
	for _, r := range sets {
		low, high = min(low, rows(r)), max(high, rows(r))
	}
	if low == high {
		return strconv.Itoa(low)
	}
	return fmt.Sprintf("%d to %d", low, high)
}

func splitsNote(sets ...*eval.Results) string {
	p, rows := sets[0].Protocol, rowRange(sets, func(r *eval.Results) int { return r.TestRows })
	switch {
	case p.Unseen > 0 && p.Repeats == 1:
		return fmt.Sprintf("One split, with %s test rows of classes that training never saw.", rows)
	case p.Unseen > 0:
		return fmt.Sprintf("Mean and 95%% interval over %d splits, each with about %s test rows of classes that training never saw.", p.Repeats, rows)
	case p.Folds > 0 && p.Repeats > 1:
		return fmt.Sprintf("Mean and 95%% interval over %d repeats of %d folds, each with about %s test rows.", p.Repeats, p.Folds, rows)
	case p.Folds > 0:
		return fmt.Sprintf("Mean and 95%% interval over %d folds, each with about %s test rows.", p.Folds, rows)
	case p.Repeats == 1:
		return fmt.Sprintf("One split, with %s test rows.", rows)
	}
	return fmt.Sprintf("Mean and 95%% interval over %d splits, each with %s test rows.", p.Repeats, rows)
}

// Scores returns a row of plain numbers for each data set, method and point of a curve: both
// accuracies with their intervals, and the t-test against the best method, and all the labels that it took. The protocol's
// measures follow. What is unknown is empty.
func Scores[C Compared](compared C) Table {
	header := []string{"accuracy", "ci95", "balanced", "balanced_ci95", "behind_best", "p", "corrected_p", "total_labels"}
	for _, name := range measureColumns(compared) {
		header = append(header, name, name+"_ci95")
	}
	return longTable(compared, "scores", header, func(r *eval.Results, s eval.Score) [][]string {
		total := cmp.Or(float64(r.TotalLabels(s)), math.NaN())
		row := numberTexts(s.Accuracy, s.CI95, s.Balanced, s.BalancedCI95, s.Behind.Difference, s.Behind.P, s.Behind.CorrectedP, total)
		for _, m := range s.Measures {
			if hasOwnColumn(m.Name) {
				row = append(row, numberTexts(m.Mean, m.CI95)...)
			}
		}
		return [][]string{row}
	})
}

// hasOwnColumn leaves out the two measures that every table has.
func hasOwnColumn(measure string) bool { return measure != "accuracy" && measure != "balanced" }

func measureColumns(compared any) (names []string) {
	if search, isSearch := compared.(*eval.Search); isSearch && search != nil {
		compared = &search.Results
	}
	s, err := newSheet(compared)
	if err != nil {
		return nil
	}
	for _, m := range s.protocol().Measures {
		if hasOwnColumn(m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

// Trials returns a row of plain numbers for each trial. A search's have its settings in place of a method.
func Trials[C Compared | *eval.Search](compared C) Table {
	header := append([]string{"split", "accuracy", "balanced", "validation", "chosen", "error"}, measureColumns(compared)...)
	search, isSearch := any(compared).(*eval.Search)
	rows := func(_ *eval.Results, s eval.Score) (rows [][]string) {
		for number, trial := range s.Trials {
			if trial.Pending {
				continue
			}
			if trial.Chosen == "" && !isSearch {
				trial.Validation = math.NaN()
			}
			row := append(numberTexts(float64(number+1), trial.Accuracy, trial.Balanced, trial.Validation), trial.Chosen, trial.Error)
			for i, m := range s.Measures {
				value := math.NaN() // for a trial that failed
				if i < len(trial.Measures) {
					value = trial.Measures[i]
				}
				if hasOwnColumn(m.Name) {
					row = append(row, numberTexts(value)...)
				}
			}
			rows = append(rows, row)
		}
		return rows
	}
	if c, isComparison := any(compared).(*eval.Comparison); isComparison && c != nil {
		return longTable(&eval.Comparison{Sets: c.Sets}, "trials", header, rows)
	}
	if !isSearch || search == nil {
		return longTable(compared, "trials", header, rows)
	}
	t := Table{Title: searchName(search) + ": trials", Header: append(axisNames(search), header...)}
	t.warn(search.Results.Warnings...)
	for _, c := range search.Cells {
		for _, row := range rows(nil, c.Test) {
			t.Rows = append(t.Rows, append(cellValues(c), row...))
		}
	}
	return t
}

func longTable(compared any, title string, header []string, rows func(*eval.Results, eval.Score) [][]string) Table {
	s, err := newSheet(compared)
	if err != nil {
		return Table{}
	}
	t := Table{Title: title, Header: []string{"data", "method", "labels"}}
	byShare, setting := s.points[0].share > 0, s.sets[0].Setting
	if byShare {
		t.Header[2] = "share"
	}
	if s.points[0].pairs > 0 {
		t.Header[2] = "pairs"
	}
	if setting != "" {
		t.Header = append(t.Header, setting)
	}
	keys := len(t.Header)
	t.Header = append(t.Header, header...)
	for _, r := range s.sets {
		t.warn(r.Warnings...)
		for _, score := range r.Scores {
			key := []string{r.Data, score.Method, curvePoint{labels: score.Labels, pairs: score.Pairs}.String(), score.Value}
			if byShare {
				key[2] = numberTexts(score.Share)[0]
			}
			for _, row := range rows(r, score) {
				t.Rows = append(t.Rows, slices.Concat(key[:keys], row))
			}
		}
	}
	return t
}

func numberTexts(numbers ...float64) []string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		if !math.IsNaN(number) {
			texts[i] = strconv.FormatFloat(number, 'g', 8, 64)
		}
	}
	return texts
}
