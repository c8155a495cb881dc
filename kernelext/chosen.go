package kernelext

import (
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	fields "github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
)

// Chosen returns settings with the changes last made by this notebook's [Live] controls of that name,
// or as they are if there were none, and says which. It is cheap, so it suits a global variable;
// it then speaks only in the cells that use the variable. A choice outlasts the kernel.
func Chosen[S any](name string, settings S) S { return as[S](chosen(name, settings)) }

func chosen(name string, settings any) any {
	all := loadChoices()
	picks, isChosen := all.ByName[name]
	settings, err := assigned(settings, assignmentsOf(picks)...)
	if err != nil {
		fail(fmt.Errorf("what was chosen as %q does not fit these settings: %w", name, err))
	}
	switch {
	case inUnusedGlobal():
	case isChosen:
		remark(fmt.Sprintf("Using what was chosen as %q: %s.", name, describeAssignments(assignmentsOf(picks))))
	default:
		remark(fmt.Sprintf("Nothing has been chosen as %q, so its settings are as the code gives them.%s", name, all.list()))
	}
	return settings
}

// list names the choices in a sentence, if there are any.
func (c *choices) list() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.ByName)) {
		names = append(names, strconv.Quote(name))
	}
	if len(names) == 0 {
		return ""
	}
	return " This notebook has a choice for " + strings.Join(names, ", ") + "."
}

var remarked sync.Map

// remark says where settings come from, once in a cell. It stays out of frames, and of a program's standard output.
func remark(text string) {
	if _, isRepeat := remarked.LoadOrStore(text, true); isRepeat {
		return
	}
	out := thisCell().bar.out
	if _, isNotebook := out.(notebook); !isNotebook {
		out.problem(text)
		return
	}
	content := `<div style="border-left:4px solid #56b4e9;padding-left:8px">` + plain(text) + `</div>`
	send(protocol.DisplayData{Data: bundle{protocol.MIMETextHTML: content, protocol.MIMETextPlain: text}})
}

// goCode returns statements that give a variable s the values that settings has for the assignments.
// A lone value is declared instead.
func goCode(settings any, assignments []assignment) string {
	_, isLearner := settings.(simlearn.Learner)
	t := reflect.Indirect(reflect.ValueOf(settings)).Type()
	var lines []string
	for _, a := range assignments {
		value := goLiteral(Must(presentValue(settings, a.Setting)))
		if t.Kind() != reflect.Struct {
			return goDeclaration(a.Setting, t, value)
		}
		field, found := fields.Find(settings, a.Setting)
		isWrapper := isLearner && !token.IsExported(t.Name()) && t.PkgPath() != "main" // as from eval.PCA
		if !found || isWrapper {
			lines = append(lines, fmt.Sprintf("s = nb.Must(eval.Set(s, %q, %s))", a.Setting, value))
		} else {
			lines = append(lines, "s."+field.Name+" = "+value)
		}
	}
	return strings.Join(lines, "\n")
}

func goDeclaration(name string, t reflect.Type, value string) string {
	if !token.IsIdentifier(name) {
		name = "s"
	}
	switch typeName := strings.TrimPrefix(t.String(), "main."); typeName {
	case "float64", "int", "string", "bool":
		return name + " := " + value
	default:
		return name + " := " + typeName + "(" + value + ")"
	}
}

func goLiteral(value any) string {
	v := reflect.ValueOf(value)
	text := fmt.Sprintf("%#v", value)
	switch {
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat() && !strings.ContainsAny(text, ".eIN"):
		return text + ".0"
	}
	return text
}
