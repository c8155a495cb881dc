package memory

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// processLimit is what ulimit -v and -d leave for the heap. Go reserves over a gigabyte of addresses besides.
func processLimit() float64 {
	var addresses, data, other float64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &addresses, &other, &other, &other, &other, &data) // if they stay 0, the limits count whole
	heap, least := metric("/memory/classes/total:bytes"), math.Inf(1)
	for resource, pages := range map[int]float64{syscall.RLIMIT_AS: addresses, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			least = min(least, float64(limit.Cur)-max(0, pages*float64(os.Getpagesize())-heap))
		}
	}
	const usable = 0.85 // threads, the collector's tables and gaps between blocks take the rest
	return usable * least
}
