package dispatcher

import (
	"errors"
	"sync"

	"github.com/janpfeifer/gonb/internal/goexec"
	"github.com/janpfeifer/gonb/internal/kernel"
)

// waiting holds the requests to run a cell that have arrived since the last interrupt.
var waiting sync.Map

func noteArrival(msg kernel.Message) kernel.Message {
	if msg.ComposedMsg().Header.MsgType == "execute_request" {
		waiting.Store(msg, true)
	}
	return msg
}

func noteInterrupt(msg kernel.Message) {
	waiting.Clear()
	msg.Kernel().Interrupted.Store(true)
}

// executeUnlessCancelled skips a cell that was waiting behind an interrupted one, as Python's kernel does.
func executeUnlessCancelled(msg kernel.Message, goExec *goexec.State) error {
	_, isWanted := waiting.LoadAndDelete(msg)
	if !isWanted || msg.Kernel().IsStopped() {
		return msg.Reply("execute_reply", map[string]any{"status": "aborted"})
	}
	return handleExecuteRequest(msg, goExec)
}

// publishUnlessInterrupted leaves out the red box. The reply still says that the cell did not finish.
func publishUnlessInterrupted(cause error, msg kernel.Message, value string, traceback []string, name string) error {
	if errors.Is(cause, goexec.ErrInterrupted) {
		return nil
	}
	return kernel.PublishExecutionError(msg, value, traceback, name)
}
