package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// listFile names the files that InstallKernel wrote, one a line.
const listFile = "goodsim-files"

// KernelOptions adjusts [InstallKernel] and [RemoveKernel].
type KernelOptions struct {
	// Prefix puts the kernel under Prefix/share/jupyter, as for a conda environment.
	// If empty, it goes in the user's Jupyter data folder, which JUPYTER_DATA_DIR can name.
	Prefix   string
	Progress io.Writer // hears about slow steps, and files that stay; may be nil
}

func (o KernelOptions) folder() (string, error) {
	data, err := jupyterDataFolder()
	if o.Prefix != "" {
		data, err = filepath.Join(o.Prefix, "share", "jupyter"), nil
	}
	if err != nil {
		return "", fmt.Errorf("there is no Jupyter data folder (%w); name one with JUPYTER_DATA_DIR", err)
	}
	return filepath.Abs(filepath.Join(data, "kernels", kernelName))
}

// jupyterDataFolder is what jupyter --data-dir prints. There may be no jupyter here to ask.
func jupyterDataFolder() (string, error) {
	if folder := os.Getenv("JUPYTER_DATA_DIR"); folder != "" {
		return folder, nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	if folder := os.Getenv("XDG_DATA_HOME"); folder != "" {
		return filepath.Join(folder, "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}

// InstallKernel adds the kernel "Go (goodsim)" to the user's own Jupyter, or updates it, and returns its folder.
// It needs no Jupyter. The kernel has its own copy of its tools, but goes on using Go and goodsim's source where they are.
func InstallKernel(ctx context.Context, options KernelOptions) (folder string, err error) {
	folder, err = options.folder()
	if err != nil {
		return "", err
	}
	if exists(filepath.Join(folder, specFile)) && !exists(filepath.Join(folder, listFile)) {
		return "", fmt.Errorf("%s holds a kernel that goodsim did not install; rename or delete that folder first", folder)
	}
	s, err := prepareKernel(ctx, options.Progress, func(s *setup, ctx context.Context) error {
		return s.log.step("building gopls (first time only)", func() error { return s.buildTool(ctx, goplsPackage, false) })
	})
	if err != nil {
		return "", err
	}
	if err := s.installKernel(folder); err != nil {
		return "", fmt.Errorf("cannot install the kernel in %s: %w", folder, err)
	}
	return folder, nil
}

func (s *setup) installKernel(folder string) error {
	files, err := s.kernelFiles(folder, filepath.Join(folder, "tools"))
	if err != nil {
		return err
	}
	// Caches get cleared, and other users cannot read this one.
	for _, pkg := range []string{gonbPackage, goimportsPackage, goplsPackage} {
		program, err := os.ReadFile(s.tool(pkg))
		if err != nil {
			return err
		}
		files["tools/"+toolName(pkg)] = string(program)
	}
	earlier, _ := installedFiles(folder)
	outdated := slices.DeleteFunc(earlier, func(name string) bool { return files[name] != "" })
	if err := removeFiles(folder, outdated); err != nil {
		return err
	}
	// The list comes first, so that an installation that stops halfway can be removed.
	list := strings.Join(slices.Sorted(maps.Keys(files)), "\n") + "\n"
	if err := writeFiles(folder, map[string]string{listFile: list}); err != nil {
		return err
	}
	return writeFiles(folder, files)
}

// RemoveKernel removes the files that [InstallKernel] wrote, and no others. It returns the kernel's folder.
func RemoveKernel(options KernelOptions) (folder string, err error) {
	folder, err = options.folder()
	if err != nil {
		return "", err
	}
	names, err := installedFiles(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("goodsim installed no kernel in %s; give the prefix or JUPYTER_DATA_DIR that it was installed with", folder)
	}
	if err == nil {
		err = removeFiles(folder, append(names, listFile))
	}
	if err != nil {
		return "", fmt.Errorf("cannot remove the kernel in %s: %w", folder, err)
	}
	if exists(folder) && options.Progress != nil {
		_, _ = fmt.Fprintf(options.Progress, "%s stays, since it holds files that goodsim did not write\n", folder)
	}
	return folder, nil
}

func installedFiles(folder string) ([]string, error) {
	list, err := os.ReadFile(filepath.Join(folder, listFile))
	return slices.DeleteFunc(strings.Fields(string(list)), func(name string) bool { return !filepath.IsLocal(name) }), err
}

// removeFiles also removes each folder that it leaves empty.
func removeFiles(folder string, names []string) error {
	for _, name := range names {
		file := filepath.Join(folder, name)
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = syscall.Rmdir(filepath.Dir(file)) // fails unless it is empty; os.Remove would take a link to a full one
	}
	return nil
}
