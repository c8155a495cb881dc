package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// listed joins names, and cuts a long list short.
func listed(names []string) string {
	const most = 40
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// addColumn adds to a table of one row. A NaN is a measurement that was not taken.
func (t *Table) addColumn(heading, format string, value any) {
	if number, isFloat := value.(float64); isFloat && math.IsNaN(number) {
		return
	}
	if t.Rows == nil {
		t.Rows = [][]string{nil}
	}
	t.Header, t.Rows[0] = append(t.Header, heading), append(t.Rows[0], fmt.Sprintf(format, value))
}

func footnotes(stop simlearn.Stop, info simlearn.Info) (notes []string) {
	if stop != "" {
		notes = append(notes, "Stopped: "+stop.String()+".")
	}
	for _, note := range info.Notes {
		if stop == "" || !strings.HasSuffix(note, stop.String()) {
			notes = append(notes, "Note: "+note+".")
		}
	}
	return append(notes, "Computed on "+info.Backend+".")
}

func classCounts(d *dataset.Data) (text string, unlabeled int) {
	counts, unlabeled := d.Counts()
	classes := make([]string, len(counts))
	for class, count := range counts {
		classes[class] = fmt.Sprintf("%s: %d", d.Classes[class], count)
	}
	return listed(classes), unlabeled
}

func describeData(d *dataset.Data) (Report, error) {
	if err := d.Check(); err != nil {
		return Report{}, err
	}
	classes, unlabeled := classCounts(d)
	t := Table{
		Title: fmt.Sprintf("%s: %d rows, %d features, %d classes", d.Name, len(d.Y), len(d.Features), len(d.Classes)),
		Rows:  [][]string{{"features", listed(d.Features)}, {"classes", classes}, {"unlabeled", strconv.Itoa(unlabeled)}},
		Notes: d.Notes,
	}
	if d.Credit != "" {
		t.Rows = append(t.Rows, []string{"credit", d.Credit})
	}
	return Report{Tables: []Table{t}}, nil
}

func describeSplit(s *dataset.Split) (Report, error) {
	if s == nil || s.Train == nil {
		return Report{}, errors.New("the split has no training rows")
	}
	t := Table{Title: s.Train.Name + ", split", Header: []string{"part", "rows", "unlabeled", "labels"}}
	for i, part := range []*dataset.Data{s.Train, s.Validation, s.Test} {
		if part == nil {
			continue
		}
		if err := part.Check(); err != nil {
			return Report{}, err
		}
		classes, unlabeled := classCounts(part)
		t.Rows = append(t.Rows, []string{[]string{"train", "validation", "test"}[i], strconv.Itoa(len(part.Y)), strconv.Itoa(unlabeled), classes})
	}
	return Report{Tables: []Table{t}}, nil
}

func settingsTable(learner simlearn.Learner) Table {
	t := Table{Title: learner.Name() + " settings"}
	for _, setting := range eval.Settings(learner) {
		if setting.Name != "label" {
			t.addColumn(setting.Name, "%v", setting.Value)
		}
	}
	return t
}

func describeJSL(s jsl.Snapshot) (Report, error) {
	if s.Model == nil {
		return Report{}, errors.New(emptySnapshot)
	}
	info, what := s.Model.Info(), []string{"solved for A", "solved for α"}[s.Step%2]
	if s.Step == 0 {
		what = "the start"
	}
	t := Table{Title: fmt.Sprintf("%s, half-step %d: %s", info.Method, s.Step, what), Notes: footnotes(s.Stop, info)}
	t.addColumn("objective", "%.4f", s.Objective)
	t.addColumn("hinge loss", "%.4f", s.Loss)
	t.addColumn("λ‖A − R‖", "%.4f", max(0, s.Objective-s.Loss))
	t.addColumn("labeled accuracy", "%.3f", s.TrainAccuracy)
	t.addColumn("validation accuracy", "%.3f", s.ValidationAccuracy)
	t.addColumn("test accuracy", "%.3f", s.TestAccuracy)
	return Report{Tables: []Table{t}, Figure: jslOverview(s)}, nil
}

func describeSiLA(ctx context.Context, s sila.Snapshot) (Report, error) {
	validation, test, err := s.Accuracy(ctx)
	if err != nil {
		return Report{}, err
	}
	info := s.Model.Info()
	t := Table{Title: fmt.Sprintf("%s, step %d", info.Method, s.Step), Notes: footnotes(s.Stop, info)}
	t.addColumn("epochs", "%.4g", math.Round(s.Epochs*1e4)/1e4)
	t.addColumn("updates", "%d", s.Updates)
	t.addColumn("weight of the current A", "%d", s.Weight)
	t.addColumn("validation accuracy", "%.4f", validation)
	t.addColumn("test accuracy", "%.4f", test)
	r := Report{Tables: []Table{t}, Figure: Row(Matrix(s.A), Matrix(s.Sum))}
	// At the end of an epoch, which row came last is of no interest.
	if s.Visit != nil && s.Epochs != math.Trunc(s.Epochs) {
		r.Tables = append(r.Tables, visitTable(s.Visit, nil))
	}
	return r, nil
}

// visitTable lists a row's targets and impostors, with their similarities after the update if after is not nil.
func visitTable(v, after *sila.Visit) Table {
	t := Table{Title: fmt.Sprintf("step %d visited row %d, class %s", v.Step, v.Row, v.Class), Header: []string{"neighbour", "row", "class", "similarity"}}
	for i, n := range slices.Concat(v.Targets, v.Impostors) {
		role := "target"
		if i >= len(v.Targets) {
			role = "impostor"
		}
		t.Rows = append(t.Rows, []string{role, strconv.Itoa(n.Row), n.Class, short(n.Similarity, 6)})
	}
	switch {
	case len(v.Targets) == 0:
		t.Notes = []string{"The row is alone in its class, so it has no targets and A stays."}
	case v.Updated:
		t.Notes = []string{"The margin, targets less impostors, was " + short(v.Margin, 3) + ": not positive, so A was updated."}
	default:
		t.Notes = []string{"The margin, targets less impostors, was " + short(v.Margin, 3) + ": positive, so A stays and gains weight."}
	}
	if after != nil {
		t.Header = append(t.Header, "after the update")
		for i, n := range slices.Concat(after.Targets, after.Impostors) {
			t.Rows[i] = append(t.Rows[i], short(n.Similarity, 6))
		}
		t.Notes[0] += " It is now " + short(after.Margin, 3) + "."
	}
	return t
}

func describeUpdate(u sila.Update) Report {
	weight := fmt.Sprintf("The new matrix has weight %d: the number of rows for which it stood.", u.Weight)
	if u.Visit == nil {
		return Report{Tables: []Table{{Notes: []string{fmt.Sprintf("The first matrix has weight %d.", u.Weight)}}}, Figure: Matrix(u.A)}
	}
	t := visitTable(u.Visit, u.After)
	t.Title, t.Notes = fmt.Sprintf("update %d: %s", u.T, t.Title), append(t.Notes, weight)
	return Report{Tables: []Table{t}, Figure: Row(Matrix(u.Change), Matrix(u.A))}
}

type describedModel interface {
	simlearn.Model
	Info() simlearn.Info
}

func describeModel(model describedModel) (Report, error) {
	info := model.Info()
	if len(info.Features) == 0 {
		return Report{}, errors.New("the model is empty")
	}
	t := Table{Title: info.Method + " model", Rows: [][]string{{"features", listed(info.Features)}, {"classes", listed(info.Classes)}}}
	var stop simlearn.Stop
	switch m := model.(type) {
	case *jsl.Model:
		t.Rows, stop = append(t.Rows, []string{"objective", fmt.Sprintf("%.6f", m.Objective())}), m.Stop()
	case *sila.Model:
		t.Rows = append(t.Rows, []string{"updates", strconv.Itoa(m.Updates())})
	}
	t.Notes = footnotes(stop, info)
	r := Report{Tables: []Table{t}}
	if m, hasMatrix := model.(interface{ A() simlearn.NamedMatrix }); hasMatrix {
		r.Figure = Matrix(m.A())
	}
	return r, nil
}

func describeResults(results *eval.Results) (Report, error) {
	figure := Curve(results)
	if err := figure.Err(); err != nil {
		return Report{}, err
	}
	methods, labels := methodsAndLabels(results)
	t := Table{Title: results.Data + ": test accuracy, by labels per class", Header: []string{"method"}}
	for _, count := range labels {
		t.Header = append(t.Header, labelsName(count))
	}
	var tuned, failures []string
	for _, method := range methods {
		row := []string{method}
		for _, count := range labels {
			s, _ := scoreOf(results, method, count)
			row = append(row, strings.TrimSuffix(fmt.Sprintf("%.3f ± %.3f", s.Accuracy, s.CI95), " ± NaN"))
			for _, trial := range s.Trials {
				for _, failure := range trial.Failures {
					failures = append(failures, method+" with "+failure)
				}
				if trial.Chosen != "" && !slices.Contains(tuned, method) {
					tuned = append(tuned, method)
				}
			}
		}
		t.Rows = append(t.Rows, row)
	}
	t.Notes = []string{fmt.Sprintf("Mean and 95%% interval over %d splits, each with %d test rows.", results.Protocol.Repeats, results.TestRows)}
	if results.Protocol.Repeats == 1 {
		t.Notes[0] = fmt.Sprintf("One split, with %d test rows.", results.TestRows)
	}
	if len(tuned) > 0 && results.ValidationRows > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Tuned on %d more labeled rows, held out for validation: %s.", results.ValidationRows, listed(tuned)))
	} else if len(tuned) > 0 {
		t.Notes = append(t.Notes, "Tuned by cross-validation inside the labeled rows: "+listed(tuned)+".")
	}
	if len(failures) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%d fits failed during tuning and were passed over. The first was %s.", len(failures), failures[0]))
	}
	t.Notes = append(t.Notes, "Computed on "+results.Backend+".")
	return Report{Tables: []Table{t}, Figure: figure}, nil
}
