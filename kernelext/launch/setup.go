// Package launch provides GoNB and Jupyter, and opens or renders notebooks with them. [Lab], [Render]
// and [Doctor] are the goodsim commands of the same names. Where there is an NVIDIA GPU, the first two
// also set cells up to use it.
//
// All that it installs goes into one cache folder: GOODSIM_CACHE, or else goodsim
// in the user's cache. The kernel is visible only to the Jupyter that it starts,
// until [InstallKernel] adds it to the user's own.
package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/goodsim/goodsim/internal/cache"
)

// setup is the places that one launch works with.
type setup struct {
	cache   string
	library string // the folder of goodsim's source
	goRoot  string
	goFlags string
	folders []string // environment entries for the home folder and Go's caches
	jupyter jupyter
	cuda    cudaBuild
	log     *progressLog
}

// locate finds the cache, the library and Go, and changes nothing.
func locate(ctx context.Context, progress io.Writer) (s *setup, err error) {
	s = &setup{log: &progressLog{out: cmp.Or(progress, io.Discard)}}
	if runtime.GOOS == "windows" {
		return s, errors.New("GoNB does not run on Windows; install WSL and run goodsim there")
	}
	if s.cache, err = cache.Folder(); err != nil {
		return s, err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return s, errors.New("notebook cells are compiled with Go, which is not on PATH; install it from https://go.dev/dl/")
	}
	if s.library, err = findLibrary(ctx); err != nil {
		return s, err
	}
	// In the library's folder, go switches to a toolchain that is new enough for it.
	text, err := output(command(ctx, s.library, "go", "env", "-json", "GOROOT", "GOFLAGS", "GOCACHE", "GOMODCACHE"))
	if err != nil {
		return s, err
	}
	var env struct{ GOROOT, GOFLAGS, GOCACHE, GOMODCACHE string }
	err = json.Unmarshal([]byte(text), &env)
	s.goRoot, s.goFlags = env.GOROOT, env.GOFLAGS
	s.folders = []string{"HOME=" + os.Getenv("HOME"), "GOCACHE=" + env.GOCACHE, "GOMODCACHE=" + env.GOMODCACHE}
	return s, err
}

// prepare provides a Jupyter that has the given subcommand, and a kernel with a warm build cache.
func prepare(ctx context.Context, subcommand string, progress io.Writer) (*setup, error) {
	return prepareKernel(ctx, progress, func(s *setup, ctx context.Context) error { return s.provideJupyter(ctx, subcommand) })
}

// prepareKernel provides a kernel with a warm build cache, and does one other task meanwhile.
func prepareKernel(ctx context.Context, progress io.Writer, other func(*setup, context.Context) error) (*setup, error) {
	s, err := locate(ctx, progress)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.cache, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make the cache folder (%w); name another with GOODSIM_CACHE", err)
	}
	lock := flock.New(filepath.Join(s.cache, "setup.lock"))
	err = s.log.step("waiting for another goodsim to finish setting up", func() error {
		_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	if err := s.provideGPU(ctx); err != nil {
		return nil, err
	}
	// Jupyter mostly waits for the network, and the builds for the processor.
	// The first to fail stops the other, so that the user gets one message, soon.
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var both sync.WaitGroup
	for _, task := range []func() error{
		func() error { return other(s, work) },
		func() error { return s.provideKernel(work) },
	} {
		both.Go(func() {
			if err := task(); err != nil {
				stop(err)
			}
		})
	}
	both.Wait()
	return s, context.Cause(work)
}

// command returns a command that is asked to stop, before it is killed, when ctx ends.
func command(ctx context.Context, folder string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.WaitDelay = folder, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// output runs a command and returns its standard output. Its error ends with the command's last words.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w%s", filepath.Base(cmd.Path), err, lastLines(cmp.Or(strings.TrimSpace(stderr.String()), stdout.String()), 6))
	}
	return stdout.String(), nil
}

// lastLines returns the last lines of text that are not blank, each indented on a new line.
func lastLines(text string, count int) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(append([]string{""}, lines[max(0, len(lines)-count):]...), "\n    ")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
