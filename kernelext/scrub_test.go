package kernelext

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
	"github.com/goodsim/goodsim/viz"
)

func init() {
	maps.Copy(cells, map[string]func(){
		"scrub values": func() {
			Scrub("x", []float64{0.1 * 3, 1, 2, 3, 4}, func(x float64) any {
				switch x {
				case 1:
					return errors.New("returned")
				case 2:
					Check(errors.New("checked"))
				case 3:
					panic("thrown")
				}
				Show("shown")
				return []any{"first", joint().To(1).A}
			})
		},
		"scrub steps":    func() { joint().Scrub(func(s jsl.Snapshot) any { return fmt.Sprint("at ", s.Step) }, 2, 0, 1) },
		"scrub past end": func() { joint().Scrub(func(s jsl.Snapshot) any { return s.Stop }, simlearn.End-1, simlearn.End) },
		"scrub run":      func() { online().Scrub(func(s sila.Snapshot) any { return s.Stop }) },
		"scrub usual":    func() { joint().Scrub(nil, 1) },
		"scrub nothing":  func() { Scrub("x", nil, func(int) any { return nil }) },
		"scrub no draw":  func() { Scrub("x", []int{1}, nil) },
		"scrub bad step": func() { joint().Scrub(nil, 1, -2) },
		"scrub failures": func() { Scrub("x", []int{1, 2}, func(int) any { return errors.New("it broke") }) },
		"scrub interrupted": func() {
			Scrub("x", []int{1, 2}, func(int) any {
				Check(Must(os.FindProcess(os.Getpid())).Signal(os.Interrupt))
				<-Context().Done()
				return "unaware"
			})
		},
	})
}

func TestAFailingFrameLeavesTheOthers(t *testing.T) {
	said := newKernel(t).want("scrub values", "x = 0.3\n  shown\n  first\nwrote figure-1.png")
	if !strings.Contains(said, "x = 1\nError: returned\nx = 2\nError: checked\nx = 3\nError: the drawing panicked: thrown\nx = 4\n  shown\n  first\nwrote figure-2.png") {
		t.Error(said)
	}
}

func TestScrubbingARunLeavesItsPlace(t *testing.T) {
	k := newKernel(t)
	first := k.want("step", "step 1 ")
	k.want("scrub steps", "step 2\n  at 2\nstep 0\n  at 0\nstep 1\n  at 1\n")
	k.want("computed", "2")
	k.want("scrub usual", "step 1\njsl, half-step 1")
	if said := k.want("scrub past end", "step "); strings.Count(said, "Stopped") != 1 {
		t.Errorf("steps past the end must give one frame, the last: %s", said)
	}
	k.want("current", first)
	if said := k.want("scrub run", "step 1\nNot stopped"); !strings.HasSuffix(said, "Stopped: every epoch is done.\n") {
		t.Error(said)
	}
}

func TestAScrubberThatCannotWorkEndsTheCell(t *testing.T) {
	for name, want := range map[string]string{
		"scrub nothing": "has 0 frames", "scrub no draw": "no function", "scrub bad step": "no step -2", "scrub failures": "x = 1: it broke", "scrub interrupted": "Interrupted",
	} {
		if said, status := newKernel(t).run(name); status == 0 || strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
			t.Errorf("%s: got %q with status %d", name, said, status)
		}
	}
}

func TestASpreadRisesFromTheFirstStepToTheLast(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		last, perEpoch := rapid.IntRange(0, 1e8).Draw(t, "last"), rapid.IntRange(1, 1e5).Draw(t, "epoch")
		steps := spreadSteps(last, perEpoch)
		if steps[0] != min(1, last) || steps[len(steps)-1] != last || len(steps) > usualFrames ||
			!slices.IsSorted(steps) || len(slices.Compact(slices.Clone(steps))) != len(steps) {
			t.Fatal(steps)
		}
	})
	if got := fmt.Sprint(spreadSteps(9, 2), spreadSteps(256, 1), spreadSteps(256, 50)); got != "[1 2 3 4 5 6 7 8 9] [1 2 4 8 16 32 64 128 256] [1 2 4 8 16 32 100 200 256]" {
		t.Error(got)
	}
}

func TestAScrubberIsSmallAndKeepsNamesAsText(t *testing.T) {
	const hostile = `"><script>$x$`
	figure := Must(viz.Describe(t.Context(), Must(Must(jsl.Default().Start(ionosphere())).At(t.Context(), 2)))).Figure.Titled(hostile)
	frames := slices.Repeat([]*frame{{label: hostile, figures: []*viz.Figure{figure}}}, usualFrames)
	page := scrubberHTML(hostile, append(frames, &frame{err: errors.New(hostile)}), 3)
	t.Log(len(page))
	if len(page) > scrubberBytes*1.05 || strings.Count(page, "<img") != usualFrames || strings.Count(page, `style="visibility:visible"`) != 1 || strings.Contains(page, "<script") {
		t.Errorf("%d bytes, starting %.1500s", len(page), page)
	}
}
