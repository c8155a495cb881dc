//go:build !purego

package linalg

import "golang.org/x/sys/cpu"

//go:generate go run -C ../avogen ./linalg -out ../linalg/vector_amd64.s -pkg linalg

func vectorKernels() []kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := kernels{
		name:     "avx2",
		fused:    tiles{{4, fused4AVX2}, {8, fused8AVX2}},
		unfused:  tiles{{8, unfused8AVX2}},
		addPairs: addPairsAVX2,
	}
	if !cpu.X86.HasAVX512F {
		return []kernels{avx2}
	}
	avx512 := avx2
	avx512.name, avx512.addPairs = "avx512", addPairsAVX512
	avx512.fused = tiles{{4, fused4AVX2}, {8, fused8AVX2}, {16, fused16AVX512}, {32, fused32AVX512}}
	avx512.unfused = tiles{{8, unfused8AVX2}, {32, unfused32AVX512}}
	return []kernels{avx512, avx2}
}

//go:noescape
func fused4AVX2(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func fused8AVX2(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func fused16AVX512(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func fused32AVX512(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func unfused8AVX2(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func unfused32AVX512(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)

//go:noescape
func addPairsAVX2(count int, panel, scalars, a, sum *float64)

//go:noescape
func addPairsAVX512(count int, panel, scalars, a, sum *float64)
