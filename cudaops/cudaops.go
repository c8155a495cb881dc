// Package cudaops searches, trains SiLA, multiplies matrices, computes similarities and sorts on an NVIDIA GPU,
// with the very results of the CPU.
//
// [Backend] gives a backend for [search.WithBackend]; a notebook's context has one already.
// [Similarities], [Nearest], [TopK], [SortByKey] and [SortRows] work on gonum matrices.
//
// The GPU needs the build tag cuda, which goodsim lab sets on a machine that has one. Without the tag this
// package needs no cgo, and runs on the CPU; asking for the GPU by name is then an error that wraps [ErrNoGPU].
//
// The GPU code is tested on an emulated driver, and has not yet run on a real card.
package cudaops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

var (
	// ErrNoGPU is wrapped by every error that says why no GPU can be used.
	ErrNoGPU = errors.New("there is no GPU to use")
	// ErrOutOfMemory is wrapped by every error for work that does not fit on the device.
	ErrOutOfMemory = errors.New("the GPU's memory is too small")
)

// DriverError is a failed call of the CUDA driver.
type DriverError struct {
	Call string // such as cuMemAlloc
	Code int
	Name string // such as CUDA_ERROR_OUT_OF_MEMORY
}

func (e *DriverError) Error() string {
	return fmt.Sprintf("%s failed with %s (%d)", e.Call, e.Name, e.Code)
}

// Is lets errors.Is see the driver's own lack of memory as [ErrOutOfMemory].
func (e *DriverError) Is(target error) bool {
	const outOfMemory = 2
	return target == ErrOutOfMemory && e.Code == outOfMemory
}

// accelerator is an open GPU.
type accelerator interface {
	simlearn.Backend
	Similarities(ctx context.Context, k search.Kernel, x, y mat.Matrix) (*mat.Dense, error)
	// rank returns the first k of each row's keys, which have been checked.
	rank(ctx context.Context, keys *mat.Dense, order search.Order, k int) ([][]simlearn.Neighbor, error)
	multiply(ctx context.Context, p offload.Product) error
	record() *record
}

// theGPU starts the driver on first use, since that takes longer than most notebook cells.
var theGPU = sync.OnceValues(openTrusted)

// GPU returns the backend of the first visible device, or an error that says why there is none.
// CUDA_VISIBLE_DEVICES chooses among several. A card's first use takes a few seconds more, in which it is
// checked against the CPU and timed. One that gave another result counts as none.
func GPU() (simlearn.Backend, error) {
	gpu, err := theGPU()
	if err != nil {
		return nil, err
	}
	return gpu, nil
}

// Backend returns the backend named cpu, gpu or auto. Auto takes the GPU for work
// large enough to pay for it, if there is one. An empty name means that in the
// environment variable GOODSIM_BACKEND, or else auto.
func Backend(name string) (simlearn.Backend, error) {
	setting := "the backend"
	if name == "" {
		name, setting = os.Getenv("GOODSIM_BACKEND"), "GOODSIM_BACKEND"
	}
	switch strings.ToLower(name) {
	case "cpu":
		return search.CPU(), nil
	case "gpu":
		return GPU()
	case "auto", "":
		if !builtWithCUDA {
			return search.CPU(), nil
		}
		return theChooser, nil
	}
	return nil, fmt.Errorf("%s is %q; it must be one of auto, cpu, gpu", setting, name)
}
