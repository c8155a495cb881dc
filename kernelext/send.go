package kernelext

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// timeToSave is what GoNB gives an interrupted cell.
const timeToSave = 5 * time.Second

var (
	kernelProcess = os.Getppid()
	kernelIsGone  = make(chan struct{})
)

// endWithKernel returns a context that ends when the kernel is told to, or dies. The cell then has a while to save.
func endWithKernel(ctx context.Context) context.Context {
	// Writing to a kernel that has gone must not end the cell before it saves.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		for os.Getppid() == kernelProcess {
			time.Sleep(time.Second / 4)
		}
		close(kernelIsGone)
		cancel()
		time.Sleep(timeToSave)
		os.Exit(130)
	}()
	return ctx
}

// send waits for GoNB to take the display: what is still on its way when the cell ends is lost.
func send(display protocol.DisplayData) {
	taken := make(chan struct{})
	go func() {
		gonbui.SendData(&display)
		gonbui.Sync()
		close(taken)
	}()
	select {
	case <-taken:
	case <-kernelIsGone:
	}
}

type bundle = map[protocol.MIMEType]any
