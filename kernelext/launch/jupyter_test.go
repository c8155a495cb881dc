package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// Stand-ins for the installers: one that fails, and one that makes a Python which agrees to everything.
const (
	failing = `echo "no network" >&2; exit 1`
	working = `/bin/mkdir -p "$ENVIRONMENT/bin" && printf '#!/bin/sh\necho "private $*" >>"$CALLS"\n' >"$ENVIRONMENT/bin/python" && /bin/chmod +x "$ENVIRONMENT/bin/python"`
)

// machineWith returns a setup whose PATH holds only the given scripts, and a way to read what was called.
func machineWith(t *testing.T, scripts map[string]string) (s *setup, calls func() string) {
	bin := t.TempDir()
	s = &setup{cache: t.TempDir(), log: &progressLog{out: t.Output()}}
	for name, script := range scripts {
		must(0, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \""+name+" $*\" >>\"$CALLS\"\n"+script+"\n"), 0o755))
	}
	log := filepath.Join(bin, "calls")
	t.Setenv("PATH", bin)
	t.Setenv("CALLS", log)
	t.Setenv("ENVIRONMENT", s.privateFolder())
	return s, func() string {
		defer func() { must(0, os.Remove(log)) }()
		return string(must(os.ReadFile(log)))
	}
}

func TestTheJupyterOnPathIsUsedIfItWorks(t *testing.T) {
	s, calls := machineWith(t, map[string]string{"jupyter": `[ "$1" = nbconvert ]`, "conda": working})
	must(0, s.provideJupyter(t.Context(), "nbconvert"))
	if got := calls(); s.jupyter.private || got != "jupyter nbconvert --version\n" {
		t.Errorf("got %+v after %q", s.jupyter, got)
	}
	if must(0, s.provideJupyter(t.Context(), "lab")); !s.jupyter.private {
		t.Error("a Jupyter with no JupyterLab was used for lab")
	}
}

func TestInstallersAreTriedInTurnAndOnlyOnce(t *testing.T) {
	order := []string{"micromamba", "mamba", "conda", "uv", "python3"}
	for winner, name := range order {
		scripts := map[string]string{}
		for i, name := range order {
			scripts[name] = map[bool]string{true: failing, false: working}[i < winner]
		}
		s, calls := machineWith(t, scripts)
		must(0, s.provideJupyter(t.Context(), "lab"))
		got := calls()
		wantAll(t, got, order[:winner+1]...)
		wantAll(t, got, "jupyterlab>=4", "--override-channels --channel conda-forge", "private -I -m nbconvert --version")
		if mark := string(must(os.ReadFile(s.readyMark()))); !strings.HasPrefix(mark, name) {
			t.Errorf("installed with %s, want %s", mark, name)
		}
		if must(0, s.provideJupyter(t.Context(), "lab")); calls() != "private -I -m jupyterlab --version\n" {
			t.Errorf("%s: the second time did more than check", name)
		}
	}
}

func TestAnInterruptedInstallationIsRedone(t *testing.T) {
	s, calls := machineWith(t, map[string]string{"mamba": working})
	must(0, s.provideJupyter(t.Context(), "lab"))
	calls()
	must(0, os.Remove(s.readyMark()))
	must(0, s.provideJupyter(t.Context(), "lab"))
	wantAll(t, calls(), "mamba create")
}

func TestWhatCannotBeProvidedSaysWhatToInstall(t *testing.T) {
	s, _ := machineWith(t, nil)
	wantAll(t, s.provideJupyter(t.Context(), "lab").Error(), "nothing to install one with", "pip install jupyterlab", "micromamba")
	wantAll(t, Lab(t.Context(), LabOptions{}).Error(), "Go, which is not on PATH")
	if findings := Doctor(t.Context()); findings[0].Found || !strings.Contains(findings[0].Detail, "install it from") {
		t.Errorf("got %+v", findings)
	}
	s, _ = machineWith(t, map[string]string{"uv": failing, "python": failing})
	wantAll(t, s.provideJupyter(t.Context(), "lab").Error(), "pip install jupyterlab", "with uv:", "with python -m venv:", "no network")
}

func TestRenderChecksItsInputFirst(t *testing.T) {
	machineWith(t, nil)
	text, out := filepath.Join(t.TempDir(), "notes.ipynb"), t.TempDir()
	must(0, os.WriteFile(text, []byte("{}"), 0o644))
	tutorial := must(copyTutorials(t.TempDir()))[0]
	for want, paths := range map[string][]string{"not a Jupyter notebook": {text}, "no such file": {text + "x"}, "the same files": {tutorial, tutorial}} {
		wantAll(t, Render(t.Context(), RenderOptions{Out: out, Notebooks: paths}).Error(), want)
	}
}
