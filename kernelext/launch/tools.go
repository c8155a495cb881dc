package launch

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
)

// The module that pins the tools. It cannot be called go.mod here, since embedding stops at a module's edge.
var (
	//go:embed tools.mod
	toolsMod []byte
	//go:embed tools.sum
	toolsSum []byte
)

const (
	gonbPackage      = "github.com/janpfeifer/gonb"
	goimportsPackage = "golang.org/x/tools/cmd/goimports"
	goplsPackage     = "golang.org/x/tools/gopls"
)

// toolsFolder changes with the pins, and with the Go version because the tools parse Go.
func (s *setup) toolsFolder() string {
	version, _ := os.ReadFile(filepath.Join(s.goRoot, "VERSION"))
	return filepath.Join(s.cache, "tools", shortHash(string(toolsMod), string(version), runtime.GOOS, runtime.GOARCH))
}

func toolName(pkg string) string {
	if pkg == gonbPackage {
		return "gonb-" + gonbVersion()
	}
	return path.Base(pkg)
}

func (s *setup) goTool() string { return filepath.Join(s.goRoot, "bin", "go") }

func (s *setup) tool(pkg string) string { return filepath.Join(s.toolsFolder(), toolName(pkg)) }

func shortHash(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// buildTool builds a tool unless it is there. The file appears only once it is whole.
// A build in the background takes one core, at low priority.
func (s *setup) buildTool(ctx context.Context, pkg string, background bool) error {
	if exists(s.tool(pkg)) {
		return nil
	}
	if err := os.MkdirAll(s.toolsFolder(), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(s.toolsFolder(), "build")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := writeToolsModule(work); err != nil {
		return err
	}
	if pkg == gonbPackage {
		if err := s.adaptGoNB(ctx, work); err != nil {
			return fmt.Errorf("cannot get GoNB ready, which needs the network the first time: %w", err)
		}
	}
	words := []string{s.goTool(), "build", "-buildvcs=false", "-ldflags=-s", "-o", "tool"}
	if background {
		words = append(words, "-p=1")
		if nice, err := exec.LookPath("nice"); err == nil {
			words = append([]string{nice}, words...)
		}
	}
	if _, err := output(toolsCommand(ctx, work, append(words, pkg)...)); err != nil {
		return fmt.Errorf("cannot build %s, which needs the network the first time: %w", path.Base(pkg), err)
	}
	return os.Rename(filepath.Join(work, "tool"), s.tool(pkg))
}

func writeToolsModule(work string) error {
	return writeFiles(work, map[string]string{"go.mod": string(toolsMod), "go.sum": string(toolsSum)})
}

func toolsCommand(ctx context.Context, work string, words ...string) *exec.Cmd {
	cmd := command(ctx, work, words...)
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	return cmd
}
