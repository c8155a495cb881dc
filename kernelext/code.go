package kernelext

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/kernelext/internal/source"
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
	var text, code string
	if file := fileOf(t); t.PkgPath() == "main" {
		text = source.ReachedFrom(file, t.Name())
	} else {
		text = packageAround(file)
	}
	if text != "" {
		code = fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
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
