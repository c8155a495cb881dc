//go:build cuda

package cudaops

import (
	"context"
	_ "embed"
	"runtime"
	"time"

	"gorgonia.org/cu"
)

//go:embed kernels/kernels.ptx
var kernelsPTX string

// device owns a GPU's context, kernels and memory. One call at a time works on it.
type device struct {
	name            string
	multiprocessors int
	handle          cu.Device
	context         cu.CUContext
	module          cu.Module
	startSeconds    float64 // without the kernels' compilation, which the driver does once
	found           *record

	turn    chan struct{}
	kernels map[string]cu.Function
	spare   []buffer // scratch memory between calls
	indexes int      // how many are open; spare memory is kept only for them
}

// gpu is a device and how to use it.
type gpu struct {
	*device
	tuning
}

// tuning has no effect on results. Tests change it to take every path on small data.
type tuning struct {
	scratchBytes  int     // the most that the chunks of one call may take, if that much is free
	spareBytes    int     // the most scratch memory to keep for the next call
	launchSeconds float64 // the longest that a launch may take on a consumer card
	manyQueries   int     // from this many on, bounds come in square tiles
	sharedTerms   int     // up to this much work, classes are searched together
	smallMatrix   int     // up to this many entries, each update changes A at once
	largestSelect int     // top-k beyond this k sorts whole rows
}

func defaultTuning() tuning {
	return tuning{
		scratchBytes: 1 << 30, spareBytes: 3 << 29, launchSeconds: 0.5,
		manyQueries: 56, sharedTerms: 1 << 33, smallMatrix: 48 * 48, largestSelect: 1024,
	}
}

func (g gpu) Name() string { return "cuda/" + g.name }

// openGPU starts the driver. The device has no record yet.
func openGPU() (gpu, error) {
	d := &device{turn: make(chan struct{}, 1), kernels: map[string]cu.Function{}}
	return gpu{d, defaultTuning()}, d.open()
}

func (d *device) open() (err error) {
	began := time.Now()
	if err := startDriver(); err != nil {
		return err
	}
	if d.handle, err = cu.GetDevice(0); err != nil {
		return named("cuDeviceGet", err)
	}
	if d.name, err = d.handle.Name(); err != nil {
		return named("cuDeviceGetName", err)
	}
	if d.multiprocessors, err = d.handle.Attribute(cu.MultiprocessorCount); err != nil {
		return named("cuDeviceGetAttribute", err)
	}
	if d.context, err = d.handle.RetainPrimaryCtx(); err != nil {
		return named("cuDevicePrimaryCtxRetain", err)
	}
	d.startSeconds = time.Since(began).Seconds()
	err = gpu{device: d}.use(context.Background(), func(*call) (err error) {
		d.module, err = cu.LoadData(kernelsPTX)
		return named("cuModuleLoadData", err)
	})
	if err != nil {
		_ = d.handle.ReleasePrimaryCtx()
	}
	return err
}

// use runs work with the device to itself, and then takes back its scratch memory.
func (g gpu) use(ctx context.Context, work func(*call) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-g.turn }()
	// A context is current on one thread of the operating system.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(g.context); err != nil {
		return named("cuCtxSetCurrent", err)
	}
	c := &call{gpu: g, ctx: ctx}
	c.fail(work(c))
	c.finish()
	return c.err
}
