package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

const kernelName = "goodsim"

// kernelFolder is a Jupyter data folder. Each clone has its own, so that two can be open at once.
func (s *setup) kernelFolder() string {
	return filepath.Join(s.cache, "kernels", shortHash(s.library, s.toolsFolder(), s.goRoot, shellAssignments(s.cellEnvironment())))
}

// cellEnvironment is how cells are built. Leaving out the symbol table takes about a third off their time.
func (s *setup) cellEnvironment() []string {
	flags := strings.TrimSpace("-ldflags=-s " + s.goFlags)
	if s.cuda == (cudaBuild{}) {
		return []string{"GOFLAGS=" + flags}
	}
	return append(s.cgoEnvironment(), "GOFLAGS="+withTag(flags, "cuda"))
}

func (s *setup) provideKernel(ctx context.Context) error {
	for _, pkg := range []string{gonbPackage, goimportsPackage} {
		if err := s.log.step("building "+filepath.Base(pkg)+" (first time only)", func() error { return s.buildTool(ctx, pkg, false) }); err != nil {
			return err
		}
	}
	if err := s.writeKernel(); err != nil {
		return err
	}
	return s.log.step("compiling the library, so that cells start quickly", func() error { return s.warm(ctx) })
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func shellAssignments(environment []string) string {
	var words []string
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		words = append(words, name+"="+shellQuote(value))
	}
	return strings.Join(words, " ")
}

// writeKernel writes the kernel spec, a script that starts GoNB, and two wrappers.
//
// GoNB runs goimports before each build, in the cell's module. A wrapper that comes
// first on PATH adds the library to that module, also after %reset has replaced it.
// GoNB's own -go_work flag would not do: each cell's go get would then upgrade what the cell imports.
//
// GoNB also runs go get before each build, and that asks the network for news of every
// module. A wrapper tries it offline first, so that only a new import needs the network.
// goimports would ask too, for dates that it does not use, so it always runs offline.
func (s *setup) writeKernel() error {
	folder := s.kernelFolder()
	required, err := requirements(s.library)
	if err != nil {
		return err
	}
	start := filepath.Join(folder, "start")
	spec, err := json.MarshalIndent(map[string]any{
		"argv": []string{"/bin/sh", start, "{connection_file}"}, "display_name": "Go (goodsim)", "language": "go", "interrupt_mode": "message",
	}, "", "  ")
	if err != nil {
		return err
	}
	path := strings.Join([]string{filepath.Join(folder, "bin"), s.toolsFolder(), filepath.Join(s.goRoot, "bin")}, ":")
	for name, content := range map[string]string{
		"kernels/" + kernelName + "/kernel.json": string(spec),
		"requirements":                           required,
		"start": fmt.Sprintf("#!/bin/sh\nexport PATH=%s:\"$PATH\" %s\nexec %s --kernel \"$1\"\n",
			shellQuote(path), shellAssignments(s.cellEnvironment()), shellQuote(s.tool(gonbPackage))),
		"bin/go": fmt.Sprintf(`#!/bin/sh
case "$*" in
get | "get -t") GOPROXY=off %[1]s "$@" 2>/dev/null && exit ;;
build*) export GOGC="${GOGC:-400}" ;;
esac
exec %[1]s "$@"
`, shellQuote(filepath.Join(s.goRoot, "bin", "go"))),
		"bin/goimports": fmt.Sprintf(`#!/bin/sh
if [ . -ef "${GONB_TMP_DIR:-}" ] && ! grep -qF '%s =>' go.mod; then
	cat %s >>go.mod && cat %s >>go.sum || exit
fi
GOPROXY=off exec %s "$@"
`, libraryModule, shellQuote(filepath.Join(folder, "requirements")), shellQuote(filepath.Join(s.library, "go.sum")), shellQuote(s.tool(goimportsPackage))),
	} {
		file := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), maybe.WriteFile(file, []byte(content), 0o755)); err != nil {
			return err
		}
	}
	return nil
}

// warm does what a first cell would: it fetches the dependencies and compiles them with the kernel's flags.
func (s *setup) warm(ctx context.Context) error {
	work, err := os.MkdirTemp("", "goodsim")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	cell := fmt.Sprintf("package cell\n\nimport _ %q\n", libraryModule+"/kernelext")
	if err := os.WriteFile(filepath.Join(work, "cell.go"), []byte(cell), 0o644); err != nil {
		return err
	}
	goTool := filepath.Join(s.kernelFolder(), "bin", "go")
	for _, words := range [][]string{
		{goTool, "mod", "init", "cell"}, {filepath.Join(s.kernelFolder(), "bin", "goimports"), "-w", "cell.go"}, {goTool, "get"}, {goTool, "build"},
	} {
		cmd := command(ctx, work, words...)
		cmd.Env = append(append(cmd.Environ(), "GOWORK=off", "GONB_TMP_DIR="+work), s.cellEnvironment()...)
		if _, err := output(cmd); err != nil {
			return fmt.Errorf("the library does not build as a notebook cell would: %w", err)
		}
	}
	return nil
}
