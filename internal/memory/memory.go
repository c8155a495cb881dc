// Package memory is the one budget for large allocations, since Go cannot recover from running out.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	machine "github.com/pbnjay/memory"
)

// small is what needs no check. It spares the many small fits of a grid.
const small = 32 << 20

// ceiling is the least of the machine's memory, the cgroup's limit and the process's own.
var ceiling = sync.OnceValue(func() float64 {
	least := processLimit()
	if total := machine.TotalMemory(); total > 0 {
		least = min(least, float64(total))
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		least = min(least, float64(limit))
	}
	return least
})

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func room() float64 { return max(0, ceiling()-metric("/memory/classes/heap/objects:bytes")) }

// Fits reports whether the process may hold so many more bytes.
func Fits(bytes float64) bool {
	if bytes < small || bytes <= room() {
		return true
	}
	runtime.GC() // some of what is held may be garbage
	return bytes <= room()
}

// ForCache is how much a store of results may take, and still leave the work its room.
func ForCache() float64 { return ceiling() / 4 }

// Check refuses work that does not fit, in one line with its size and the way out.
func Check(bytes float64, what, wayOut string) error {
	if Fits(bytes) {
		return nil
	}
	return fmt.Errorf("%s needs about %.3g GB of memory, and this process has room for %.3g GB; %s", what, bytes/1e9, room()/1e9, wayOut)
}

// Guard has Go collect its garbage before that fills the budget, unless GOMEMLIMIT is set. It is for a main function.
func Guard() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 && ceiling() < math.MaxInt64 {
		debug.SetMemoryLimit(int64(0.8 * ceiling()))
	}
}
