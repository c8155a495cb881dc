package kernelext

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/kernelext/internal/source"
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

// inUnusedGlobal reports whether the caller is setting a global variable that this cell's code does not reach.
// GoNB sets every global in every cell, and what concerns one of them should not be said under all.
func inUnusedGlobal() bool {
	file, line, ok := globalBeingSet()
	return ok && source.IsUnused(file, line)
}

// adviseOnVariable says how to free the notebook from the variable on that line, if GoNB will keep it.
func adviseOnVariable(file string, line int) string {
	const cause = "This comes from %s, which every cell sets again. Correct its declaration and run that, or "
	names := source.VariableAndItsUsers(file, line)
	switch {
	case names != nil && slices.Contains(strings.Fields(os.Getenv(newVariables)), names[0]):
		return "This comes from the global variable " + names[0] + "."
	case names == nil || slices.Contains(names, "_"):
		return fmt.Sprintf(cause, "a global variable") + "find its name with %ls and drop it with %rm."
	}
	return fmt.Sprintf(cause, "the global variable "+names[0]) + "free the notebook with this line:\n%rm " + strings.Join(names, " ")
}
