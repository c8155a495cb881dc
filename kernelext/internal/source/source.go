// Package source reads the program that GoNB has made of a notebook's cells.
// It goes by the parser's own scopes, since go/types would slow the linking of every cell.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"
)

// program is a parsed file. One that does not parse has no declarations.
type program struct {
	*ast.File
	text      []byte
	positions *token.FileSet
}

func parse(path string) program {
	p := program{positions: token.NewFileSet()}
	p.text, _ = os.ReadFile(path)
	file, err := parser.ParseFile(p.positions, path, p.text, 0)
	if err != nil {
		file = &ast.File{Scope: ast.NewScope(nil), Name: ast.NewIdent("main")}
	}
	p.File = file
	return p
}

func (p program) isOn(line int, d ast.Node) bool {
	return p.positions.Position(d.Pos()).Line <= line && line <= p.positions.Position(d.End()).Line
}

// globalsIn lists the global names that a declaration uses. A local variable may have the name of one.
func (p program) globalsIn(d ast.Node) (names []string) {
	for node := range ast.Preorder(d) {
		if name, isName := node.(*ast.Ident); isName && name.Obj != nil && name.Obj == p.Scope.Lookup(name.Name) {
			names = append(names, name.Name)
		}
	}
	return names
}

// reach returns the declaration of a name, and all that it uses in turn. A type brings its methods.
func (p program) reach(name string) (reached []ast.Node) {
	declared := byOwner(p.File)
	for names := []string{name}; len(names) > 0; names = names[1:] {
		for _, d := range declared[names[0]] {
			reached, names = append(reached, d), append(names, p.globalsIn(d)...)
		}
		delete(declared, names[0])
	}
	return reached
}

// ReachedFrom returns the text of a type, of its methods, and of all in the file that those use in turn.
func ReachedFrom(path, typeName string) string {
	p := parse(path)
	var texts []string
	for _, d := range p.reach(typeName) {
		texts = append(texts, string(p.text[p.positions.Position(d.Pos()).Offset:p.positions.Position(d.End()).Offset]))
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

// IsUnused reports whether main does some work, but none with what a line of the file declares.
func IsUnused(path string, line int) bool {
	p := parse(path)
	reached := p.reach("main")
	if reached == nil {
		return false
	}
	// A cell of declarations gets a main that only parses the flags.
	main, isFunction := reached[0].(*ast.FuncDecl)
	return isFunction && len(main.Body.List) > 1 && !slices.ContainsFunc(reached, func(d ast.Node) bool { return p.isOn(line, d) })
}

// VariableAndItsUsers returns the names declared on a line, and then those that would not compile without them.
func VariableAndItsUsers(path string, line int) (names []string) {
	p := parse(path)
	declared := declarations(p.File)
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
	names = take(func(d ast.Node) bool { return p.isOn(line, d) })
	for i := 0; i < len(names); i++ {
		users := take(func(d ast.Node) bool { return slices.Contains(p.globalsIn(d), names[i]) })
		names = append(names, users...)
	}
	return names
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

// byOwner lists a file's declarations by name, and each method under the name of its type.
func byOwner(file *ast.File) map[string][]ast.Node {
	declared := map[string][]ast.Node{}
	for name, object := range file.Scope.Objects {
		declared[name] = []ast.Node{object.Decl.(ast.Node)}
	}
	for _, d := range file.Decls {
		method, isFunction := d.(*ast.FuncDecl)
		if !isFunction || method.Recv == nil {
			continue
		}
		for node := range ast.Preorder(method.Recv.List[0].Type) {
			if owner, isName := node.(*ast.Ident); isName {
				declared[owner.Name] = append(declared[owner.Name], method)
			}
		}
	}
	return declared
}
