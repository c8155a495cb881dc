package kernel

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// stopping lets both a request and a signal stop the kernel.
var stopping atomic.Bool

// EndWithJupyter stops the kernel, as SIGTERM does, if the Jupyter that started it dies.
func EndWithJupyter() {
	// The log may be a pipe to that Jupyter, and writing to it must not end the kernel before its cell.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if os.Getenv("JPY_PARENT_PID") == "" {
		return // it was started to outlive its parent
	}
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(time.Second / 2)
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}()
}
