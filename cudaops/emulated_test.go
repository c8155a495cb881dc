//go:build cuda && emulated

package cudaops

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// These tests need the emulated driver, which can be told to fail and keeps an exact count of memory.

func usedBytes(t *testing.T) (used int) {
	const all = 1 << 32
	t.Setenv("EMULATED_MEMORY", strconv.Itoa(all))
	must(0, usual().use(context.Background(), func(c *call) error {
		used = all - c.freeBytes() + totalBytes(c.spare)
		return nil
	}))
	return used
}

// wantNothingLeft also waits for the indexes of models that are no longer in use.
func wantNothingLeft(t *testing.T) {
	t.Helper()
	for try := 0; usedBytes(t) > 0; try++ {
		if try == 500 {
			t.Fatalf("%d bytes of the device are still taken", usedBytes(t))
		}
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
}

func TestEveryFailedCallIsANamedErrorAndLeaksNothing(t *testing.T) {
	wantNothingLeft(t)
	want := must(workload(t.Context(), usual()))
	failed := map[string]bool{}
	for number := 1; ; number++ {
		t.Setenv("EMULATED_FAULT", fmt.Sprint(number, " 802")) // a code that gorgonia.org/cu has no name for
		got, err := workload(t.Context(), usual())
		t.Setenv("EMULATED_FAULT", "")
		if err == nil {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("a fault in call %d gave a wrong result and no error", number)
			}
			break
		}
		cause, isNamed := errors.AsType[*DriverError](err)
		if !isNamed || cause.Name != "CUDA_ERROR_SYSTEM_NOT_READY" {
			t.Fatalf("a fault in call %d gave %v", number, err)
		}
		failed[strings.Fields(cause.Call)[0]] = true
		if used := usedBytes(t); used > 0 {
			t.Fatalf("%v left %d bytes taken", err, used)
		}
	}
	for _, call := range []string{"cuCtxSetCurrent", "cuMemGetInfo", "cuMemAlloc", "cuMemFree", "cuMemcpyHtoD", "cuMemcpyDtoH", "cuLaunchKernel"} {
		if !failed[call] {
			t.Errorf("no fault of %s was seen", call)
		}
	}
}

func TestWorkBeyondTheMemoryIsChunkedOrRefused(t *testing.T) {
	wantNothingLeft(t)
	must(theGPU()) // its first checks need more memory
	t.Setenv("EMULATED_MEMORY", "300000")
	ctx, x, k := t.Context(), gaussian(1, 1500, 8), search.Kernel{Measure: simlearn.Cosine}
	scores := must(Similarities(ctx, k, x.Slice(0, 60, 0, 8), x))
	for name, pair := range map[string][2]any{
		"the matrix": {scores, must(search.Similarities(ctx, k, x.Slice(0, 60, 0, 8), x))},
		"the sort":   {must(SortRows(ctx, scores, search.Ascending)), must(search.SortRows(ctx, scores, search.Ascending))},
		"the search": {must(Nearest(ctx, k, x, x, 5)), must(search.Nearest(ctx, k, x, x, 5))},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s differs", name)
		}
	}
	for want, err := range map[string]error{
		"an index of 10000 x 8 takes 1.2 MB, and 0.3 MB are free": errorOf(usual().Index(ctx, simlearn.Corpus{Rows: gaussian(1, 10000, 8), Measure: k.Measure})),
		"ranking 10000 keys takes 0.4 MB":                         errorOf(usual().rank(ctx, gaussian(1, 1, 10000), search.Ascending, math.MaxInt)),
	} {
		if !errors.Is(err, ErrOutOfMemory) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantNothingLeft(t)
}

func TestADriverWithNoDeviceFallsBack(t *testing.T) {
	if os.Getenv("EMULATED_DEVICES") == "0" {
		if err := errorOf(Backend("gpu")); !errors.Is(err, ErrNoGPU) {
			t.Errorf("asking for the GPU gave %v", err)
		}
		for range 2 {
			must(TopK(t.Context(), gaussian(1, 2, 2), 1))
		}
		return
	}
	const want = "goodsim: computing on the CPU, because there is no GPU to use: cuInit failed with CUDA_ERROR_NO_DEVICE (100)\nPASS\n"
	if said, err := inChild(t, "EMULATED_DEVICES=0", "GOODSIM_BACKEND="); err != nil || said != want {
		t.Errorf("got %q and %v", said, err)
	}
}

// eager is the automatic backend with a record by which all work is for the GPU.
func eager(notices *strings.Builder) *chooser {
	g := usual()
	g.found = &record{CPU: rates{searchCall: 1, trainingCall: 1, matrixCall: 1}}
	return &chooser{notices: notices, recall: g.record, open: func() (accelerator, error) { return g, nil }}
}

func TestAfterAnyFailedCallAutoGivesTheCPUsResults(t *testing.T) {
	want := must(workload(t.Context(), search.CPU()))
	for number := 1; ; number++ {
		var notices strings.Builder
		t.Setenv("EMULATED_FAULT", fmt.Sprint(number, " 702"))
		got, err := workload(t.Context(), eager(&notices))
		t.Setenv("EMULATED_FAULT", "")
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("a fault in call %d gave other results, or the error %v", number, err)
		}
		said := notices.String()
		if said == "" && number > 50 {
			break
		}
		if strings.Count(said, "\n") != 1 || !strings.Contains(said, "CUDA_ERROR_LAUNCH_TIMEOUT") {
			t.Fatalf("a fault in call %d gave the notices %q", number, said)
		}
	}
}

func TestACardIsCheckedOnceAndItsRecordKept(t *testing.T) {
	t.Setenv("GOODSIM_CACHE", t.TempDir())
	open := func() (r *record, launches int, err error) {
		launches = counted(t, func() {
			var card accelerator
			if card, err = openTrusted(); err == nil {
				r = card.record()
			}
		}).launches
		return r, launches, err
	}
	if !reflect.DeepEqual(latestRecord(), unmeasured()) {
		t.Error("an empty cache has a record")
	}
	first, launches, err := open()
	if err != nil || launches == 0 || first.GPU[searchTerm] <= first.CPU[searchTerm] || first.CPU[searchTerm] <= 0 {
		t.Fatalf("%d launches gave %+v and %v, though the emulator is the slower", launches, first, err)
	}
	if again, launches, _ := open(); launches > 0 || !reflect.DeepEqual(again, first) || !reflect.DeepEqual(latestRecord().GPU, first.GPU) {
		t.Errorf("the second use took %d launches, and gave %+v", launches, again)
	}
	first.Mismatch = "a dice search"
	first.write(first.File)
	if _, _, err := open(); !errors.Is(err, ErrNoGPU) || !strings.Contains(err.Error(), "a dice search") || !strings.Contains(err.Error(), first.File) {
		t.Errorf("a mismatch gave %v", err)
	}
	for _, damaged := range []string{`{"Card": "emu`, `{}`, `null`} {
		must(0, os.WriteFile(first.File, []byte(damaged), 0o644))
		if _, isKept := readRecord(first.File); isKept {
			t.Errorf("%s passed for a record", damaged)
		}
	}
}
