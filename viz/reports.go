package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/internal/doubt"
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

// addFit adds what there is to say of a fit: its warnings, why it stopped, its other notes and what computed it.
func (t *Table) addFit(stop simlearn.Stop, info simlearn.Info) {
	stopped := "Stopped: " + stop.String() + "."
	switch stop {
	case "":
	case simlearn.Stalled:
		t.warn(stopped)
	default:
		t.Notes = append(t.Notes, stopped)
	}
	t.addNotes(info.Notes)
	if c := info.Calibration; c.Rows > 0 || c.Sharpness != 0 || c.Refusal != "" {
		t.addNotes([]string{c.String()})
	}
	if info.Calibration.Pairs > 0 {
		t.addNotes([]string{thresholdNote(info.Calibration)})
	}
	t.warn(info.Warnings...)
	t.addBackends(info.Backend)
}

// addNotes sorts the notes of a fit or a measurement into warnings, and those that help to read it.
func (t *Table) addNotes(notes []string) {
	warnings, others := doubt.Sort(notes)
	t.warn(warnings...)
	for _, note := range others {
		t.Notes = append(t.Notes, "Note: "+note+".")
	}
}

func (t *Table) addBackends(backends ...string) {
	if slices.Equal(backends, []string{""}) { // a model of the user's own need not say
		return
	}
	t.addRoutine("Computed on " + listed(backends) + ".")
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

var errEmptyModel = errors.New("the model is empty")

// describeFitted presents a model by its abilities.
func describeFitted(model simlearn.DescribedModel) (Report, error) {
	if v := reflect.ValueOf(model); v.Kind() == reflect.Pointer && v.IsNil() {
		return Report{}, errEmptyModel
	}
	switch m := model.(type) {
	case simlearn.ObjectiveModel:
		return describeModel(model, m.Stop(), []string{"objective", fmt.Sprintf("%.6g", m.Objective())})
	case simlearn.OnlineModel:
		return describeModel(model, "", []string{"updates", strconv.Itoa(m.Updates())})
	}
	return describeModel(model, "")
}

// describeModel presents any model, with more rows for what its kind has to tell.
func describeModel(model simlearn.DescribedModel, stop simlearn.Stop, more ...[]string) (Report, error) {
	info := model.Info()
	if len(info.Features) == 0 {
		return Report{}, errEmptyModel
	}
	t := Table{Title: info.Method + " model", Rows: [][]string{{"features", featuresText(info.Features)}, {"classes", cmp.Or(listed(info.Classes), "none")}}}
	if areObjects(info.Kind) {
		t.Rows[0] = []string{"rows", string(info.Kind)}
	}
	t.Rows = append(t.Rows, more...)
	t.addFit(stop, info)
	r := Report{Tables: []Table{t}}
	if m, hasMatrix := model.(simlearn.MatrixModel); hasMatrix && !isWide(info.Features) {
		if a := m.A(); !areObjects(info.Kind) || a.ColumnNames != nil {
			r.Figure = Matrix(a)
		}
	}
	return r, nil
}
