package kernelext

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

// inUnusedGlobal reports whether the caller is setting a global variable that this cell's code does not reach.
// GoNB sets every global in every cell, and what concerns one of them should not be said under all.
func inUnusedGlobal() bool {
	file, line, ok := globalBeingSet()
	return ok && isUnused(file, line)
}

// isUnused reports whether main does some work, but none with what a line of the file declares.
// It goes by names alone, so it errs towards "used".
func isUnused(path string, line int) bool {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	declared := declarations(file)
	mains := declared["main"]
	if len(mains) != 1 {
		return false
	}
	// A cell of declarations gets a main that only parses the flags.
	if main, isFunction := mains[0].(*ast.FuncDecl); !isFunction || len(main.Body.List) <= 1 {
		return false
	}
	reached := slices.Clone(mains)
	for i := 0; i < len(reached); i++ {
		if positions.Position(reached[i].Pos()).Line <= line && line <= positions.Position(reached[i].End()).Line {
			return false
		}
		for node := range ast.Preorder(reached[i]) {
			if name, isName := node.(*ast.Ident); isName {
				reached = append(reached, declared[name.Name]...)
				delete(declared, name.Name)
			}
		}
	}
	return true
}

// declarations lists a file's functions, methods, variables and constants by name.
func declarations(file *ast.File) map[string][]ast.Node {
	declared := map[string][]ast.Node{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			declared[node.Name.Name] = append(declared[node.Name.Name], node)
			return false
		case *ast.ValueSpec:
			for _, name := range node.Names {
				declared[name.Name] = append(declared[name.Name], node)
			}
			return false
		}
		return true
	})
	return declared
}
