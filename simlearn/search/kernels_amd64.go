//go:build !purego

package search

import "golang.org/x/sys/cpu"

//go:generate go run -C avogen . -out ../avx2_amd64.s

func bestKernels() *kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portableKernels()
	}
	return &kernels{
		name:   "avx2",
		narrow: kernel{scan: scanNarrowAVX2, mark: markNarrowAVX2},
		wide:   kernel{scan: scanWideAVX2, mark: markWideAVX2},
	}
}

//go:noescape
func scanNarrowAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func markNarrowAVX2(f *filter, blocks []float32, features, count int) uint64

//go:noescape
func scanWideAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func markWideAVX2(f *filter, blocks []float32, features, count int) uint64
