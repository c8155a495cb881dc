package kernelext

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/goodsim/goodsim/internal/property"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

type mine struct {
	Width  float64
	Count  int
	Shape  string
	Filled bool
	List   []int
}

func echo[S any](s S) any { return fmt.Sprint(s) }

var badLives = map[string]func(){
	`no setting "lamda"; its settings are`:      func() { joint().Live(nil, Slider("lamda", 0, 1)) },
	`k is "many"; it must be a whole`:           func() { Live("x", sila.Default(), echo, Choice("k", 1, "many")) },
	"the exported fields are Width, Count":      func() { Live("x", mine{}, echo, Slider("height", 0, 1)) },
	"list is a []int":                           func() { Live("x", mine{}, echo, Slider("list", 0, 1)) },
	`count is "0.5"; it must be a whole number`: func() { Live("x", mine{}, echo, Choice("count", 0.5)) },
	"has two controls":                          func() { Live("x", mine{}, echo, Slider("width", 0, 1), Choice("Width", 2)) },
	"cannot move one float64":                   func() { Live("x", 1.0, echo, Slider("a", 0, 1), Slider("b", 0, 1)) },
	"the lower one first":                       func() { Live("x", 1.0, echo, Slider("a", 1, math.NaN())) },
	"start it above 0":                          func() { Live("x", 1.0, echo, LogSlider("a", 0, 1)) },
	"has no values":                             func() { Live("x", 1.0, echo, Choice("a")) },
	"names no setting":                          func() { Live("x", 1.0, echo, Control{}) },
	"there are no controls":                     func() { Live("x", 1.0, echo) },
	"no function":                               func() { Live("x", 1.0, nil, Slider("a", 0, 1)) },
}

func init() {
	maps.Copy(cells, badLives)
	maps.Copy(cells, map[string]func(){
		"live":     liveCell(mine{Count: 2}, Choice("filled", false, true), Slider("count", 1, 3)),
		"live run": func() { joint().Live(func(s jsl.Snapshot) any { return s.Stop }, Choice("max_rounds", 1)) },
	})
}

func liveCell(start mine, controls ...Control) func() {
	return func() { fmt.Print("returned ", Live("m", start, echo, controls...)) }
}

func TestWithoutABrowserEachControlBecomesAScrubber(t *testing.T) {
	k := newKernel(t)
	k.want("live", noBrowser+"\nfilled = false\n{0 2  false []}\nfilled = true\n{0 2  true []}\n"+
		"count = 1\n{0 1  false []}\ncount = 2\n{0 2  false []}\ncount = 3\n{0 3  false []}\nreturned {0 2  false []}")
	if said := k.want("live run", noBrowser); !strings.Contains(said, "max_rounds = 1\nStopped: it reached max_rounds") {
		t.Error(said)
	}
	k.want("computed", "0")
}

func TestABadControlIsOneLine(t *testing.T) {
	for want := range badLives {
		if said, status := newKernel(t).run(want); status != 1 || strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
			t.Errorf("got %q with status %d, want %q", said, status, want)
		}
	}
}

