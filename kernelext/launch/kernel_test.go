package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Real tools ask the network only for what the module cache lacks, so a test with those can pass by luck.
func TestACellsToolsStartOffline(t *testing.T) {
	s := &setup{cache: t.TempDir(), goRoot: t.TempDir(), library: must(filepath.Abs("../.."))}
	for _, tool := range []string{s.tool(goimportsPackage), filepath.Join(s.goRoot, "bin", "go")} {
		must(0, os.MkdirAll(filepath.Dir(tool), 0o755))
		must(0, os.WriteFile(tool, []byte("#!/bin/sh\nprintf '%s;' \"$GOPROXY\"\n"), 0o755))
	}
	must(0, s.writeKernel())
	t.Setenv("GOPROXY", "mine")
	for _, c := range []struct{ tool, argument, want string }{{"goimports", "-w", "off;"}, {"go", "get", "off;"}, {"go", "install", "mine;"}} {
		if said := must(exec.Command(filepath.Join(s.kernelFolder(), "bin", c.tool), c.argument).Output()); string(said) != c.want {
			t.Errorf("%s %s ran with the proxies %q, want %q", c.tool, c.argument, said, c.want)
		}
	}
}
