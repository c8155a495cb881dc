// Package search finds exact nearest neighbours on the CPU, and computes and sorts similarity matrices.
//
// [CPU] is the default backend. It skips blocks of rows that are provably too far, filters the rest in
// float32 or bytes with vector instructions, and scores in float64 whatever the filter cannot rule out. Its results
// are therefore exactly those of [Reference], a plain float64 scan. [WithBackend] chooses another.
//
// A [Kernel] is a similarity in closed form. [Similarities], [Nearest], [TopK], [SortByKey] and [SortRows]
// work on gonum matrices, and package cudaops has a twin of each for a GPU.
//
// [Checker] and [NoteChoice] are for writing a backend, which package backendtest then tests.
package search

import (
	"context"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
)

// CPU returns the tuned backend. It uses GOMAXPROCS threads, and the best vector
// instructions that the processor has.
func CPU() simlearn.Backend { return tuned{kernels: bestKernels()} }

// Reference returns the backend that defines the right results: one thread, scalar float64.
func Reference() simlearn.Backend { return reference{} }

type backendKey struct{}

// WithBackend returns a context whose fits and predictions search on the given backend. A GPU also takes their large products.
// Results do not depend on the backend, so it is no part of any settings.
func WithBackend(ctx context.Context, backend simlearn.Backend) context.Context {
	return context.WithValue(offload.With(ctx, backend), backendKey{}, backend)
}

// BackendOf returns the backend that ctx carries, or else [CPU].
func BackendOf(ctx context.Context) simlearn.Backend {
	if backend, ok := ctx.Value(backendKey{}).(simlearn.Backend); ok {
		return backend
	}
	return CPU()
}

// Multiply lets the GPU's products be checked and timed against the CPU's.
func (tuned) Multiply(ctx context.Context, p offload.Product) (taken bool, err error) {
	return true, linalg.MulOnCPU(ctx, p)
}
