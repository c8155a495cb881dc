//go:build !(amd64 || arm64) || purego

package search

func bestKernels() *kernels { return portableKernels() }
