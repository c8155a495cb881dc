package kernelext

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/cudaops"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/search"
)

// cell is what belongs to the running process. GoNB starts a new one for each cell.
type cell struct {
	ctx context.Context
	out output
	bar *progressBar
	// store is a folder that lasts as long as the kernel, or empty outside a notebook.
	store string
	// undos run if the cell fails or is interrupted, so that running it again does the same.
	undos []func()
	// endFrame is set while a probe draws, and takes the error that ends the drawing.
	endFrame func(error)
}

var thisCell = sync.OnceValue(func() *cell {
	c := &cell{out: terminal{}}
	if gonbui.IsNotebook {
		c.out = notebook{}
	}
	c.bar = &progressBar{out: c.out}
	ctx, stopCatching := signal.NotifyContext(context.Background(), os.Interrupt)
	if gonbui.IsNotebook {
		ctx = endWithKernel(ctx)
	}
	backend, err := cudaops.Backend("")
	if err != nil {
		c.out.problem("Error: " + err.Error())
		os.Exit(1)
	}
	c.ctx = simlearn.WithProgress(search.WithBackend(ctx, backend), c.bar.report)
	if folder := os.Getenv(protocol.GONB_TMP_DIR_ENV); folder != "" {
		// The go command passes over a folder whose name starts with an underscore.
		c.store = filepath.Join(folder, "_goodsim", codeVersion())
		c.ctx = eval.WithCache(c.ctx, filepath.Join(c.store, "trials"))
	} else {
		context.AfterFunc(ctx, stopCatching) // with nothing to save, a second interrupt may end the program at once
	}
	return c
})

// Context returns the context to give long calls. An interrupt cancels it, their
// progress shows as a bar, and the finished trials of a comparison are kept until
// the kernel restarts. It carries the backend that GOODSIM_BACKEND names: by default, a
// GPU for large work if there is one, and otherwise the CPU.
func Context() context.Context { return thisCell().ctx }

// interruptedRun is a cancellation that knows how far its run had come.
type interruptedRun struct {
	name  string
	steps int
}

func (interruptedRun) Error() string { return context.Canceled.Error() }

func (interruptedRun) Unwrap() error { return context.Canceled }

func (c *cell) interruption(err error) string {
	run, isRun := errors.AsType[interruptedRun](err)
	switch {
	case c.store == "":
		return "Interrupted."
	case isRun:
		return fmt.Sprintf("Interrupted with %q at step %d. Run the cell again to continue from there.", run.name, run.steps)
	}
	return "Interrupted. Kept runs and finished trials are safe, and running the cell again continues from them."
}

// codeVersion changes whenever the learners' code does, so that nothing computed by
// other code is reused. Cells are built from source, so the source is there to look at.
func codeVersion() string {
	hash := sha256.New()
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/goodsim/goodsim" {
				_, _ = fmt.Fprintln(hash, info.GoVersion, module.Version, module.Sum)
			}
		}
	}
	if _, thisFile, _, ok := runtime.Caller(0); ok {
		_ = filepath.WalkDir(filepath.Join(filepath.Dir(thisFile), "..", "simlearn"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				_, _ = fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
