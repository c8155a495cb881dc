package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/simlearn/eval"
)

var record = flag.Bool("record", false, "add what is new in the API to testdata/api.txt")

// The record has a line for each thing that a user's program may rely on, so any incompatible change loses a line.
func TestTheReleasedAPIStillHolds(t *testing.T) {
	const path = "testdata/api.txt"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded, current := strings.Split(strings.TrimSpace(string(content)), "\n"), slices.Concat(libraryAPI(t), commandAPI())
	for _, line := range recorded {
		if !slices.Contains(current, line) {
			t.Errorf("this was released, and must keep working: %s", line)
		}
	}
	added := slices.DeleteFunc(current, func(line string) bool { return slices.Contains(recorded, line) })
	if *record {
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, added...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("if these are to last for good, run go test ./cmd/goodsim -run API -record:\n%s", strings.Join(added, "\n"))
	}
}

// asReleased names a type that has moved by the alias that programs know it by.
var asReleased = strings.NewReplacer("tableio.", "dataset.", "metric.Model", "baseline.MetricModel",
	"metric.ITML", "baseline.ITML", "metric.LMNN", "baseline.LMNN", "metric.LRML", "baseline.LRML", "metric.NCA", "baseline.NCA")

func commandAPI() (lines []string) {
	for _, c := range append(commands(), sweepCommands()...) {
		if lines = append(lines, "goodsim "+c.name); c.declare != nil {
			flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
			c.declare(flags)
			flags.VisitAll(func(f *pflag.Flag) {
				lines = append(lines, fmt.Sprintf("goodsim %s --%s %s", c.name, f.Name, f.Value.Type()))
			})
		}
	}
	for _, method := range eval.Methods() {
		learner, _ := eval.Method(method)
		for _, setting := range eval.Settings(learner) {
			lines = append(lines, fmt.Sprintf("method %s has the setting %s", method, setting.Name))
		}
	}
	return lines
}

func libraryAPI(t *testing.T) (lines []string) {
	exports := map[string]string{}
	packages := listPackages(t, "-export", "-deps")
	for _, p := range packages {
		exports[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, p := range packages {
		folder, isOurs := strings.CutPrefix(p.ImportPath, module)
		if !isOurs || p.Name == "main" || strings.Contains("/"+folder, "/internal/") {
			continue
		}
		pkg, err := compiled.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
			for _, fact := range factsOf(pkg.Scope().Lookup(name)) {
				lines = append(lines, folder+"."+name+" "+asReleased.Replace(fact))
			}
		}
	}
	return lines
}

func factsOf(object types.Object) (facts []string) {
	switch object := object.(type) {
	case *types.Const:
		return []string{"const " + typeText(object.Type()) + " = " + object.Val().ExactString()}
	case *types.Var:
		return []string{"var " + typeText(object.Type())}
	case *types.Func:
		return []string{typeText(object.Type())}
	}
	named := types.Unalias(object.Type())
	if types.Comparable(named) {
		facts = append(facts, "is comparable")
	}
	structure, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		facts = append(facts, "type "+typeText(named.Underlying()))
	} else {
		facts = append(append(facts, "type struct"), fieldsOf(structure)...)
	}
	for receiver, typ := range map[string]types.Type{"value": named, "pointer": types.NewPointer(named)} {
		for method := range types.NewMethodSet(typ).Methods() {
			if method.Obj().Exported() {
				facts = append(facts, receiver+" method "+method.Obj().Name()+" "+typeText(method.Type()))
			}
		}
	}
	return facts
}

func fieldsOf(structure *types.Struct) (facts []string) {
	for field := range structure.Fields() {
		if field.Exported() {
			facts = append(facts, "field "+field.Name()+" "+typeText(field.Type()))
		}
		if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			facts = append(facts, fieldsOf(inner)...)
		}
	}
	return facts
}

// typeText leaves out the names of parameters. An interface is one text, since a new method breaks those who implement it.
func typeText(typ types.Type) string {
	list := func(tuple *types.Tuple, isVariadic bool) string {
		var texts []string
		for v := range tuple.Variables() {
			texts = append(texts, typeText(v.Type()))
		}
		if isVariadic {
			texts[len(texts)-1] = "..." + strings.TrimPrefix(texts[len(texts)-1], "[]")
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	var parts []string
	switch typ := types.Unalias(typ).(type) {
	case *types.Signature:
		for parameter := range typ.TypeParams().TypeParams() {
			parts = append(parts, "["+parameter.String()+" "+typeText(parameter.Constraint())+"]")
		}
		return "func" + strings.Join(parts, "") + list(typ.Params(), typ.Variadic()) + " " + list(typ.Results(), false)
	case *types.Interface:
		for method := range typ.Methods() {
			parts = append(parts, method.Name()+" "+typeText(method.Type()))
		}
		if typ.IsMethodSet() {
			return "interface{" + strings.Join(parts, "; ") + "}"
		}
	}
	return types.TypeString(typ, (*types.Package).Name)
}
