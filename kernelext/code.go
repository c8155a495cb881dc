package kernelext

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/goodsim/goodsim/internal/registry"
)

func init() {
	if gonbui.IsNotebook {
		registry.CodeOf = codeOf
	}
}

var knownCode sync.Map // by type

// codeOf hashes the source of a learner of the user's own, so that an edit to it makes other runs and trials.
func codeOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.HasPrefix(t.PkgPath(), "github.com/goodsim/goodsim/") {
		return "" // the kernel's store changes with the library's code
	}
	if code, isKnown := knownCode.Load(t); isKnown {
		return code.(string)
	}
	var source, code string
	if file := fileOf(t); t.PkgPath() == "main" {
		source = reachedFrom(file, t.Name())
	} else {
		source = packageAround(file)
	}
	if source != "" {
		code = fmt.Sprintf("%.8x", sha256.Sum256([]byte(source)))
	}
	knownCode.Store(t, code)
	return code
}

// fileOf returns the file that has a learner's Name method.
func fileOf(t reflect.Type) string {
	method, found := t.MethodByName("Name")
	if !found {
		method, found = reflect.PointerTo(t).MethodByName("Name")
	}
	if !found {
		return ""
	}
	file, _ := runtime.FuncForPC(method.Func.Pointer()).FileLine(method.Func.Pointer())
	if !filepath.IsAbs(file) { // the method comes from an embedded struct
		return filepath.Join(os.Getenv("GONB_TMP_DIR"), "main.go")
	}
	return file
}

func packageAround(file string) string {
	var source strings.Builder
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*.go"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		source.Write(content)
	}
	return source.String()
}

// reachedFrom returns the text of a type, of its methods, and of all in the file that those use in turn.
func reachedFrom(path, typeName string) string {
	content, _ := os.ReadFile(path)
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, content, 0)
	if err != nil {
		return ""
	}
	declared := byOwner(file)
	reached := declared[typeName]
	delete(declared, typeName)
	var texts []string
	for i := 0; i < len(reached); i++ {
		texts = append(texts, string(content[positions.Position(reached[i].Pos()).Offset:positions.Position(reached[i].End()).Offset]))
		for node := range ast.Preorder(reached[i]) {
			// A local variable may have the name of a global one.
			if name, isName := node.(*ast.Ident); isName && name.Obj != nil && name.Obj == file.Scope.Lookup(name.Name) {
				reached = append(reached, declared[name.Name]...)
				delete(declared, name.Name)
			}
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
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
