// Package kernelext is goodsim in a GoNB notebook. Import it as nb:
//
//	import nb "github.com/goodsim/goodsim/kernelext"
//
// [Show] displays any result, and [Context] is the context for long calls. Each cell is a new process,
// so [Keep] holds a run from cell to cell. [Scrub] and [Live] put a step or a setting under a slider.
//
// A mistake ends the cell with one readable line, so nothing here returns an error; [Must] and [Check]
// do the same with the errors of other packages. Outside a notebook the same code runs as a plain
// program: text goes to the terminal, and figures to files in the working folder.
package kernelext

import (
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/viz"
)

// Show displays each value: data, splits, settings, snapshots, updates, histories, models, comparisons,
// searches, goodness, bounds, matrices, gonum plots, figures, tables, text, or a []any of these.
//
// It takes the results of a call as they come, as in Show(eval.Curve(…)). If one is an error, it shows
// only that and ends the cell.
func Show(values ...any) {
	for _, value := range values {
		if err, isError := value.(error); isError {
			fail(err)
		}
	}
	for _, value := range values {
		if value == nil {
			continue
		}
		if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
			fail(fmt.Errorf("there is nothing to show: the %T is nil", value))
		}
		if several, isList := value.([]any); isList {
			Show(several...)
			continue
		}
		if kept, isKept := value.(interface{ current() any }); isKept {
			value = kept.current()
		}
		show(value)
	}
}

func show(value any) {
	out := thisCell().out
	if text, isText := value.(string); isText {
		out.text(text)
		return
	}
	report := Must(viz.Describe(Context(), value))
	thisCell().bar.clear() // left by a call whose error the cell handled itself
	for _, table := range report.Tables {
		out.table(table)
	}
	if report.Figure != nil {
		Check(out.figure(report.Figure))
	}
}
