//go:build !purego

package linalg

// Every arm64 processor has NEON.
func vectorKernels() []kernels {
	neon := portableKernels()
	neon.name, neon.fused = "neon", tiles{{8, fused8NEON}}
	return []kernels{neon}
}

//go:noescape
func fused8NEON(depth int, a *float64, aRow, aStep int, b, c *float64, cRow int)
