// Command gpuname prints the name of the GPU backend and, on a second line, what its checks found; or else why there is none.
// The launcher builds it as it would a cell, to see whether cells can use the GPU.
package main

import (
	"fmt"

	"github.com/goodsim/goodsim/cudaops"
)

func main() {
	gpu, err := cudaops.GPU()
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(gpu.Name())
	fmt.Println(gpu.(interface{ Checks() string }).Checks())
}
