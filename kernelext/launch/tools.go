package launch

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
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

func toolName(pkg string) string { return path.Base(pkg) }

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
	if err := errors.Join(os.WriteFile(filepath.Join(work, "go.mod"), toolsMod, 0o644), os.WriteFile(filepath.Join(work, "go.sum"), toolsSum, 0o644)); err != nil {
		return err
	}
	words := []string{filepath.Join(s.goRoot, "bin", "go"), "build", "-buildvcs=false", "-ldflags=-s", "-o", "tool"}
	if background {
		words = append(words, "-p=1")
		if nice, err := exec.LookPath("nice"); err == nil {
			words = append([]string{nice}, words...)
		}
	}
	build := command(ctx, work, append(words, pkg)...)
	build.Env = append(build.Environ(), "GOWORK=off")
	if _, err := output(build); err != nil {
		return fmt.Errorf("cannot build %s, which needs the network the first time: %w", path.Base(pkg), err)
	}
	return os.Rename(filepath.Join(work, "tool"), s.tool(pkg))
}
