package kernelext

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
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
		"scrub from":     func() { ScrubFrom("x", 3, []int{1, 2}, echo) },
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
	said := newKernel(t).want("scrub values", "x = 0.3\nshown\nfirst\nwrote figure-1.png")
	if !strings.Contains(said, "x = 1\nError: returned\nx = 2\nError: checked\nx = 3\nError: the drawing panicked: thrown\nx = 4\nshown\nfirst\nwrote figure-2.png") {
		t.Error(said)
	}
}

func TestScrubbingARunLeavesItsPlace(t *testing.T) {
	k := newKernel(t)
	first := k.want("step", "step 1 ")
	k.want("scrub steps", "step 2\nat 2\nstep 0\nat 0\nstep 1\nat 1\n")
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
		"scrub from":    "cannot open on 3; give one of its values: 1, 2",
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

func TestAFrameKeepsItsOrderAndItsNamesAsText(t *testing.T) {
	const awkward = `"></script><!--$x$`
	figure := viz.Scatter(ionosphere().Train).Titled(awkward)
	f := &frame{label: awkward, parts: []any{"first" + awkward, viz.Table{Title: "second"}, figure, "last"}}
	l := f.layout()
	before := l.Figures[0].Before
	if strings.Index(before, "second") < strings.Index(before, "first") || !strings.Contains(l.After, "last") {
		t.Errorf("%q, then the figure, then %q", before, l.After)
	}
	if strings.Contains(before, awkward) {
		t.Errorf("the text became markup: %s", before)
	}
	argument := scriptArgument(l)
	var read layout
	if err := json.Unmarshal([]byte(argument), &read); err != nil || !reflect.DeepEqual(read, l) {
		t.Errorf("the page would read another frame: %v", err)
	}
	if strings.Contains(argument, "</") || strings.Contains(argument, "<!") {
		t.Errorf("this would end an exported page's script: %.300s", argument)
	}
}
