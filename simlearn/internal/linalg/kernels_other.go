//go:build !(amd64 || arm64) || purego

package linalg

func vectorKernels() []kernels { return nil }
