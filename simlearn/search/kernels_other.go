//go:build !amd64 || purego

package search

func bestKernels() *kernels { return portableKernels() }
