package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/outfile"
)

const (
	kernelName = "goodsim"
	specFile   = "kernel.json"
)

// kernelFolder is a Jupyter data folder. Each clone has its own, so that two can be open at once.
func (s *setup) kernelFolder() string {
	return filepath.Join(s.cache, "kernels", shortHash(s.library, s.startScript("", s.toolsFolder())))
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

// writeKernel writes the kernel that only goodsim's own Jupyter sees.
func (s *setup) writeKernel() error {
	folder := s.kernelFolder()
	files, err := s.kernelFiles(folder, s.toolsFolder())
	if err != nil {
		return err
	}
	files[filepath.Join("kernels", kernelName, specFile)] = files[specFile]
	delete(files, specFile)
	return writeFiles(folder, files)
}

func writeFiles(folder string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := outfile.Write(file, []byte(content), 0o755); err != nil {
			return err
		}
	}
	return nil
}

// kernelFiles returns a kernel spec, a script that starts GoNB, and the commands that come first on its PATH.
// They are to go in folder, and they find GoNB, goimports and gopls in tools.
func (s *setup) kernelFiles(folder, tools string) (map[string]string, error) {
	required, err := requirements(s.library)
	if err != nil {
		return nil, err
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":           []string{"/bin/sh", filepath.Join(folder, "start"), "{connection_file}"},
		"display_name":   "Go (goodsim)",
		"language":       "go",
		"interrupt_mode": "message",
	}, "", "  ")
	if err != nil {
		return nil, err
	}
	goTool := shellQuote(s.goTool())
	goimports := shellQuote(filepath.Join(tools, toolName(goimportsPackage)))
	additions := shellQuote(filepath.Join(folder, "requirements"))
	sums := shellQuote(filepath.Join(s.library, "go.sum"))
	return map[string]string{
		specFile:        string(spec),
		"requirements":  required,
		"start":         s.startScript(folder, tools),
		"bin/go":        fmt.Sprintf(goScript, goTool),
		"bin/goimports": fmt.Sprintf(goimportsScript, libraryModule, additions, sums, goimports),
		"bin/goodsim":   fmt.Sprintf(goodsimScript, goTool, shellQuote(s.library)),
	}, nil
}

// GoNB runs go get before each build, and that asks the network for news of every module.
// This tries it offline first, so that only a new import needs the network.
const goScript = `#!/bin/sh
case "$*" in
get | "get -t") GOPROXY=off %[1]s "$@" 2>/dev/null && exit ;;
build*) export GOGC="${GOGC:-400}" ;;
esac
exec %[1]s "$@"
`

// GoNB runs goimports before each build, in the cell's module. This adds the library to that module, also
// after %reset has replaced it. GoNB's own -go_work flag would not do: each cell's go get would then upgrade
// what the cell imports. goimports would ask the network for dates that it does not use, so it runs offline.
const goimportsScript = `#!/bin/sh
if [ . -ef "${GONB_TMP_DIR:-}" ] && ! grep -qF '%s =>' go.mod; then
	cat %s >>go.mod && cat %s >>go.sum || exit
fi
GOPROXY=off exec %s "$@"
`

// A cell's goodsim is built from the same source as the cell. The one that wrote the kernel may be gone, as after go run.
const goodsimScript = `#!/bin/sh
program="${GONB_TMP_DIR:?this goodsim is for notebook cells}/_bin/goodsim"
GOWORK=off %s build -C %s -buildvcs=false -o "$program" ./cmd/goodsim || exit
exec "$program" "$@"
`

// startScript needs nothing from its environment, since JupyterHub passes on very little.
func (s *setup) startScript(folder, tools string) string {
	var script strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&script, format+"\n", args...) }
	line("#!/bin/sh")
	goFolder := filepath.Join(s.goRoot, "bin")
	line(`for needed in %s %s; do`, shellQuote(s.goTool()), shellQuote(s.library))
	line(`	[ -r "$needed" ] && continue`)
	line(`	echo "goodsim: the kernel cannot read $needed; run goodsim kernel install again" >&2`)
	line(`	exit 1`)
	line(`done`)
	path := strings.Join([]string{filepath.Join(folder, "bin"), tools, goFolder}, ":")
	line(`export PATH=%s"${PATH:+:$PATH}":/usr/bin:/bin`, shellQuote(path))
	// Another user of a shared kernel cannot write to these, and keeps their own.
	for _, known := range s.folders {
		variable, value, _ := strings.Cut(known, "=")
		line(`[ -z "$%s" ] && [ -w %s ] && export %[1]s=%[2]s`, variable, shellQuote(value))
	}
	onCPU := *s
	onCPU.cuda = cudaBuild{}
	line("export %s", shellAssignments(onCPU.cellEnvironment()))
	if s.cuda != onCPU.cuda {
		// The machines of a cluster share a home folder, and only some have a GPU.
		line(`if [ -e %s ] && [ -d %s ]; then`, shellQuote(s.cuda.driver), shellQuote(s.driverFolder()))
		line(`	export %s`, shellAssignments(s.cellEnvironment()))
		if driverFolder := filepath.Dir(s.cuda.driver); slices.Contains(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), driverFolder) {
			line(`	export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}"%s`, shellQuote(driverFolder))
		}
		line(`fi`)
	}
	line(`exec %s --kernel "$1"`, shellQuote(filepath.Join(tools, toolName(gonbPackage))))
	return script.String()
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
