package kernelext

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// limited keeps each kind of run, with a limit of so many rounds, epochs or batches.
var limited = map[string]func(limit int) *kept{
	"jsl": func(limit int) *kept {
		s := jsl.Default()
		s.MaxRounds = limit
		return Keep("run", s, ionosphere()).core
	},
	"sila": func(limit int) *kept {
		s := sila.Default()
		s.Epochs = limit
		return Keep("run", s, ionosphere()).core
	},
	"adaptive": func(limit int) *kept {
		s := sila.Adaptive()
		s.Batches = limit
		return Keep("run", s, ionosphere()).core
	},
}

// sayEnd finishes a run, and says how many steps it had before and how it went.
func sayEnd(k *kept) {
	before := k.open().run.Steps()
	k.to(simlearn.End)
	fmt.Printf("from %d: %v", before, k.history())
}

// signalWhen sends this process a signal at the first report of progress that is due, and waits for it to land.
func signalWhen(signal os.Signal, isDue func(simlearn.Progress) bool) {
	c := thisCell()
	c.ctx = simlearn.WithProgress(c.ctx, func(p simlearn.Progress) {
		if c.ctx.Err() == nil && isDue(p) {
			Check(Must(os.FindProcess(os.Getpid())).Signal(signal))
			<-c.ctx.Done()
		}
	})
}

func killOnceSaved(k *kept) {
	saveInterval = 0
	path := k.open().path
	signalWhen(os.Kill, func(simlearn.Progress) bool {
		run := Must(k.start(k.learner, k.split))
		if simlearn.Load(path, run) == nil && run.Steps() > 0 {
			return true
		}
		k.saves = schedule{}
		return false
	})
	k.to(simlearn.End)
}

func interruptedAfter(trials int) {
	runtime.GOMAXPROCS(1)
	signalWhen(os.Interrupt, func(p simlearn.Progress) bool { return p.Task == "trials" && p.Done == trials })
}

func init() {
	for kind, keep := range limited {
		cells["finish "+kind] = func() { sayEnd(keep(4)) }
		cells["finish in a file "+kind] = func() { sayEnd(keep(4).in("x.run")) }
		cells["kill "+kind] = func() { killOnceSaved(keep(4)) }
		cells["kill in a file "+kind] = func() { killOnceSaved(keep(4).in("x.run")) }
		cells["short "+kind] = func() { sayEnd(keep(2)) }
		cells["short in a file "+kind] = func() { sayEnd(keep(2).in("x.run")) }
		cells["past the end "+kind] = func() {
			k := keep(2).open()
			k.toEpoch(2)
			k.toEpoch(50)
			k.to(500)
			k.epoch()
			Show(k.step())
		}
	}
	cells["epoch and history"] = func() {
		signalWhen(os.Interrupt, func(p simlearn.Progress) bool { return p.Task == "scoring the history" })
		loop := online()
		Show(loop.Epoch(), loop.History())
	}
	cells["move and fail"] = func() { Show(online().Epoch(), online().Epoch(), joint().Step(), errors.New("it broke")) }
	cells["move and panic"] = func() { panic(online().Epoch().Step) }
	cells["reset and fail"] = func() { Show(online().Step(), online().Reset(), errors.New("it broke")) }
	cells["no loss"] = func() {
		Show(Keep("joint", jsl.Default(), Must(Must(dataset.Load("wine")).Split(dataset.FewLabels(10)))).Step())
	}
	cells["scrub past the end"] = func() { online().Scrub(func(sila.Snapshot) any { return "frame" }, 1, 900) }
	cells["epoch -1"] = func() { joint().ToEpoch(-1) }
	cells["show a method"] = func() { Show("never", joint().Step) }
	cells["show a function"] = func() { Show(dataset.Load) }
	cells["show a closure"] = func() { Show([]any{func() {}}) }
	cells["partial search"] = func() {
		interruptedAfter(2)
		Show(eval.GridSearch(Context(), ionosphere().Train, eval.Folds(2), baseline.KNN(1), eval.Over("k", 1, 3), eval.Over("scale", "none", "row")))
	}
	cells["partial comparison"] = func() {
		interruptedAfter(3)
		Must(eval.Compare(Context(), ionosphere().Train, eval.Labels(3), baseline.KNN(1), baseline.KNN(3)))
	}
}

// wantFailure runs a cell that must fail and say something.
func (k kernel) wantFailure(name, part string) string {
	k.Helper()
	said, status := k.run(name)
	if status == 0 || !strings.Contains(said, part) {
		k.Fatalf("the cell %q said %q with status %d, want %q", name, said, status, part)
	}
	return said
}

