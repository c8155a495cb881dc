package search

import (
	"os"
	"syscall"
	"unsafe"
)

// preferHugePages asks for 2 MB pages under a large, fresh slice. Faulting it in
// 4 kB at a time would be most of the cost of building an index.
func preferHugePages(values []float32) {
	if len(values) < 1<<20 {
		return
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
	page := uintptr(os.Getpagesize())
	toBoundary := -uintptr(unsafe.Pointer(&bytes[0])) % page
	_ = syscall.Madvise(bytes[toBoundary:], syscall.MADV_HUGEPAGE) // only a hint
}
