//go:build !purego

package search

import "golang.org/x/sys/cpu"

//go:generate go run -C ../internal/avogen ./search -out ../../search/vector_amd64.s -pkg search

// vectorKernels returns those that the processor can run, the best last.
func vectorKernels() []*kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := kernels{
		name:   "avx2",
		narrow: kernel{scan: scanNarrowAVX2, mark: markNarrowAVX2},
		wide:   kernel{scan: scanWideAVX2, mark: markWideAVX2},
		panel:  panelKernels{dotsAVX2, weightedGapsAVX2, projectedGapsAVX2, exponentialsAVX2},
		bytes: byteKernels{
			narrow: kernel{scan: scanBytesNarrowAVX2}, wide: kernel{scan: scanBytesWideAVX2}, levels: 63,
			largestSize: largestSizeAVX2, roundToBytes: roundToBytesAVX2,
		},
	}
	if !cpu.X86.HasAVX512F {
		return []*kernels{&avx2}
	}
	avx512 := avx2
	avx512.name, avx512.wide = "avx512", kernel{scan: scanAVX512, mark: markWideAVX512}
	if cpu.X86.HasAVX512BW {
		avx512.bytes.narrow.scan, avx512.bytes.wide.scan = scanBytesNarrowAVX512, scanBytesWideAVX512
	}
	if !cpu.X86.HasAVX512VNNI {
		return []*kernels{&avx2, &avx512}
	}
	vnni := avx512 // it keeps the name, which users' programs may compare
	vnni.bytes.narrow.scan, vnni.bytes.wide.scan, vnni.bytes.levels = scanBytesNarrowVNNI, scanBytesWideVNNI, 127
	return []*kernels{&avx2, &avx512, &vnni}
}

// scanAVX512 takes blocks in pairs where they are long. Short ones pass so often that the second would be computed in vain.
func scanAVX512(f *filter, blocks []float32, features int, pending uint64) uint64 {
	if features < 24 {
		return scanWideAVX512(f, blocks, features, pending)
	}
	return scanPairsAVX512(f, blocks, features, pending)
}

//go:noescape
func scanPairsAVX512(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanWideAVX512(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func markWideAVX512(f *filter, blocks []float32, features, count int) uint64

//go:noescape
func scanNarrowAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func markNarrowAVX2(f *filter, blocks []float32, features, count int) uint64

//go:noescape
func scanWideAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func markWideAVX2(f *filter, blocks []float32, features, count int) uint64

//go:noescape
func scanBytesNarrowAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanBytesWideAVX2(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanBytesNarrowAVX512(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanBytesWideAVX512(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanBytesNarrowVNNI(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func scanBytesWideVNNI(f *filter, blocks []float32, features int, pending uint64) uint64

//go:noescape
func largestSizeAVX2(point []float64) float64

//go:noescape
func roundToBytesAVX2(dst []uint32, stride int, flipped uint32, point []float64, factor float64) (missSquare float64, sum int32)

//go:noescape
func dotsAVX2(sums, x []float64, rows panels)

//go:noescape
func weightedGapsAVX2(sums, x, a []float64, rows panels)

//go:noescape
func projectedGapsAVX2(sums, x, u []float64, rows, projected panels)

//go:noescape
func exponentialsAVX2(values []float64, rate float64)
