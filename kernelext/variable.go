package kernelext

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// newVariables names the environment variable in which goodsim's own kernel
// lists the variables that this cell declares. It forgets those if one fails.
const newVariables = "GOODSIM_NEW_VARIABLES"

// globalBeingSet returns the place of the global variable that the caller is setting, if it is setting one.
func globalBeingSet() (file string, line int, ok bool) {
	for depth := 0; ; depth++ {
		caller, file, line, ok := runtime.Caller(depth)
		if !ok || runtime.FuncForPC(caller).Name() == "main.init" {
			return file, line, ok
		}
	}
}

// adviseOnVariable says how to free the notebook from the variable on that line, if GoNB will keep it.
func adviseOnVariable(file string, line int) string {
	const cause = "This comes from %s, which every cell sets again. Correct its declaration and run that, or "
	names := variableAndItsUsers(file, line)
	switch {
	case names != nil && slices.Contains(strings.Fields(os.Getenv(newVariables)), names[0]):
		return "This comes from the global variable " + names[0] + "."
	case names == nil || slices.Contains(names, "_"):
		return fmt.Sprintf(cause, "a global variable") + "find its name with %ls and drop it with %rm."
	}
	return fmt.Sprintf(cause, "the global variable "+names[0]) + "free the notebook with this line:\n%rm " + strings.Join(names, " ")
}

// variableAndItsUsers returns the names declared on a line, and then those that would not compile without them.
func variableAndItsUsers(path string, line int) (names []string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, 0)
	if err != nil {
		return nil
	}
	declared := declarations(file)
	delete(declared, "main")
	take := func(isDropped func(ast.Node) bool) (taken []string) {
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			if slices.ContainsFunc(declared[name], isDropped) {
				taken = append(taken, name)
				delete(declared, name)
			}
		}
		return taken
	}
	names = take(func(d ast.Node) bool {
		return positions.Position(d.Pos()).Line <= line && line <= positions.Position(d.End()).Line
	})
	for i := 0; i < len(names); i++ {
		users := take(func(d ast.Node) bool { return usesGlobal(d, file, names[i]) })
		names = append(names, users...)
	}
	return names
}

// usesGlobal goes by the parser's own scopes, since go/types would slow the linking of every cell.
func usesGlobal(declaration ast.Node, file *ast.File, global string) bool {
	object := file.Scope.Lookup(global)
	for node := range ast.Preorder(declaration) {
		if name, isName := node.(*ast.Ident); isName && object != nil && name.Obj == object {
			return true
		}
	}
	return false
}
