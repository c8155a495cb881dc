package viz

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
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

func settingsTable(learner simlearn.Learner) Table {
	t := Table{Title: learner.Name() + " settings"}
	for _, setting := range eval.Settings(learner) {
		if setting.Name != "label" {
			t.addColumn(setting.Name, "%v", setting.Value)
		}
	}
	return t
}

type describedModel interface {
	simlearn.Model
	Info() simlearn.Info
}

var errEmptyModel = errors.New("the model is empty")

type matrixModel interface{ A() simlearn.NamedMatrix }

// describeModel presents any model, with more rows for what its kind has to tell.
func describeModel(model describedModel, stop simlearn.Stop, more ...[]string) (Report, error) {
	info := model.Info()
	if len(info.Features) == 0 {
		return Report{}, errEmptyModel
	}
	t := Table{Title: info.Method + " model", Rows: [][]string{{"features", featuresText(info.Features)}, {"classes", listed(info.Classes)}}}
	t.Rows, t.Notes = append(t.Rows, more...), footnotes(stop, info)
	r := Report{Tables: []Table{t}}
	if m, hasMatrix := model.(matrixModel); hasMatrix && !isWide(info.Features) {
		r.Figure = Matrix(m.A())
	}
	return r, nil
}
