package goexec

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
)

// checked is a draft with its types. It needs no gopls, which takes minutes to build.
type checked struct {
	pkg    *types.Package
	info   types.Info
	file   *ast.File
	cursor token.Pos
}

func (s *State) checkDraft(cursor Cursor) checked {
	files := token.NewFileSet()
	draft, _ := parser.ParseFile(files, s.CodePath(), nil, parser.AllErrors)
	other, _ := parser.ParseFile(files, s.AlternativeDefinitionsPath(), nil, parser.AllErrors)
	if draft == nil || other == nil || !draft.Package.IsValid() {
		return checked{file: &ast.File{Name: ast.NewIdent("")}}
	}
	compiled := s.exportData(slices.Concat(draft.Imports, other.Imports))
	c := checked{file: draft, cursor: files.File(draft.FileStart).LineStart(cursor.Line+1) + token.Pos(cursor.Col)}
	c.info = types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", compiled), Error: func(error) {}}
	c.pkg, _ = config.Check("main", files, []*ast.File{draft, other}, &c.info)
	return c
}

// exportData gives the compiler's record of each import, from the build cache that cells have filled.
func (s *State) exportData(imports []*ast.ImportSpec) importer.Lookup {
	args := []string{"list", "-e", "-export", "-f", "{{.ImportPath}} {{.Export}}", "--", "unsafe"}
	for _, spec := range imports {
		args = append(args, strings.Trim(spec.Path.Value, "`\""))
	}
	listed, _ := s.tool("go", args...)
	files := map[string]string{}
	for _, line := range strings.Split(listed, "\n") {
		path, file, _ := strings.Cut(line, " ")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
}

// complete returns the names that start with what was typed, and that could stand at the cursor.
func (c checked) complete(typed string) (names []string) {
	for _, object := range c.candidates(c.cursor - token.Pos(len(typed))) {
		isVisible := object.Exported() || object.Pkg() == c.pkg || object.Pkg() == nil
		if isVisible && strings.HasPrefix(strings.ToLower(object.Name()), strings.ToLower(typed)) {
			names = append(names, object.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c checked) candidates(start token.Pos) (objects []types.Object) {
	if c.pkg == nil {
		return nil
	}
	for node := range ast.Preorder(c.file) {
		selector, isSelector := node.(*ast.SelectorExpr)
		if !isSelector || selector.X.End()+1 != start {
			continue
		}
		name, _ := selector.X.(*ast.Ident)
		if imported, isPackage := c.info.Uses[name].(*types.PkgName); isPackage {
			return objectsIn(imported.Imported().Scope())
		}
		return members(c.info.TypeOf(selector.X), map[types.Type]bool{})
	}
	for scope := c.pkg.Scope().Innermost(start); scope != nil; scope = scope.Parent() {
		objects = append(objects, objectsIn(scope)...)
	}
	return objects
}

func objectsIn(scope *types.Scope) (objects []types.Object) {
	for _, name := range scope.Names() {
		objects = append(objects, scope.Lookup(name))
	}
	return objects
}

// members returns a type's methods and fields, with those of the types that it embeds.
func members(t types.Type, seen map[types.Type]bool) (objects []types.Object) {
	if t == nil || seen[t] {
		return nil
	}
	seen[t] = true
	if pointer, isPointer := t.Underlying().(*types.Pointer); isPointer {
		t = pointer.Elem()
	}
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			objects = append(objects, method.Obj())
		}
	}
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			objects = append(objects, field)
			if field.Embedded() {
				objects = append(objects, members(field.Type(), seen)...)
			}
		}
	}
	return objects
}

// describe returns the declaration of the name at the cursor, as Markdown.
func (c checked) describe() string {
	for node := range ast.Preorder(c.file) {
		name, isName := node.(*ast.Ident)
		if isName && name.Pos() <= c.cursor && c.cursor <= name.End() && c.info.ObjectOf(name) != nil {
			declaration := types.ObjectString(c.info.ObjectOf(name), (*types.Package).Name)
			return "```go\n" + declaration + "\n```\n\nDocumentation shows here too, once gopls is ready."
		}
	}
	return ""
}
