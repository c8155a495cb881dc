//go:build !cuda

package cudaops

import "fmt"

const builtWithCUDA = false

func openTrusted() (accelerator, error) {
	return nil, fmt.Errorf("%w: this program was built without the cuda tag; goodsim doctor says what is missing", ErrNoGPU)
}

func latestRecord() *record { return unmeasured() }
