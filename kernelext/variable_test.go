package kernelext

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedVariableComesWithTheLineThatFreesTheNotebook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "main.go")
	Check(os.WriteFile(path, []byte(`package main
var (
	data = load(
		"wien")
	joint = keep(split())
	other = keep(func(data int) {})
	_ = load("")
)
func split() any { return data.Split() }
func main() { show(joint) }`), 0o644))
	for _, c := range []struct {
		line        int
		isNew, want string
	}{
		{4, "", "with this line:\n%rm data split joint"},
		{6, "data", "with this line:\n%rm other"},
		{3, "joint data", "This comes from the global variable data."},
		{7, "", "drop it with %rm."},
	} {
		t.Setenv(newVariables, c.isNew)
		if got := adviseOnVariable(path, c.line); !strings.HasSuffix(got, c.want) {
			t.Errorf("line %d: %q does not end in %q", c.line, got, c.want)
		}
	}
}