func TestSlidersStopAtRoundValues(t *testing.T) {
	for _, c := range []struct {
		control Control
		present any
		want    string
	}{
		{LogSlider("", 0.001, 10), 0.5, "[0.001 0.0032 0.01 0.032 0.1 0.32 0.5 1 3.2 10] 6"},
		{Slider("", -0.3, 0.5), 0.0, "[-0.3 -0.2 -0.1 0 0.1 0.2 0.3 0.4 0.5] 3"},
		{Slider("", -1, 1), 7, "[-1 0 1 7] 3"},
		{LogSlider("", 1, 256), "all", "[all 1 2 4 8 16 32 64 128 256] 0"},
		{Choice("", "b", 1, 1e6), 1000000, "[b 1 1e+06] 2"},
	} {
		if got := fmt.Sprintln(c.control.values(usualFrames, c.present)); got != c.want+"\n" {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestASlidersStopsRiseFromEndToEnd(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		low := math.Pow(10, rapid.Float64Range(-150, 150).Draw(t, "exponent"))
		high := low * (1 + math.Pow(10, rapid.Float64Range(-9, 20).Draw(t, "span")))
		c := rapid.SampledFrom([]Control{Slider("", low, high), Slider("", -high, low), LogSlider("", low, high)}).Draw(t, "control")
		texts, _ := c.values(liveStops(c), c.low)
		var stops []float64
		for _, text := range texts {
			stops = append(stops, number(text))
		}
		if len(stops) != liveStops(c) || !slices.IsSorted(stops) || stops[0] != c.low || stops[len(stops)-1] != c.high {
			t.Fatal(texts)
		}
	})
}

// slowDrawing notes the positions that it finishes and those at which it is cancelled.
func slowDrawing(takes time.Duration, finished, cancelled *[]string) func(context.Context, []string) {
	return func(ctx context.Context, positions []string) {
		select {
		case <-time.After(takes):
			*finished = append(*finished, positions[0])
		case <-ctx.Done():
			*cancelled = append(*cancelled, positions[0])
		}
	}
}

func TestTheLastPositionWinsInAnyOrderOfArrival(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		positions := rapid.SliceOfN(rapid.SampledFrom([]string{"0", "1", "2", "3"}), 1, 12).Draw(t, "positions")
		var reports []move
		for i, at := range positions {
			reports = append(reports, move{Number: i + 1, Values: []string{at}, Stop: i == len(positions)-1})
		}
		reports = rapid.Permutation(reports).Draw(t, "arrival")
		times := rapid.SliceOfN(rapid.IntRange(0, 600), 13, 13).Draw(t, "milliseconds")
		rapid.SyncTest(t, func(t *rapid.T) {
			m, sent := newMoves([]string{"0"}), make(chan struct{})
			go func() {
				defer close(sent)
				for i, r := range reports {
					time.Sleep(time.Duration(times[i]) * time.Millisecond)
					m.add(r)
				}
			}()
			var finished, cancelled []string
			follow(context.Background(), m, slowDrawing(time.Duration(times[12])*time.Millisecond, &finished, &cancelled))
			if <-sent; finished[len(finished)-1] != positions[len(positions)-1] {
				t.Fatal(finished)
			}
		})
	})
}

func TestSlowStaleWorkIsCancelledAndQuickWorkIsShown(t *testing.T) {
	for takes, want := range map[time.Duration]string{time.Minute: "[9] [0 2 4 7]", staleGrace - 10*time.Millisecond: "[0 2 4 6 9] []"} {
		synctest.Test(t, func(t *testing.T) {
			m := newMoves([]string{"0"})
			go func() {
				for i := 1; i <= 9; i++ {
					time.Sleep(105 * time.Millisecond)
					m.add(move{Number: i, Values: []string{fmt.Sprint(i)}})
				}
			}()
			var finished, cancelled []string
			began := time.Now()
			follow(t.Context(), m, slowDrawing(takes, &finished, &cancelled))
			if got := fmt.Sprint(finished, cancelled); got != want || time.Since(began).Truncate(time.Second) != longestSilence {
				t.Errorf("got %s, want %s, and the silent page was left after %v", got, want, time.Since(began))
			}
		})
	}
}

func TestAReportMustFitTheControls(t *testing.T) {
	for message, want := range map[string]bool{`{"Values":["a"]}`: true, `{"Values":["a","b"]}`: false, `{"Values":[1]}`: false, `{}`: false, `[`: false} {
		if _, ok := parseReport(message, 1); ok != want {
			t.Errorf("%s: got %v", message, ok)
		}
	}
}

func TestVSCodeIsToldFromJupyterAndFromARendering(t *testing.T) {
	c := thisCell()
	defer func(out output) { c.out = out }(c.out)
	c.out = notebook{}
	for _, run := range []struct{ session, kernel, editor, terminal, want string }{
		{"/a/b.ipynb", "1", "", "", ""},
		{"/a/b.ipynb", "1", "/a", "vscode", ""},
		{"/a/b-jvsc-12.ipynb", "1", "", "", inVSCode},
		{"", "", "/a", "", inVSCode},
		{"", "", "/a", "vscode", noBrowser},
		{"", "", "", "", noBrowser},
	} {
		t.Setenv("JPY_SESSION_NAME", run.session)
		t.Setenv("GONB_JUPYTER_KERNEL_ID", run.kernel)
		t.Setenv("VSCODE_CWD", run.editor)
		t.Setenv("TERM_PROGRAM", run.terminal)
		if got := whyNoPage(); got != run.want {
			t.Errorf("%+v: got %q", run, got)
		}
	}
}
