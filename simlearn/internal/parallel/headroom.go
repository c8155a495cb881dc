package parallel

import (
	"os"
	"runtime"
	"sync"
	"weak"
)

// A grid's small fits make much garbage and keep little, so Go would collect every 4 MB.
// Each collection stops all threads twice, which takes most of what a second thread gains.
// Go collects when the heap has doubled, so an idle block of memory spaces collections out
// by its own size. Unlike a higher GOGC, that costs a large heap no more than a small one.
const headroomPerWorker, mostHeadroom = 16 << 20, 128 << 20

var idle struct {
	sync.Mutex
	block weak.Pointer[byte] // so that callers share it, and it goes soon after the last
}

// Headroom makes collections rare until release is called, unless the user has tuned the collector.
func Headroom() (release func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	idle.Lock()
	defer idle.Unlock()
	block := idle.block.Value()
	if block == nil {
		block = &make([]byte, min(mostHeadroom, headroomPerWorker*max(2, Workers())))[0]
		idle.block = weak.Make(block)
	}
	return func() { runtime.KeepAlive(block) }
}
