package kernelext

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// These tests run each cell as GoNB does, in a new process that shares a folder
// with the others. The tests of package launch use GoNB itself.

func ionosphere() *dataset.Split {
	return Must(Must(dataset.Load("ionosphere")).Split(dataset.FewLabels(20)))
}

func joint() *Kept[*jsl.Run, jsl.Snapshot] { return Keep("joint", jsl.Default(), ionosphere()) }

func online() *Kept[*sila.Run, sila.Snapshot] { return Keep("online", sila.Default(), ionosphere()) }

func sayJSL(s jsl.Snapshot) { fmt.Printf("step %d objective %v", s.Step, s.Objective) }

func saySiLA(s sila.Snapshot) { fmt.Printf("step %d sum %v", s.Step, s.Sum.At(0, 0)) }

var cells = map[string]func(){
	"step":    func() { sayJSL(joint().Step()) },
	"to 2":    func() { sayJSL(joint().To(2)) },
	"round":   func() { sayJSL(joint().Epoch()) },
	"current": func() { sayJSL(joint().Current()) },
	"finish":  func() { sayJSL(joint().Finish()) },
	"reset":   func() { sayJSL(joint().Reset()) },
	"history": func() { fmt.Print(joint().History().X) },
	"computed": func() {
		fmt.Print(joint().open().run.Steps())
	},
	"other name": func() { sayJSL(Keep("second", jsl.Default(), ionosphere()).Current()) },
	"other settings": func() {
		s := jsl.Default()
		s.Lambda *= 2
		sayJSL(Keep("joint", s, ionosphere()).Current())
	},
	"other data": func() {
		split := ionosphere()
		run := Keep("joint", jsl.Default(), split)
		run.Current()
		split.Test.X.Set(0, 0, 0.5)
		sayJSL(run.Current())
	},
	"row":     func() { saySiLA(online().Step()) },
	"epoch":   func() { saySiLA(online().Epoch()) },
	"epoch 3": func() { saySiLA(online().ToEpoch(3)) },
	"interrupted": func() {
		c := thisCell()
		c.ctx = simlearn.WithProgress(c.ctx, func(p simlearn.Progress) {
			if p.Done == 80 {
				Check(Must(os.FindProcess(os.Getpid())).Signal(os.Interrupt))
				<-c.ctx.Done()
			}
		})
		online().ToEpoch(3)
	},
	"rows computed": func() { fmt.Print(online().open().run.Steps()) },
	"show":          func() { Show("hello", joint(), nil, joint().To(1).A) },
	"show an error": func() { Show("never", errors.New("it broke")) },
	"show nil":      func() { Show((*jsl.Model)(nil)) },
	"bad setting":   func() { Keep("joint", jsl.Settings{}, ionosphere()).Step() },
	"bad step":      func() { joint().To(-1) },
}

func TestMain(m *testing.M) {
	if name := os.Getenv("GOODSIM_TEST_CELL"); name != "" {
		cells[name]()
		return
	}
	os.Exit(m.Run())
}

type kernel struct {
	*testing.T
	folder string
}

func newKernel(t *testing.T) kernel { return kernel{t, t.TempDir()} }

