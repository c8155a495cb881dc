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
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/viz"
)

// Show displays each value: data, splits, settings, snapshots, updates, histories, models, comparisons,
// searches, goodness, bounds, matrices, gonum plots, figures, tables, text, or a []any of these.
//
// It takes the results of a call as they come, as in Show(eval.Curve(…)). If one is an error, it shows
// only that and ends the cell. An interrupted search or comparison first shows what it has so far.
func Show(values ...any) {
	for _, value := range values {
		if err, isError := value.(error); isError {
			showPartial(err, values...)
			fail(err)
		}
		Check(checkCalled(value))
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
		if kept, isKept := value.(keptRun); isKept {
			value = kept.current()
		}
		show(Context(), value)
	}
}

// keptRun is a [Kept] of any method.
type keptRun interface{ current() any }

func show(ctx context.Context, value any) {
	out := thisCell().out
	if text, isText := value.(string); isText {
		out.text(text)
		return
	}
	report := Must(viz.Describe(ctx, value))
	thisCell().bar.clear() // left by a call whose error the cell handled itself
	for _, table := range report.Tables {
		out.table(withoutRepeats(table))
	}
	if report.Figure != nil {
		Check(out.figure(report.Figure))
	}
}

// showPartial shows the results that an interrupted search or comparison returns beside its error.
// They carry their own warning. A probe's frame is dropped whole, so it gets none.
func showPartial(err error, values ...any) {
	if !errors.Is(err, context.Canceled) || thisCell().endFrame != nil {
		return
	}
	for _, value := range values {
		switch value.(type) {
		case *eval.Search, *eval.Results, *eval.Comparison:
			if !reflect.ValueOf(value).IsNil() {
				show(context.WithoutCancel(Context()), value)
			}
		}
	}
}

// functionName finds Step in "….(*Kept[...]).Step-fm", and nothing in a closure's "main.main.func1".
var functionName = regexp.MustCompile(`\.(\p{Lu}[\pL\pN_]*)(?:\[\.\.\.\])?(?:-fm)?$`)

// checkCalled refuses a function, which is nearly always a call that lacks its brackets.
func checkCalled(value any) error {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Func {
		return nil
	}
	switch value.(type) {
	case fmt.Stringer, simlearn.Learner:
		return nil
	}
	brackets := "()"
	if v.Type().NumIn() > 0 {
		brackets = "(…)"
	}
	name := functionName.FindStringSubmatch(runtime.FuncForPC(v.Pointer()).Name())
	if name == nil {
		return fmt.Errorf("a function was given to Show, not its result; call it, by putting the brackets %s after its name", brackets)
	}
	return fmt.Errorf("the function %s was given to Show, not its result; call it with brackets, as in %[1]s%s", name[1], brackets)
}
