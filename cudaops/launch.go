//go:build cuda

package cudaops

import (
	"math"
	"unsafe"

	"gorgonia.org/cu"
)

// A display's watchdog ends a launch after 2 s, and GoNB kills a cell 5 s after an interrupt. So work is cut by
// the seconds that a term takes one multiprocessor of a consumer card, where all rows tie and memory is slow.
const (
	float32Term = 2e-11
	float64Term = 1e-9

	launchesBetweenWaits = 4
)

// launch queues a kernel. Each argument is a pointer, an int, a bool or a float64.
func (c *call) launch(kernel string, blocks, threads int, arguments ...any) {
	if c.err != nil {
		return
	}
	function, known := c.kernels[kernel]
	if !known {
		var err error
		if function, err = c.module.Function(kernel); err != nil {
			c.fail(named("cuModuleGetFunction", err))
			return
		}
		c.kernels[kernel] = function
	}
	// Launch copies 8 bytes from behind every argument, whatever its type.
	slots, addresses := make([]uint64, len(arguments)), make([]unsafe.Pointer, len(arguments))
	for i, argument := range arguments {
		switch addresses[i] = unsafe.Pointer(&slots[i]); value := argument.(type) {
		case pointer:
			slots[i] = uint64(value)
		case bool:
			slots[i] = uint64(flag(value))
		case float64:
			slots[i] = math.Float64bits(value)
		default:
			slots[i] = uint64(value.(int))
		}
	}
	if err := function.Launch(blocks, 1, 1, threads, 1, 1, 0, cu.NoStream, addresses); err != nil {
		c.fail(named("cuLaunchKernel of "+kernel, err))
	}
}

// launchEach queues a kernel with at least the given number of threads.
func (c *call) launchEach(kernel string, threads int, arguments ...any) {
	c.launch(kernel, divideUp(threads, blockThreads), blockThreads, arguments...)
}

// launchSliced queues a kernel whose blocks may each take that many seconds, in as many launches as keep each short.
// The kernel's first argument is the number of its first block.
func (c *call) launchSliced(kernel string, blocks int, blockSeconds float64, arguments ...any) {
	size := c.multiprocessors * max(1, int(c.launchSeconds/blockSeconds))
	for first := 0; first < blocks && c.err == nil; first += size {
		if c.queued > launchesBetweenWaits*c.launchSeconds {
			c.wait()
			c.fail(c.ctx.Err())
		}
		count := min(size, blocks-first)
		c.queued += float64(divideUp(count, c.multiprocessors)) * blockSeconds
		c.launch(kernel, count, blockThreads, append([]any{first}, arguments...)...)
	}
}

// wait returns once all that is queued has run.
func (c *call) wait() {
	c.queued = 0
	c.fail(named("cuCtxSynchronize", cu.Synchronize()))
}
