package launch

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// GoNB has no hooks, and all its packages are internal. So goodsim's kernel is a copy of the pinned
// GoNB with the files under _gonb added, and a few lines edited to call them.
//
//go:embed _gonb
var gonbAdditions embed.FS

// gonbEdit replaces a text that occurs once in a file of GoNB.
type gonbEdit struct{ file, old, new string }

const (
	composerFile   = "internal/goexec/composer.go"
	dispatcherFile = "internal/dispatcher/dispatcher.go"
	executeFile    = "internal/goexec/execcode.go"
	goplsStartFile = "internal/goexec/goplsclient/exec.go"
)

var gonbEdits = []gonbEdit{
	// A global variable that fails does not stop other cells.
	{executeFile, "err := s.executeCellImpl(", "err := s.runCell("},
	{executeFile, "err := s.Compile(", "err := s.compileWithMark(updatedDecls, "},

	// Functions come before variables. Go could not otherwise infer, in a variable, the run of a learner from a cell.
	{composerFile, `decls.RenderFunctions, "functions"`, `decls.RenderVariables, "global variables"`},
	{composerFile, `decls.RenderVariables, "variables"`, `decls.RenderFunctions, "functions"`},

	// Completion sees every import. It also does not wait 12 s before its first try to reach gopls.
	{executeFile, "newDecls.MergeFrom(decls)", "lastImports = newDecls.Imports; newDecls.MergeFrom(decls)"},
	{dispatcherFile, "goExec.AutoCompleteOptionsInCell(", "goExec.Complete("},
	{dispatcherFile, "goExec.InspectIdentifierInCell(", "goExec.Inspect("},
	{goplsStartFile, "case <-time.After(ConnectTimeout)", "case <-time.After(time.Second / 4)"},
	{goplsStartFile, "<-time.After(ConnectTimeout)", "<-time.After(time.Second / 10)"},

	// An interrupt cancels the waiting cells, and is not shown as an error. A failed cell gives its status once.
	{dispatcherFile, `klog.V(2).Infof("Received interrupt_request.")`, "noteInterrupt(msg)"},
	{dispatcherFile, "&shellMsgParams{msg: msg,", "&shellMsgParams{msg: noteArrival(msg),"},
	{dispatcherFile, "err = handleExecuteRequest(", "err = executeUnlessCancelled("},
	{dispatcherFile, "kernel.PublishExecutionError(msg,", "publishUnlessInterrupted(executionErr, msg,"},
	{
		"internal/jpyexec/jpyexec.go", "if exec.exitError != nil {",
		"if exec.exitError != nil && !exec.useNamedPipes && !exec.Msg.Kernel().Interrupted.Load() {",
	},

	// The kernel ends when Jupyter does, and lets its cell save first. If Jupyter kills it, gopls goes too.
	{goplsStartFile, "Setpgid: true", "Setpgid: false"},
	{"main.go", "k.HandleInterrupt()", "k.HandleInterrupt(); kernel.EndWithJupyter()"},
	{"main.go", "err = goExec.Stop()", "goexec.AwaitLastCell(); err = goExec.Stop()"},
	{dispatcherFile, "// Interrupt current runs.", "; noteInterrupt(msg); goexec.AwaitLastCell()"},
	{"internal/kernel/kernel.go", `klog.V(1).Infof("Kernel.Stop()")`, "if stopping.Swap(true) { return }"},
}

// gonbVersion changes with the additions and the edits.
var gonbVersion = sync.OnceValue(func() string {
	files := map[string]string{}
	_ = readSource(gonbAdditions, files)
	return shortHash(fmt.Sprint(gonbEdits, files))
})

// adaptGoNB makes the tools' module in work use an adapted copy, in work/gonb.
func (s *setup) adaptGoNB(ctx context.Context, work string) error {
	text, err := output(toolsCommand(ctx, work, s.goTool(), "mod", "download", "-json", gonbPackage))
	if err != nil {
		return err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(text), &module); err != nil {
		return err
	}
	additions, err := fs.Sub(gonbAdditions, "_gonb")
	if err != nil {
		return err
	}
	files := map[string]string{}
	if err := errors.Join(readSource(os.DirFS(module.Dir), files), readSource(additions, files)); err != nil {
		return err
	}
	for _, e := range gonbEdits {
		if count := strings.Count(files[e.file], e.old); count != 1 {
			return fmt.Errorf("GoNB's %s has %q %d times, not once; update gonbEdits for this version", e.file, e.old, count)
		}
		files[e.file] = strings.Replace(files[e.file], e.old, e.new, 1)
	}
	if err := writeFiles(filepath.Join(work, "gonb"), files); err != nil {
		return err
	}
	_, err = output(toolsCommand(ctx, work, s.goTool(), "mod", "edit", "-replace="+gonbPackage+"=./gonb"))
	return err
}

// readSource adds a module's files, without its tests and its 64 MB of docs.
func readSource(module fs.FS, files map[string]string) error {
	return fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, "docs/") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		content, err := fs.ReadFile(module, name)
		files[name] = string(content)
		return err
	})
}