func TestARunGoesOnAfterAKillOrUnderARaisedLimit(t *testing.T) {
	for kind := range limited {
		want := strings.TrimPrefix(newKernel(t).want("finish "+kind, "from 0: "), "from 0")
		for _, cut := range []string{"kill ", "short "} {
			for _, where := range []string{"", "in a file "} {
				k := newKernel(t)
				said, status := k.run(cut + where + kind)
				if wantStatus := map[string]int{"kill ": -1, "short ": 0}[cut]; status != wantStatus {
					t.Fatalf("%s: got %q with status %d", cut+where+kind, said, status)
				}
				if where != "" {
					k.restart()
				}
				got := k.want("finish "+where+kind, "from ")
				if strings.HasPrefix(got, "from 0") || !strings.HasSuffix(got, want) {
					t.Errorf("%s: got %s\nwant%s", cut+where+kind, got, want)
				}
			}
		}
	}
}

// The clock is synctest's.
func TestSavesAreFrequentUnlessTheyAreSlow(t *testing.T) {
	for cost, want := range map[time.Duration]int{time.Millisecond: 200, time.Second: 32, 10 * time.Second: 4} {
		synctest.Test(t, func(t *testing.T) {
			var s schedule
			s.wait(0)
			saves := 0
			for range 600 {
				time.Sleep(time.Second)
				Check(s.ifDue(func() error {
					saves++
					time.Sleep(cost)
					return nil
				}))
			}
			if saves != want {
				t.Errorf("ten minutes of work had %d saves of %v, want %d", saves, cost, want)
			}
		})
	}
}

func TestACellThatEndsBadlyMovesNoRun(t *testing.T) {
	k := newKernel(t)
	k.run("epoch and history")
	k.want("rows computed", "40")
	k.want("epoch", "step 40 ")
	k.wantFailure("move and fail", "it broke")
	k.want("step", "step 1 ")
	k.wantFailure("move and panic", "panic: 80")
	k.want("epoch", "step 80 ")
	k.want("current", "step 1 ")
	k.wantFailure("reset and fail", "it broke")
	k.want("row", "step 1 ")
}

func TestAMovePastTheEndSaysSoOnce(t *testing.T) {
	for kind, words := range map[string][4]string{
		"jsl": {
			"half-step 4 (round 2)", "round 50", "half-step 500",
			"it reached max_rounds while the objective was still falling. Raise MaxRounds",
		},
		"sila":     {"step 80 (epoch 2)", "epoch 50", "step 500", "every epoch is done. Raise Epochs"},
		"adaptive": {"batch 2 (epoch 2)", "epoch 50", "batch 500", "every batch is done. Raise Batches"},
	} {
		said := newKernel(t).want("past the end "+kind, fmt.Sprintf(
			"The run \"run\" has ended at %[1]s, before the end of %[2]s: %[4]s to go on.\n"+
				"The run \"run\" has ended at %[1]s, before %[3]s: %[4]s to go on.\n"+
				"The run \"run\" has ended, so it stays at %[1]s: %[4]s to go on.\n", words[0], words[1], words[2], words[3]))
		if strings.Count(said, "has ended") != 3 || strings.Contains(said, "Stopped") {
			t.Errorf("the end is told twice in\n%s", said)
		}
	}
	k := newKernel(t)
	k.want("scrub past the end", `The run "online" has ended at step 400 (epoch 10), before step 900`)
	k.wantFailure("epoch -1", "there is no round -1; a run starts at 0")
}

func TestARunWithNoLossSaysWhatMakesAMove(t *testing.T) {
	k := newKernel(t)
	for _, where := range []string{" at", ", so it stays at"} {
		said := k.want("no loss", `The run "joint" has ended`+where+" half-step 1: the loss is zero")
		line, rest, _ := strings.Cut(said, "\n")
		if !strings.HasSuffix(line, "A larger γ (the setting Gamma) makes A move.") || strings.Contains(rest, "larger γ") {
			t.Errorf("the advice must be on the first line alone of\n%s", said)
		}
	}
}

func TestAFunctionGivenToShowGetsAHint(t *testing.T) {
	k := newKernel(t)
	if said := k.wantFailure("show a method", "call it with brackets, as in Step()"); strings.Contains(said, "never") {
		t.Error(said)
	}
	k.wantFailure("show a function", "as in Load(…)")
	k.wantFailure("show a closure", "putting the brackets () after its name")
}

func TestInterruptedTrialsShowWhatTheyHave(t *testing.T) {
	for name, parts := range map[string][]string{
		"partial search":     {"interrupted after 2 of 8 trials", "wrote figure-1.png", "Interrupted."},
		"partial comparison": {"interrupted after 3 of 20 trials", "1 of the 10 splits", "3NN", "Interrupted."},
	} {
		said, _ := newKernel(t).run(name)
		for _, part := range append(parts, "Warning: These results are partial") {
			if !strings.Contains(said, part) {
				t.Errorf("%s lacks %q in\n%s", name, part, said)
			}
		}
	}
}
