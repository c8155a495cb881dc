package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/internal/cache"
)

func TestTheInstalledKernelRunsWithAnEmptyEnvironment(t *testing.T) {
	needRealKernel(t)
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(t.TempDir(), "it's mine"))
	folder := must(InstallKernel(t.Context(), KernelOptions{Progress: t.Output()}))
	for _, name := range must(installedFiles(folder)) {
		content := must(os.ReadFile(filepath.Join(folder, name)))
		if !strings.HasPrefix(name, "tools/") && strings.Contains(string(content), must(cache.Folder())) {
			t.Errorf("%s depends on the cache", name)
		}
	}

	spec := string(must(os.ReadFile(filepath.Join(folder, specFile))))
	bare := strings.Replace(spec, `"/bin/sh"`, `"/usr/bin/env", "-i", "/bin/sh"`, 1)
	must(0, writeFiles(filepath.Join(folder, "..", "bare"), map[string]string{specFile: bare}))
	cells := append(goBlocks("../../README.md")[:1], "!goodsim describe iris\n!command -v gopls")
	notebook := must(os.ReadFile(writeNotebook(filepath.Join(t.TempDir(), "a.ipynb"), cells...)))
	s := must(prepare(t.Context(), "nbconvert", t.Output()))
	executed := must(s.nbconvert(t.Context(), t.TempDir(), string(notebook),
		"--to=notebook", "--execute", "--ExecutePreprocessor.kernel_name=bare"))
	wantAll(t, fmt.Sprint(shown([]byte(executed))), "half-step 2", "<png>", "setosa", filepath.Join(folder, "tools", "gopls"))
}

func TestRemoveTakesOnlyWhatInstallWrote(t *testing.T) {
	s := &setup{cache: t.TempDir(), goRoot: t.TempDir(), library: must(filepath.Abs("../.."))}
	for _, pkg := range []string{gonbPackage, goimportsPackage, goplsPackage} {
		must(0, writeFiles(s.toolsFolder(), map[string]string{toolName(pkg): "a tool"}))
	}
	var said strings.Builder
	options := KernelOptions{Prefix: t.TempDir(), Progress: &said}
	folder := filepath.Join(options.Prefix, "share", "jupyter", "kernels", "goodsim")

	must(0, writeFiles(folder, map[string]string{listFile: "tools/older\n../python3\n", "tools/older": "", "../python3": ""}))
	must(0, s.installKernel(folder))
	must(RemoveKernel(options))
	if exists(folder) || !exists(filepath.Join(folder, "..", "python3")) {
		t.Errorf("these are left: %v", must(filepath.Glob(filepath.Join(folder, "..", "*"))))
	}

	must(0, s.installKernel(folder))
	must(0, writeFiles(folder, map[string]string{"bin/mine": ""}))
	must(RemoveKernel(options))
	wantAll(t, said.String(), "files that goodsim did not write")
	if left := must(filepath.Glob(filepath.Join(folder, "*", "*"))); len(left) != 1 || filepath.Base(left[0]) != "mine" {
		t.Errorf("these are left: %v", left)
	}

	must(0, writeFiles(folder, map[string]string{specFile: "another's"}))
	_, err := RemoveKernel(options)
	wantAll(t, fmt.Sprint(err), "installed no kernel in "+folder)
	_, err = InstallKernel(t.Context(), options)
	wantAll(t, fmt.Sprint(err), "a kernel that goodsim did not install")
	wantAll(t, string(must(os.ReadFile(filepath.Join(folder, specFile)))), "another's")
}

func TestTheKernelGoesWhereJupyterLooks(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	cases := []struct{ data, xdg, linux, darwin string }{
		{"", "", "/home/ada/.local/share/jupyter", "/home/ada/Library/Jupyter"},
		{"", "/xdg", "/xdg/jupyter", "/home/ada/Library/Jupyter"},
		{"/data", "/xdg", "/data", "/data"},
	}
	for _, c := range cases {
		t.Setenv("JUPYTER_DATA_DIR", c.data)
		t.Setenv("XDG_DATA_HOME", c.xdg)
		want := c.linux
		if runtime.GOOS == "darwin" {
			want = c.darwin
		}
		if got := must(KernelOptions{}.folder()); got != want+"/kernels/goodsim" {
			t.Errorf("with %+v, the kernel goes in %s", c, got)
		}
	}
}