func (k kernel) run(name string) (said string, status int) {
	cmd := exec.Command(Must(os.Executable()))
	cmd.Dir, cmd.Env = k.folder, append(os.Environ(), "GOODSIM_TEST_CELL="+name, "GONB_TMP_DIR="+k.folder, "GOCOVERDIR="+k.TempDir())
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

// want runs a cell that must succeed and start by saying prefix.
func (k kernel) want(name, prefix string) string {
	k.Helper()
	said, status := k.run(name)
	if status != 0 || !strings.HasPrefix(said, prefix) {
		k.Fatalf("the cell %q said %q with status %d, want %q", name, said, status, prefix)
	}
	return said
}

func TestARunLivesAcrossCells(t *testing.T) {
	k := newKernel(t)
	k.want("step", "step 1 ")
	second := k.want("step", "step 2 ")
	third := k.want("step", "step 3 ")
	k.want("round", "step 4 ")
	k.want("to 2", second)
	k.want("to 2", second)
	k.want("history", "[1 2]")
	k.want("computed", "4")
	k.want("step", third)
	last := k.want("finish", "step ")
	k.want("step", "The run \"joint\" has ended, so it stays at half-step 6 (round 3).\n"+last)
	k.want("reset", "step 0 objective 40")
	k.want("computed", "0")
	k.want("to 2", second)
}

func TestAChangeNeverReturnsAStaleRun(t *testing.T) {
	k := newKernel(t)
	k.want("to 2", "step 2 ")
	for _, name := range []string{"other name", "other settings", "other data"} {
		k.want(name, "step 0 ")
	}
	k.want("current", "step 2 ")
}

func TestAnInterruptKeepsTheProgress(t *testing.T) {
	k := newKernel(t)
	k.want("row", "step 1 ")
	k.want("epoch", "step 40 ")
	if said, status := k.run("interrupted"); status != 130 || !strings.Contains(said, `Interrupted with "online" at step 80`) {
		t.Fatalf("got %q with status %d", said, status)
	}
	k.want("rows computed", "80")
	k.want("epoch 3", newKernel(t).want("epoch 3", "step 120 "))
}

func TestADamagedCheckpointIsComputedAgain(t *testing.T) {
	k := newKernel(t)
	second := k.want("to 2", "step 2 ")
	for _, place := range Must(filepath.Glob(filepath.Join(k.folder, "_goodsim", "*", "*.place"))) {
		Check(os.Truncate(strings.TrimSuffix(place, ".place"), 100))
	}
	if said := k.want("current", `The checkpoint of "joint" cannot be read`); !strings.HasSuffix(said, second) {
		t.Error(said)
	}
	k.want("current", second)
}

func TestOutsideANotebookFiguresGoToNewFiles(t *testing.T) {
	k := newKernel(t)
	mine := filepath.Join(k.folder, "figure-1.png")
	Check(os.WriteFile(mine, []byte("mine"), 0o644))
	said := k.want("show", "hello\njsl, half-step 1")
	if !strings.Contains(said, "wrote figure-3.png: diagonal of A") || string(Must(os.ReadFile(mine))) != "mine" {
		t.Error(said)
	}
}

func TestAMistakeIsOneLine(t *testing.T) {
	for name, want := range map[string]string{
		"show an error": "it broke", "show nil": "is nil", "bad setting": "it must be one of bilinear", "bad step": "no step -1",
	} {
		if said, status := newKernel(t).run(name); status != 1 || strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
			t.Errorf("%s: got %q with status %d", name, said, status)
		}
	}
}

type barRecorder struct {
	terminal
	mu    sync.Mutex
	drawn []string
}

func (r *barRecorder) progress(_ string, p *simlearn.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drawn = append(r.drawn, fmt.Sprint(p))
}

func TestOnlySlowWorkShowsABar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &barRecorder{}
		ctx := simlearn.WithProgress(context.Background(), (&progressBar{out: out}).report)
		work := func(task string, pause time.Duration) {
			for done := range 3 {
				simlearn.Report(ctx, simlearn.Progress{Task: task, Done: done, Total: 2})
				time.Sleep(pause)
			}
		}
		work("quick", barDelay/4)
		work("slow", time.Second)
		if got := fmt.Sprint(out.drawn); got != "[&{slow 0 2 } &{slow 1 2 } <nil>]" {
			t.Error(got)
		}
	})
}

// hungOutput stands for a kernel that has gone, whose displays never return.
type hungOutput struct {
	terminal
	entered, release chan struct{}
}

func (h hungOutput) progress(string, *simlearn.Progress) {
	h.entered <- struct{}{}
	<-h.release
}

func TestAHungDisplayHoldsUpNoWork(t *testing.T) {
	out := hungOutput{entered: make(chan struct{}, 2), release: make(chan struct{})}
	defer close(out.release)
	bar := &progressBar{out: out}
	bar.report(simlearn.Progress{Done: 1, Total: 3})
	<-out.entered
	reported := make(chan struct{})
	go func() {
		bar.report(simlearn.Progress{Done: 2, Total: 3})
		close(reported)
	}()
	select {
	case <-reported:
	case <-time.After(time.Minute):
		t.Fatal("a report waits for the display")
	}
}
