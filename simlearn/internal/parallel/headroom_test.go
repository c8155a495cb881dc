package parallel

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

// heapGoal returns the size of the heap at which the next collection is due.
func heapGoal() uint64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestHeadroomIsSharedAndGivenBack(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	before := heapGoal()
	outer := Headroom()
	once := heapGoal()
	inner := Headroom()
	twice := heapGoal()
	inner()
	stillHeld := heapGoal()
	outer()
	after := heapGoal()
	if min(once, stillHeld) < before+2*headroomPerWorker || twice > once+headroomPerWorker || after > before+headroomPerWorker {
		t.Errorf("the goal went from %d to %d, %d when held twice, %d when held once again, and %d at the end", before, once, twice, stillHeld, after)
	}
}

func TestHeadroomLeavesATunedCollectorAlone(t *testing.T) {
	for name, value := range map[string]string{"GOGC": "50", "GOMEMLIMIT": "1GiB"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			before := heapGoal()
			defer Headroom()()
			if goal := heapGoal(); goal > before+headroomPerWorker {
				t.Errorf("the goal went from %d to %d", before, goal)
			}
		})
	}
}
