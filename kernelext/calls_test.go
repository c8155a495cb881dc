package kernelext

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz"
)

// carelessCells make this package's calls with nil, empty and mismatched arguments.
func carelessCells() map[string]func() {
	all := map[string]func(){
		"no learner":   func() { Keep[*jsl.Run]("x", nil, ionosphere()).Step() },
		"nil settings": func() { Keep("x", (*jsl.Settings)(nil), ionosphere()).Step() },
		"no name":      func() { Keep("", jsl.Default(), ionosphere()).Step() },
		"no split":     func() { Keep("x", jsl.Default(), nil).Step() },
		"empty split":  func() { Keep("x", jsl.Default(), &dataset.Split{}).Step() },
		"empty rows":   func() { Keep("x", metric.NCA(), &dataset.Split{Train: &dataset.Data{}}).Step() },
		"mismatched split": func() {
			Keep("x", sila.Default(), &dataset.Split{Train: ionosphere().Train, Test: &dataset.Data{Y: []int{7}}}).Step()
		},
		"no folder":       func() { joint().In("").Step() },
		"chosen nil":      func() { Chosen[any]("x", nil) },
		"chosen pointer":  func() { Chosen("", (*mine)(nil)) },
		"live nil":        func() { Live[any]("x", nil, echo, Slider("a", 0, 1)) },
		"live pointer":    func() { Live("x", (*mine)(nil), echo, Slider("width", 0, 1)) },
		"choice of nil":   func() { Live("x", mine{}, echo, Choice("width", nil)) },
		"scrub from":      func() { ScrubFrom("", 0, nil, echo[int]) },
		"scrub draws nil": func() { Scrub("", []*mine{nil}, func(*mine) any { return (*viz.Figure)(nil) }) },
	}
	for _, empty := range []any{
		&mat.Dense{}, &simlearn.NamedMatrix{}, &simlearn.History{}, &dataset.Data{}, &dataset.Split{}, &dataset.PCA{},
		&eval.Results{}, &eval.Comparison{}, &eval.Search{}, &retrieval.Neighbors{}, &theory.GapBound{}, &viz.Figure{}, &viz.Table{},
		&jsl.Model{}, &jsl.Run{}, &jsl.Snapshot{}, &sila.Model{}, &sila.Run{}, &sila.Snapshot{}, &metric.Model{}, &fit.Run{}, &fit.Snapshot{},
		&Kept[*jsl.Run, jsl.Snapshot]{},
	} {
		all[fmt.Sprintf("show an empty %T", empty)] = func() { Show(empty) }
		all[fmt.Sprintf("show the value of an empty %T", empty)] = func() { Show(reflect.ValueOf(empty).Elem().Interface()) }
	}
	for state, kept := range map[string]*Kept[*jsl.Run, jsl.Snapshot]{"a nil": nil, "an empty": {}} {
		for method, call := range reflect.ValueOf(kept).Methods() {
			all[method.Name+" of "+state+" run"] = func() { call.Call(zeroArguments(call.Type())) }
		}
	}
	return all
}

func zeroArguments(function reflect.Type) (zeros []reflect.Value) {
	for in := range function.Ins() {
		zeros = append(zeros, reflect.Zero(in))
	}
	if function.IsVariadic() {
		return zeros[:len(zeros)-1]
	}
	return zeros
}

func init() { maps.Copy(cells, carelessCells()) }

func TestNoCarelessCallPanics(t *testing.T) {
	for name := range carelessCells() {
		said, status := newKernel(t).run(name)
		if isRefusal := status == 1 && strings.Count(said, "\n") == 1; status != 0 && !isRefusal || strings.Contains(said, "runtime error") {
			t.Errorf("%s: status %d, %.400s", name, status, said)
		}
	}
}
